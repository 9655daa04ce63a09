/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What is particular to RDMA ports. Their counts come from firmware queries, which cost the
 * device time and can take a minute, so the driver makes them in the background.
 *
 * @counters and @groups are those of a session. Any that are not of a port are left alone.
 */
#ifndef BFPMU_LIB_RDMA_H
#define BFPMU_LIB_RDMA_H

#include "events/counter.h"

/* Whether the event of that name counts errors, rather than traffic or congestion control. */
bool rdma_is_error(const char *event);

/*
 * Before opening: choose how often the driver queries each port, and keep the opens from waiting
 * for the firmware. A session that runs @all_day is content with older counts, for fewer queries.
 */
void rdma_pace(const struct vec *counters, bool all_day);
/* After opening: wait for the queries that the counts start from, but a quarter second at most. */
void rdma_await(const struct vec *groups);
/* Before the last read: have every port queried now, and wait likewise. */
void rdma_refresh(const struct vec *groups);
/* After a read: whether the port's counts are behind, because a query is overdue or has failed. */
bool rdma_is_stale(const struct pmu *pmu);

#endif
