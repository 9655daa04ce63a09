// SPDX-License-Identifier: GPL-2.0-only
/*
 * A row's figures over the whole recording or a region, as the mean of its runs.
 *
 * Hundreds of ports in a thousand regions make millions of figures, and a figure takes thirty times
 * the memory of a count. So a region keeps its counts, and a figure is worked out when asked for.
 */
#include <math.h>

#include "report/internal.h"

/* Beyond this many runs, the figures take less memory than the counts. */
#define MAX_TALLIES	16

/* The tally must have been shown. */
static struct figure evaluate(const struct analysis *analysis, const struct series *series,
			      const struct tally *tally)
{
	struct figure figure = row_evaluate(&analysis->recording->measurement, series->row,
					    WINDOW_TOTAL);

	if (tally->backgrounds)
		figure_take_background(&figure, series->row, WINDOW_TOTAL,
				       &tally->backgrounds[series->index]);
	return figure;
}

void results_add_run(struct analysis *analysis, const struct tally *tally)
{
	struct sweep_point *point;
	struct series *series;

	tally_show(tally, WINDOW_TOTAL);
	point = sweep_add_run(analysis);
	vec_for_each(series, &analysis->all) {
		struct figure figure = evaluate(analysis, series, tally);

		mean_add(&series->whole.mean, &figure);
		if (point)
			mean_add(&point->means[series_i], &figure);
	}
}

static struct mean region_mean(const struct analysis *analysis, const struct series *series,
			       const struct region *region)
{
	struct mean mean = region->means ? region->means[series->index] : (struct mean){};
	const struct tally *tally;

	vec_for_each(tally, &region->tallies) {
		struct figure figure;

		tally_show_some(tally, &series->groups, WINDOW_TOTAL);
		figure = evaluate(analysis, series, tally);
		figure_drop_false_zero(&figure);
		mean_add(&mean, &figure);
	}
	return mean;
}

static void free_tallies(struct region *region)
{
	struct tally *tally;

	vec_for_each(tally, &region->tallies)
		tally_free(tally);
	vec_free_items(&region->tallies);
}

void region_add_run(const struct analysis *analysis, struct region *region, struct tally *tally)
{
	const struct series *series;

	region->runs++;
	vec_add(&region->tallies, tally);
	if (region->tallies.len < MAX_TALLIES)
		return;
	if (!region->means)
		region->means = xcalloc(analysis->all.len, sizeof(*region->means));
	vec_for_each(series, &analysis->all)
		region->means[series_i] = region_mean(analysis, series, region);
	free_tallies(region);
}

void region_free(struct region *region)
{
	free_tallies(region);
	free(region->profile.weights);
	free(region->means);
	free(region->spans.items);
}

void result_finish(struct result *result, const struct analysis *analysis, const struct row *row)
{
	struct figure *figure = &result->mean.figure;

	result->rate = figure_rate(figure, row);
	/* Interference explains a peak that is too high, and casts no doubt on the DRAM's. */
	if (row->most && result->peak > row->most && !(figure->doubts & BIT(DOUBT_INTERFERENCE)))
		figure->doubts |= BIT(DOUBT_IMPOSSIBLE);
	if (analysis->too_short && row->kind != ROW_WORK)
		figure->doubts |= BIT(DOUBT_TOO_SHORT);
	if (status_is_crash(analysis->recording->status))
		figure->doubts |= BIT(DOUBT_FAILED_RUN);
}

struct result series_result(const struct analysis *analysis, const struct series *series,
			    const struct region *region)
{
	struct result result;

	if (!region)
		return series->whole;
	if (!region->runs)
		return (struct result){ mean_of_failed_runs(), NAN, NAN };
	result.mean = region_mean(analysis, series, region);
	mean_add_absent(&result.mean, series->row, region->seconds.runs - region->runs);
	if (region->too_short && series->row->kind != ROW_WORK)
		result.mean.figure.doubts |= BIT(DOUBT_TOO_SHORT);
	result.peak = series->region_peaks ? series->region_peaks[region->index] : NAN;
	result_finish(&result, analysis, series->row);
	/* Its busiest time may be at its edges, which have no sample. That is at least its mean. */
	if (result.peak < result.rate)
		result.peak = result.rate;
	return result;
}
