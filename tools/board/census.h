/* SPDX-License-Identifier: GPL-2.0-only */
/* A cheap look at what there is to count, to tell when a board must be discovered anew. */
#ifndef BFPMU_LIB_CENSUS_H
#define BFPMU_LIB_CENSUS_H

#include "board/board.h"

/* All zeroes is an empty one. The lists are of texts. */
struct census {
	struct vec own;		/* our PMUs, their ports, and the cores that are present */
	struct vec foreign;	/* all PMUs, and the cores that are online */
	struct vec netdevs;
};

/*
 * Fill an empty @census, and free it even if that fails. Take it before the board is discovered,
 * so that no change can fall between the two unseen. Returns 0 or -ENOMEM.
 */
__must_check int census_take(struct census *census);
/* Whether a census taken now would differ in anything that was looked for on @board. */
bool census_is_outdated(const struct census *census, const struct board *board);
void census_free(struct census *census);

/* The name is one of a board's cores. */
bool core_is_online(const char *core);

#endif
