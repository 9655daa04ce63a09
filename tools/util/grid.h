/* SPDX-License-Identifier: GPL-2.0-only */
/* A table for a terminal, with columns as wide as their cells. */
#ifndef BFPMU_OUTPUT_GRID_H
#define BFPMU_OUTPUT_GRID_H

#include <stdio.h>

#include "util/vec.h"

/* Zero it, and set the first member. */
struct grid {
	const char *columns;	/* 'l' or 'r' for each: the side that its cells keep to */
	struct vec cells;
};

/* Add the next cell. Those of the first line are the headings. */
__printf(2, 3) void grid_add(struct grid *grid, const char *fmt, ...);
/* Print it, escaped and without the columns that have only a heading, and empty it. */
void grid_flush(struct grid *grid, FILE *file);

#endif
