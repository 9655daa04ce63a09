/* SPDX-License-Identifier: GPL-2.0-only */
/* A perf event, the group that it is read with, and the counts that follow from the readings. */
#ifndef BFPMU_LIB_COUNTER_H
#define BFPMU_LIB_COUNTER_H

#include "events/window.h"
#include "metric/encoding.h"

/* The kernel refuses a group whose reading tops 16 KiB, so even a PMU with no limit needs one. */
#define GROUP_MAX_COUNTERS	256

/* What read(2) gives for a group's leader. */
struct group_reading {
	uint64_t nr;
	uint64_t enabled;
	uint64_t running;
	uint64_t values[GROUP_MAX_COUNTERS];
};

/* How own_groups.c holds a group's times against our clock. */
struct own_clock {
	uint64_t added_enabled, added_running;	/* to the kernel's times */
	uint64_t enabled_at;	/* the latest that raw_ns() can have been at an enabled time of 0 */
	uint64_t quickest_ns;	/* of its reads; 0 before the first */
	uint64_t last_enabled, waited_ns;	/* at the last of them */
	uint64_t multiplexed_until;
	bool reopened;		/* since then */
};

struct group {
	const struct pmu *pmu;
	struct vec counters;	/* the first is the leader */
	unsigned int cost;	/* in hardware counters */
	uint64_t last_enabled, last_running;
	uint64_t enabled[NR_WINDOWS];	/* ns */
	uint64_t running[NR_WINDOWS];
	uint64_t stretch_enabled, stretch_running;	/* see counter.c */
	uint64_t waited;	/* ns since the last interval in which it ran */
	bool starved;		/* that is too long to be the wait for a turn */
	bool closed;		/* its block cannot be counted, so it is not read */
	bool ended;		/* nor is it once its CPU or device has gone */
	bool lifeless[NR_WINDOWS];	/* its block stood still throughout */
	struct own_clock clock;
	struct group_reading reading;	/* the latest */
};

struct counter {
	const struct pmu *pmu;
	struct encoding encoding;
	struct group *group;
	int fd;
	uint64_t last, sum;
	uint64_t carried;	/* the count of the events that it had open before */
	uint64_t stretch;	/* the raw count of the present stretch */
	double rate;		/* of the one before, in counts a nanosecond */
	/* The estimates of all the earlier ones. */
	long double settled;
	/* In the encoding's unit, and scaled for multiplexing; NaN if it never ran. */
	long double count[NR_WINDOWS];	/* holds any 64-bit count exactly */
	char name[];
};

/* Start the windows from the latest reading. */
void group_set_baseline(struct group *group);
/* End an interval with it. */
void group_update(struct group *group);
/* The same without one, as the group's CPU or device has gone. Its totals keep what it counted. */
void group_end(struct group *group);
/* Make one window that of a recorded stretch: its times, and each counter's raw count in it. */
void group_set_window(struct group *group, enum window window, uint64_t enabled, uint64_t running,
		      const uint64_t *counts);
/* The share of the window in which the group had the hardware. */
double group_counted(const struct group *group, enum window window);

#endif
