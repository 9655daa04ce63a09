// SPDX-License-Identifier: GPL-2.0-only
/*
 * Sharing counters out among perf groups. Each group costs a read, and is multiplexed with its
 * PMU's other groups, so there should be few. The events of a formula stay together if they
 * fit, because a ratio of counts from different moments can be far off.
 *
 * This is first-fit decreasing: the bundles from the largest down, then the chained events,
 * which take two hardware counters, then the rest.
 *
 * A group counts only if all its events do, and an event that a script's slot has already shares
 * its counter. So where slots are likely to take all, and nothing is multiplexed, groups are small.
 */
#include "events/internal.h"

/* As many as the blocks of BlueField-1 and -2 have at most. */
#define FEW_COUNTERS	5

bool has_few_counters(const struct pmu *pmu)
{
	return pmu->chip && pmu->counters <= FEW_COUNTERS;
}

static unsigned int capacity(const struct pmu *pmu)
{
	if (pmu->counters && pmu->counters < GROUP_MAX_COUNTERS)
		return pmu->counters;
	return GROUP_MAX_COUNTERS;
}

static unsigned int unplaced_cost(const struct vec *bundle)
{
	const struct counter *counter;
	unsigned int cost = 0;

	vec_for_each(counter, bundle)
		if (!counter->group)
			cost += counter->encoding.cost;
	return cost;
}

static bool has_room(const struct group *group, unsigned int cost)
{
	return group->cost + cost <= capacity(group->pmu);
}

static bool keeps_apart(const struct vec *counters, const struct pmu *pmu)
{
	const struct counter *counter;
	unsigned int cost = 0;

	if (!has_few_counters(pmu))
		return false;
	vec_for_each(counter, counters)
		if (counter->pmu == pmu)
			cost += counter->encoding.cost;
	return cost <= pmu->counters;
}

/* A new one if need be. */
static struct group *group_with_room(const struct vec *counters, struct vec *groups,
				     const struct pmu *pmu, unsigned int cost)
{
	bool apart = keeps_apart(counters, pmu);
	struct group *group;

	vec_for_each(group, groups)
		if (!apart && group->pmu == pmu && has_room(group, cost))
			return group;
	group = vec_add_new(groups, sizeof(*group));
	group->pmu = pmu;
	return group;
}

static void place(struct counter *counter, struct group *group)
{
	counter->group = group;
	group->cost += counter->encoding.cost;
	vec_add(&group->counters, counter);
}

/* What this leaves without a group is placed one by one at the end. */
static void place_bundle(const struct vec *counters, struct vec *groups, const struct vec *bundle)
{
	const struct counter *first = bundle->items[0];
	unsigned int cost = unplaced_cost(bundle);
	struct group *group = NULL;
	struct counter *counter;

	if (!cost || cost > capacity(first->pmu))
		return;
	/* Formulas share events, so some of these may have a group already. Join them there. */
	vec_for_each(counter, bundle)
		if (counter->group && has_room(counter->group, cost))
			group = counter->group;
	/* A lone event has no one to stay with, and can fill a gap later. */
	if (!group && bundle->len == 1)
		return;
	if (!group)
		group = group_with_room(counters, groups, first->pmu, cost);
	vec_for_each(counter, bundle)
		if (!counter->group)
			place(counter, group);
}

static bool touches_placed(const struct vec *bundle)
{
	const struct counter *counter;

	vec_for_each(counter, bundle)
		if (counter->group)
			return true;
	return false;
}

/* A bundle that is partly placed needs room in that very group, so it goes before all others. */
static unsigned int urgency(const struct vec *bundle)
{
	return unplaced_cost(bundle) + (touches_placed(bundle) ? 2 * GROUP_MAX_COUNTERS : 0);
}

/* Move the most urgent of the first @left bundles to the last of those places, and return it. */
static struct vec *take_most_urgent(struct vec *bundles, size_t left)
{
	struct vec *bundle;
	size_t i, best = 0;

	for (i = 1; i < left; i++)
		if (urgency(bundles->items[i]) > urgency(bundles->items[best]))
			best = i;
	bundle = bundles->items[best];
	bundles->items[best] = bundles->items[left - 1];
	bundles->items[left - 1] = bundle;
	return bundle;
}

void group_counters(const struct vec *counters, struct vec *bundles, struct vec *groups)
{
	struct counter *counter;
	struct group *group;
	unsigned int cost;
	size_t left;

	for (left = bundles->len; left; left--)
		place_bundle(counters, groups, take_most_urgent(bundles, left));
	for (cost = 2; cost; cost--) {
		vec_for_each(counter, counters) {
			if (counter->group || counter->encoding.cost != cost)
				continue;
			group = group_with_room(counters, groups, counter->pmu, cost);
			place(counter, group);
		}
	}
}
