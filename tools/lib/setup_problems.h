/* SPDX-License-Identifier: GPL-2.0-only */
/* Why there is nothing to count, or no right to count it, and what to do about that. */
#ifndef BFPMU_LIB_SETUP_PROBLEMS_H
#define BFPMU_LIB_SETUP_PROBLEMS_H

#include "lib/board.h"

#define DRIVER_MODULE	"bluefield_pmu"

struct setup_problem {
	char *cause;
	const char *remedy;
};

/* Fill the empty @problems with what keeps this user from counting: nothing, if all is well. */
__must_check int setup_problems_find(const struct board *board, struct vec *problems);
void setup_problems_free(struct vec *problems);

#endif
