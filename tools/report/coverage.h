/* SPDX-License-Identifier: GPL-2.0-only */
/* Following a recording's markers: how much of each interval each region covers. */
#ifndef BFPMU_LIB_COVERAGE_H
#define BFPMU_LIB_COVERAGE_H

#include "report/analysis.h"
#include "report/tally.h"

struct covered_region {
	struct region *region;
	struct tally tally;	/* its share of the counts, in this run */
	uint64_t run_ns;
	bool in_run;		/* it was entered in this run */
	uint64_t full_since;	/* it has covered all the intervals from then on, if it is "full" */

	unsigned int depth;	/* its calls that are open */
	uint64_t entered_ns, left_ns;
	uint64_t interval_ns;	/* of the present interval, so far */
	double total_ns, blended_ns;
	bool full;
};

/* Zero it, and set the first three members. Its functions return 0 or -ENOMEM. */
struct coverage {
	const struct replay *replay;
	struct analysis *analysis;	/* which gets the regions */
	const struct listener *listener;
	struct vec regions;	/* of struct covered_region */
	struct vec full;	/* those that cover all of the present interval */

	struct covered_region *by_name[MARKERS_MAX_NAMES];
	struct marker_list {
		struct queued_marker *items;
		size_t len, room;
	} queue, open;
};

__must_check int coverage_add_marker(struct coverage *coverage, const struct marker *marker);
__must_check int coverage_add_interval(struct coverage *coverage);
/* End the calls that are open. The regions' figures of the run stay until coverage_clear_run(). */
__must_check int coverage_end_run(struct coverage *coverage);
void coverage_clear_run(struct coverage *coverage);
void coverage_free(struct coverage *coverage);

#endif
