// SPDX-License-Identifier: GPL-2.0-only
/* Reading the small files and the directories of sysfs and procfs. */
#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <unistd.h>

#include "util/util.h"

bool sysfs_read(char *text, const char *fmt, ...)
{
	char path[PATH_MAX];
	va_list args;
	ssize_t len;
	int fd;

	va_start(args, fmt);
	len = vsnprintf(path, sizeof(path), fmt, args);
	va_end(args);
	if (len < 0 || len >= PATH_MAX)
		return false;

	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return false;
	len = read(fd, text, SYSFS_TEXT_SIZE - 1);
	close(fd);
	if (len < 0)
		return false;
	if (len && text[len - 1] == '\n')
		len--;
	text[len] = '\0';
	return true;
}

int sysfs_read_number(const char *dir, const char *name, uint64_t if_absent, uint64_t *value,
		      struct error *error)
{
	char text[SYSFS_TEXT_SIZE];

	*value = if_absent;
	if (sysfs_read(text, "%s/%s", dir, name) && !parse_number(text, 10, value))
		return error_system(error, EINVAL, "%s/%s holds '%s', not a number", dir, name,
				    text);
	return 0;
}

void sysfs_list(const char *dir, const char *pattern, struct vec *names)
{
	struct dirent **entries = NULL;
	int i, count = scandir(dir, &entries, NULL, versionsort);

	if (count < 0 && errno == ENOMEM)
		xcheck(NULL);
	for (i = 0; i < count; i++) {
		if (!fnmatch(pattern, entries[i]->d_name, FNM_PERIOD))
			vec_add_text(names, "%s", entries[i]->d_name);
		free(entries[i]);
	}
	free(entries);
}
