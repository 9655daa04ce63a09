/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What a recording comes to, for the findings and the formats. Times are in seconds since the
 * recording began, and NaN stands for no value. Names may be the user's, so escape them.
 */
#ifndef BFPMU_REPORT_ANALYSIS_H
#define BFPMU_REPORT_ANALYSIS_H

#include "recording/recording.h"

/* timeline.c: a recording's time in a bounded number of equal steps, and what is kept for them. */

/* Step i begins at start + i * step. It is a whole number of intervals long. */
struct axis {
	size_t len;
	double start, step;
};

/* The samples of one step. Its extremes are theirs, so a peak survives however long the step. */
struct point {
	float min, mean, max;	/* NaN if the step has no sample */
	float counted;		/* the mean share of the time that the events had */
	float seconds;		/* of its samples */
	/* For a ratio, whose mean over time is not its value: the sums above and below the line. */
	float over, under;
	bool suspect;		/* any of them may be of another event, or lack counts */
};

/* All zeroes is an empty one. */
struct spans {
	struct span {
		double start, end;
	} *items;		/* in order, and apart */
	size_t len;
};

/* When the step begins. */
double axis_time(const struct axis *axis, size_t step);
/* Set the flag of each step that overlaps @span. */
void axis_flag(const struct axis *axis, struct span span, bool *flags, bool value);
struct span run_span(const struct recorded_run *run);

/* analysis.c: each row's figures and time line, the regions and the troubles, from one pass. */

/* A row over the whole recording, or over a region. With several runs, over the mean run. */
struct result {
	struct mean mean;	/* its figure is what bfpmu stat would give */
	double rate;		/* in the row's rate_unit, as is the next */
	double peak;		/* the highest sample; of a region, wholly within it */
};

/*
 * A row through time. A sample is its value over an interval. If its events are multiplexed, a
 * sample lasts until each has had a counter, so the time in between never reads as zero.
 */
struct series {
	const struct row *row;
	size_t index;		/* in analysis->all */
	const struct series *parent;	/* NULL unless it is a part */
	struct vec parts;	/* of struct series: the same, block by block */
	struct vec per_work;	/* of struct series, which have no samples */
	struct vec groups;	/* of struct replay_group: those that it reads */

	struct result whole;
	bool quiet;		/* it is of a port, and had neither an error nor a doubt */
	uint64_t samples;
	double min, p10, p50, p90, p99;	/* of its samples, by time; percentiles to within 0.4% */
	double peak_time;	/* the middle of the sample that is whole.peak */
	double *region_peaks;	/* one for each region, or NULL if none has a sample */
	struct point *points;	/* one for each step of analysis->axis */
	struct spans doubted[NR_DOUBTS];	/* DOUBT_NOT_COUNTED has its gaps within runs */
	uint64_t measured_ns;	/* when the latest sample that was measured ended */
	uint64_t longest_ns;	/* of those samples */
	struct kept_samples *kept;	/* NULL unless bursts are looked for in it */
	bool is_ratio;		/* its points have @over and @under */
};

/* The weights of the stacks that were sampled in some time. All zeroes is an empty one. */
struct profile {
	double *weights;	/* by the index of a function */
	size_t len;
	double total;
	uint64_t samples;
};

/* All the time in which any thread was within a marked region of one name. */
struct region {
	const char *name;
	size_t index;		/* in analysis->regions */
	const struct region *parent;	/* the innermost that all its calls began within, or NULL */
	uint64_t calls;		/* in all the runs that are not left out */
	uint64_t unfinished;	/* of those: the process or the recording ended first */
	struct spread seconds;	/* in each run that is not left out */
	unsigned int runs;	/* those of them that had it */
	double blend;		/* the share of its figures that stems from the time around it */
	bool too_short;		/* for the interval */
	struct spans spans;
	struct profile profile;
	/* For series_result(): the counts of its latest runs, and the figures of any before. */
	struct vec tallies;
	struct mean *means;
};

/* One block's doubts of one kind. */
struct trouble {
	const struct pmu *pmu;
	enum doubt kind;
	const char *meaning;	/* for a block that is missing or still, the reason */
	uint64_t count;		/* of incidents; for INCIDENT_STATES, of their intervals */
	struct spans spans;	/* the intervals that it puts in doubt */
};

/* A sample, and one call of a region, as they are passed to a listener. */
struct sample {
	const struct series *series;
	struct span when;
	double value;		/* in the row's rate_unit */
	struct figure figure;
};

struct region_call {
	const struct region *region;
	uint64_t begin_ns, end_ns;	/* on the monotonic clock */
	uint32_t pid, tid;
	bool unfinished;
	bool straddles;		/* a later call of its thread is still open, so they do not nest */
};

/* A stretch of samples far above the usual level. */
struct burst {
	const struct series *series;
	struct span when;
	double peak, mean, usual;	/* in the row's rate_unit */
	double excess;		/* over the usual level, in its total_unit */
	const struct region *region;	/* that has most of it, or NULL */
	struct profile profile;
};

/* A function in a process, or with no @name the process as a whole. */
struct function {
	const char *process;
	const char *name;	/* its file in brackets, if it has no symbol */
	const char *file;
	size_t index;
	bool is_bystander;	/* it cannot stand out, as the idle loop cannot */
};

struct stack {
	const char *text;	/* as in struct stack_sample */
	const struct function *process, *function;	/* the innermost */
	double weight;		/* within the analysis */
};

/* The heaviest functions of one step of the axis. */
struct code_step {
	size_t step;
	double total;
	uint64_t samples;
	size_t len;
	struct {
		const struct function *function;
		double weight;
	} items[];
};

struct code {
	struct vec stacks, functions;
	void *stack_tree, *function_tree;
	struct profile profile;	/* of the time that is analysed */
	struct profile all;	/* of the whole recording */
	struct vec steps;	/* those that have a sample */
	struct profile latest;	/* of the last of them */
};

/* One value of a sweep, over its whole runs. */
struct sweep_point {
	const char *value;
	struct spread result, seconds;
	struct mean means[];	/* one for each of analysis->all */
};

/* For whoever needs more than the steps of the axis. Any function may be NULL. */
struct listener {
	void (*sample)(void *arg, const struct sample *sample);
	void (*call)(void *arg, const struct region_call *call);
	void *arg;
	void (*stack)(void *arg, const struct stack *stack, const struct marker *sample);
};

/* What to analyse. All zeroes is the whole recording, with no figures of single blocks. */
struct request {
	struct span time;
	bool parts;
	const struct listener *listener;
};

struct analysis {
	struct recording *recording;
	struct replay replay;
	struct recorded_run stretch;	/* the time that is analysed, if that is not all */
	struct span span;
	double seconds;		/* of that */
	bool too_short;		/* it is a stretch that is blended with the time around it */
	struct axis axis;
	bool *left_out;		/* for each step: it has time of a run that is */
	struct vec series;	/* in the order of bfpmu stat, without parts and idle_state */
	struct vec all;		/* the same, each followed by its parts */
	void *by_name;		/* the same, as a tree of tsearch(3) */
	struct vec regions;	/* in the order in which they first began */
	struct vec troubles;
	struct spread run_seconds;
	struct vec backgrounds;	/* for each run that has one, the rates of each of @all */
	struct vec bursts;	/* the greatest first */
	struct code code;	/* empty if no stacks were sampled */
	struct vec points;	/* of a sweep */
};

/* Fill a zeroed @analysis, which must not move afterwards, or exit. */
void analyse(struct analysis *analysis, struct recording *recording, const struct request *request);
void analysis_free(struct analysis *analysis);

/* A series or a part, or NULL. @block is such as ALL_BLOCKS. */
const struct series *analysis_find(const struct analysis *analysis, const char *name,
				   const char *block);
const struct region *analysis_find_region(const struct analysis *analysis, const char *name);

/* results.c: a row over @region, or over the whole recording if that is NULL. */
struct result series_result(const struct analysis *analysis, const struct series *series,
			    const struct region *region);

/* bursts.c: the samples of the main traffic, which are kept to judge brief events by. */

/* Of a series that has them: its mean, or NaN; and its longest stretch at @level or above. */
double kept_mean(const struct series *series, struct span span);
struct span kept_longest(const struct series *series, double level);
/* The shortest region that has most of that time, or NULL. */
const struct region *region_around(const struct analysis *analysis, struct span span);

/* code.c: the processes and functions that ran in some time, against those at other times. */

#define RANKED_FUNCTIONS	5
#define RANKED_PROCESSES	3

struct share {
	const struct function *function;
	double there, elsewhere;	/* in percent; the latter is NaN with no other time */
	bool stands_out;
};

/* Those that stand out most come first. */
struct ranking {
	struct share functions[RANKED_FUNCTIONS], processes[RANKED_PROCESSES];
	size_t nr_functions, nr_processes;
	uint64_t samples;
	const char *verdict;	/* a sentence if no function stands out, or else NULL */
};

struct ranking rank_code(const struct analysis *analysis, const struct profile *profile);
/* The name of a frame, which is a line of a stack, to be freed. */
char *frame_name(const char *frame);

/* sweep.c: where the result of a sweep falls, and what changed there. */

#define CLIFF_PERCENT	3

struct shift {
	const struct series *series;
	double before, after;
};

struct cliff {
	const char *result;	/* what that is: "result", a unit of work with "/s", or "time" */
	bool lower_is_better;
	const struct sweep_point *best;	/* NULL if no run was whole */
	/* The last before the fall, and the first after it. They are NULL if there is none. */
	const struct sweep_point *last, *fallen;
	struct vec shifts;	/* from the best to the fallen, the cache first */
};

/* Free its shifts with vec_free_items(). */
struct cliff find_cliff(const struct analysis *analysis);
/* By how many percent the result of @point is worse than that of @other. */
double percent_worse(const struct cliff *cliff, const struct sweep_point *point,
		     const struct sweep_point *other);

/* comparison.c: two analysed recordings side by side, by metric and by region. */

enum side {
	SIDE_BASE,
	SIDE_NEW,
	NR_SIDES
};

struct change {
	long double values[NR_SIDES];	/* NaN where a side has none */
	double spreads[NR_SIDES];	/* as spread_percent() */
	double percent;		/* from the base to the new; NaN if the base is none, or 0 alone */
	double chance;		/* of such a change by noise alone; NaN if that is not known */
	enum noise noise;
};

/* One row. What a side lacks is NULL, here and below. */
struct pair {
	const struct series *series[NR_SIDES];
	const struct series *either;	/* for its name, block and units */
};

/* The whole recordings, or one region of each. */
struct compared_scope {
	const char *name;	/* the region's; NULL for the whole */
	const struct region *regions[NR_SIDES];
	struct change seconds;
};

/* A pair over a scope. */
struct compared_row {
	bool has[NR_SIDES];
	struct figure figures[NR_SIDES];
	struct change value;	/* in row_unit(): as bfpmu stat would give it */
	struct change total;	/* in total_unit: a faster program has higher rates for like work */
	struct change net_total;	/* where both have one, the total is judged by it */
};

/* The figures whose tests are controlled together. */
enum family {
	FAMILY_MAIN,		/* the time and the metrics of the whole chip, over the whole run */
	FAMILY_DETAILS,		/* those of regions, cores and ports */
	FAMILY_PARTS,
	NR_FAMILIES
};

struct comparison {
	double limits[NR_FAMILIES];	/* a change of that chance or less is beyond the noise */
	const struct analysis *sides[NR_SIDES];
	bool failed[NR_SIDES];	/* its run is left out, so that it has no figures */
	bool stopped;		/* both were interrupted, so only their rates tell anything */
	struct vec pairs;	/* parts included */
	struct vec scopes;	/* the whole, and then the regions */
	struct vec notes;	/* sentences: the chips differ, or a formula does, ... */
};

extern const char *const side_names[NR_SIDES];

/* Fill a zeroed @comparison. Unless it has @parts, those must not be compared. */
void compare_analyses(struct comparison *comparison, const struct analysis *base,
		      const struct analysis *other, bool parts);
struct compared_row compare_pair(const struct comparison *comparison,
				 const struct compared_scope *scope, const struct pair *pair);
/* On each side that has it. */
bool pair_is_quiet(const struct pair *pair);
void comparison_free(struct comparison *comparison);

/* gate.c: the conditions of --fail-if. */

/* Exits if they cannot be about that many recordings. */
void gate_check_conditions(const struct vec *conditions, size_t recordings);
/* Tells of each that fails. With a @comparison, which may be NULL, @analysis is its new side. */
bool gate_passes(const struct vec *conditions, const struct analysis *analysis,
		 const struct comparison *comparison);

#endif
