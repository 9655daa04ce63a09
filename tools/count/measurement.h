/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The rows that the user asked for, with the counters and incidents behind them.
 *
 * Initialise a measurement, add rows to it (selection.h), start it, and then read it at the end
 * of each interval. After each read, evaluate.h gives the values of its rows.
 */
#ifndef BFPMU_LIB_MEASUREMENT_H
#define BFPMU_LIB_MEASUREMENT_H

#include "count/row.h"
#include "events/health.h"
#include "events/incidents.h"
#include "events/session.h"
#include "metric/catalogue.h"

struct measurement {
	const struct board *board;
	const struct catalogue *catalogue;
	struct session session;
	struct incidents incidents;
	struct health health;	/* empty unless the session is partial */
	struct vec rows;
	struct vec metrics;	/* those that have their rows already */
	/* What the rows borrow, if it belongs to neither the board nor the catalogue. */
	struct vec bindings;
	struct vec names;
	/* What the machine lacks may come later, so selecting it is a warning and no error. */
	bool patient;
};

/* The catalogue and its board must outlive the measurement. */
void measurement_init(struct measurement *measurement, const struct catalogue *catalogue);
__must_check int measurement_start(struct measurement *measurement, struct error *error);
__must_check int measurement_read(struct measurement *measurement, struct error *error);
/* In its place at the end, so that the incidents and the totals of RDMA ports are fresh. */
__must_check int measurement_read_last(struct measurement *measurement, struct error *error);
/* Whether it has blocks to count, and all of them are missing. */
bool measurement_is_void(const struct measurement *measurement);
/* After any error but -EUNRESOLVED (resolve.h), this is all that may be done with it. */
void measurement_free(struct measurement *measurement);

#endif
