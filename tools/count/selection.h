/* SPDX-License-Identifier: GPL-2.0-only */
/* Finding the metrics and events that the arguments of -M and -e stand for. */
#ifndef BFPMU_LIB_SELECTION_H
#define BFPMU_LIB_SELECTION_H

#include "count/measurement.h"

/*
 * Add their rows to @measurement, or those of the default metrics if both lists are empty.
 * That makes its session partial: a block that is missing marks its rows, and is no error.
 * For a patient measurement nothing that the machine lacks is one, and it may get no row at all.
 * Messages about what was left out are added to @warnings, even if this fails.
 */
__must_check int select_rows(struct measurement *measurement, const struct vec *metric_patterns,
			     const struct vec *event_patterns, struct vec *warnings,
			     struct error *error);

#endif
