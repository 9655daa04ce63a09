// SPDX-License-Identifier: GPL-2.0-only
/* The file of a recording or a report. An older one is not lost unless there is a new one. */
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/util.h"

static void discard(int status, void *arg)
{
	struct new_file *file = arg;

	if (file->provisional)
		unlink(file->provisional);
	free(file->provisional);
	free(file->path);
	free(file);
}

/* Returns the name to create it under. */
static char *choose_name(const char *path, bool replace)
{
	struct stat status;

	if (lstat(path, &status))
		return xasprintf("%s", path);
	if (!S_ISREG(status.st_mode))
		die_usage("%s exists and is not a regular file; choose another name with -o", path);
	if (!replace)
		die_usage("%s exists; choose another name with -o, or replace it with --force",
			  path);
	return xasprintf("%s.%d", path, getpid());
}

/* It takes over @name, which is the one to create it under, or NULL to write to @path in place. */
static struct new_file *open_as(const char *path, char *name, mode_t mode)
{
	struct new_file *file = xzalloc(sizeof(*file));

	file->path = xasprintf("%s", path);
	on_exit(discard, file);
	file->fd = open(name ?: path, O_WRONLY | O_CREAT | O_CLOEXEC | (name ? O_EXCL : O_TRUNC),
			mode);
	if (file->fd < 0)
		die("cannot write %s: %s", path, strerror(errno));
	file->provisional = name;
	return file;
}

struct new_file *new_file_open(const char *path, bool replace)
{
	struct stat status;

	/* Writing to /dev/null or to a pipe loses nothing. */
	if (!stat(path, &status) && (S_ISCHR(status.st_mode) || S_ISFIFO(status.st_mode)))
		return open_as(path, NULL, 0666);
	return open_as(path, choose_name(path, replace), 0666);
}

static bool is_open_on(const struct stat *status, int fd)
{
	struct stat other;

	return !fstat(fd, &other) && other.st_dev == status->st_dev &&
	       other.st_ino == status->st_ino;
}

struct new_file *new_file_overwrite(const char *path)
{
	char *target = realpath(path, NULL);
	struct new_file *file;
	struct stat status;

	/* A rename would get round a file's protection, and cut /dev/stdout off from its file. */
	if (target && !stat(target, &status) && S_ISREG(status.st_mode) && !access(target, W_OK) &&
	    !is_open_on(&status, STDOUT_FILENO)) {
		file = open_as(target, choose_name(target, true), 0600);
		fchmod(file->fd, status.st_mode & 0777);
	} else {
		file = open_as(path, lstat(path, &status) ? choose_name(path, true) : NULL, 0666);
	}
	free(target);
	return file;
}

bool new_file_shares_pipe(const struct new_file *file, int fd)
{
	struct stat status;

	return !fstat(file->fd, &status) && S_ISFIFO(status.st_mode) && is_open_on(&status, fd);
}

int new_file_keep(struct new_file *file)
{
	int ret = 0;

	if (file->provisional && rename(file->provisional, file->path))
		ret = -errno;
	if (!ret) {
		free(file->provisional);
		file->provisional = NULL;
	}
	return ret;
}

int new_file_close(struct new_file *file)
{
	/* A full disk may show only now. A device or a pipe has nothing to bring up to date. */
	int ret = fsync(file->fd) && errno != EINVAL && errno != EROFS ? -errno : 0;

	if (close(file->fd) && !ret)
		ret = -errno;
	return ret;
}
