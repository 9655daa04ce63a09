/* SPDX-License-Identifier: GPL-2.0-only */
/* bfpmu record. */
#ifndef BFPMU_RECORD_H
#define BFPMU_RECORD_H

#include "regions/regions.h"

struct record_style {
	const char *path;
	bool force;		/* replace that file */
	pid_t pids[MARKERS_MAX_PIDS + 1];	/* whose markers count too; 0 ends them */
	bool stacks;		/* sample them */
	uint64_t keep_ns;	/* for a flight recorder; otherwise 0 */
	uint64_t max_saves;
};

/* Returns the exit status. */
int record_run(const struct choice *choice, const struct run_plan *plan,
	       const struct record_style *style);

#endif
