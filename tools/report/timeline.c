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

struct axis axis_of(const struct recording *recording, size_t lines)
{
	double interval = recording->interval_ns / 1e9, seconds = recording->length_ns / 1e9;
	size_t steps = MIN(MAX(MAX_POINTS / lines, MIN_STEPS), MAX_STEPS);
	double step = interval * ceil(seconds / interval / steps);
	/* However little of the last step there is, the last interval must have its place. */
	size_t last = (seconds - recording->last_ns / 2e9) / step;

	return (struct axis){ fmax(round(seconds / step), last + 1), step };
}

void axis_flag(const struct axis *axis, struct span span, bool *flags, bool value)
{
	size_t step = span.start / axis->step + ROUNDING;

	for (; step < axis->len && step + ROUNDING < span.end / axis->step; step++)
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
	double start = when.start / axis->step, end = when.end / axis->step;
	size_t first = start + 0.5, after = end + 0.5;

	if (first == after) {
		first = (start + end) / 2;
		after = first + 1;
	}
	first = MIN(first, axis->len - 1);
	after = MIN(after, axis->len);
	return (struct place){ first, after, (when.end - when.start) / (after - first) };
}

/* Until timeline_finish(), the two means are sums. */
void timeline_add(struct point *points, const struct place *place, float value, float counted,
		  bool suspect)
{
	struct point *point;

	for (point = points + place->first; point < points + place->after; point++) {
		if (!point->seconds || value < point->min)
			point->min = value;
		if (!point->seconds || value > point->max)
			point->max = value;
		point->mean += value * place->seconds;
		point->counted += counted * place->seconds;
		point->seconds += place->seconds;
		point->suspect |= suspect;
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
