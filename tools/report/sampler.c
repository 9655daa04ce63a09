// SPDX-License-Identifier: GPL-2.0-only
/*
 * Cutting each row's time into samples.
 *
 * Where events take turns, many intervals give a group no turn, or only the sliver of one, which
 * would be scaled up to a false peak. So a row's intervals are added up until each of its groups
 * has had enough. The same goes for a very short interval, as follows one that ended late.
 */
#include <math.h>
#include <sys/param.h>

#include "report/sampler.h"

#define MIN_RUNNING_NS	(2 * NSEC_PER_MSEC)
/* The driver queries an RDMA port every 100 ms at best, so less would have all or nothing. */
#define MIN_PORT_NS	(95 * NSEC_PER_MSEC)
/* A longer wait is not one between turns: something holds the counters, and the line has a gap. */
#define MAX_WAIT_NS	(2 * NSEC_PER_SEC)

struct member {
	const struct row *row;
	size_t index;
};

/* The rows that use the same groups, and whose samples therefore begin and end together. */
struct cohort {
	struct vec groups;	/* of struct replay_group, in the replay's order */
	struct vec members;
	struct tally tally;	/* since start_ns */
	uint64_t start_ns;
	bool waiting;		/* the tally has an interval */
	bool sampled;		/* in this run */
	bool lags;		/* it has an RDMA port */
};

static bool uses_group(const struct row *row, const struct group *group)
{
	const struct counter *counter;
	const struct vec *operand;

	vec_for_each(operand, &row->operands)
		vec_for_each(counter, operand)
			if (counter->group == group)
				return true;
	return false;
}

/* A new one if need be. */
static struct cohort *cohort_of(struct sampler *sampler, const struct vec *groups)
{
	const struct replay_group *group;
	struct cohort *cohort;

	vec_for_each(cohort, &sampler->cohorts)
		if (vec_equal(&cohort->groups, groups))
			return cohort;
	cohort = vec_add_new(&sampler->cohorts, sizeof(*cohort));
	if (!cohort)
		return NULL;
	vec_for_each(group, groups) {
		vec_add(&cohort->groups, group);
		tally_follow(&cohort->tally, group);
		cohort->lags |= !!group->group->pmu->port;
	}
	return cohort;
}

void sampler_add_row(struct sampler *sampler, const struct row *row, size_t index)
{
	const struct replay_group *group;
	struct member *member = NULL;
	struct vec groups = {};
	struct cohort *cohort;

	vec_for_each(group, &sampler->replay->groups)
		if (uses_group(row, group->group))
			vec_add(&groups, group);
	cohort = cohort_of(sampler, &groups);
	if (cohort)
		member = vec_add_new(&cohort->members, sizeof(*member));
	if (member)
		*member = (struct member){ row, index };
	vec_free(&groups);
}

void sampler_free(struct sampler *sampler)
{
	struct cohort *cohort;

	vec_for_each(cohort, &sampler->cohorts) {
		tally_free(&cohort->tally);
		vec_free_items(&cohort->members);
		vec_free(&cohort->groups);
	}
	vec_free_items(&sampler->cohorts);
}

static bool is_absent(const struct replay_group *group, const uint64_t *counts)
{
	return group->group->closed || replay_has_ended(group, counts);
}

static bool is_enough(const struct cohort *cohort, const uint64_t *counts, uint64_t least_ns)
{
	return counts[COUNT_ENABLED] >= MAX(least_ns, cohort->lags ? MIN_PORT_NS : 0) &&
	       counts[COUNT_RUNNING] >= MIN_RUNNING_NS;
}

static bool has_enough(const struct cohort *cohort, uint64_t least_ns)
{
	const struct group_sum *sum;

	vec_for_each(sum, &cohort->tally.sums)
		if (!is_absent(sum->source, sum->counts) &&
		    !is_enough(cohort, sum->counts, least_ns))
			return false;
	return true;
}

/*
 * Nearly all intervals are a whole sample without incidents, and row_evaluate() would spend most
 * of a long recording's time in finding that out. Returns whether this one is, and if so sets all
 * of @reading but the value.
 */
static bool is_plain(const struct sampler *sampler, const struct cohort *cohort,
		     struct reading *reading)
{
	uint64_t least_ns = sampler->replay->interval_ns / 2, enabled = 0, present = 0;
	const struct replay_group *group;

	*reading = (struct reading){ .counted = 1 };
	vec_for_each(group, &cohort->groups) {
		if (is_absent(group, group->counts))
			continue;
		if (group->block->state.kinds || !is_enough(cohort, group->counts, least_ns))
			return false;
		if (group->counts[COUNT_RUNNING] < group->counts[COUNT_ENABLED])
			reading->counted = fmin(reading->counted,
						group_counted(group->group, WINDOW_INTERVAL));
		enabled += group->counts[COUNT_ENABLED];
		present++;
	}
	if (present)
		reading->seconds = (double)enabled / (present * NSEC_PER_SEC);
	return present;
}

/* Pass on each row's value in WINDOW_INTERVAL. @plain is what is_plain() found, or NULL. */
static int take_samples(const struct sampler *sampler, struct cohort *cohort, struct reading *plain)
{
	const struct measurement *measurement = &sampler->replay->recording->measurement;
	struct reading full, *reading = plain ?: &full;
	const struct member *member;
	int ret;

	vec_for_each(member, &cohort->members) {
		if (plain)
			plain->value = row_value(member->row, WINDOW_INTERVAL, plain->seconds);
		else
			full = row_evaluate(measurement, member->row, WINDOW_INTERVAL);
		ret = sampler->take(sampler->arg, member->index, cohort->start_ns, reading);
		if (ret)
			return ret;
	}
	cohort->sampled = true;
	return 0;
}

static void start_anew(struct cohort *cohort)
{
	tally_clear(&cohort->tally);
	cohort->waiting = false;
}

static int end_wait(const struct sampler *sampler, struct cohort *cohort)
{
	tally_show(&cohort->tally, WINDOW_INTERVAL);
	start_anew(cohort);
	return take_samples(sampler, cohort, NULL);
}

static int go_on_waiting(const struct sampler *sampler, struct cohort *cohort)
{
	tally_add(&cohort->tally, 1);
	if (has_enough(cohort, sampler->replay->interval_ns / 2))
		return end_wait(sampler, cohort);
	if (sampler->replay->end_ns - cohort->start_ns >= MAX_WAIT_NS)
		start_anew(cohort);
	return 0;
}

int sampler_add_interval(struct sampler *sampler)
{
	const struct replay *replay = sampler->replay;
	const struct replay_group *group;
	struct reading reading;
	struct cohort *cohort;
	int ret = 0;

	vec_for_each(group, &replay->groups)
		replay_show(group, WINDOW_INTERVAL, group->counts, &group->block->state);
	vec_for_each(cohort, &sampler->cohorts) {
		if (cohort->waiting)
			continue;
		cohort->start_ns = replay->start_ns;
		cohort->waiting = !is_plain(sampler, cohort, &reading);
		if (!cohort->waiting)
			ret = take_samples(sampler, cohort, &reading);
		if (ret)
			return ret;
	}
	/* These put their own sums in the interval's place, so they come last. */
	vec_for_each(cohort, &sampler->cohorts) {
		if (cohort->waiting)
			ret = go_on_waiting(sampler, cohort);
		if (ret)
			return ret;
	}
	return 0;
}

/*
 * What is left has nothing more to wait for, so less will do, and anything is better than no
 * sample at all. A port is queried at the end of a run, so its last counts are always kept.
 */
int sampler_end_run(struct sampler *sampler)
{
	struct cohort *cohort;
	int ret = 0;

	vec_for_each(cohort, &sampler->cohorts) {
		if (cohort->waiting && (!cohort->sampled || cohort->lags ||
					has_enough(cohort, sampler->replay->interval_ns / 10)))
			ret = end_wait(sampler, cohort);
		if (ret)
			return ret;
		start_anew(cohort);
		cohort->sampled = false;
	}
	return 0;
}
