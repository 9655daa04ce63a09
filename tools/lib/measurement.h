/* SPDX-License-Identifier: GPL-2.0-only */
/* What the user asked to see, as rows whose values follow from a session's counts. */
#ifndef BFPMU_REPORT_H
#define BFPMU_REPORT_H

#include "lib/incidents.h"
#include "lib/metric.h"

#define ALL_BLOCKS	"all"

enum row_kind {
	ROW_METRIC,
	ROW_EVENT,
	ROW_IDLE_RESIDENCY,
	ROW_IDLE_STATE,
	ROW_RDMA_ERRORS,	/* a port's sum */
	ROW_RDMA_ERROR,		/* one of its counters */
};

struct row {
	enum row_kind kind;
	const char *name;
	const char *block;		/* all, llt_3, cpu2 or mlx5_0/1 */
	const struct metric *metric;	/* gives the unit and scale; NULL for a plain count */
	const struct expr *expr;	/* NULL for the first operand itself */
	struct vec operands;		/* each a vec of the counters that it sums */
	struct vec parts;		/* rows: the same, block by block */
};

struct reading {
	long double value;	/* NaN if there is none */
	const char *state;	/* the value's name, if it is an idle state */
	double seconds;
	double counted;		/* the least share of the time that any of its events had */
	unsigned int incidents;
};

struct report {
	struct session session;
	struct incidents incidents;
	struct vec rows;
	struct vec metrics;
};

struct row *row_new(enum row_kind kind, const char *name, const char *block);
/* Add a counter to an operand, which must be an existing one or the next. */
void row_add_counter(struct row *row, size_t operand, const struct counter *counter);
const char *row_unit(const struct row *row);
/* Whether it has anything to tell a person: most RDMA errors never happen. */
bool row_is_notable(const struct row *row, const struct reading *reading);

/* Returns NULL, or else why the metric cannot be measured. */
const char *report_add_metric(struct report *report, const struct metric *metric);

void report_start(struct report *report);
void report_read(struct report *report);
struct reading report_value(const struct report *report, const struct row *row,
			    enum window window);
/* The formula's value if the counts so far had all come in one second: a rate's integral. */
long double report_accrued(const struct row *row);

#endif
