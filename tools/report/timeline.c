// SPDX-License-Identifier: GPL-2.0-only
/* A recording's time in a bounded number of equal steps, and what is kept for them. */
#include <math.h>
#include <sys/param.h>

#include "report/internal.h"

/* Of one time line, and of all of them together. */
#define MAX_STEPS	4096
#define MIN_STEPS	64
#define MAX_POINTS	(1 << 20)
/* Of a step. A time that is on its edge may be computed as just beside it. */
#define ROUNDING	0.000001

struct axis axis_of(const struct analysis *analysis)
{
	const struct recording *recording = analysis->recording;
	double interval = recording->interval_ns / 1e9, seconds = analysis->seconds;
	size_t steps = MIN(MAX(MAX_POINTS / analysis->all.len, MIN_STEPS), MAX_STEPS);
	double step = interval * ceil(seconds / interval / steps);
	/* However little of the last step there is, the last interval must have its place. */
	size_t last = fmax(seconds - recording->last_ns / 2e9, 0) / step;

	return (struct axis){ fmax(round(seconds / step), last + 1), analysis->span.start, step };
}

double axis_time(const struct axis *axis, size_t step)
{
	return axis->start + step * axis->step;
}

static double steps_to(const struct axis *axis, double time)
{
	return time > axis->start ? (time - axis->start) / axis->step : 0;
}

void axis_flag(const struct axis *axis, struct span span, bool *flags, bool value)
{
	size_t step = steps_to(axis, span.start) + ROUNDING;

	for (; step < axis->len && step + ROUNDING < steps_to(axis, span.end); step++)
		flags[step] = value;
}

struct span run_span(const struct recorded_run *run)
{
	return (struct span){ run->start_ns / 1e9, run->end_ns / 1e9 };
}

/*
 * Intervals end a little after their ticks, so a sample would spill into the step after its own.
 * It goes to the steps whose middles it covers, or else to the one that holds its own middle.
 */
struct place axis_place(const struct axis *axis, struct span when)
{
	double start = steps_to(axis, when.start), end = steps_to(axis, when.end);
	size_t first = start + 0.5, after = end + 0.5;

	if (first == after) {
		first = (start + end) / 2;
		after = first + 1;
	}
	first = MIN(first, axis->len - 1);
	after = MIN(MAX(after, first + 1), axis->len);
	return (struct place){ first, after, (when.end - when.start) / (after - first) };
}

/* Until timeline_finish(), the two means are sums. */
void timeline_add(struct point *points, const struct place *place, const struct reading *reading)
{
	float value = reading->value, counted = reading->figure->counted;
	struct point *point;

	for (point = points + place->first; point < points + place->after; point++) {
		if (!point->seconds || value < point->min)
			point->min = value;
		if (!point->seconds || value > point->max)
			point->max = value;
		point->mean += value * place->seconds;
		point->counted += counted * place->seconds;
		point->seconds += place->seconds;
		point->suspect |= reading->figure->doubts & BIT(DOUBT_INTERFERENCE);
		if (!reading->under)
			continue;
		point->over += value * reading->under / (place->after - place->first);
		point->under += reading->under / (place->after - place->first);
	}
}

void timeline_finish(struct point *points, const struct axis *axis)
{
	struct point *point;

	for (point = points; point < points + axis->len; point++) {
		if (!point->seconds) {
			*point = (struct point){ .min = NAN, .mean = NAN, .max = NAN };
			continue;
		}
		/* Rounding must not take the mean of equal samples beyond them. */
		point->mean = fmin(fmax(point->mean / point->seconds, point->min), point->max);
		point->counted /= point->seconds;
	}
}

void spans_add(struct spans *spans, const struct axis *axis, struct span span)
{
	struct span *last = spans->len ? &spans->items[spans->len - 1] : NULL;

	if (last && span.start - last->end < axis->step / 2) {
		last->end = MAX(last->end, span.end);
		return;
	}
	spans->items = xgrow(spans->items, spans->len, sizeof(span));
	spans->items[spans->len++] = span;
}
