/* SPDX-License-Identifier: GPL-2.0-only */
/* A file that others may read at any time, so that each update is a whole new one. */
#ifndef BFPMU_OUTPUT_REPLACE_H
#define BFPMU_OUTPUT_REPLACE_H

#include "stat/format.h"

/* Exit unless it looks as if replace_file() would work. */
void check_replaceable(const char *path);
/* Returns 0, or a negative errno with the old file untouched and no other left behind. */
int replace_file(const char *path, const struct output *output, enum window window);

#endif
