// SPDX-License-Identifier: GPL-2.0-only
/* What a recording comes to, found in one pass over its intervals. */
#include <math.h>
#include <search.h>
#include <sys/param.h>

#include "report/internal.h"

/* A stretch is too short if intervals that it covers only in part are more of it than this. */
#define MAX_BLEND	0.1

struct analyser {
	struct analysis *analysis;
	const struct listener *listener;
	struct sampler sampler;
	struct coverage coverage;
	struct tally run;
	bool parts;		/* they are shown, and so need every sample */
	struct spread *backgrounds;	/* of the next run, or NULL */
	double blended_ns;
	struct histogram *histograms;	/* one for each series */
	struct trouble *(*troubles)[NR_BLOCK_DOUBTS];	/* for each of the replay's blocks */
	/* Most samples have the same times as the one before, and so the same place. */
	uint64_t placed_start_ns, placed_end_ns;
	unsigned int run_doubts;
	struct span when;
	struct place place;
};

static int compare_series(const void *a, const void *b)
{
	const struct series *first = a, *second = b;

	return strcmp(first->row->block, second->row->block) ?:
	       strcasecmp(first->row->name, second->row->name);
}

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

static void add_series(struct analyser *analyser, const struct row *row, struct series *parent)
{
	struct analysis *analysis = analyser->analysis;
	struct series *series = vec_add_new(&analysis->all, sizeof(*series));
	const struct replay_group *group;
	const struct row *part;

	*series = (struct series){
		row, analysis->all.len - 1, parent, .whole.peak = NAN, .min = NAN, .peak_time = NAN,
		.quiet = row->kind == ROW_RDMA_ERRORS || row->kind == ROW_RDMA_ERROR,
	};
	vec_add(parent ? &parent->parts : &analysis->series, series);
	xcheck(tsearch(series, &analysis->by_name, compare_series));
	vec_for_each(group, parent ? &parent->groups : &analysis->replay.groups)
		if (uses_group(row, group->group))
			vec_add(&series->groups, group);
	/* Work may be counted in lumps, so only a whole run or region has a true ratio. */
	if (!row->per)
		sampler_add_series(&analyser->sampler, series, parent && !analyser->parts);
	else
		vec_add(&((struct series *)analysis_find(analysis, row->of->name,
							 row->block))->per_work, series);
	vec_for_each(part, &row->parts)
		add_series(analyser, part, series);
}

static struct span place_sample(struct analyser *analyser, uint64_t start_ns)
{
	uint64_t end_ns = analyser->analysis->replay.end_ns;

	if (start_ns != analyser->placed_start_ns || end_ns != analyser->placed_end_ns) {
		analyser->placed_start_ns = start_ns;
		analyser->placed_end_ns = end_ns;
		analyser->when = (struct span){ start_ns / 1e9, end_ns / 1e9 };
		analyser->place = axis_place(&analyser->analysis->axis, analyser->when);
	}
	return analyser->when;
}

static void add_doubts(const struct analysis *analysis, struct series *series, unsigned int doubts,
		       struct span when)
{
	int kind;

	series->quiet &= !doubts;
	for (kind = 0; doubts >> kind; kind++)
		if (doubts & BIT(kind))
			spans_add(&series->doubted[kind], &analysis->axis, when);
}

/* The time from its latest sample in this run until @end_ns is a gap, if longer than @slack_ns. */
static void add_gap(const struct analysis *analysis, struct series *series, uint64_t end_ns,
		    uint64_t slack_ns)
{
	uint64_t start_ns = MAX(series->measured_ns, analysis->replay.run->start_ns);

	if (end_ns > start_ns + slack_ns)
		add_doubts(analysis, series, BIT(DOUBT_NOT_COUNTED),
			   (struct span){ start_ns / 1e9, end_ns / 1e9 });
}

static void add_region_peaks(const struct analyser *analyser, struct series *series,
			     uint64_t start_ns, double value)
{
	size_t i, regions = analyser->analysis->recording->regions;
	const struct covered_region *covered;

	vec_for_each(covered, &analyser->coverage.full) {
		if (start_ns < covered->full_since)
			continue;
		if (!series->region_peaks) {
			series->region_peaks = xcalloc(regions, sizeof(*series->region_peaks));
			for (i = 0; i < regions; i++)
				series->region_peaks[i] = NAN;
		}
		if (!(value <= series->region_peaks[covered->region->index]))
			series->region_peaks[covered->region->index] = value;
	}
}

static void add_statistics(struct analyser *analyser, struct series *series, uint64_t start_ns,
			   struct span when, double value)
{
	/* Any comparison with NaN is false, so the first sample sets each of these. */
	if (!(value >= series->min))
		series->min = value;
	if (!(value <= series->whole.peak)) {
		series->whole.peak = value;
		series->peak_time = (when.start + when.end) / 2;
	}
	add_region_peaks(analyser, series, start_ns, value);
	series->samples++;
	histogram_add(&analyser->histograms[series->index], value, when.end - when.start);
}

static void take_sample(void *arg, struct series *series, uint64_t start_ns,
			const struct reading *reading)
{
	struct analyser *analyser = arg;
	const struct analysis *analysis = analyser->analysis;
	unsigned int doubts = reading->figure->doubts | analyser->run_doubts;
	const struct listener *listener = analyser->listener;
	struct span when = place_sample(analyser, start_ns);
	double value = reading->value;

	if (start_ns != series->measured_ns)
		add_gap(analysis, series, start_ns, 0);
	series->measured_ns = analysis->replay.end_ns;
	series->longest_ns = MAX(series->longest_ns, series->measured_ns - start_ns);
	if (doubts)
		add_doubts(analysis, series, doubts, when);
	if (!isfinite(value))
		return;

	series->quiet &= !value;
	timeline_add(series->points, &analyser->place, reading);
	if (listener && listener->sample) {
		struct sample sample = { series, when, value, *reading->figure };

		sample.figure.doubts = doubts;
		listener->sample(listener->arg, &sample);
	}
	if (analysis->replay.run->left_out || (series->parent && !analyser->parts))
		return;
	if (series->kept && !(doubts & BIT(DOUBT_INTERFERENCE)))
		kept_add(series->kept, when, value);
	add_statistics(analyser, series, start_ns, when, value);
}

static void add_troubles(struct analysis *analysis, const struct replay_block *block,
			 struct trouble **troubles)
{
	const struct replay *replay = &analysis->replay;
	int kind;

	for (kind = 0; block->state.doubts >> kind; kind++) {
		struct trouble *trouble = troubles[kind];

		if (!(block->state.doubts & BIT(kind)))
			continue;
		if (!trouble) {
			trouble = vec_add_new(&analysis->troubles, sizeof(*trouble));
			*trouble = (struct trouble){ block->pmu, kind, doubt_kinds[kind].meaning };
			troubles[kind] = trouble;
		}
		if (kind < NR_INCIDENT_KINDS)
			trouble->count += block->incidents[kind];
		else if (kind < MARK_DOUBT(NR_MARKS))
			trouble->meaning = block->marks[kind - DOUBT_MISSING];
		spans_add(&trouble->spans, &analysis->axis,
			  (struct span){ replay->start_ns / 1e9, replay->end_ns / 1e9 });
	}
}

static void take_interval(void *arg)
{
	struct analyser *analyser = arg;
	const struct replay *replay = &analyser->analysis->replay;
	const struct replay_block *block;

	if (replay->run->left_out || status_is_crash(replay->run->status))
		analyser->run_doubts = BIT(DOUBT_FAILED_RUN);
	analyser->blended_ns += (replay->end_ns - replay->start_ns) * (1 - replay->share);
	vec_for_each(block, &replay->blocks)
		if (block->state.doubts)
			add_troubles(analyser->analysis, block, analyser->troubles[block_i]);
	tally_add(&analyser->run, 1);
	coverage_add_interval(&analyser->coverage);
	sampler_add_interval(&analyser->sampler);
}

static void take_background(void *arg)
{
	struct analyser *analyser = arg;
	struct analysis *analysis = analyser->analysis;
	const struct replay_group *group;
	const struct series *series;

	if (!analyser->backgrounds)
		analyser->backgrounds = vec_add_new(&analysis->backgrounds,
						    analysis->all.len * sizeof(struct spread));
	vec_for_each(group, &analysis->replay.groups)
		replay_show(group, WINDOW_INTERVAL, group->counts, &group->block->state);
	vec_for_each(series, &analysis->all)
		background_add(&analyser->backgrounds[series_i], &analysis->recording->measurement,
			       series->row);
}

static void take_stack(struct analyser *analyser, const struct marker *sample)
{
	const struct listener *listener = analyser->listener;
	const struct covered_region *covered;
	const struct stack *stack;

	if (analyser->analysis->replay.run->left_out)
		return;
	stack = code_add(analyser->analysis, sample);
	vec_for_each(covered, &analyser->coverage.regions)
		if (covered->depth)
			profile_add(&covered->region->profile, stack, sample->amount);
	if (listener && listener->stack)
		listener->stack(listener->arg, stack, sample);
}

static void take_marker(void *arg, const struct marker *marker)
{
	struct analyser *analyser = arg;

	if (marker->kind == MARKER_STACK)
		take_stack(analyser, marker);
	else
		coverage_add_marker(&analyser->coverage, marker);
}

static void take_run_end(void *arg)
{
	struct analyser *analyser = arg;
	struct analysis *analysis = analyser->analysis;
	const struct recorded_run *run = analysis->replay.run;
	struct series *series;

	sampler_end_run(&analyser->sampler);
	analyser->run.backgrounds = analyser->backgrounds;
	/* A run may end before each event has had a counter, which leaves about a sample over. */
	vec_for_each(series, &analysis->all)
		if (!series->row->per)
			add_gap(analysis, series, run->end_ns, 2 * series->longest_ns);
	if (run->left_out) {
		axis_flag(&analysis->axis, run_span(run), analysis->left_out, true);
	} else {
		spread_add(&analysis->run_seconds, (run->end_ns - run->start_ns) / 1e9);
		results_add_run(analysis, &analyser->run);
	}
	tally_clear(&analyser->run);
	coverage_end_run(&analyser->coverage, analyser->backgrounds);
	analyser->backgrounds = NULL;
	analyser->run_doubts = 0;
}

/* A report prints its times rounded, so one that is just beyond the end must do. */
static void choose_time(struct analysis *analysis, struct span time)
{
	const struct recording *recording = analysis->recording;
	double seconds = recording->length_ns / 1e9;

	analysis->span = (struct span){ time.start, time.end ? fmin(time.end, seconds) : seconds };
	analysis->seconds = analysis->span.end - analysis->span.start;
	if (!time.end)
		return;
	analysis->stretch = (struct recorded_run){
		llround(fmin(time.start, seconds) * 1e9),
		MIN((uint64_t)llround(analysis->span.end * 1e9), recording->length_ns),
		status_is_crash(recording->status) ? recording->status : 0,
	};
	if (analysis->stretch.start_ns >= analysis->stretch.end_ns)
		die_usage("%s has nothing from %g to %g s: it ends at %.3f s", recording->path,
			  time.start, time.end, seconds);
	analysis->replay.stretch = &analysis->stretch;
}

static void prepare(struct analyser *analyser, struct recording *recording)
{
	struct analysis *analysis = analyser->analysis;
	struct replay *replay = &analysis->replay;
	struct series *series;
	const struct row *row;

	replay_init(replay, recording);
	tally_init(&analyser->run, &replay->groups, true);
	vec_for_each(row, &recording->measurement.rows)
		if (row->kind != ROW_IDLE_STATE)
			add_series(analyser, row, NULL);
	if (!analysis->all.len)
		die_usage("%s: %s", recording->path,
			  "idle_state is the state at one moment, so it has no statistics; use idle_residency");
	analyser->histograms = xcalloc(analysis->all.len, sizeof(*analyser->histograms));
	analyser->troubles = xcalloc(replay->blocks.len, sizeof(*analyser->troubles));
	analysis->axis = axis_of(analysis);
	analysis->left_out = xcalloc(analysis->axis.len, sizeof(*analysis->left_out));
	vec_for_each(series, &analysis->all)
		series->points = xcalloc(analysis->axis.len, sizeof(*series->points));
	sweep_prepare_points(analysis);
	bursts_prepare(analysis);
}

void analyse(struct analysis *analysis, struct recording *recording, const struct request *request)
{
	static const struct replay_handlers handlers = {
		take_marker, take_interval, take_run_end, take_background,
	};
	struct analyser analyser = {
		analysis, request->listener,
		{ &analysis->replay, &analysis->axis, &analyser.run, take_sample, &analyser },
		{ analysis, request->listener }, .parts = request->parts,
	};
	struct error error = {};
	struct series *series;

	analysis->recording = recording;
	choose_time(analysis, request->time);
	prepare(&analyser, recording);
	if (replay_run(&analysis->replay, &handlers, &analyser, &error))
		die_error(&error);
	analysis->too_short = analyser.blended_ns > MAX_BLEND * analysis->seconds * 1e9;
	vec_for_each(series, &analysis->all) {
		struct histogram *histogram = &analyser.histograms[series_i];

		series->p10 = histogram_quantile(histogram, 0.1);
		series->p50 = histogram_quantile(histogram, 0.5);
		series->p90 = histogram_quantile(histogram, 0.9);
		series->p99 = histogram_quantile(histogram, 0.99);
		histogram_free(histogram);
		timeline_finish(series->points, &analysis->axis);
		result_finish(&series->whole, analysis, series->row);
	}
	bursts_find(analysis);
	if (recording->stack_event)
		code_finish(analysis);
	free(analyser.histograms);
	free(analyser.troubles);
	tally_free(&analyser.run);
	coverage_free(&analyser.coverage);
	sampler_free(&analyser.sampler);
}

void analysis_free(struct analysis *analysis)
{
	struct trouble *trouble;
	struct series *series;
	struct region *region;
	struct burst *burst;
	int kind;

	tdestroy(analysis->by_name, free_nothing);
	vec_for_each(series, &analysis->all) {
		vec_free(&series->parts);
		vec_free(&series->per_work);
		vec_free(&series->groups);
		free(series->region_peaks);
		free(series->points);
		kept_free(series->kept);
		for (kind = 0; kind < NR_DOUBTS; kind++)
			free(series->doubted[kind].items);
	}
	vec_free_items(&analysis->all);
	vec_free(&analysis->series);
	vec_for_each(region, &analysis->regions)
		region_free(region);
	vec_free_items(&analysis->regions);
	vec_for_each(trouble, &analysis->troubles)
		free(trouble->spans.items);
	vec_free_items(&analysis->troubles);
	vec_for_each(burst, &analysis->bursts)
		free(burst->profile.weights);
	vec_free_items(&analysis->bursts);
	vec_free_items(&analysis->backgrounds);
	vec_free_items(&analysis->points);
	code_free(&analysis->code);
	free(analysis->left_out);
	replay_free(&analysis->replay);
}

const struct series *analysis_find(const struct analysis *analysis, const char *name,
				   const char *block)
{
	struct series wanted = { &(struct row){ .name = name, .block = block } };
	const struct series **found = tfind(&wanted, &analysis->by_name, compare_series);

	return found ? *found : NULL;
}

const struct region *analysis_find_region(const struct analysis *analysis, const char *name)
{
	const struct region *region;

	vec_for_each(region, &analysis->regions)
		if (!strcmp(region->name, name))
			break;
	return region;
}
