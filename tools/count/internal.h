/* SPDX-License-Identifier: GPL-2.0-only */
/* What only the files of count/ use. */
#ifndef BFPMU_COUNT_INTERNAL_H
#define BFPMU_COUNT_INTERNAL_H

#include "count/count.h"

/*
 * event_rows.c: the rows of plain events: one for each type of block, with a part for each
 * instance.
 */

/* Add the event of one instance to the row of its type. Does nothing if it is there already. */
__must_check int add_event_row(struct measurement *measurement, const struct pmu *pmu,
			       const char *terms, struct error *error);
/* Once all events are added, name the blocks that each of their rows sums. */
void finish_event_rows(struct measurement *measurement);

/* rdma_rows.c: the rows of the metric rdma_errors. */

__must_check int add_rdma_rows(struct measurement *measurement, const struct metric *metric,
			       struct error *error);

#endif
