/* SPDX-License-Identifier: GPL-2.0-only */
/* The file of a recording or a report. An older one is not lost unless there is a new one. */
#ifndef BFPMU_CMD_NEW_FILE_H
#define BFPMU_CMD_NEW_FILE_H

#include <stdbool.h>

struct new_file {
	char *path;
	int fd;
	char *provisional;	/* its name until it is kept; NULL if it is written in place */
};

/* Open it, or exit. Should bfpmu exit before new_file_keep(), everything is left as it was. */
struct new_file *new_file_open(const char *path, bool replace);
/* The same, but it takes all that fopen() would: it follows links, and keeps an old file's mode. */
struct new_file *new_file_overwrite(const char *path);
/* Whether it is the pipe that @fd is open on. */
bool new_file_shares_pipe(const struct new_file *file, int fd);
/* These return 0 or a negative errno. */
int new_file_keep(struct new_file *file);
int new_file_close(struct new_file *file);

#endif
