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

#include "report/internal.h"

#define MIN_RUNNING_NS	(2 * NSEC_PER_MSEC)
/* The driver queries an RDMA port every 100 ms at best, so less would have all or nothing. */
#define MIN_PORT_NS	(95 * NSEC_PER_MSEC)
/* A longer wait is not one between turns: something holds the counters, and the line has a gap. */
#define MAX_WAIT_NS	(2 * NSEC_PER_SEC)

/* The rows that use the same groups, and whose samples therefore begin and end together. */
struct cohort {
	struct vec members;	/* of struct series */
	struct tally tally;	/* since start_ns */
	uint64_t start_ns;
	bool waiting;		/* the tally has an interval */
	bool sampled;		/* in this run */
	bool lags;		/* it has an RDMA port */
};

void sampler_add_series(struct sampler *sampler, struct series *series)
{
	const struct replay_group *group;
	struct cohort *cohort;

	vec_for_each(cohort, &sampler->cohorts)
		if (vec_equal(cohort->tally.groups, &series->groups))
			break;
	if (!cohort) {
		cohort = vec_add_new(&sampler->cohorts, sizeof(*cohort));
		tally_init(&cohort->tally, &series->groups, true);
		vec_for_each(group, &series->groups)
			cohort->lags |= !!group->group->pmu->port;
	}
	vec_add(&cohort->members, series);
}

void sampler_free(struct sampler *sampler)
{
	struct cohort *cohort;

	vec_for_each(cohort, &sampler->cohorts) {
		tally_free(&cohort->tally);
		vec_free(&cohort->members);
	}
	vec_free_items(&sampler->cohorts);
}

static bool is_enough(const struct cohort *cohort, const uint64_t *counts, uint64_t least_ns)
{
	return counts[COUNT_ENABLED] >= MAX(least_ns, cohort->lags ? MIN_PORT_NS : 0) &&
	       counts[COUNT_RUNNING] >= MIN_RUNNING_NS;
}

static bool has_enough(const struct cohort *cohort, uint64_t least_ns)
{
	const uint64_t *counts = cohort->tally.whole;
	const struct replay_group *group;

	vec_for_each(group, cohort->tally.groups) {
		if (!replay_is_absent(group, counts) && !is_enough(cohort, counts, least_ns))
			return false;
		counts += group->len;
	}
	return true;
}

/*
 * Nearly all intervals are a whole sample with no doubt about any block, and row_evaluate() would
 * spend most of a long recording's time in finding that out. Returns whether this one is, and if
 * so makes @figure ready for figure_set_value().
 */
static bool is_plain(const struct sampler *sampler, const struct cohort *cohort,
		     struct figure *figure)
{
	uint64_t least_ns = sampler->replay->interval_ns / 2, enabled = 0, present = 0;
	const struct replay_group *group;

	*figure = (struct figure){ .counted = 1 };
	vec_for_each(group, cohort->tally.groups) {
		if (group->block->state.doubts)
			return false;
		if (group->group->closed)
			continue;
		if (!is_enough(cohort, group->counts, least_ns))
			return false;
		if (group->counts[COUNT_RUNNING] < group->counts[COUNT_ENABLED])
			figure->counted = fmin(figure->counted,
					       group_counted(group->group, WINDOW_INTERVAL));
		enabled += group->counts[COUNT_ENABLED];
		present++;
	}
	if (present)
		figure->seconds = (double)enabled / (present * NSEC_PER_SEC);
	return present;
}

/* Pass on each row's value in WINDOW_INTERVAL. @plain is what is_plain() found, or NULL. */
static void take_samples(const struct sampler *sampler, struct cohort *cohort,
			 const struct figure *plain)
{
	const struct measurement *measurement = &sampler->replay->recording->measurement;
	struct series *series;

	vec_for_each(series, &cohort->members) {
		struct figure figure = plain ? *plain :
				       row_evaluate(measurement, series->row, WINDOW_INTERVAL);

		if (plain)
			figure_set_value(&figure, series->row, WINDOW_INTERVAL);
		sampler->take(sampler->arg, series, cohort->start_ns, &figure);
	}
	cohort->sampled = true;
}

static void start_anew(struct cohort *cohort)
{
	tally_clear(&cohort->tally);
	cohort->waiting = false;
}

static void end_wait(const struct sampler *sampler, struct cohort *cohort)
{
	tally_show(&cohort->tally, WINDOW_INTERVAL);
	start_anew(cohort);
	take_samples(sampler, cohort, NULL);
}

void sampler_add_interval(struct sampler *sampler)
{
	const struct replay *replay = sampler->replay;
	const struct replay_group *group;
	struct cohort *cohort;
	struct figure figure;

	/* One interval is seldom enough for a port, and there may be hundreds. */
	vec_for_each(group, &replay->groups)
		if (!group->group->pmu->port || group->counts[COUNT_ENABLED] >= MIN_PORT_NS)
			replay_show(group, WINDOW_INTERVAL, group->counts, &group->block->state);
	vec_for_each(cohort, &sampler->cohorts) {
		if (cohort->waiting)
			continue;
		cohort->start_ns = replay->start_ns;
		cohort->waiting = !is_plain(sampler, cohort, &figure);
		if (!cohort->waiting)
			take_samples(sampler, cohort, &figure);
	}
	/* These put their own sums in the interval's place, so they come last. */
	vec_for_each(cohort, &sampler->cohorts) {
		if (!cohort->waiting)
			continue;
		tally_add(&cohort->tally, 1);
		if (has_enough(cohort, replay->interval_ns / 2))
			end_wait(sampler, cohort);
		else if (replay->end_ns - cohort->start_ns >= MAX_WAIT_NS)
			start_anew(cohort);
	}
}

/*
 * What is left has nothing more to wait for, so less will do, and anything is better than no
 * sample at all. A port is queried at the end of a run, so its last counts are always kept.
 */
void sampler_end_run(struct sampler *sampler)
{
	struct cohort *cohort;

	vec_for_each(cohort, &sampler->cohorts) {
		if (cohort->waiting && (!cohort->sampled || cohort->lags ||
					has_enough(cohort, sampler->replay->interval_ns / 10)))
			end_wait(sampler, cohort);
		start_anew(cohort);
		cohort->sampled = false;
	}
}
