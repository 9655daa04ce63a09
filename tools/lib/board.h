/* SPDX-License-Identifier: GPL-2.0-only */
/* Discovering the PMUs and cores of this machine. */
#ifndef BFPMU_LIB_BOARD_H
#define BFPMU_LIB_BOARD_H

#include "lib/pmu.h"

struct board {
	struct vec pmus;	/* in natural order */
	struct vec stand_ins;	/* for the blocks that the firmware lists and the driver left out */
	struct vec listed;	/* both of these, in natural order */
	struct block_table table;
	struct vec cores;	/* names, such as cpu2; offline ones too, as they may return */
	const char *chip;	/* bf1, bf2 or bf3; NULL if no counter block is registered */
};

/*
 * Fill a zeroed @board, and call board_free() even if that fails. To find no PMU is no error.
 * This touches no block.
 */
__must_check int board_discover(struct board *board, struct error *error);
/* Set the PMUs' clock_hz. The driver reads the block clock_measure for that. */
__must_check int board_read_clocks(struct board *board, struct error *error);
void board_free(struct board *board);

/* The first PMU for which pmu_matches(), or NULL. */
const struct pmu *board_find(const struct board *board, const char *pattern);

#endif
