// SPDX-License-Identifier: GPL-2.0-only
/*
 * Takes a PMU's events off a CPU that is going offline, where they would stop for good.
 *
 * perf_pmu_migrate_context() does the moving, but enables whatever it moves. So the events
 * that were disabled are disabled again afterwards, and held from counting until then.
 */
#include <linux/delay.h>
#include <linux/module.h>
#include <linux/smp.h>

#include "../compat/compat.h"
#include "owner.h"

/* How long a program may take to finish opening an event, and to enable it. */
#define OPENING_JIFFIES		HZ
#define POLL_MS			5
/* Longer than any interval of rotation that is likely to be set. */
#define ROTATING_JIFFIES	(2 * HZ)

/* A call that moves none of our events may still have moved a group of software ones. */
#define MOST_FRUITLESS_CALLS	16

/*
 * The core would not see an event that is still being opened. And an ioctl that enables
 * one during the migration is lost, which for perf stat would be a count of zero.
 */
static bool bf_pmc_is_being_opened(struct bf_pmc_owned *owned, unsigned int cpu)
{
	const struct bf_pmc_open_event *open;
	bool found = false;

	mutex_lock(&owned->lock);
	list_for_each_entry(open, &owned->events, node)
		found |= open->event->cpu == cpu && bf_pmc_core_is_new(open->event) &&
			 time_is_after_jiffies(open->opened + OPENING_JIFFIES);
	mutex_unlock(&owned->lock);
	return found;
}

/* Fills @list with the events that are left on @cpu, and returns their number. */
static unsigned int bf_pmc_find_left(struct bf_pmc_owned *owned, unsigned int cpu,
				     struct list_head *list)
{
	struct bf_pmc_open_event *open;
	unsigned int left = 0;

	INIT_LIST_HEAD(list);
	mutex_lock(&owned->lock);
	list_for_each_entry(open, &owned->events, node) {
		if (open->event->cpu != cpu || bf_pmc_core_is_closed(open->event) ||
		    (open->stranded && bf_pmc_core_is_new(open->event)))
			continue;
		list_add_tail(&open->migrating, list);
		left++;
	}
	mutex_unlock(&owned->lock);
	return left;
}

/* Returns whether any event of @list is held. */
static bool bf_pmc_hold_disabled(struct list_head *list)
{
	struct bf_pmc_open_event *open;
	bool any = false;

	list_for_each_entry(open, list, migrating) {
		open->was_off = bf_pmc_core_is_off(open->event);
		open->leader_was_off = bf_pmc_core_is_leader_off(open->event);
		WRITE_ONCE(open->held, open->was_off || open->leader_was_off);
		any |= open->held;
	}
	return any;
}

/* For an event that has left @from. Returns how many of its group count as stopped samplers. */
static unsigned int bf_pmc_disable_again(struct bf_pmc_open_event *open, unsigned int from)
{
	unsigned int samplers = is_sampling_event(open->event);

	if (open->was_off)
		perf_event_disable(open->event);
	samplers += bf_pmc_core_disable_software(open->event, open->thread, open->leader_was_off);
	return open->first_cpu == from ? samplers : 0;
}

static void bf_pmc_release_held(struct list_head *list)
{
	struct bf_pmc_open_event *open;

	list_for_each_entry(open, list, migrating)
		WRITE_ONCE(open->held, false);
	/* Waits for each add that may have seen the old value. */
	kick_all_cpus_sync();

	/* One that its user has enabled meanwhile was added while held, so it is added anew. */
	list_for_each_entry(open, list, migrating) {
		if ((open->was_off || open->leader_was_off) && bf_pmc_core_is_active(open->event)) {
			perf_event_disable(open->event);
			perf_event_enable(open->event);
		}
	}
}

/* Returns how many samplers have stopped. */
static unsigned int bf_pmc_migrate_once(struct bf_pmc_owned *owned, unsigned int from,
					struct list_head *list)
{
	bool holding = bf_pmc_hold_disabled(list);
	struct bf_pmc_open_event *open;
	unsigned int stopped = 0;

	WRITE_ONCE(owned->leaving, from);
	perf_pmu_migrate_context(&owned->pmu, from, owned->cpu);
	WRITE_ONCE(owned->leaving, BF_PMC_ANY_CPU);

	list_for_each_entry(open, list, migrating) {
		if (open->event->cpu != from)
			stopped += bf_pmc_disable_again(open, from);
	}
	if (holding)
		bf_pmc_release_held(list);
	if (owned->migrated)
		owned->migrated(owned, from);
	return stopped;
}

static void bf_pmc_record_incidents(struct bf_pmc_owned *owned, unsigned long *total,
				    unsigned int events, const char *what, unsigned int cpu)
{
	if (!events)
		return;
	WRITE_ONCE(*total, *total + events);
	WRITE_ONCE(owned->owner->incidents, owned->owner->incidents + events);
	pr_warn_ratelimited("%s: %u events of %s %s, as CPU %u goes offline\n",
			    module_name(owned->pmu.module), events, owned->pmu.name, what, cpu);
}

/* The PMU must have another CPU by now, so that no new event is put on @from. */
void bf_pmc_owned_migrate(struct bf_pmc_owned *owned, unsigned int from)
{
	unsigned int left, before, fruitless = 0, stopped = 0;
	struct bf_pmc_open_event *open;
	struct list_head list;

	lockdep_assert_held(&owned->owner->lock);
	while (bf_pmc_is_being_opened(owned, from))
		msleep(POLL_MS);

	/* Ubuntu's 6.8 loses its place in the tree of groups, and moves only the first. */
	mutex_lock(&owned->free_lock);
	left = bf_pmc_find_left(owned, from, &list);
	while (left && fruitless < MOST_FRUITLESS_CALLS) {
		stopped += bf_pmc_migrate_once(owned, from, &list);
		before = left;
		left = bf_pmc_find_left(owned, from, &list);
		fruitless = left < before ? 0 : fruitless + 1;
	}
	list_for_each_entry(open, &list, migrating)
		open->stranded = true;
	mutex_unlock(&owned->free_lock);

	if (owned->end_rotation && bf_pmc_core_is_rotating(&owned->pmu, from))
		owned->end_rotation(owned, from);
	bf_pmc_record_incidents(owned, &owned->stopped, stopped,
				"stop sampling, or count another CPU", from);
	bf_pmc_record_incidents(owned, &owned->stranded, left, "stop counting", from);
}

/*
 * The core's rotation timer fires once more after the events have left @cpu. If hotplug took it
 * to another CPU, and @cpu came back and multiplexed meanwhile, it would stop those events.
 */
void bf_pmc_owned_await_rotation(struct bf_pmc_owned *owned, unsigned int cpu)
{
	unsigned long deadline = jiffies + ROTATING_JIFFIES;

	while (bf_pmc_core_is_rotating(&owned->pmu, cpu) && time_before(jiffies, deadline))
		msleep(POLL_MS);
}
