/* SPDX-License-Identifier: GPL-2.0-only */
/* pace.c: finding how long an interval must be for recording to stay cheap. */
#ifndef BFPMU_RECORD_INTERNAL_H
#define BFPMU_RECORD_INTERNAL_H

#include "record/record.h"

/* Shares of a CPU. Both leave room below 10% for interrupts and the driver's timers. */
#define PACE_MOST_PERCENT	8
#define PACE_AIM_PERCENT	7

/* All zeroes is a new one. */
struct pace {
	uint64_t costs[9];	/* of the latest intervals, in ns */
	size_t len;
};

/* Add what an interval has cost. Returns the interval to keep to: the same, or a longer one. */
uint64_t pace_update(struct pace *pace, uint64_t cost_ns, uint64_t interval_ns);

#endif
