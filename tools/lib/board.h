/* SPDX-License-Identifier: GPL-2.0-only */
/* Discovering the PMUs and cores of this machine. */
#ifndef BFPMU_LIB_BOARD_H
#define BFPMU_LIB_BOARD_H

#include "lib/pmu.h"

struct board {
	struct vec pmus;	/* in natural order */
	struct vec cores;	/* names, such as cpu2; offline ones too, as they may return */
	const char *chip;	/* bf1, bf2 or bf3; NULL if no counter block is registered */
};

/* Fill a zeroed @board, and call board_free() even if that fails. To find no PMU is no error. */
__must_check int board_discover(struct board *board, struct error *error);
void board_free(struct board *board);

/* The first PMU for which pmu_matches(), or NULL. */
const struct pmu *board_find(const struct board *board, const char *pattern);
/* Add all such PMUs to @found. */
__must_check int board_find_all(const struct board *board, const char *pattern, struct vec *found);

#endif
