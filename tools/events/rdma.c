// SPDX-License-Identifier: GPL-2.0-only
/* What is particular to RDMA ports. */
#include <linux/perf_event.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "events/events.h"

/* The term poll_ms, which is in config. */
#define POLL_SHIFT		16
#define POLL_MAX_MS		0xfffffULL
#define POLL_MIN_MS		100ULL

/* For the errors of all ports together. */
#define QUERIES_A_SECOND	100
#define QUERIES_A_SECOND_ALL_DAY 2

#define OVERDUE_MS		250

/*
 * RDMA drivers do not say which of their counters are errors, so go by the names. Those of mlx4,
 * mlx5 and soft-RoCE that match nothing here count traffic or congestion control.
 */
static const struct {
	const char *pattern;
	enum rdma_role role;
} roles[] = {
	{ "req_cqe_error", RDMA_REQ_FAILED },		{ "resp_cqe_error", RDMA_RESP_FAILED },
	{ "req_cqe_flush_error", RDMA_REQ_FLUSHED },
	{ "resp_cqe_flush_error", RDMA_RESP_FLUSHED },
	{ "req_remote_*", RDMA_REQ_CAUSE },		{ "req_*_exceeded", RDMA_REQ_CAUSE },
	{ "resp_*_error", RDMA_RESP_CAUSE },		{ "resp_*_errors", RDMA_RESP_CAUSE },
	{ "[rs]q_num_wrfe", RDMA_FLUSHED },
	{ "*_err", RDMA_FAULT },			{ "*_error", RDMA_FAULT },
	{ "*_errors", RDMA_FAULT },			{ "*_exceeded", RDMA_FAULT },
	{ "[rs]q_num_*", RDMA_FAULT },			{ "num_cqovf", RDMA_FAULT },
	{ "out_of_*", RDMA_FAULT },			{ "duplicate_request", RDMA_FAULT },
	{ "roce_adp_retrans*", RDMA_FAULT },		{ "rx_icrc_*", RDMA_FAULT },
	{ "link_downed", RDMA_FAULT },
};

enum rdma_role rdma_role(const char *event)
{
	size_t i;

	if (!strcasecmp(event, RDMA_REPRESENTED "out_of_buffer"))
		return RDMA_SHARED;
	if (!strncmp(event, RDMA_REPRESENTED, strlen(RDMA_REPRESENTED)))
		event += strlen(RDMA_REPRESENTED);
	for (i = 0; i < ARRAY_SIZE(roles); i++)
		if (glob_matches(roles[i].pattern, event))
			return roles[i].role;
	return RDMA_NO_ERROR;
}

/*
 * A failure that has a counter of its own is among the failed completions too, unless it ended no
 * request. So of the two, the greater is the number of faults.
 */
long double rdma_faults(const struct vec *counters, enum window window)
{
	long double sums[NR_RDMA_ROLES] = {};
	const struct counter *counter;

	vec_for_each(counter, counters)
		sums[counter->role] += counter_count(counter, window);
	return sums[RDMA_FAULT] +
	       MAX(sums[RDMA_REQ_FAILED] - sums[RDMA_REQ_FLUSHED], sums[RDMA_REQ_CAUSE]) +
	       MAX(sums[RDMA_RESP_FAILED] - sums[RDMA_RESP_FLUSHED], sums[RDMA_RESP_CAUSE]);
}

static bool has_period(const struct counter *counter)
{
	return counter->encoding.config[0] >> POLL_SHIFT & POLL_MAX_MS;
}

/* The first port of a device may take a second query, for the counters of the whole device. */
static size_t count_queries(const struct vec *counters)
{
	const struct counter *counter;
	const struct pmu *last = NULL;
	size_t queries = 0;

	vec_for_each(counter, counters) {
		if (!counter->pmu->port || counter->pmu == last)
			continue;
		last = counter->pmu;
		queries += glob_matches("*/1", last->port) ? 2 : 1;
	}
	return queries;
}

void rdma_set_periods(const struct vec *counters, bool all_day)
{
	uint64_t ms = count_queries(counters) * 1000 /
		      (all_day ? QUERIES_A_SECOND_ALL_DAY : QUERIES_A_SECOND);
	struct counter *counter;

	ms = MIN(MAX(ms, POLL_MIN_MS), POLL_MAX_MS);
	vec_for_each(counter, counters) {
		if (!counter->pmu->port || has_period(counter))
			continue;
		/* A counter of traffic has 32 bits too, and could wrap unseen in a long period. */
		counter->encoding.config[0] |= (counter->role ? ms : POLL_MIN_MS) << POLL_SHIFT;
	}
}

static uint64_t stale_ms(const struct pmu *pmu)
{
	char text[SYSFS_TEXT_SIZE];

	if (!pmu->port || !sysfs_read(text, "%s/stale_ms", pmu->dir))
		return 0;
	return strtoull(text, NULL, 10);
}

bool rdma_is_stale(const struct pmu *pmu)
{
	return stale_ms(pmu) >= OVERDUE_MS;
}

/* A query that was asked for after @since_ns is somebody else's, or a regular one. */
static bool is_awaited(const struct pmu *pmu, uint64_t since_ns)
{
	uint64_t waited_ms = (now_ns() - since_ns) / NSEC_PER_MSEC;
	uint64_t ms = stale_ms(pmu);

	return ms > waited_ms && ms < OVERDUE_MS;
}

/* The queries run side by side, so they all become overdue at about the same time. */
void rdma_await(const struct vec *groups)
{
	uint64_t since_ns = now_ns();
	const struct group *group;

	vec_for_each(group, groups)
		while (!group->closed && is_awaited(group->pmu, since_ns))
			usleep(1000);
}

/* Opening any event on a port has all its counters queried. */
static void ask(const struct counter *counter)
{
	struct perf_event_attr attr = {
		.type = counter->pmu->type,
		.size = sizeof(attr),
		.config = counter->encoding.config[0],
		.disabled = true,
	};
	int fd = syscall(SYS_perf_event_open, &attr, -1, counter->pmu->cpu, -1,
			 PERF_FLAG_FD_CLOEXEC);

	/* The open fails if the device has gone. */
	if (fd >= 0)
		close(fd);
}

void rdma_refresh(const struct vec *groups)
{
	const struct group *group;

	vec_for_each(group, groups)
		if (group->pmu->port && !group->closed)
			ask(group->counters.items[0]);
	rdma_await(groups);
}
