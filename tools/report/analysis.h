/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What a recording comes to: each row's figures and time line, the regions and the incidents.
 *
 * Its size does not depend on the recording's length. Times are in seconds since the recording
 * began, and NaN stands for no value. Names may be the user's, so escape them.
 */
#ifndef BFPMU_LIB_ANALYSIS_H
#define BFPMU_LIB_ANALYSIS_H

#include "recording/recording.h"
#include "report/timeline.h"

/* A region is too short if more of its figures than this stems from the time around it. */
#define REGION_MAX_BLEND	0.1

/* A row over the whole recording, or over a region. With several runs, over the mean run. */
struct figure {
	long double total;	/* in total_unit: a count, or a rate times its seconds; or NaN */
	struct spread total_spread;
	unsigned int runs;
	struct reading reading;	/* as bfpmu stat would give it, with how far to trust it */
	struct spread spread;	/* of that value over the runs */
	double mean;		/* in unit: the value itself, or a count over its seconds */
	double peak;		/* in unit: the highest sample; of a region, wholly within it */
};

/*
 * A row through time. A sample is its value over an interval. If its events take turns, a sample
 * lasts until each has had one, so the time between turns never reads as zero.
 */
struct series {
	/* Its name, block and kind. row->metric, if any, has the description and confidence. */
	const struct row *row;
	size_t index;		/* in analysis->all, and in each region's figures */
	const struct series *parent;	/* NULL unless it is a part */
	struct vec parts;	/* of struct series: the same, block by block */
	bool is_count;		/* its value grows with time, so its samples are per second */
	bool has_total;		/* it is a count, or a rate of one */
	char unit[40];		/* of its samples: GB/s, %, errors/s */
	char total_unit[40];	/* GB, errors */

	struct figure whole;
	uint64_t samples;
	double min, p50, p90, p99;	/* of its samples, by time; percentiles to within 0.4% */
	double peak_time;	/* the middle of the sample that is whole.peak */
	struct point *points;	/* one for each step of analysis->axis */
	struct spans gaps;	/* within runs, where it was not measured */
	uint64_t measured_ns;	/* when the latest sample that was measured ended */
	uint64_t longest_ns;	/* of those samples */
};

/* All the time in which any thread was within a marked region of one name. */
struct region {
	char *name;
	const struct region *parent;	/* that it first began within, or NULL */
	uint64_t calls;		/* in all runs */
	uint64_t unfinished;	/* of those: the process or the recording ended first */
	struct spread seconds;	/* in each run */
	double blend;		/* the share of its figures that stems from the time around it */
	bool too_short;		/* for the interval */
	struct figure *figures;	/* one for each of analysis->all */
	struct spans spans;
};

/* One block's incidents of one kind. */
struct trouble {
	const struct pmu *pmu;
	int kind;		/* an index of incident_kinds */
	uint64_t count;		/* for one of INCIDENT_STATES, the intervals in which it held */
	struct spans spans;	/* the intervals that they put in doubt */
};

struct recorded_run {
	struct span when;
	int status;		/* the command's; -1 if the run was cut off */
	bool left_out;		/* of the figures: it failed or was cut off, unlike those before */
};

/* A sample, and one call of a region, as they are passed to a listener. */
struct sample {
	const struct series *series;
	struct span when;
	double value, counted;
	unsigned int incidents;
};

struct region_call {
	const struct region *region;
	uint64_t begin_ns, end_ns;	/* on the monotonic clock */
	uint32_t pid, tid;
	bool unfinished;
	bool straddles;		/* a later call of its thread is still open, so they do not nest */
};

/* For whoever needs more than the steps of the axis. Either function may be NULL. */
struct listener {
	void (*sample)(void *arg, const struct sample *sample);
	void (*call)(void *arg, const struct region_call *call);
	void *arg;
};

struct analysis {
	/* Afterwards its measurement holds all runs as WINDOW_TOTAL, with the blocks' marks. */
	struct recording *recording;
	double seconds;		/* of the whole recording */
	struct axis axis;
	struct vec series;	/* in the order of bfpmu stat, without parts and idle_state */
	struct vec all;		/* the same, each followed by its parts */
	struct vec regions;	/* in the order in which they first began */
	struct vec troubles;
	struct vec runs;	/* of struct recorded_run */
	struct spread run_seconds;
};

/* Fill a zeroed @analysis, and call analysis_free() even if that fails. @listener may be NULL. */
__must_check int analyse(struct analysis *analysis, struct recording *recording,
			 const struct listener *listener, struct error *error);
void analysis_free(struct analysis *analysis);

/* A series or a part, or NULL. @block is such as ALL_BLOCKS. */
const struct series *analysis_find(const struct analysis *analysis, const char *name,
				   const char *block);
const struct region *analysis_find_region(const struct analysis *analysis, const char *name);
/* Over @region, or over the whole recording if that is NULL. */
const struct figure *series_figure(const struct series *series, const struct region *region);

#endif
