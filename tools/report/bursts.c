// SPDX-License-Identifier: GPL-2.0-only
/*
 * Finding the greatest bursts.
 *
 * A step of the time line may be seconds long, and its mean would hide a burst. The usual level is
 * known only at the end. So each sample of the main traffic is kept, in eight bytes.
 */
#include <math.h>

#include "report/internal.h"

#define MAX_BURSTS	5
#define MAX_OTHER_SERIES 8
/* In a burst, each sample is that many times the median, and that much above it. */
#define BURST_FACTOR	2
#define BURST_GB_S	0.5
/* Of the seconds that are kept. The next sample makes up for it. */
#define ROUNDING	0.00001

struct kept_samples {
	struct kept {
		float value, seconds;	/* the value of a gap is NaN */
	} *items;
	size_t len;
	double end;		/* the sum of the seconds */
	bool has_bursts;	/* and is not only a share of a peak */
};

static bool keep(struct series *series, bool has_bursts)
{
	if (series) {
		series->kept = xzalloc(sizeof(*series->kept));
		series->kept->has_bursts = has_bursts;
	}
	return series;
}

static struct series *find(const struct analysis *analysis, const char *name)
{
	struct series *series;

	vec_for_each(series, &analysis->series)
		if (!strcmp(series->row->name, name) && !strcmp(series->row->block, ALL_BLOCKS))
			break;
	return series;
}

void bursts_prepare(struct analysis *analysis)
{
	static const char *const traffic[] = {
		"dram_read_bw", "dram_write_bw", "net_rx_bw", "net_tx_bw", "dma_bw",
	};
	struct series *series;
	size_t i, kept = 0;

	keep(find(analysis, "dram_saturation") ?: find(analysis, "dram_utilization"), false);
	/* The values of a sweep differ on purpose. */
	if (analysis->points.len)
		return;
	for (i = 0; i < ARRAY_SIZE(traffic); i++)
		kept += keep(find(analysis, traffic[i]), true);
	if (kept)
		return;
	vec_for_each(series, &analysis->series)
		if (series->row->total_unit && kept < MAX_OTHER_SERIES &&
		    (series->row->kind == ROW_METRIC || series->row->kind == ROW_EVENT))
			kept += keep(series, true);
}

static void add_until(struct kept_samples *kept, double end, double value)
{
	kept->items = xgrow(kept->items, kept->len, sizeof(*kept->items));
	kept->items[kept->len] = (struct kept){ value, end - kept->end };
	kept->end += kept->items[kept->len++].seconds;
}

void kept_add(struct kept_samples *kept, struct span when, double value)
{
	while (fabs(when.start - kept->end) > ROUNDING)
		add_until(kept, when.start, NAN);
	add_until(kept, when.end, value);
}

void kept_free(struct kept_samples *kept)
{
	if (kept)
		free(kept->items);
	free(kept);
}

double kept_mean(const struct series *series, struct span span)
{
	const struct kept_samples *kept = series->kept;
	double sum = 0, seconds = 0, time = 0;
	size_t i;

	for (i = 0; i < kept->len && time < span.end; time += kept->items[i++].seconds) {
		double part = fmin(time + kept->items[i].seconds, span.end) -
			      fmax(time, span.start);

		if (part > 0 && !isnan(kept->items[i].value)) {
			sum += part * kept->items[i].value;
			seconds += part;
		}
	}
	return sum / seconds;
}

/* Find the next stretch at @level or above, from the sample *@at, which begins at @burst's end. */
static bool next_stretch(const struct kept_samples *kept, double level, size_t *at,
			 struct burst *burst)
{
	const struct kept *item = kept->items + *at, *end = kept->items + kept->len;
	double time = burst->when.end, sum = 0;

	for (; item < end && !(item->value >= level); item++)
		time += item->seconds;
	burst->when.start = time;
	burst->peak = 0;
	for (; item < end && item->value >= level; item++) {
		time += item->seconds;
		sum += (double)item->value * item->seconds;
		burst->peak = fmax(burst->peak, item->value);
	}
	burst->when.end = time;
	burst->mean = sum / (time - burst->when.start);
	*at = item - kept->items;
	return time > burst->when.start;
}

struct span kept_longest(const struct series *series, double level)
{
	struct span longest = {};
	struct burst burst = {};
	size_t at = 0;

	while (next_stretch(series->kept, level, &at, &burst))
		if (burst.when.end - burst.when.start > longest.end - longest.start)
			longest = burst.when;
	return longest;
}

static double overlap(struct span a, struct span b)
{
	return fmax(0, fmin(a.end, b.end) - fmax(a.start, b.start));
}

/* Spans are joined over gaps that the axis cannot show, so a region may fill only some of them. */
static double time_within(const struct region *region, struct span span)
{
	double within = 0, all = 0;
	size_t i;

	for (i = 0; i < region->spans.len; i++) {
		within += overlap(region->spans.items[i], span);
		all += region->spans.items[i].end - region->spans.items[i].start;
	}
	return within * fmin(1, region->seconds.mean * region->seconds.runs / all);
}

const struct region *region_around(const struct analysis *analysis, struct span span)
{
	const struct region *region, *shortest = NULL;

	vec_for_each(region, &analysis->regions)
		if (region->runs && 2 * time_within(region, span) >= span.end - span.start &&
		    (!shortest || region->seconds.mean < shortest->seconds.mean))
			shortest = region;
	return shortest;
}

/* A dip does not end a burst if it is under half as long as what is on either side of it. */
static bool join(struct burst *first, const struct burst *next)
{
	if (2 * (next->when.start - first->when.end) >=
	    fmin(first->when.end - first->when.start, next->when.end - next->when.start))
		return false;
	first->when.end = next->when.end;
	first->excess += next->excess;
	first->peak = fmax(first->peak, next->peak);
	first->mean = first->usual + first->excess / (first->when.end - first->when.start);
	return true;
}

static void add_bursts(struct vec *bursts, const struct series *series)
{
	const char *unit = series->row->total_unit ?: "";
	double least = unit_bytes(unit) ? BURST_GB_S * 1e9 / unit_bytes(unit) : 1;
	struct burst *last = NULL, burst = { series, .usual = series->p50 };
	size_t at = 0;

	while (next_stretch(series->kept, fmax(BURST_FACTOR * burst.usual, burst.usual + least),
			    &at, &burst)) {
		burst.excess = (burst.mean - burst.usual) * (burst.when.end - burst.when.start);
		if (!last || !join(last, &burst))
			last = memcpy(vec_add_new(bursts, sizeof(burst)), &burst, sizeof(burst));
	}
}

static int compare_bursts(const void *a, const void *b)
{
	const struct burst *const *first = a, *const *second = b;

	if ((*first)->excess != (*second)->excess)
		return (*first)->excess > (*second)->excess ? -1 : 1;
	return (*first)->when.start < (*second)->when.start ? -1 : 1;
}

/* One cause often shows in several metrics, so a time is listed for the greatest of them. */
void bursts_find(struct analysis *analysis)
{
	const struct burst *burst, *other;
	const struct series *series;
	struct burst *chosen;
	struct vec all = {};

	vec_for_each(series, &analysis->series)
		if (series->kept && series->kept->has_bursts && series->kept->len)
			add_bursts(&all, series);
	if (all.len)
		qsort(all.items, all.len, sizeof(void *), compare_bursts);
	vec_for_each(burst, &all) {
		vec_for_each(other, &analysis->bursts)
			if (overlap(burst->when, other->when) > ROUNDING)
				break;
		if (other || analysis->bursts.len == MAX_BURSTS)
			continue;
		chosen = memcpy(vec_add_new(&analysis->bursts, sizeof(*burst)), burst,
				sizeof(*burst));
		chosen->region = region_around(analysis, chosen->when);
	}
	vec_free_items(&all);
}
