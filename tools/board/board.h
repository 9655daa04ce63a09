/* SPDX-License-Identifier: GPL-2.0-only */
/* Discovering the PMUs and cores of this machine. */
#ifndef BFPMU_LIB_BOARD_H
#define BFPMU_LIB_BOARD_H

#include "board/dram_peak.h"
#include "board/foreign.h"

struct board {
	struct vec pmus;	/* in natural order */
	struct vec stand_ins;	/* for the blocks that the firmware lists and the driver left out */
	struct vec listed;	/* both of these, in natural order */
	struct block_table table;
	struct vec cores;	/* names, such as cpu2; offline ones too, as they may return */
	const char *chip;	/* bf1, bf2 or bf3; NULL if no counter block is registered */
	struct dram_peak peak;
	struct foreign *foreign;	/* filled on demand, even in a const board */
	struct json_object *saved;	/* what it was restored from; NULL for this machine */
};

/*
 * Fill a zeroed @board, and call board_free() even if that fails. To find no PMU is no error.
 * This touches no block.
 */
__must_check int board_discover(struct board *board, struct error *error);
/* Set the PMUs' clock_hz. The driver reads the block clock_measure for that. */
__must_check int board_read_clocks(struct board *board, struct error *error);
/* Give each PMU its entry of the table, and fill @stand_ins and @listed. */
__must_check int board_list_blocks(struct board *board);
/* Take the argument of --dram-peak in place of what SMBIOS says. */
__must_check int board_set_dram_peak(struct board *board, const char *text, struct error *error);
void board_free(struct board *board);

/* The first PMU for which pmu_matches(), or NULL. */
const struct pmu *board_find(const struct board *board, const char *pattern);
/* The PMU, stand-in or foreign PMU with just that name, or NULL. */
const struct pmu *board_pmu(const struct board *board, const char *name);
/*
 * Add the PMUs of other drivers that match to @found, or else the network interfaces that do.
 * Returns 0 or -ENOMEM.
 */
__must_check int board_find_foreign(const struct board *board, const char *pattern,
				    struct vec *found);

#endif
