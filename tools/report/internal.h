/* SPDX-License-Identifier: GPL-2.0-only */
/* What only the analysis uses. */
#ifndef BFPMU_REPORT_INTERNAL_H
#define BFPMU_REPORT_INTERNAL_H

#include "report/analysis.h"

/* timeline.c */

/* The steps that a sample goes to, and its seconds in each. */
struct place {
	size_t first, after;
	float seconds;
};

struct axis axis_of(const struct recording *recording, size_t lines);
struct place axis_place(const struct axis *axis, struct span when);
/* @points has one for each step, and is zeroed at first. They are of no use until finished. */
void timeline_add(struct point *points, const struct place *place, float value, float counted,
		  bool suspect);
void timeline_finish(struct point *points, const struct axis *axis);
/* Add the latest. It joins the one before if less than half a step lies between them. */
void spans_add(struct spans *spans, const struct axis *axis, struct span span);

/*
 * histogram.c: percentiles of any number of weighted values, in memory that depends only on their
 * range.
 */

/* All zeroes is an empty one. */
struct histogram {
	/* A value goes into its bin only when another comes, so a steady row needs no bins. */
	double latest_value, latest_weight;
	struct histogram_bin **octaves;
};

void histogram_add(struct histogram *histogram, double value, double weight);
/*
 * A value that was added, with that share of the weight at or below it, and within 0.4% of the
 * least such value. NaN if there is none.
 */
double histogram_quantile(struct histogram *histogram, double share);
void histogram_free(struct histogram *histogram);

/*
 * tally.c: the raw counts of some groups, added up over some of a recording's intervals. A figure
 * over any stretch is its formula applied to such sums, and never a mean of the intervals' figures.
 */

struct tally {
	const struct vec *groups;	/* of struct replay_group */
	size_t len;		/* of their counts, one group after another */
	/* One of these has the sums: the first holds any 64-bit count, and the second fractions. */
	uint64_t *whole;
	double *shares;
	struct block_state *states;	/* one for each group */
};

void tally_init(struct tally *tally, const struct vec *groups, bool whole_intervals);
void tally_free(struct tally *tally);
/*
 * Add that share of the present interval, as if its events had been spread evenly.
 * Work has times of its own, so a tally of shares leaves it to the caller.
 */
void tally_add(struct tally *tally, double share);
void tally_clear(struct tally *tally);
/* Make it a window of the measurement, for row_evaluate(). */
void tally_show(const struct tally *tally, enum window window);
/* The same for only some of the groups of a tally that has all the replay's. */
void tally_show_some(const struct tally *tally, const struct vec *groups, enum window window);

/*
 * sampler.c: cutting each row's time into samples: an interval each, or as many as a value takes.
 */

/* It ends with the replay's present interval. Its value may be NaN. */
typedef void sample_fn(void *arg, struct series *series, uint64_t start_ns,
		       const struct figure *figure);

/* Zero it, and set the first three members. */
struct sampler {
	const struct replay *replay;
	sample_fn *take;
	void *arg;
	struct vec cohorts;
};

void sampler_add_series(struct sampler *sampler, struct series *series);
void sampler_add_interval(struct sampler *sampler);
void sampler_end_run(struct sampler *sampler);
void sampler_free(struct sampler *sampler);

/* coverage.c: following a recording's markers: how much of each interval each region covers. */

struct covered_region {
	struct region *region;
	struct tally *tally;	/* its share of the counts in this run; NULL if it has not begun */
	uint64_t run_ns;
	uint64_t full_since;	/* it has covered all the intervals from then on, if it is "full" */

	unsigned int depth;	/* its calls that are open */
	uint64_t entered_ns;
	uint64_t work_before[MARKERS_MAX_UNITS];	/* what had been done by then */
	uint64_t interval_ns;	/* of the present interval, so far */
	double total_ns, blended_ns;
	bool full;
};

/* Zero it, and set the first two members. */
struct coverage {
	struct analysis *analysis;	/* which gets the regions */
	const struct listener *listener;
	struct vec regions;	/* of struct covered_region */
	struct vec full;	/* those that cover all of the present interval */
	struct covered_region *by_name[MARKERS_MAX_NAMES];
	void *calls;		/* those that are open, as a tree of tsearch(3) */
	uint64_t begun;
};

void coverage_add_marker(struct coverage *coverage, const struct marker *marker);
void coverage_add_interval(struct coverage *coverage);
/* End the calls that are open, and give each region its counts of the run. */
void coverage_end_run(struct coverage *coverage);
void coverage_free(struct coverage *coverage);

/* results.c */

/* Add a run of the whole recording to each series. */
void results_add_run(struct analysis *analysis, const struct tally *tally);
/* Add one of a region, which takes over the tally. */
void region_add_run(const struct analysis *analysis, struct region *region, struct tally *tally);
void region_free(struct region *region);
/* Once all runs have been added. */
void result_finish(struct result *result, const struct analysis *analysis, const struct row *row);

#endif
