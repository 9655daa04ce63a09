/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A recording's time in a bounded number of equal steps, and what is kept for them. Times are in
 * seconds since the recording began.
 */
#ifndef BFPMU_LIB_TIMELINE_H
#define BFPMU_LIB_TIMELINE_H

#include "util/util.h"

/* Step i lasts from i * step to (i + 1) * step. It is a whole number of intervals. */
struct axis {
	size_t len;
	double step;
};

/* The samples of one step. Its extremes are theirs, so a peak survives however long the step. */
struct point {
	float min, mean, max;	/* NaN if the step has no sample */
	float counted;		/* the mean share of the time that the events had */
	float seconds;		/* of its samples */
	bool suspect;		/* any of them may be of another event, or lack counts */
};

/* All zeroes is an empty one. */
struct spans {
	struct span {
		double start, end;
	} *items;		/* in order, and apart */
	size_t len;
};

/* The steps that a sample goes to, and its seconds in each. */
struct place {
	size_t first, after;
	float seconds;
};

struct place axis_place(const struct axis *axis, struct span when);
/* @points has one for each step, and is zeroed at first. They are of no use until finished. */
void timeline_add(struct point *points, const struct place *place, float value, float counted,
		  bool suspect);
void timeline_finish(struct point *points, const struct axis *axis);

/* Add the latest. It joins the one before if less than half a step lies between them. */
void spans_add(struct spans *spans, const struct axis *axis, struct span span);

#endif
