// SPDX-License-Identifier: GPL-2.0-only
/* The one way to write a file. */
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/util.h"

/* The file that is not in place yet, to be removed if bfpmu exits. */
static const char *unfinished;

static __attribute__((destructor)) void remove_unfinished(void)
{
	if (unfinished)
		unlink(unfinished);
	unfinished = NULL;
}

static int cannot_write(const struct outfile *out, struct error *error)
{
	return error_system(error, errno, "cannot write %s: %s", out->name,
			    errno == ENOENT ? "its directory does not exist" :
			    errno == EINVAL ? "it is not open for writing" : strerror(errno));
}

static bool is_same(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static bool is_open_on(const struct stat *status, int fd)
{
	struct stat other;

	return !fstat(fd, &other) && is_same(status, &other);
}

static bool is_recording(const char *path)
{
	char start[sizeof(RECORDING_SIGNATURE)] = "";
	FILE *file = fopen(path, "re");
	bool found = file && fread(start, sizeof(start) - 1, 1, file) &&
		     !strcmp(start, RECORDING_SIGNATURE);

	if (file)
		fclose(file);
	return found;
}

static int keep_recording(const struct outfile *out, struct error *error)
{
	return error_input(error, EEXIST,
			   "%s is a recording, which only 'bfpmu record --force' replaces",
			   out->name);
}

/* Returns false if the owner could not be set, which leaves the file of use all the same. */
static bool set_access(const struct outfile *out, int fd, const struct stat *old)
{
	mode_t mask = umask(0);
	uint64_t uid, gid;

	umask(mask);
	if (!(out->flags & OUT_PRIVATE)) {
		fchmod(fd, old ? old->st_mode & 0777 : 0666 & ~mask);
		return !old || !fchown(fd, old->st_uid, old->st_gid);
	}
	if (geteuid() || !parse_number(getenv("SUDO_UID") ?: "", 10, &uid) ||
	    !parse_number(getenv("SUDO_GID") ?: "", 10, &gid))
		return true;
	return !fchown(fd, uid, gid);
}

/* Returns the file, or -1 with errno set. @old is the file that it is to replace, if any. */
static int create(struct outfile *out, const struct stat *old)
{
	int fd;

	/*
	 * node_exporter reads every *.prom in a directory, so the other name must end otherwise.
	 * The systemd unit knows it too, to clean up after a SIGKILL. A new file keeps its own
	 * name, so that no other program can take that meanwhile.
	 */
	out->temporary = xasprintf(out->flags & OUT_NEW ? "%s" : "%s.tmp-XXXXXX", out->path);
	fd = out->flags & OUT_NEW ? open(out->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600) :
				    mkostemp(out->temporary, O_CLOEXEC);
	if (fd >= 0) {
		unfinished = out->temporary;
		set_access(out, fd, old);
	}
	return fd;
}

/* A link is followed, unless the file may be given away or is written again and again. */
static int check_replaceable(struct outfile *out, const struct stat *old, struct error *error)
{
	char *target = out->flags & (OUT_PRIVATE | OUT_PLAIN) ? NULL : realpath(out->path, NULL);
	struct stat own;

	if (target) {
		free(out->path);
		out->path = target;
	}
	if (!old || !S_ISREG(old->st_mode) || lstat(out->path, &own) || !is_same(old, &own))
		return error_input(error, EEXIST, "%s exists and is not a regular file", out->name);
	if (out->flags & OUT_NEW)
		return error_input(error, EEXIST, "%s exists; remove it or choose another name",
				   out->name);
	if (!(out->flags & OUT_FORCE) && is_recording(out->path))
		return keep_recording(out, error);
	/* A rename would get round the file's protection. */
	return out->flags & OUT_PLAIN || !access(out->path, W_OK) ? 0 : cannot_write(out, error);
}

static int open_beside(struct outfile *out, const struct stat *old, int *fd, struct error *error)
{
	struct stat link;
	int ret = lstat(out->path, &link) ? 0 : check_replaceable(out, old, error);

	if (!ret)
		*fd = create(out, old);
	return ret;
}

int outfile_open(struct outfile *out, const char *path, unsigned int flags, struct error *error)
{
	bool standard = !strcmp(path, "-"), exists;
	struct stat old;
	int fd = -1, ret = 0;

	*out = (struct outfile){ NULL, standard ? "the output" : path, xstrdup(path), NULL, flags };
	exists = !stat(path, &old);
	if (standard || (exists && !(flags & OUT_PLAIN) && is_open_on(&old, STDOUT_FILENO)))
		fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
	else if (exists && !(flags & OUT_PLAIN) && is_open_on(&old, STDERR_FILENO))
		fd = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0);
	else if (exists && !(flags & OUT_PLAIN) && (S_ISCHR(old.st_mode) || S_ISFIFO(old.st_mode)))
		fd = open(path, O_WRONLY | O_CLOEXEC);
	else
		ret = open_beside(out, exists ? &old : NULL, &fd, error);

	out->file = fd < 0 ? NULL : fdopen(fd, "w");
	if (out->file)
		return 0;
	ret = ret ?: cannot_write(out, error);
	outfile_discard(out);
	return ret;
}

int outfile_commit(struct outfile *out, struct error *error)
{
	/* The command that was measured may have made one meanwhile. */
	if (out->temporary && !(out->flags & (OUT_NEW | OUT_FORCE)) && is_recording(out->path))
		return keep_recording(out, error);
	if (fflush(out->file) || ferror(out->file) ||
	    (out->temporary && rename(out->temporary, out->path)))
		return cannot_write(out, error);
	unfinished = NULL;
	free(out->temporary);
	out->temporary = NULL;
	return 0;
}

int outfile_finish(struct outfile *out, struct error *error)
{
	int ret = 0;

	/*
	 * What cannot be made again must outlast a power cut. A pipe has nothing to bring to disk.
	 */
	if (out->flags & OUT_PRIVATE &&
	    (fflush(out->file) || (fsync(fileno(out->file)) && errno != EINVAL && errno != EROFS)))
		ret = cannot_write(out, error);
	ret = ret ?: outfile_commit(out, error);
	if (fclose(out->file) && !ret)
		ret = cannot_write(out, error);
	out->file = NULL;
	outfile_discard(out);
	return ret;
}

void outfile_discard(struct outfile *out)
{
	if (out->file)
		fclose(out->file);
	remove_unfinished();
	free(out->temporary);
	free(out->path);
	*out = (struct outfile){ .name = out->name };
}

bool outfile_shares(const struct outfile *out, int fd)
{
	struct stat status;

	return !fstat(fileno(out->file), &status) && !S_ISCHR(status.st_mode) &&
	       is_open_on(&status, fd);
}
