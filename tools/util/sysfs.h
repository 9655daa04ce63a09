/* SPDX-License-Identifier: GPL-2.0-only */
/* Reading the small files and the folders of sysfs and procfs. */
#ifndef BFPMU_LIB_SYSFS_H
#define BFPMU_LIB_SYSFS_H

#include <stdint.h>

#include "util/error.h"
#include "util/vec.h"

#define SYSFS_TEXT_SIZE	(4096 + 1)

/*
 * Read the file with the formatted path into @text, which has SYSFS_TEXT_SIZE bytes, without
 * its last newline. Returns whether there is such a file and it could be read.
 */
__printf(2, 3) bool sysfs_read(char *text, const char *fmt, ...);
/* Not every PMU has every file, so one that cannot be read gives @if_absent and no error. */
__must_check int sysfs_read_number(const char *dir, const char *name, uint64_t if_absent,
				   uint64_t *value, struct error *error);
/* Add copies of the names that match a glob, in natural order. A missing folder has none. */
__must_check int sysfs_list(const char *dir, const char *pattern, struct vec *names);

#endif
