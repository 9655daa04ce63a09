/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The raw counts of some groups, added up over some of a recording's intervals. A figure over any
 * stretch is its formula applied to such sums, and never a mean of the intervals' figures.
 */
#ifndef BFPMU_LIB_TALLY_H
#define BFPMU_LIB_TALLY_H

#include "recording/recording.h"

struct group_sum {
	const struct replay_group *source;
	struct block_state state;
	/* Laid out as the source's. A double would not hold every 64-bit sum exactly. */
	double *fractions;	/* of the intervals that were added in part */
	uint64_t counts[];	/* of those that were added whole */
};

/* All zeroes is one of no groups. */
struct tally {
	struct vec sums;
};

/* The second adds all the groups of a replay. */
void tally_follow(struct tally *tally, const struct replay_group *group);
void tally_follow_all(struct tally *tally, const struct replay *replay);
void tally_free(struct tally *tally);

/* Add that share of the present interval, as if its events had been spread evenly. */
void tally_add(struct tally *tally, double share);
/* Add another of the same groups, which has only whole intervals. */
void tally_merge(struct tally *tally, const struct tally *other);
void tally_clear(struct tally *tally);
/* Make it a window of the measurement, for evaluate.h. */
void tally_show(const struct tally *tally, enum window window);

#endif
