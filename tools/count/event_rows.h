/* SPDX-License-Identifier: GPL-2.0-only */
/* The rows of plain events: one for each type of block, with a part for each instance. */
#ifndef BFPMU_LIB_EVENT_ROWS_H
#define BFPMU_LIB_EVENT_ROWS_H

#include "count/measurement.h"

/* Add the event of one instance to the row of its type. Does nothing if it is there already. */
__must_check int add_event_row(struct measurement *measurement, const struct pmu *pmu,
			       const char *terms, struct error *error);
/* Once all events are added, name the blocks that each of their rows sums. */
__must_check int finish_event_rows(struct measurement *measurement);

#endif
