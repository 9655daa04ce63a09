/* SPDX-License-Identifier: GPL-2.0-only */
/* The syntax that options, sysfs and metrics files share: numbers, lists and globs. */
#ifndef BFPMU_LIB_SYNTAX_H
#define BFPMU_LIB_SYNTAX_H

#include <stdint.h>

#include "util/vec.h"

/* Whether all of @text is an unsigned number that fits. */
bool parse_number(const char *text, int base, uint64_t *value);
/*
 * Add copies of a list's items to @items, trimmed and without the empty ones. An event such as
 * "llt/event=1,chain=1/" is one item, so a separator between slashes does not count.
 */
__must_check int parse_list(const char *text, char separator, struct vec *items);
/* NVIDIA's manuals spell events in capitals and sysfs does not, so case is ignored. */
bool glob_matches(const char *pattern, const char *name);

#endif
