/* SPDX-License-Identifier: GPL-2.0-only */
/* What only the files of events/ use. */
#ifndef BFPMU_EVENTS_INTERNAL_H
#define BFPMU_EVENTS_INTERNAL_H

#include "events/events.h"

/* netdev_groups.c: reading the groups of network interfaces. */

/* Open the statistics of an interface's group. One that has gone is closed, which is no error. */
__must_check int netdev_open(struct group *group, struct error *error);
/*
 * Have the interfaces among @groups bring their statistics up to date: all if @always, or else
 * those that have not been read lately. If there are any, this sleeps for some milliseconds.
 */
void netdevs_refresh(const struct vec *groups, bool always);
/* Bring @group->reading up to date. Returns false if its statistics are lost. */
bool netdev_read(struct group *group);

/* grouping.c: sharing counters out among perf groups. */

/*
 * Put each of @counters into a group, and add the new groups to @groups. Each of @bundles is a
 * vec of one PMU's counters that should share a group; their order may change.
 */
void group_counters(const struct vec *counters, struct vec *bundles,
		    struct vec *groups);

/* Whether the block has so few counters that a script's bfperf slots are likely to take all. */
bool has_few_counters(const struct pmu *pmu);

/* holders.c */

/* Whether a group needs more counters than the bfperf slots leave free or share with it. */
bool slots_crowd_out(const struct group *group);

/* own_groups.c: reading the groups of our own PMUs, which migrate when their CPU goes offline. */

/* Fill @group->reading. Returns 1 if that was held up, 0 if not, or a negative errno. */
__must_check int own_read(struct group *group, struct error *error);
/* Close a group that has just been read. Once it is open again, its readings go on from there. */
void own_close(struct group *group);
/* Whether the PMU's events would go to another CPU if the @events of ours were opened again. */
bool own_pmu_would_move(const struct pmu *pmu, size_t events);

#endif
