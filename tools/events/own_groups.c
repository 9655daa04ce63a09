// SPDX-License-Identifier: GPL-2.0-only
/*
 * Reading the groups of our own PMUs, which migrate when their CPU goes offline.
 *
 * The kernel leaves a migration out of a group's times, while an exact count goes on through it.
 * Steady traffic would then show a peak. So the missing time is found by our own clock, and added.
 */
#include <unistd.h>

#include "events/internal.h"

/* By how much a read may exceed twice the group's quickest before it counts as held up. */
#define HELD_UP_NS	NSEC_PER_MSEC
/* A group that has lacked a counter within this time is taken to be multiplexed still. */
#define MULTIPLEXED_NS	NSEC_PER_SEC

/* The reading was taken between @before and @after. Returns whether that took too long. */
static bool add_missing_time(struct group *group, uint64_t before, uint64_t after)
{
	struct group_reading *reading = &group->reading;
	struct own_clock *clock = &group->clock;
	bool first = !clock->quickest_ns, held_up;
	int64_t missing = before - reading->enabled - clock->enabled_at;

	if (first || after - before < clock->quickest_ns)
		clock->quickest_ns = after - before + 1;
	held_up = after - before > 2 * clock->quickest_ns + HELD_UP_NS;
	if (reading->enabled - reading->running != clock->waited_ns)
		clock->multiplexed_until = after + MULTIPLEXED_NS;

	if (!first && missing > 0) {
		bool counted = after > clock->multiplexed_until && !clock->reopened &&
			       reading->enabled != clock->last_enabled;

		/* The two bounds that it was found from lie one read apart. */
		missing += clock->quickest_ns;
		clock->added_enabled += missing;
		clock->added_running += counted ? missing : 0;
		reading->enabled += missing;
		reading->running += counted ? missing : 0;
	}
	/* A read that was held up gives too loose a bound. */
	if (!held_up)
		clock->enabled_at = after - reading->enabled;
	clock->last_enabled = reading->enabled;
	clock->waited_ns = reading->enabled - reading->running;
	clock->reopened = false;
	return held_up;
}

int own_read(struct group *group, struct error *error)
{
	const struct counter *counter, *leader = group->counters.items[0];
	struct group_reading *reading = &group->reading;
	ssize_t got, size = offsetof(struct group_reading, values) +
			    group->counters.len * sizeof(reading->values[0]);
	uint64_t before = raw_ns();

	got = read(leader->fd, reading, size);
	if (got < 0)
		return error_system(error, errno, "cannot read %s: %m", group->pmu->name);
	if (got != size)
		return error_system(error, EIO, "cannot read %s: the kernel has broken up a group",
				    group->pmu->name);
	reading->enabled += group->clock.added_enabled;
	reading->running += group->clock.added_running;
	vec_for_each(counter, &group->counters)
		reading->values[counter_i] += counter->carried;
	return add_missing_time(group, before, raw_ns());
}

void own_close(struct group *group)
{
	struct counter *counter;

	group->clock.added_enabled = group->reading.enabled;
	group->clock.added_running = group->reading.running;
	group->clock.reopened = true;
	vec_for_each(counter, &group->counters) {
		if (!counter->encoding.snapshot)
			counter->carried = group->reading.values[counter_i];
		close(counter->fd);
		counter->fd = -1;
	}
}

bool own_pmu_would_move(const struct pmu *pmu, size_t events)
{
	char owner[SYSFS_TEXT_SIZE], text[SYSFS_TEXT_SIZE];

	return sysfs_read(owner, "%s/owner_cpu", pmu->dir) &&
	       sysfs_read(text, "%s/cpumask", pmu->dir) && strcmp(owner, text) &&
	       sysfs_read(text, "%s/open_events", pmu->dir) && strtoull(text, NULL, 10) == events;
}
