// SPDX-License-Identifier: GPL-2.0-only
/*
 * Cutting each row's time into samples.
 *
 * Where events are multiplexed, many intervals give a group no time, or only a sliver of it, which
 * would be scaled up to a false peak. So a row's intervals are added up until each of its groups
 * has had enough. The same goes for a very short interval, as follows one that ended late.
 * Rows that serve only the findings get one sample for each step of the axis, to save time.
 */
#include <float.h>
#include <math.h>
#include <sys/param.h>

#include "report/internal.h"

#define MIN_RUNNING_NS	(2 * NSEC_PER_MSEC)
/* The driver queries an RDMA port every 100 ms at best, so less would have all or nothing. */
#define MIN_PORT_NS	(95 * NSEC_PER_MSEC)
/* A longer wait is not for a rotation: something holds the counters, and the line has a gap. */
#define MAX_WAIT_NS	(2 * NSEC_PER_SEC)

/* The rows that use the same groups, and whose samples therefore begin and end together. */
struct cohort {
	struct member {
		struct series *series;
		struct shortcut *shortcut;	/* may be NULL */
		double most;	/* a higher value must be doubted */
	} *members;
	size_t len;
	uint64_t start_ns, due_ns;	/* of the awaited sample, which ends no sooner */
	uint64_t *before;	/* the run's counts at that start */
	struct tally tally;	/* since then, as of catch_up() */
	bool waiting;
	bool is_coarse;
	bool sampled;		/* in this run */
	bool lags;		/* it has an RDMA port */
};

void sampler_add_series(struct sampler *sampler, struct series *series, bool is_coarse)
{
	const struct vec *groups = &sampler->replay->groups;
	const struct replay_group *group, *last = vec_at(groups, groups->len - 1);
	struct shortcut *shortcut = shortcut_make(series);
	struct cohort *cohort;

	vec_for_each(cohort, &sampler->cohorts)
		if (cohort->is_coarse == is_coarse &&
		    vec_equal(cohort->tally.groups, &series->groups))
			break;
	if (!cohort) {
		cohort = vec_add_new(&sampler->cohorts, sizeof(*cohort));
		tally_init(&cohort->tally, &series->groups, true);
		cohort->before = xcalloc(cohort->tally.len, sizeof(*cohort->before));
		cohort->is_coarse = is_coarse;
		vec_for_each(group, &series->groups)
			cohort->lags |= !!group->group->pmu->port;
	}
	cohort->members = xgrow(cohort->members, cohort->len, sizeof(*cohort->members));
	cohort->members[cohort->len++] = (struct member){
		series, shortcut, series->row->most ?: DBL_MAX,
	};
	series->is_ratio = shortcut && shortcut_is_ratio(shortcut);
	if (!sampler->counts && last)
		sampler->counts = xcalloc(last->offset + last->len, sizeof(*sampler->counts));
}

void sampler_free(struct sampler *sampler)
{
	struct cohort *cohort;

	vec_for_each(cohort, &sampler->cohorts) {
		tally_free(&cohort->tally);
		while (cohort->len--)
			free(cohort->members[cohort->len].shortcut);
		free(cohort->members);
		free(cohort->before);
	}
	free(sampler->counts);
	vec_free_items(&sampler->cohorts);
}

static bool is_enough(const struct cohort *cohort, const uint64_t *counts, uint64_t least_ns)
{
	return counts[COUNT_ENABLED] >= MAX(least_ns, cohort->lags ? MIN_PORT_NS : 0) &&
	       counts[COUNT_RUNNING] >= MIN(counts[COUNT_ENABLED], MIN_RUNNING_NS);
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

/* Make a group's counts those that the shortcuts see. */
static void scale_counts(const struct sampler *sampler, const struct replay_group *group,
			 const uint64_t *counts)
{
	double *to = sampler->counts + group->offset, scale = 1;
	size_t i;

	if (counts[COUNT_RUNNING] < counts[COUNT_ENABLED])
		scale = (double)counts[COUNT_ENABLED] / counts[COUNT_RUNNING];
	for (i = GROUP_TIMES; i < group->len; i++)
		to[i] = scale * counts[i];
}

/*
 * Nearly all samples have no doubt about any block, and row_evaluate() would spend most of a long
 * recording's time in finding that out. Returns whether this one is so, and then fills @figure
 * but for its value. @tally has its counts, or is NULL if they are those of the interval.
 */
static bool is_plain(const struct cohort *cohort, const struct tally *tally, uint64_t least_ns,
		     struct figure *figure)
{
	uint64_t enabled = 0, present = 0;
	const struct replay_group *group;
	size_t at = 0;

	figure->counted = 1;
	figure->doubts = 0;
	vec_for_each(group, cohort->tally.groups) {
		const uint64_t *counts = tally ? tally->whole + at : group->counts;

		at += group->len;
		if ((tally ? &tally->states[group_i] : &group->block->state)->doubts)
			return false;
		if (group->group->closed)
			continue;
		if (!counts[COUNT_RUNNING] || !is_enough(cohort, counts, least_ns))
			return false;
		if (counts[COUNT_RUNNING] < counts[COUNT_ENABLED]) {
			figure->counted = fmin(figure->counted,
					       (double)counts[COUNT_RUNNING] /
					       counts[COUNT_ENABLED]);
			figure->doubts = BIT(DOUBT_ESTIMATED);
		}
		enabled += counts[COUNT_ENABLED];
		present++;
	}
	figure->seconds = enabled / (present * 1e9);
	return present;
}

/* The long way, by the row's formula and with all its doubts. */
static void take_figure(const struct sampler *sampler, const struct cohort *cohort,
			struct series *series, struct reading reading)
{
	const struct row *row = series->row;
	struct figure figure = row_evaluate(&sampler->replay->recording->measurement, row,
					    WINDOW_INTERVAL);

	reading.value = figure_rate(&figure, row);
	reading.under = isfinite(reading.under) ? reading.under : 0;
	reading.figure = &figure;
	/* A ratio has no value while there is no traffic, but that is no gap in the measurement. */
	if (!isnan(figure.value) ||
	    (figure.counted && !(figure.doubts & INCIDENT_STATES) && row_is_live(row)))
		sampler->take(sampler->arg, series, cohort->start_ns, &reading);
}

static void show(const struct cohort *cohort)
{
	const struct replay_group *group;

	if (cohort->waiting)
		tally_show(&cohort->tally, WINDOW_INTERVAL);
	else
		vec_for_each(group, cohort->tally.groups)
			replay_show(group, WINDOW_INTERVAL, group->counts, &group->block->state);
}

/* @plain is what is_plain() found, or NULL. */
static void take_samples(const struct sampler *sampler, struct cohort *cohort,
			 const struct figure *plain)
{
	const struct member *member;
	bool shown = false;

	for (member = cohort->members; member < cohort->members + cohort->len; member++) {
		struct reading reading = { NAN, 0, plain };

		if (member->shortcut)
			shortcut_read(member->shortcut, sampler->counts, plain ? plain->seconds : 1,
				      &reading);
		if (plain && fabs(reading.value) <= member->most) {
			sampler->take(sampler->arg, member->series, cohort->start_ns, &reading);
			continue;
		}
		if (!shown)
			show(cohort);
		shown = true;
		take_figure(sampler, cohort, member->series, reading);
	}
	cohort->sampled = true;
}

/* Start to wait, with the present interval. */
static void begin_wait(const struct sampler *sampler, struct cohort *cohort)
{
	const struct replay *replay = sampler->replay;
	const struct axis *axis = sampler->axis;
	const struct replay_group *group;
	uint64_t *before = cohort->before;
	size_t i, step;

	vec_for_each(group, cohort->tally.groups)
		for (i = 0; i < group->len; i++)
			*before++ = sampler->run->whole[group->offset + i] - group->counts[i];
	cohort->waiting = true;
	cohort->due_ns = replay->start_ns + (cohort->lags ? MIN_PORT_NS / 2 : 0);
	if (cohort->is_coarse) {
		step = ((replay->start_ns + replay->interval_ns / 2) / 1e9 - axis->start) /
		       axis->step;
		cohort->due_ns = axis_time(axis, step + 1) * 1e9 - replay->interval_ns / 2;
	}
}

static void catch_up(const struct sampler *sampler, struct cohort *cohort)
{
	const struct replay_group *group;
	size_t i, at = 0;

	vec_for_each(group, cohort->tally.groups) {
		for (i = 0; i < group->len; i++, at++)
			cohort->tally.whole[at] = sampler->run->whole[group->offset + i] -
						  cohort->before[at];
		cohort->tally.states[group_i] = block_state_since(group->block, cohort->start_ns);
	}
}

static void end_wait(const struct sampler *sampler, struct cohort *cohort)
{
	const uint64_t *counts = cohort->tally.whole;
	const struct replay_group *group;
	struct figure figure = {};

	vec_for_each(group, cohort->tally.groups) {
		scale_counts(sampler, group, counts);
		counts += group->len;
	}
	take_samples(sampler, cohort,
		     is_plain(cohort, &cohort->tally, 0, &figure) ? &figure : NULL);
	cohort->waiting = false;
}

void sampler_add_interval(struct sampler *sampler)
{
	const struct replay *replay = sampler->replay;
	const struct replay_group *group;
	struct cohort *cohort;
	struct figure figure = {};

	/* One interval is seldom enough for a port, and there may be hundreds. */
	vec_for_each(group, &replay->groups)
		if (!group->group->pmu->port || group->counts[COUNT_ENABLED] >= MIN_PORT_NS)
			scale_counts(sampler, group, group->counts);
	vec_for_each(cohort, &sampler->cohorts) {
		if (cohort->waiting)
			continue;
		cohort->start_ns = replay->start_ns;
		if (!cohort->is_coarse && is_plain(cohort, NULL, replay->interval_ns / 2, &figure))
			take_samples(sampler, cohort, &figure);
		else
			begin_wait(sampler, cohort);
	}
	/* These put their own sums in the interval's place, so they come last. */
	vec_for_each(cohort, &sampler->cohorts) {
		if (!cohort->waiting || replay->end_ns < cohort->due_ns)
			continue;
		catch_up(sampler, cohort);
		if (has_enough(cohort, replay->interval_ns / 2))
			end_wait(sampler, cohort);
		else if (replay->end_ns - cohort->start_ns >= MAX_WAIT_NS)
			cohort->waiting = false;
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
		if (cohort->waiting)
			catch_up(sampler, cohort);
		if (cohort->waiting && (!cohort->sampled || cohort->lags ||
					has_enough(cohort, sampler->replay->interval_ns / 10)))
			end_wait(sampler, cohort);
		cohort->waiting = false;
		cohort->sampled = false;
	}
}
