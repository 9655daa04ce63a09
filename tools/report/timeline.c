// SPDX-License-Identifier: GPL-2.0-only
/* A recording's time in a bounded number of equal steps, and what is kept for them. */
#include <math.h>
#include <sys/param.h>

#include "report/timeline.h"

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
	struct span *items = spans->items;
	size_t len = spans->len;

	if (len && span.start - items[len - 1].end < axis->step / 2) {
		items[len - 1].end = MAX(items[len - 1].end, span.end);
		return;
	}
	/* The array doubles as it grows, so it is full when its length is 0 or a power of two. */
	if (!(len & (len - 1)))
		items = reallocarray(items, 2 * len ?: 1, sizeof(*items));
	items[spans->len++] = span;
	spans->items = items;
}
