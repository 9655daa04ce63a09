/* SPDX-License-Identifier: GPL-2.0-only */
/* Checks of an event's times. Each ends the program if it fails. */
#ifndef STRESS_RATES_H
#define STRESS_RATES_H

#include "stress.h"

/* How far an event's enabled time lies behind the clock, as closely as its reads have shown. */
struct pace {
	bool known;
	int64_t least, most;
	uint64_t enabled;		/* at the last of them */
	unsigned int moving;		/* just before that */
};

/* An event's last reading, and what the run was doing just before it. */
struct interval {
	struct reading start;
	unsigned int moving, pausing;
	int64_t began;
	uint64_t most_lag;		/* by how much the count may be behind the times */
};

void check_pace(const struct block *block, struct pace *pace, uint64_t enabled,
		const struct interval *call, int64_t after);
struct interval interval_now(void);
void check_disabled(const struct block *block, const struct interval *interval,
		    const struct reading *end);
void check_interval(const struct block *block, uint64_t config, const struct interval *interval,
		    const struct reading *end);
void check_rates(void);

#endif
