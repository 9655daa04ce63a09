/* SPDX-License-Identifier: GPL-2.0-only */
/* The findings of bfpmu report: what the rules of data/advice.json make of a recording. */
#ifndef BFPMU_LIB_ADVICE_H
#define BFPMU_LIB_ADVICE_H

#include "report/analysis.h"

/* One finding. Its text may hold the user's names, so escape it. */
struct advice {
	char *rule;
	char *text;		/* with the figures, and the time or the region */
	char *remedy;		/* what to try */
	const char *metric, *block, *region;	/* the analysis's own; each may be NULL */
	double start, end;	/* in seconds since the recording began */
};

/* To be shown once, with the findings. */
extern const char advice_caveat[];

/* Add to @advice, in the order of the rules. Call advice_free() even if that fails. */
__must_check int advise(const struct analysis *analysis, struct vec *advice, struct error *error);
void advice_free(struct vec *advice);

#endif
