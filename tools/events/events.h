/* SPDX-License-Identifier: GPL-2.0-only */
/* Counting with perf events, and watching over the blocks that they count on. */
#ifndef BFPMU_EVENTS_H
#define BFPMU_EVENTS_H

#include "metric/metric.h"

/* The stretches of time that counts and incidents are kept for. */

enum window {
	WINDOW_INTERVAL,	/* between the last two reads */
	WINDOW_TOTAL,		/* since the first read */
	/*
	 * The same time. A total that is scaled for multiplexing is an estimate, which a later read
	 * may lower. This one never falls, and scales each second or so by itself.
	 */
	WINDOW_ACCRUED,
	NR_WINDOWS
};

/* doubts.c: all that can be doubtful about a figure. */

enum doubt {
	/* Incidents, which the driver counts for each block. */
	DOUBT_LATE_POLLS,
	DOUBT_ACCESS_ERRORS,
	DOUBT_INTERFERENCE,
	DOUBT_STRANDED_EVENTS,
	/* Incidents that are states: 1 while they last, and otherwise 0. */
	DOUBT_DEVICE_GONE,
	DOUBT_STALE,
	/* A sum lacks a block. The first two are in the order of enum mark. */
	DOUBT_MISSING,
	DOUBT_STILL,
	DOUBT_ENDED,
	/* The rest are of a figure, and of no one block. */
	DOUBT_ESTIMATED,
	DOUBT_NOT_COUNTED,
	DOUBT_UNDEFINED,
	DOUBT_IMPOSSIBLE,
	DOUBT_TOO_SHORT,
	DOUBT_FEWER_RUNS,
	DOUBT_FAILED_RUN,
	NR_DOUBTS
};

#define NR_INCIDENT_KINDS	DOUBT_MISSING
#define NR_BLOCK_DOUBTS		DOUBT_ESTIMATED
#define INCIDENT_BITS		(BIT(NR_INCIDENT_KINDS) - 1)
#define INCIDENT_STATES		(BIT(DOUBT_DEVICE_GONE) | BIT(DOUBT_STALE))
#define MARK_DOUBT(mark)	(DOUBT_MISSING + (mark))

struct doubt_kind {
	const char *name;	/* for programs, and in recordings */
	const char *words;	/* beside a figure, for people */
	const char *meaning;
};

extern const struct doubt_kind doubt_kinds[NR_DOUBTS];

/*
 * counter.c: a perf event, the group that it is read with, and the counts that follow from the
 * readings.
 */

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
	bool starved;		/* that is too long to be the wait for a rotation */
	bool closed;		/* its block cannot be counted, so it is not read */
	bool ended;		/* nor is it once its CPU or device has gone */
	bool lifeless[NR_WINDOWS];	/* its block stood still throughout */
	unsigned int doubts[NR_WINDOWS];	/* of its block: a bit for each */
	bool accrues;		/* as in struct session */
	bool crowded_out;	/* it is disabled, as bfperf slots leave it too few counters */
	bool lost;		/* an interface's statistics have gone or were reset */
	struct ethtool *ethtool;	/* NULL unless it has such statistics */
	struct own_clock clock;
	struct group_reading reading;	/* the latest */
};

/* What an RDMA port's counter counts. Some include others, which a sum must allow for. */
enum rdma_role {
	RDMA_NO_ERROR,
	RDMA_FAULT,		/* no other counter includes it */
	RDMA_SHARED,		/* it counts Ethernet's drops as well */
	/* For the requester and the responder: failed completions, and two parts of those. */
	RDMA_REQ_FAILED, RDMA_REQ_FLUSHED, RDMA_REQ_CAUSE,
	RDMA_RESP_FAILED, RDMA_RESP_FLUSHED, RDMA_RESP_CAUSE,
	RDMA_FLUSHED,		/* and no other counter includes it */
	NR_RDMA_ROLES
};

struct counter {
	const struct pmu *pmu;
	struct encoding encoding;
	struct group *group;
	int fd;
	enum rdma_role role;
	uint64_t last;
	uint64_t counts[WINDOW_ACCRUED];	/* raw, in the other two windows */
	uint64_t statistic;	/* an interface's statistic, as it was last read */
	uint64_t carried;	/* the count of the events that it had open before */
	uint64_t stretch;	/* the raw count of the present stretch */
	double rate;		/* of the one before, in counts a nanosecond */
	/* The estimates of all the earlier ones. */
	long double settled;
	long double accrued;	/* in the encoding's unit */
	char name[];
};

/*
 * In the encoding's unit, and scaled for multiplexing; NaN if it never ran. This type holds any
 * 64-bit count exactly, but arm64 has no hardware for it, so nothing is scaled until it is needed.
 */
long double counter_count(const struct counter *counter, enum window window);

/* End an interval with the latest reading, and leave it out of the totals. */
void group_skip(struct group *group);
/* End one that is part of them. */
void group_update(struct group *group);
/* The same without one, as the group's CPU or device has gone. Its totals keep what it counted. */
void group_end(struct group *group);
/* Make one window that of a recorded stretch: its times, and each counter's raw count in it. */
void group_set_window(struct group *group, enum window window, uint64_t enabled, uint64_t running,
		      const uint64_t *counts);
/* The share of the window in which the group had the hardware. */
double group_counted(const struct group *group, enum window window);

/* session.c: a set of perf events that are opened together and read over the same windows. */

/* All zeroes is an empty one. */
struct session {
	struct vec counters;
	struct vec bundles;	/* each a vec of one PMU's counters that belong in one group */
	struct vec groups;
	/* When it was first read, read before last, and last read, on the monotonic clock. */
	uint64_t start_ns, previous_ns, read_ns;
	uint64_t check_ns;	/* when session_check() is due; 0 if it never is */
	unsigned int checks;	/* so far */
	bool partial;		/* a closed block is no error, but leaves its groups closed */
	bool accrues;		/* WINDOW_ACCRUED is wanted */
	bool all_day;		/* RDMA counts may be older, so that the firmware is asked less */
};

/* Set *@counter to the one for these terms. Requests that encode alike share a counter. */
__must_check int session_counter(struct session *session, const struct pmu *pmu, const char *terms,
				 const struct counter **counter, struct error *error);
/* Ask that these counters share a group, in so far as they share a PMU. */
void session_bundle(struct session *session, const struct board *board,
		    const struct vec *counters);

/*
 * Open everything and take the first reading. Each event takes a file, so this raises that limit.
 */
__must_check int session_start(struct session *session, struct error *error);
/* End an interval. */
__must_check int session_read(struct session *session, struct error *error);
/*
 * The same for the last one. The driver queries RDMA ports in the background, so their counts
 * lag. This has it query now and waits a little, but only after reading all the other groups.
 */
__must_check int session_read_last(struct session *session, struct error *error);
/* Between reads: keep up with ethtool's counters, and with the slots that scripts hold. */
void session_check(struct session *session);
/* End an interval that is left out of the totals. */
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

/* incidents.c: the driver's record of trouble that may have falsified a block's counts. */

struct block_incidents {
	const struct pmu *pmu;
	uint64_t since_load[NR_INCIDENT_KINDS];
	uint64_t count[NR_WINDOWS][NR_INCIDENT_KINDS];
	/* A bit for each kind that has a count, or that reaches into the window from before. */
	unsigned int doubts[NR_WINDOWS];
};

/* All zeroes is an empty one. */
struct incidents {
	struct vec blocks;	/* of struct block_incidents */
	bool has_chip;		/* whether the two files are open */
	int chip_fd, audit_fd;
	uint64_t chip_total;
	/*
	 * Interference shows only when the driver audits a block, and may date from any time since
	 * the audit before. So each interval ends with one, unless the caller sets a period, and
	 * sees to it that interference also covers the @unaudited_ns before its interval.
	 */
	uint64_t audit_period_ns, unaudited_ns;
	uint64_t audited_ns, read_ns;	/* the ends of the last audited interval, and of the last */
	uint64_t lag_ns;	/* from the latter until the incidents had been read */
};

/* Whether the PMU can have that kind of incident. */
bool incident_applies(const struct pmu *pmu, int kind);
/* Read a PMU's incidents of each kind since the driver was loaded. */
__must_check int incidents_since_load(const struct pmu *pmu, uint64_t counts[NR_INCIDENT_KINDS],
				      struct error *error);

/* Follow a PMU's incidents from now on, if it is one that records any. */
__must_check int incidents_watch(struct incidents *incidents, const struct pmu *pmu,
				 struct error *error);
/* End the interval that @session has just read. The @last of a run is always audited. */
__must_check int incidents_read(struct incidents *incidents, const struct session *session,
				bool last, struct error *error);
void incidents_free(struct incidents *incidents);

/* A bit for each kind that puts the block in doubt in the window. */
unsigned int incidents_mask(const struct incidents *incidents, const struct pmu *pmu,
			    enum window window);

/* holders.c: what keeps a block's counters from our events, and the command that frees them. */

#define HOLDERS_TO_FREE	"; to free them, which ends their holder's measurement, run as root:"

/* All zeroes is nobody. */
struct holders {
	char *who;	/* "bfperf slots 0-3 and pinned events of process 812 (perf)" */
	char *remedy;	/* one line for root's shell; NULL if no command can free any */
	const char *advice;	/* a sentence that is the same for all blocks, or NULL */
};

/*
 * Replace @holders with the present ones: the bfperf slots and pinned events, which are never
 * multiplexed. This touches no block.
 */
void holders_find(const struct pmu *pmu, struct holders *holders);
void holders_free(struct holders *holders);
/* Who they are, in words that lead up to their remedy, if any. To be freed. */
char *describe_holders(const struct holders *holders);

/*
 * Set @dir, which has PATH_MAX bytes, to the block's directory of bfperf files. Returns false if
 * there is none.
 */
bool bfperf_dir(const struct pmu *pmu, char *dir);

/*
 * health.c: which of a session's blocks are missing from its figures, stand still, or lack
 * counters.
 */

enum mark {
	MARK_MISSING,		/* the firmware lists the block, but it cannot be counted */
	MARK_STILL,		/* it counted nothing, and showed no other sign of life */
	NR_MARKS
};

struct block_health {
	const struct pmu *pmu;
	struct vec groups;
	/* Why the block has each mark in a window, or NULL if it has not. */
	const char *marks[NR_WINDOWS][NR_MARKS];
	const char *stillness;	/* what the last check found; NULL for life */
	uint64_t checked_ns;	/* when that was; 0 if the block has counted since */
	bool disturbed;		/* by interference, and it has not been checked since */
	bool lived;		/* in any interval */
	struct holders holders;	/* nobody, unless our events have lacked a counter */
	uint64_t holders_ns;	/* when they were looked for */
};

/* All zeroes is an empty one. */
struct health {
	struct vec blocks;	/* of struct block_health, in the board's order */
};

/* Follow the chip's blocks among those of a session. Call it before session_start(). */
void health_watch(struct health *health, const struct board *board,
		  const struct session *session);
/* Call these after session_start() and after each incidents_read(). */
void health_start(struct health *health, const struct session *session);
void health_update(struct health *health, const struct session *session,
		   const struct incidents *incidents);
void health_free(struct health *health);

/*
 * rdma.c: what is particular to RDMA ports. Their counts come from firmware queries, which cost the
 * device time and can take a minute, so the driver makes them in the background.
 *
 * @counters and @groups are those of a session. Any that are not of a port are left alone.
 */

/* mlx5 puts this before the counters of a function that a port represents. */
#define RDMA_REPRESENTED	"vport_"

enum rdma_role rdma_role(const char *event);
/* The faults that a port's @counters show, each once, and without what is normal at teardown. */
long double rdma_faults(const struct vec *counters, enum window window);

/*
 * Before opening: choose how often the driver queries each port, and keep the opens from waiting
 * for the firmware. A session that runs @all_day is content with older counts, for fewer queries.
 */
void rdma_set_periods(const struct vec *counters, bool all_day);
/* After opening: wait for the queries that the counts start from, but a quarter second at most. */
void rdma_await(const struct vec *groups);
/* Before the last read: have every port queried now, and wait likewise. */
void rdma_refresh(const struct vec *groups);
/* After a read: whether the port's counts are behind, because a query is overdue or has failed. */
bool rdma_is_stale(const struct pmu *pmu);

#endif
