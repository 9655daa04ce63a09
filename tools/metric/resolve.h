/* SPDX-License-Identifier: GPL-2.0-only */
/* Resolving the names in a metric's formula to the events of this board. */
#ifndef BFPMU_LIB_RESOLVE_H
#define BFPMU_LIB_RESOLVE_H

#include <errno.h>

#include "metric/catalogue.h"

/* The board lacks what a metric needs, or its formula cannot work. Other metrics still may. */
#define EUNRESOLVED	EOPNOTSUPP

/* One event, summed over PMUs. */
struct source {
	char *terms;
	struct vec pmus;
	const char *name, *unit;	/* as in the first formula that has it */
};

struct binding {
	struct expr expr;	/* with the formulas of other metrics written out */
	struct vec sources;	/* one for each operand */
	bool uses_peak;		/* of the DRAM */
	bool may_come;		/* it failed for lack of what a module or a port could bring */
};

/* Whether an event that @name asks for could yet appear, if looking for it gave @ret. */
bool event_may_come(const char *name, int ret);

/*
 * Fill a zeroed @binding, and call binding_free() even if that fails. It stays empty for a
 * metric that is not a METRIC_FORMULA. The errors include -EUNRESOLVED.
 */
__must_check int resolve_metric(const struct catalogue *catalogue, const struct metric *metric,
				struct binding *binding, struct error *error);
/* The same, but its sources also have the stand-ins of the blocks that the driver left out. */
__must_check int resolve_with_stand_ins(const struct catalogue *catalogue,
					const struct metric *metric, struct binding *binding,
					struct error *error);
void binding_free(struct binding *binding);

#endif
