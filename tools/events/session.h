/* SPDX-License-Identifier: GPL-2.0-only */
/* A set of perf events that are opened together and read over the same windows. */
#ifndef BFPMU_LIB_SESSION_H
#define BFPMU_LIB_SESSION_H

#include <sys/resource.h>

#include "board/board.h"
#include "events/counter.h"

/* All zeroes is an empty one. */
struct session {
	struct vec counters;
	struct vec bundles;	/* each a vec of one PMU's counters that belong in one group */
	struct vec groups;
	/* When it was first read, read before last, and last read, on the monotonic clock. */
	uint64_t start_ns, previous_ns, read_ns;
	struct rlimit file_limit;	/* as it was before session_start() raised it */
	bool partial;		/* a closed block is no error, but leaves its groups closed */
	bool all_day;		/* RDMA counts may be older, so that the firmware is asked less */
};

/* Set *@counter to the one for these terms. Requests that encode alike share a counter. */
__must_check int session_counter(struct session *session, const struct pmu *pmu, const char *terms,
				 const struct counter **counter, struct error *error);
/* Ask that these counters share a group, in so far as they share a PMU. */
__must_check int session_bundle(struct session *session, const struct board *board,
				const struct vec *counters);

/*
 * Open everything and take the first reading. Each event takes a file, so this raises the
 * process's RLIMIT_NOFILE; a child that is to run unchanged needs @file_limit back.
 */
__must_check int session_start(struct session *session, struct error *error);
/* End an interval. */
__must_check int session_read(struct session *session, struct error *error);
/*
 * The same for the last one. The driver queries RDMA ports in the background, so their counts
 * lag. This has it query now and waits a little, but only after reading all the other groups.
 */
__must_check int session_read_last(struct session *session, struct error *error);
/* Leave what was counted since the last read out of every window. */
__must_check int session_skip(struct session *session, struct error *error);
/*
 * Open the events of each PMU again that only they keep from its new owner CPU. The counts go on,
 * and are scaled for the moment in between.
 */
__must_check int session_follow_owner(const struct session *session, const struct board *board,
				      struct error *error);
void session_free(struct session *session);

uint64_t session_length_ns(const struct session *session, enum window window);
/* When to read next: at a multiple of the interval from the start, so that delays do not add up. */
uint64_t session_next_tick(const struct session *session, uint64_t interval_ns);

/* Count one event briefly, apart from any session. Returns -EBUSY if it got no counter. */
__must_check int session_sample(const struct pmu *pmu, const char *terms, unsigned int us,
				uint64_t *count);
/* Open and close an event. Returns 0 if this user may count on @pmu, or else a negative errno. */
int session_probe(const struct pmu *pmu);

#endif
