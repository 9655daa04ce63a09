/* SPDX-License-Identifier: GPL-2.0-only */
/* What only the analysis uses. */
#ifndef BFPMU_REPORT_INTERNAL_H
#define BFPMU_REPORT_INTERNAL_H

#include "report/analysis.h"

/* A sample of one series, as the sampler passes it on. */
struct reading {
	double value;		/* in the row's rate_unit; NaN if it has none */
	double under;		/* of a ratio, the sum below its line */
	const struct figure *figure;	/* for its doubts alone */
};

/* timeline.c */

/* The steps that a sample goes to, and its seconds in each. */
struct place {
	size_t first, after;
	float seconds;
};

struct axis axis_of(const struct analysis *analysis);
struct place axis_place(const struct axis *axis, struct span when);
/* @points has one for each step, and is zeroed at first. They are of no use until finished. */
void timeline_add(struct point *points, const struct place *place, const struct reading *reading);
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
	const struct spread *backgrounds;	/* of its run, one for each series; or NULL */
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
 * shortcut.c: most formulas are a sum of counts over the time, or over another such sum. A long
 * recording has millions of samples, so those are worked out without going through the formula.
 */

struct shortcut;

/* NULL if the row's formula is of another kind. Free it with free(). */
struct shortcut *shortcut_make(const struct series *series);
bool shortcut_is_ratio(const struct shortcut *shortcut);
/* Set the first two members. @counts are those of all the replay's groups, one after another. */
void shortcut_read(const struct shortcut *shortcut, const double *counts, double seconds,
		   struct reading *reading);

/*
 * sampler.c: cutting each row's time into samples: an interval each, or as many as a value takes.
 */

/* It ends with the replay's present interval. */
typedef void sample_fn(void *arg, struct series *series, uint64_t start_ns,
		       const struct reading *reading);

/* Zero it, and set the first five members. */
struct sampler {
	const struct replay *replay;
	const struct axis *axis;
	const struct tally *run;	/* of all the groups, the present interval included */
	sample_fn *take;
	void *arg;
	struct vec cohorts;
	double *counts;		/* of all groups, scaled for multiplexing */
};

void sampler_add_series(struct sampler *sampler, struct series *series, bool is_coarse);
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
void coverage_end_run(struct coverage *coverage, const struct spread *backgrounds);
void coverage_free(struct coverage *coverage);

/* results.c */

/* Add a run of the whole recording to each series, and to its value if it is of a sweep. */
void results_add_run(struct analysis *analysis, const struct tally *tally);
/* Add one of a region, which takes over the tally. */
void region_add_run(const struct analysis *analysis, struct region *region, struct tally *tally);
void region_free(struct region *region);
/* Once all runs have been added. */
void result_finish(struct result *result, const struct analysis *analysis, const struct row *row);

/* bursts.c */

/* Choose the series whose samples are kept. */
void bursts_prepare(struct analysis *analysis);
void kept_add(struct kept_samples *kept, struct span when, double value);
void kept_free(struct kept_samples *kept);
/* Once the series have their percentiles. */
void bursts_find(struct analysis *analysis);

/* code.c */

/* Add a sampled stack to the analysis, and return it. They come in the order of time. */
const struct stack *code_add(struct analysis *analysis, const struct marker *sample);
void profile_add(struct profile *profile, const struct stack *stack, double weight);
/* Once the bursts are known, go through the stacks again for those and for the other times. */
void code_finish(struct analysis *analysis);
void code_free(struct code *code);

/* sweep.c */

void sweep_prepare_points(struct analysis *analysis);
/* The point that the present run belongs to, with that run's result added; or NULL. */
struct sweep_point *sweep_add_run(struct analysis *analysis);

#endif
