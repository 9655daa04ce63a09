/* SPDX-License-Identifier: GPL-2.0-only */
/* A set of perf events that are opened together and read over the same windows. */
#ifndef BFPMU_SESSION_H
#define BFPMU_SESSION_H

#include <sys/resource.h>

#include "lib/pmu.h"

enum window {
	WINDOW_INTERVAL,	/* between the last two reads */
	WINDOW_TOTAL,		/* since the first read */
	WINDOW_ACCRUED,		/* the intervals added up: unlike a scaled total, it never falls */
	NR_WINDOWS
};

struct group {
	const struct pmu *pmu;
	struct vec counters;
	unsigned int cost;
	uint64_t last_enabled, last_running;
	uint64_t enabled[NR_WINDOWS];	/* ns */
	uint64_t running[NR_WINDOWS];
};

struct counter {
	const struct pmu *pmu;
	const char *name;
	struct encoding encoding;
	struct group *group;
	int fd;
	uint64_t last, sum;
	/* Scaled for multiplexing; NaN if it never ran. Holds any 64-bit count exactly. */
	long double count[NR_WINDOWS];
};

struct session {
	struct vec counters;
	struct vec bundles;	/* each a vec of one PMU's counters that belong in one group */
	struct vec groups;
	uint64_t start_ns, read_ns;
	uint64_t length_ns[NR_WINDOWS];
	struct rlimit file_limit;	/* as it was before the events needed more */
};

/* Equal requests get the same counter. Exits if the terms cannot be encoded. */
struct counter *session_counter(struct session *session, const struct pmu *pmu,
				const char *terms);
/* Ask that these counters share a group, in so far as they share a PMU. */
void session_bundle(struct session *session, const struct vec *counters);

/* Open everything and take the first reading. Exits on failure. */
void session_start(struct session *session);
void session_read(struct session *session);
/* When to read next: on the beat, however late the last read was. */
uint64_t session_next_tick(const struct session *session, uint64_t interval_ns);
/* Have the next read include what lagging PMUs have not fetched yet. */
void session_flush(const struct session *session);
void session_close(struct session *session);

/* The share of the window in which the group had the hardware. */
double group_counted(const struct group *group, enum window window);

/* 0 if this user may count on the PMU, or else the errno. */
int session_probe(const struct pmu *pmu);

#endif
