/* SPDX-License-Identifier: GPL-2.0-only */
/* One figure to show: its name and block, and the counters that it follows from. */
#ifndef BFPMU_LIB_ROW_H
#define BFPMU_LIB_ROW_H

#include "events/session.h"
#include "metric/metric.h"

#define ALL_BLOCKS	"all"

enum row_kind {
	ROW_METRIC,
	ROW_EVENT,
	ROW_IDLE_RESIDENCY,
	ROW_IDLE_STATE,
	ROW_IDLE_TIME,		/* its block is a state, with a part for each core in turn */
	ROW_RDMA_ERRORS,	/* a port's sum */
	ROW_RDMA_ERROR,		/* one of its counters */
};

/* It owns its parts, and borrows everything else. */
struct row {
	enum row_kind kind;
	const char *name;
	const char *block;		/* all, llt_3, cpu2 or mlx5_0/1 */
	const struct metric *metric;	/* gives the unit and scale; NULL for a plain count */
	const struct expr *expr;	/* NULL for the first operand itself */
	const char *basis;		/* where a constant of its formula came from, or NULL */
	struct vec operands;		/* each a vec of the counters that it sums */
	struct vec parts;		/* rows: the same, block by block */
};

/* Add a row to @rows and return it, or NULL if out of memory. */
struct row *rows_add(struct vec *rows, enum row_kind kind, const char *name, const char *block);
void rows_free(struct vec *rows);

/* Add a counter to an operand, which must be an existing one or the next. */
__must_check int row_add_counter(struct row *row, size_t operand, const struct counter *counter);
/* The same with the session's counter for these terms. */
__must_check int row_add_event(struct row *row, size_t operand, struct session *session,
			       const struct pmu *pmu, const char *terms, struct error *error);
const struct counter *row_first_counter(const struct row *row);
bool row_uses(const struct row *row, const struct pmu *pmu);
const char *row_unit(const struct row *row);

#endif
