/* SPDX-License-Identifier: GPL-2.0-only */
/* Why there is nothing to count, or no right to count it, and what to do about that. */
#ifndef BFPMU_LIB_SETUP_PROBLEMS_H
#define BFPMU_LIB_SETUP_PROBLEMS_H

#include "board/machine.h"
#include "board/pmu.h"

struct setup_problem {
	char *cause;
	const char *remedy;
	char *log_line;		/* that shows it, or NULL; it may name a host or a program */
};

__must_check __printf(3, 4) int setup_problem_add(struct vec *problems, const char *remedy,
						  const char *fmt, ...);
/*
 * Both add to @problems. The first says why the driver has no block. The second finds what keeps
 * this user from counting on @pmu, which is nothing if all is well, and touches that block.
 */
__must_check int setup_problems_of_driver(const struct machine *machine, struct vec *problems);
__must_check int setup_problems_of_user(const struct pmu *pmu, struct vec *problems);
void setup_problems_free(struct vec *problems);

#endif
