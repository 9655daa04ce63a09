// SPDX-License-Identifier: GPL-2.0-only
/* A file that others may read at any time, so that each update is a whole new one. */
#include <sys/stat.h>
#include <unistd.h>

#include "stat/stat.h"

static FILE *open_temporary(const char *path, char **name)
{
	mode_t mask = umask(0);
	int fd;

	umask(mask);
	/*
	 * node_exporter reads every *.prom in the folder, so this name must end otherwise. The
	 * systemd unit knows it too, to clean up after a SIGKILL.
	 */
	*name = xasprintf("%s.tmp-XXXXXX", path);
	fd = mkstemp(*name);
	if (fd < 0)
		return NULL;
	/* mkstemp() lets only us read the file, but node_exporter runs as another user. */
	fchmod(fd, 0666 & ~mask);
	return xcheck(fdopen(fd, "w"));
}

static int put_in_place(const char *path, const char *text, size_t size)
{
	char *name;
	FILE *file = open_temporary(path, &name);
	int ret = file ? 0 : -errno;

	if (file) {
		if (fwrite(text, 1, size, file) < size)
			ret = -errno;
		if (fclose(file) || (!ret && rename(name, path)))
			ret = -errno;
		if (ret)
			unlink(name);
	}
	free(name);
	return ret;
}

/* The text comes first, so that the format's running totals go on even if there is no file. */
int replace_file(const char *path, const struct output *output, enum window window)
{
	size_t size;
	char *text;
	FILE *memory = xcheck(open_memstream(&text, &size));
	int ret;

	output->format->write(output, memory, window);
	if (ferror(memory) | fclose(memory))
		xcheck(NULL);
	ret = put_in_place(path, text, size);
	free(text);
	return ret;
}

void check_replaceable(const char *path)
{
	struct stat status;
	char *name;
	FILE *file;

	if (!lstat(path, &status) && !S_ISREG(status.st_mode))
		die_usage("%s is not a regular file, and each update would replace it", path);
	file = open_temporary(path, &name);
	if (!file)
		die("cannot create a file beside %s: %s", path,
		    errno == ENOENT ? "its folder does not exist" : strerror(errno));
	fclose(file);
	unlink(name);
	free(name);
}
