// SPDX-License-Identifier: GPL-2.0-only
/* What a recording comes to, found in one pass over its intervals. */
#include <math.h>
#include <sys/param.h>

#include "report/coverage.h"
#include "report/histogram.h"
#include "report/sampler.h"

/* Of one time line, and of all of them together. */
#define MAX_STEPS	4096
#define MIN_STEPS	64
#define MAX_POINTS	(1 << 20)

#define PER_SECOND	"/s"

struct analyser {
	struct analysis *analysis;
	const struct listener *listener;
	struct replay replay;
	struct sampler sampler;
	struct coverage coverage;
	struct tally run, all_runs;
	struct histogram *histograms;	/* one for each series */
	/* Most samples have the same times as the one before, and so the same place. */
	uint64_t placed_start_ns, placed_end_ns;
	struct span when;
	struct place place;
};

/* Whether a formula doubles with the time and all its counts, as a number of bytes does. */
static bool grows_with_time(const struct expr *expr, size_t operands)
{
	struct expr_operand values[EXPR_MAX_STEPS] = {};
	double results[2];
	size_t i, n;

	for (n = 0; n < ARRAY_SIZE(results); n++) {
		for (i = 0; i < operands; i++)
			values[i] = (struct expr_operand){ (n + 1) * (1e6 + 1e3 * i), 1 };
		results[n] = expr_eval(expr, values, n + 1);
	}
	return results[0] && results[1] == 2 * results[0];
}

static void set_units(struct series *series)
{
	const struct row *row = series->row;
	const char *unit = row_unit(row);
	int stem = strlen(unit) - strlen(PER_SECOND);

	series->is_count = !row->expr || grows_with_time(row->expr, row->operands.len);
	snprintf(series->unit, sizeof(series->unit), "%s%s", unit,
		 series->is_count ? PER_SECOND : "");
	if (series->is_count)
		stem = strlen(unit);
	else if (stem < 0 || strcmp(unit + stem, PER_SECOND) || !expr_is_rate(row->expr))
		return;
	series->has_total = true;
	snprintf(series->total_unit, sizeof(series->total_unit), "%.*s", stem, unit);
}

static int add_series(struct analyser *analyser, const struct row *row, struct series *parent)
{
	struct analysis *analysis = analyser->analysis;
	struct series *series = vec_add_new(&analysis->all, sizeof(*series));
	const struct row *part;

	vec_add(parent ? &parent->parts : &analysis->series, series);
	sampler_add_row(&analyser->sampler, row, analysis->all.len - 1);
	series->row = row;
	series->index = analysis->all.len - 1;
	series->parent = parent;
	series->min = NAN;
	series->whole.peak = NAN;
	series->peak_time = NAN;
	set_units(series);
	vec_for_each(part, &row->parts)
		if (add_series(analyser, part, series))
			return -ENOMEM;
	return 0;
}

static void add_timelines(struct analysis *analysis)
{
	double interval = analysis->recording->interval_ns / 1e9;
	size_t steps = MIN(MAX(MAX_POINTS / analysis->all.len, MIN_STEPS), MAX_STEPS);
	struct axis *axis = &analysis->axis;
	struct series *series;

	axis->step = interval * ceil(analysis->seconds / interval / steps);
	axis->len = fmax(round(analysis->seconds / axis->step), 1);
	vec_for_each(series, &analysis->all) {
		series->points = xcalloc(axis->len, sizeof(*series->points));
	}
}

static struct span place_sample(struct analyser *analyser, uint64_t start_ns)
{
	uint64_t end_ns = analyser->replay.end_ns;

	if (start_ns != analyser->placed_start_ns || end_ns != analyser->placed_end_ns) {
		analyser->placed_start_ns = start_ns;
		analyser->placed_end_ns = end_ns;
		analyser->when = (struct span){ start_ns / 1e9, end_ns / 1e9 };
		analyser->place = axis_place(&analyser->analysis->axis, analyser->when);
	}
	return analyser->when;
}

/* A ratio has no value while there is no traffic, but that is no gap in the measurement. */
static bool was_measured(const struct replay *replay, const struct row *row,
			 const struct reading *reading)
{
	return !isnan(reading->value) ||
	       (reading->counted && !(reading->incidents & INCIDENT_STATES) &&
		row_is_live(&replay->recording->measurement, row));
}

/* The time from its latest sample in this run until @end_ns is a gap, if longer than @slack_ns. */
static void add_gap(struct analyser *analyser, struct series *series, uint64_t end_ns,
		    uint64_t slack_ns)
{
	uint64_t start_ns = MAX(series->measured_ns, analyser->replay.run_start_ns);

	if (end_ns <= start_ns + slack_ns)
		return;
	spans_add(&series->gaps, &analyser->analysis->axis,
		  (struct span){ start_ns / 1e9, end_ns / 1e9 });
}

/* A run may end before each event has had its turn, which leaves about a sample's time over. */
static void add_last_gaps(struct analyser *analyser)
{
	struct series *series;

	vec_for_each(series, &analyser->analysis->all)
		add_gap(analyser, series, analyser->replay.end_ns, 2 * series->longest_ns);
}

static int take_sample(void *arg, size_t index, uint64_t start_ns, const struct reading *reading)
{
	struct analyser *analyser = arg;
	struct series *series = analyser->analysis->all.items[index];
	struct span when = place_sample(analyser, start_ns);
	const struct listener *listener = analyser->listener;
	const struct covered_region *covered;
	double value = reading->value;

	if (!was_measured(&analyser->replay, series->row, reading))
		return 0;
	add_gap(analyser, series, start_ns, 0);
	series->measured_ns = analyser->replay.end_ns;
	series->longest_ns = MAX(series->longest_ns, series->measured_ns - start_ns);

	if (series->is_count)
		value /= reading->seconds;
	if (!isfinite(value))
		return 0;
	/* Any comparison with NaN is false, so the first sample sets each of these. */
	if (!(value >= series->min))
		series->min = value;
	if (!(value <= series->whole.peak)) {
		series->whole.peak = value;
		series->peak_time = (when.start + when.end) / 2;
	}
	vec_for_each(covered, &analyser->coverage.full) {
		struct figure *figure = &covered->region->figures[index];

		if (start_ns >= covered->full_since && !(value <= figure->peak))
			figure->peak = value;
	}
	series->samples++;
	timeline_add(series->points, &analyser->place, value, reading->counted,
		     reading->incidents & 1U << INCIDENT_INTERFERENCE);
	if (listener && listener->sample)
		listener->sample(listener->arg, &(struct sample){ series, when, value,
								  reading->counted,
								  reading->incidents });
	histogram_add(&analyser->histograms[index], value, when.end - when.start);
	return 0;
}

static void add_trouble(struct analysis *analysis, const struct pmu *pmu, int kind, uint64_t count,
			struct span when)
{
	struct trouble *trouble;

	vec_for_each(trouble, &analysis->troubles)
		if (trouble->pmu == pmu && trouble->kind == kind)
			break;
	if (!trouble)
		trouble = vec_add_new(&analysis->troubles, sizeof(*trouble));
	trouble->pmu = pmu;
	trouble->kind = kind;
	trouble->count += count;
	spans_add(&trouble->spans, &analysis->axis, when);
}

static int take_interval(void *arg)
{
	struct analyser *analyser = arg;
	const struct replay *replay = &analyser->replay;
	struct span when = { replay->start_ns / 1e9, replay->end_ns / 1e9 };
	const struct replay_block *block;
	int kind;

	vec_for_each(block, &replay->blocks)
		for (kind = 0; block->state.kinds && kind < NR_INCIDENT_KINDS; kind++)
			if (block->state.kinds & 1U << kind)
				add_trouble(analyser->analysis, block->health->pmu, kind,
					    block->state.incidents[kind], when);
	tally_add(&analyser->run, 1);
	return coverage_add_interval(&analyser->coverage) ?:
	       sampler_add_interval(&analyser->sampler);
}

static int take_marker(void *arg, const struct marker *marker)
{
	struct analyser *analyser = arg;

	return coverage_add_marker(&analyser->coverage, marker);
}

static void add_run_to_figure(struct figure *figure, const struct series *series,
			      const struct reading *run)
{
	long double total = series->is_count ? run->value : run->value * run->seconds;
	struct reading *all = &figure->reading;

	all->counted = figure->runs ? fmin(all->counted, run->counted) : run->counted;
	all->seconds += (run->seconds - all->seconds) / ++figure->runs;
	all->incidents |= run->incidents;
	all->marks |= run->marks;
	spread_add(&figure->spread, run->value);
	spread_add(&figure->total_spread, series->has_total ? total : NAN);
}

/* @region is NULL for the whole recording. */
static void add_run_to_figures(const struct analysis *analysis, const struct tally *tally,
			       struct region *region)
{
	struct series *series;

	tally_show(tally, WINDOW_TOTAL);
	vec_for_each(series, &analysis->all) {
		struct reading reading = row_evaluate(&analysis->recording->measurement,
						      series->row, WINDOW_TOTAL);

		if (region)
			reading_drop_false_zero(&reading);
		add_run_to_figure(region ? &region->figures[series_i] : &series->whole, series,
				  &reading);
	}
}

static int add_run(struct analyser *analyser, int status)
{
	struct analysis *analysis = analyser->analysis;
	const struct replay *replay = &analyser->replay;
	struct recorded_run *run = vec_add_new(&analysis->runs, sizeof(*run));
	struct covered_region *covered;

	run->when = (struct span){ replay->run_start_ns / 1e9, replay->end_ns / 1e9 };
	run->status = status;
	run->left_out = status && analysis->runs.len > 1;
	if (run->left_out)
		return vec_add_text(&analysis->recording->notes,
				    "Run %zu %s, so it is left out of the totals and means.",
				    analysis->runs.len,
				    status < 0 ? "was cut off" : "failed or was interrupted") ?
			0 : -ENOMEM;

	spread_add(&analysis->run_seconds, run->when.end - run->when.start);
	add_run_to_figures(analysis, &analyser->run, NULL);
	vec_for_each(covered, &analyser->coverage.regions) {
		if (!covered->in_run)
			continue;
		spread_add(&covered->region->seconds, covered->run_ns / 1e9);
		add_run_to_figures(analysis, &covered->tally, covered->region);
	}
	return 0;
}

static int take_run_end(void *arg, int status)
{
	struct analyser *analyser = arg;
	int ret;

	ret = sampler_end_run(&analyser->sampler) ?: coverage_end_run(&analyser->coverage);
	if (!ret)
		add_last_gaps(analyser);
	ret = ret ?: add_run(analyser, status);
	tally_merge(&analyser->all_runs, &analyser->run);
	tally_clear(&analyser->run);
	coverage_clear_run(&analyser->coverage);
	return ret;
}

static void finish_figure(struct figure *figure, const struct series *series)
{
	struct reading *reading = &figure->reading;

	reading->value = spread_mean(&figure->spread);
	figure->total = spread_mean(&figure->total_spread);
	figure->mean = series->is_count ? reading->value / reading->seconds : reading->value;
}

/* Its busiest time may be at its edges, which have no sample. That is at least its mean. */
static void finish_region_figure(struct figure *figure, const struct series *series)
{
	finish_figure(figure, series);
	if (figure->peak < figure->mean)
		figure->peak = figure->mean;
}

static void finish(struct analyser *analyser)
{
	struct analysis *analysis = analyser->analysis;
	struct series *series;
	struct region *region;

	vec_for_each(series, &analysis->all) {
		struct histogram *histogram = &analyser->histograms[series_i];

		series->p50 = histogram_quantile(histogram, 0.5);
		series->p90 = histogram_quantile(histogram, 0.9);
		series->p99 = histogram_quantile(histogram, 0.99);
		timeline_finish(series->points, &analysis->axis);
		finish_figure(&series->whole, series);
		vec_for_each(region, &analysis->regions)
			finish_region_figure(&region->figures[series_i], series);
	}
	tally_show(&analyser->all_runs, WINDOW_TOTAL);
}

static int prepare(struct analyser *analyser, struct recording *recording, struct error *error)
{
	struct analysis *analysis = analyser->analysis;
	struct replay *replay = &analyser->replay;
	const struct row *row;

	analyser->sampler = (struct sampler){ replay, take_sample, analyser };
	analyser->coverage = (struct coverage){ replay, analysis, analyser->listener };
	replay_init(replay, recording);
	tally_follow_all(&analyser->run, replay);
	tally_follow_all(&analyser->all_runs, replay);
	vec_for_each(row, &recording->measurement.rows)
		if (row->kind != ROW_IDLE_STATE && add_series(analyser, row, NULL))
			return -ENOMEM;
	if (!analysis->all.len)
		return error_input(error, EINVAL,
				   "%s: idle_state is the state at one moment, so it has no statistics; use idle_residency",
				   recording->path);
	analyser->histograms = xcalloc(analysis->all.len, sizeof(*analyser->histograms));
	add_timelines(analysis);
	return 0;
}

int analyse(struct analysis *analysis, struct recording *recording,
	    const struct listener *listener, struct error *error)
{
	static const struct replay_handlers handlers = { take_marker, take_interval, take_run_end };
	struct analyser analyser = { analysis, listener };
	size_t i;
	int ret;

	analysis->recording = recording;
	analysis->seconds = recording->length_ns / 1e9;
	ret = prepare(&analyser, recording, error);
	if (!ret)
		ret = replay_run(&analyser.replay, &handlers, &analyser, error);
	if (!ret)
		finish(&analyser);

	for (i = 0; analyser.histograms && i < analysis->all.len; i++)
		histogram_free(&analyser.histograms[i]);
	free(analyser.histograms);
	tally_free(&analyser.all_runs);
	tally_free(&analyser.run);
	coverage_free(&analyser.coverage);
	sampler_free(&analyser.sampler);
	replay_free(&analyser.replay);
	return ret;
}

void analysis_free(struct analysis *analysis)
{
	struct trouble *trouble;
	struct series *series;
	struct region *region;

	vec_for_each(series, &analysis->all) {
		vec_free(&series->parts);
		free(series->points);
		free(series->gaps.items);
	}
	vec_free_items(&analysis->all);
	vec_free(&analysis->series);
	vec_for_each(region, &analysis->regions) {
		free(region->spans.items);
		free(region->figures);
		free(region->name);
	}
	vec_free_items(&analysis->regions);
	vec_for_each(trouble, &analysis->troubles)
		free(trouble->spans.items);
	vec_free_items(&analysis->troubles);
	vec_free_items(&analysis->runs);
}

const struct series *analysis_find(const struct analysis *analysis, const char *name,
				   const char *block)
{
	const struct series *series;

	vec_for_each(series, &analysis->all)
		if (!strcasecmp(series->row->name, name) && !strcmp(series->row->block, block))
			return series;
	return NULL;
}

const struct region *analysis_find_region(const struct analysis *analysis, const char *name)
{
	const struct region *region;

	vec_for_each(region, &analysis->regions)
		if (!strcmp(region->name, name))
			return region;
	return NULL;
}

const struct figure *series_figure(const struct series *series, const struct region *region)
{
	return region ? &region->figures[series->index] : &series->whole;
}
