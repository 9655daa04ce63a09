/* SPDX-License-Identifier: GPL-2.0-only */
/* bfpmu discover. */
#ifndef BFPMU_DISCOVER_H
#define BFPMU_DISCOVER_H

#include "count/count.h"

/* The first is the default, and NULL ends them. */
extern const char *const discover_formats[];

/* Returns the exit status. */
int discover_run(const struct choice *choice, const struct run_plan *plan, size_t format,
		 const char *path);

#endif
