// SPDX-License-Identifier: GPL-2.0-only
/* The part of a recording that a finding is about: its figures, and words for it. */
#include <math.h>

#include "report/findings/internal.h"

#define NEARLY_ALL	0.9

struct scope scope_of_step(const struct analysis *analysis, size_t step)
{
	return (struct scope){ analysis, .first = step, .end = step + 1 };
}

struct scope scope_of_steps(const struct analysis *analysis, const bool *chosen)
{
	return (struct scope){ analysis, .end = analysis->axis.len, .chosen = chosen };
}

static bool scope_has_step(const struct scope *scope, size_t step)
{
	return step >= scope->first && step < scope->end && !scope->analysis->left_out[step] &&
	       (!scope->chosen || scope->chosen[step]);
}

void scope_flag_spans(const struct axis *axis, const struct spans *spans, bool *flags, bool value)
{
	size_t i;

	for (i = 0; i < spans->len; i++)
		axis_flag(axis, spans->items[i], flags, value);
}

/* The mean of the chosen steps' points, each weighed by its time. Suspect ones prove nothing. */
static struct point merge_points(const struct scope *scope, const struct series *series)
{
	double sum = 0, counted = 0, seconds = 0;
	size_t step;

	for (step = scope->first; step < scope->end; step++) {
		const struct point *point = &series->points[step];

		if (!scope_has_step(scope, step) || isnan(point->mean) || point->suspect)
			continue;
		sum += (double)point->mean * point->seconds;
		counted += (double)point->counted * point->seconds;
		seconds += point->seconds;
	}
	if (!seconds)
		return (struct point){ .mean = NAN };
	return (struct point){ .mean = sum / seconds, .counted = counted / seconds };
}

/* One block's figure is no match for its peers' if it did not count all the time. */
double scope_mean(const struct scope *scope, const struct series *series)
{
	unsigned int unfit = BIT(DOUBT_INTERFERENCE) |
			     (series->parent ? BIT(DOUBT_MISSING) | BIT(DOUBT_STILL) : 0);
	struct result result;

	if (scope->samples.end)
		return series->kept ? kept_mean(series, scope->samples) : NAN;
	if (scope->end)
		return merge_points(scope, series).mean;
	result = series_result(scope->analysis, series, scope->region);
	return result.mean.figure.doubts & unfit ? NAN : result.rate;
}

double scope_counted(const struct scope *scope, const struct series *series)
{
	if (scope->end)
		return merge_points(scope, series).counted;
	return series_result(scope->analysis, series, scope->region).mean.figure.counted;
}

/* The last step ends with the recording. */
static struct span steps_span(const struct analysis *analysis, size_t first, size_t end)
{
	return (struct span){ fmin(axis_time(&analysis->axis, first), analysis->span.end),
			      fmin(axis_time(&analysis->axis, end), analysis->span.end) };
}

/* Find the first unbroken stretch from *@step on, and move *@step past it. */
static bool next_stretch(const struct scope *scope, size_t *step, struct span *stretch)
{
	size_t first;

	while (*step < scope->end && !scope_has_step(scope, *step))
		++*step;
	first = *step;
	while (scope_has_step(scope, *step))
		++*step;
	*stretch = steps_span(scope->analysis, first, *step);
	return *step > first;
}

/* In the mean of the runs that had it. */
static double region_seconds(const struct region *region)
{
	return region->runs ? region->seconds.mean * region->seconds.runs / region->runs : 0;
}

double scope_seconds(const struct scope *scope)
{
	size_t step = scope->first;
	struct span stretch;
	double seconds = 0;

	if (scope->region)
		return region_seconds(scope->region);
	if (scope->samples.end)
		return scope->samples.end - scope->samples.start;
	if (!scope->end)
		return scope->analysis->seconds;
	while (next_stretch(scope, &step, &stretch))
		seconds += stretch.end - stretch.start;
	return seconds;
}

struct span scope_span(const struct scope *scope)
{
	const struct spans *spans = scope->region ? &scope->region->spans : NULL;
	struct span stretch, longest = {};
	size_t step = scope->first;

	if (spans && spans->len)
		return (struct span){ spans->items[0].start, spans->items[spans->len - 1].end };
	if (!scope->end)
		return scope->samples.end ? scope->samples : scope->analysis->span;
	while (next_stretch(scope, &step, &stretch))
		if (stretch.end - stretch.start > longest.end - longest.start)
			longest = stretch;
	return longest;
}

static double seconds_within(const struct scope *scope, const struct spans *spans)
{
	size_t i = 0, j, step = scope->first;
	struct span stretch;
	double seconds = 0;

	while (next_stretch(scope, &step, &stretch)) {
		while (i < spans->len && spans->items[i].end <= stretch.start)
			i++;
		for (j = i; j < spans->len && spans->items[j].start < stretch.end; j++)
			seconds += fmin(stretch.end, spans->items[j].end) -
				   fmax(stretch.start, spans->items[j].start);
	}
	return seconds;
}

const struct region *scope_region(const struct scope *scope)
{
	double enough = NEARLY_ALL * scope_seconds(scope);
	const struct region *region, *shortest = NULL;

	if (scope->samples.end)
		return region_around(scope->analysis, scope->samples);
	if (!scope->end)
		return scope->region;
	/* Spans join over gaps that the axis cannot show, so brief calls cover too much. */
	vec_for_each(region, &scope->analysis->regions)
		if (region->runs && !region->too_short &&
		    seconds_within(scope, &region->spans) >= enough &&
		    (!shortest || region->seconds.mean < shortest->seconds.mean))
			shortest = region;
	return shortest;
}

static void describe_steps(const struct scope *scope, FILE *file)
{
	struct span stretch, longest = scope_span(scope);
	const struct region *region = scope_region(scope);
	int decimals = scope->analysis->recording->interval_ns < 10 * NSEC_PER_MSEC ? 3 : 2;
	size_t stretches = 0, step = scope->first;

	while (next_stretch(scope, &step, &stretch))
		stretches++;
	if (stretches > 1)
		fprintf(file, "for %.2f s in %zu stretches, the longest ", scope_seconds(scope),
			stretches);
	fprintf(file, "from %.*f to %.*f s", decimals, longest.start, decimals, longest.end);
	if (region)
		fprintf(file, ", within the region '%s'", region->name);
}

char *scope_describe(const struct scope *scope)
{
	struct text text;
	FILE *file = text_open(&text);

	if (scope->region)
		fprintf(file, "in the %.2f s of the region '%s'", scope_seconds(scope),
			scope->region->name);
	else if (scope->end || scope->samples.end)
		describe_steps(scope, file);
	else
		fprintf(file, "over the whole %.2f s", scope_seconds(scope));
	return text_close(&text);
}
