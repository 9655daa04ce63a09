/* SPDX-License-Identifier: GPL-2.0-only */
/* Checking the counters against what is known by other means: clocks, each other, a memory copy. */
#ifndef BFPMU_LIB_COUNTER_CHECKS_H
#define BFPMU_LIB_COUNTER_CHECKS_H

#include "lib/catalogue.h"

/* Long enough for a 32-bit counter to wrap at 1 GHz, so that the handling of wraps is checked. */
#define CHECK_CLOCK_SECONDS	5
/* Eight times the largest last-level cache, so that nearly all of a buffer must come from DRAM. */
#define CHECK_BUFFER_MIB	128

enum verdict {
	VERDICT_PASSED,
	VERDICT_FAILED,
	VERDICT_UNCLEAR,
	NR_VERDICTS
};

struct check {
	enum verdict verdict;
	char *text;		/* what was measured, and what was expected */
};

/*
 * Each adds what it found to @checks. A check that fails is a finding; an error means that
 * it could not be made.
 */
__must_check int check_clocks(const struct catalogue *catalogue, struct vec *checks,
			      struct error *error);
__must_check int check_memory(const struct catalogue *catalogue, struct vec *checks,
			      struct error *error);
void checks_free(struct vec *checks);

#endif
