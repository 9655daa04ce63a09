/* SPDX-License-Identifier: GPL-2.0-only */
/* Giving the names in a metric's formula their meaning on this board. */
#ifndef BFPMU_BIND_H
#define BFPMU_BIND_H

#include "lib/metric.h"
#include "lib/pmu.h"

/* One event, summed over PMUs. */
struct source {
	const char *terms;
	struct vec pmus;
};

struct binding {
	struct expr expr;	/* with the formulas of other metrics written out */
	struct vec sources;	/* one for each operand */
	char *error;		/* why the metric cannot be measured, or NULL */
};

const struct binding *bind_metric(const struct metric *metric);

#endif
