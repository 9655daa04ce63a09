/* SPDX-License-Identifier: GPL-2.0-only */
/* A row's value over a window, and how far it can be trusted. */
#ifndef BFPMU_LIB_EVALUATE_H
#define BFPMU_LIB_EVALUATE_H

#include "count/measurement.h"

struct reading {
	long double value;	/* NaN if there is none */
	const char *state;	/* the value's name, if it is an idle state */
	double seconds;
	double counted;		/* the least share of the time that any of its events had */
	unsigned int incidents;	/* a bit for each kind that any of its blocks had */
	unsigned int marks;	/* and for each enum mark */
};

struct reading row_evaluate(const struct measurement *measurement, const struct row *row,
			    enum window window);
/*
 * The counts of a removed or silent device stand still, which is not "no errors". So a part of a
 * run has no value then. row_evaluate() sees to that for an interval.
 */
void reading_drop_false_zero(struct reading *reading);
/* The value alone, which is far cheaper, for a window of that length. */
long double row_value(const struct row *row, enum window window, double seconds);
/* Whether @block is one of the row's, and has that mark. */
bool row_has_mark(const struct row *row, const struct block_health *block, enum window window,
		  enum mark mark);
/*
 * The row's value if all the counts so far had come in one second. For a rate, such as bytes a
 * second, that is the running total: the bytes.
 */
long double row_accrued(const struct row *row);
/* Whether the accrued value is still being measured, and does not just stand where it was. */
bool counter_is_live(const struct measurement *measurement, const struct counter *counter);
bool row_is_live(const struct measurement *measurement, const struct row *row);
/* A port has dozens of error counters and most stay at zero, so people are spared those. */
bool row_is_notable(const struct row *row, const struct reading *reading);

#endif
