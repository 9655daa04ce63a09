// SPDX-License-Identifier: GPL-2.0-only
/*
 * Sharing a session's counters out among perf groups. Each group costs a read, and takes
 * turns with its PMU's other groups, so there should be few. The events of a formula stay
 * together if they fit, because a ratio of counts from different moments can be far off.
 * This is first-fit decreasing: bundles from the largest down, then pairs, then singles.
 */
#include "lib/grouping.h"

static unsigned int capacity(const struct pmu *pmu)
{
	return pmu->counters && pmu->counters < PACK_MAX_GROUP ? pmu->counters : PACK_MAX_GROUP;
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

static struct group *group_with_room(struct session *session, const struct pmu *pmu,
				     unsigned int cost)
{
	struct group *group;

	vec_for_each(group, &session->groups)
		if (group->pmu == pmu && has_room(group, cost))
			return group;
	group = zalloc(sizeof(*group));
	group->pmu = pmu;
	vec_add(&session->groups, group);
	return group;
}

static void place(struct counter *counter, struct group *group)
{
	counter->group = group;
	group->cost += counter->encoding.cost;
	vec_add(&group->counters, counter);
}

static void place_bundle(struct session *session, const struct vec *bundle)
{
	const struct counter *first = bundle->items[0];
	unsigned int cost = unplaced_cost(bundle);
	struct group *group = NULL;
	struct counter *counter;

	if (cost > capacity(first->pmu))
		return;
	/* Formulas overlap: join the events that another has brought in already. */
	vec_for_each(counter, bundle)
		if (counter->group && has_room(counter->group, cost))
			group = counter->group;
	/* A lone event has no one to stay with, and can fill a gap later. */
	if (!group && bundle->len == 1)
		return;
	if (!group && cost)
		group = group_with_room(session, first->pmu, cost);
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

/* One that overlaps a placed bundle goes first, before strangers fill that group. */
static unsigned int urgency(const struct vec *bundle)
{
	return unplaced_cost(bundle) + (touches_placed(bundle) ? 2 * PACK_MAX_GROUP : 0);
}

static struct vec *take_most_urgent(struct vec *bundles)
{
	struct vec *bundle;
	size_t i, best = 0;

	for (i = 1; i < bundles->len; i++)
		if (urgency(bundles->items[i]) > urgency(bundles->items[best]))
			best = i;
	bundle = bundles->items[best];
	bundles->items[best] = bundles->items[--bundles->len];
	return bundle;
}

void pack_groups(struct session *session)
{
	struct counter *counter;
	unsigned int cost;

	while (session->bundles.len)
		place_bundle(session, take_most_urgent(&session->bundles));
	for (cost = 2; cost; cost--)
		vec_for_each(counter, &session->counters)
			if (!counter->group && counter->encoding.cost == cost)
				place(counter, group_with_room(session, counter->pmu, cost));
}
