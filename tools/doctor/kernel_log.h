/* SPDX-License-Identifier: GPL-2.0-only */
/* Searching the kernel's log. */
#ifndef BFPMU_LIB_KERNEL_LOG_H
#define BFPMU_LIB_KERNEL_LOG_H

#include "util/vec.h"

/* Add copies of the lines that match a glob. A user who may not read the log finds none. */
__must_check int kernel_log_find(const char *pattern, struct vec *lines);
/* Add the rest of each message that the kernel itself, not a program, has begun with @speaker. */
__must_check int kernel_log_said_by(const char *speaker, struct vec *messages);

#endif
