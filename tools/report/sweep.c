// SPDX-License-Identifier: GPL-2.0-only
/* The figures of each value of a sweep: where its result falls, and what changed there. */
#include <math.h>

#include "report/internal.h"

#define CLIFF_CHANCE	0.01
/* A metric has changed if it moves by this many points or, if no percentage, by this share. */
#define SHIFT_POINTS	5
#define SHIFT_SHARE	0.2

void sweep_prepare_points(struct analysis *analysis)
{
	struct sweep_point *point;
	const char *value;
	size_t i;

	if (analysis->replay.stretch)
		return;
	vec_for_each(value, &analysis->recording->sweep.values) {
		point = vec_add_new(&analysis->points,
				    sizeof(*point) + analysis->all.len * sizeof(point->means[0]));
		point->value = value;
		for (i = 0; i < analysis->all.len; i++)
			point->means[i] = mean_of_failed_runs();
	}
}

static const struct row *first_work(const struct analysis *analysis)
{
	const struct series *series;

	vec_for_each(series, &analysis->series)
		if (series->row->kind == ROW_WORK)
			return series->row;
	return NULL;
}

struct sweep_point *sweep_add_run(struct analysis *analysis)
{
	const struct recording *recording = analysis->recording;
	const struct recorded_run *run = analysis->replay.run;
	struct sweep_point *point = vec_at(&analysis->points, run->value);
	double seconds = (run->end_ns - run->start_ns) / 1e9, result = seconds;
	const struct row *work = first_work(analysis);

	if (!point || run->status || run->interrupted)
		return NULL;
	if (recording->sweep.result)
		result = run->result;
	else if (work)
		result = row_evaluate(&recording->measurement, work, WINDOW_TOTAL).value / seconds;
	spread_add(&point->result, result);
	spread_add(&point->seconds, seconds);
	return point;
}

double percent_worse(const struct cliff *cliff, const struct sweep_point *point,
		     const struct sweep_point *other)
{
	double fall = spread_mean(&other->result) - spread_mean(&point->result);

	return 100 * (cliff->lower_is_better ? -fall : fall) / fabsl(other->result.mean);
}

/* Each value has few runs, so the noise is taken from all of them, as a share of their means. */
static bool is_beyond_noise(const struct analysis *analysis, const struct spread *best,
			    const struct spread *other)
{
	const struct sweep_point *point;
	double squares = 0, freedom = 0;

	vec_for_each(point, &analysis->points) {
		if (point->result.runs > 1 && point->result.mean) {
			squares += point->result.squares / powl(point->result.mean, 2);
			freedom += point->result.runs - 1;
		}
	}
	if (!squares)
		return true;
	return student_chance((other->mean - best->mean) /
			      sqrt(squares / freedom * (powl(best->mean, 2) / best->runs +
							powl(other->mean, 2) / other->runs)),
			      freedom) <= CLIFF_CHANCE;
}

/* With a count, a slower run would pass for a shift. */
static double level_of(const struct sweep_point *point, const struct series *series)
{
	const struct figure *figure = &point->means[series->index].figure;

	return figure->doubts & INCIDENT_BITS ? NAN : figure_rate(figure, series->row);
}

static void add_shifts(struct cliff *cliff, const struct analysis *analysis, bool of_cache)
{
	const struct series *series;

	vec_for_each(series, &analysis->series) {
		struct shift shift = {
			series, level_of(cliff->best, series), level_of(cliff->fallen, series),
		};
		const struct row *row = series->row;
		double least = strcmp(row->rate_unit, "%") ? SHIFT_SHARE * fabs(shift.before) :
							     SHIFT_POINTS;

		if (row->kind == ROW_WORK || of_cache != !strcmp(row->name, "llc_hit_rate") ||
		    !(fabs(shift.after - shift.before) > least) ||
		    spread_chance(&cliff->best->means[series->index].value,
				  &cliff->fallen->means[series->index].value) > 5 * CLIFF_CHANCE)
			continue;
		memcpy(vec_add_new(&cliff->shifts, sizeof(shift)), &shift, sizeof(shift));
	}
}

static struct cliff name_result(const struct analysis *analysis)
{
	const struct sweep *sweep = &analysis->recording->sweep;
	const struct row *work = first_work(analysis);
	struct cliff cliff = { "time", true };
	char *rate;

	if (sweep->result)
		return (struct cliff){ "result", sweep->lower_is_better };
	if (work) {
		rate = xasprintf("%s/s", work->name);
		cliff = (struct cliff){ intern(rate) };
		free(rate);
	}
	return cliff;
}

struct cliff find_cliff(const struct analysis *analysis)
{
	struct cliff cliff = name_result(analysis);
	const struct sweep_point *point, *last = NULL;

	vec_for_each(point, &analysis->points)
		if (point->result.runs &&
		    (!cliff.best || percent_worse(&cliff, point, cliff.best) < 0))
			cliff.best = point;
	vec_for_each(point, &analysis->points) {
		/* Any value that is about as good as the best may be where the fall begins. */
		if (!point->result.runs ||
		    (!last && percent_worse(&cliff, point, cliff.best) > CLIFF_PERCENT))
			continue;
		if (percent_worse(&cliff, point, cliff.best) > CLIFF_PERCENT &&
		    is_beyond_noise(analysis, &cliff.best->result, &point->result))
			break;
		last = point;
	}
	if (point) {
		cliff.last = last;
		cliff.fallen = point;
		add_shifts(&cliff, analysis, true);
		add_shifts(&cliff, analysis, false);
	}
	return cliff;
}
