/* SPDX-License-Identifier: GPL-2.0-only */
/* The rows of a metric: a formula with its blocks, or one for each core or RDMA port. */
#ifndef BFPMU_LIB_METRIC_ROWS_H
#define BFPMU_LIB_METRIC_ROWS_H

#include "count/measurement.h"
#include "metric/resolve.h"

/* Does nothing if the metric has its rows already. After -EUNRESOLVED, others may be added. */
__must_check int add_metric_rows(struct measurement *measurement, const struct metric *metric,
				 struct error *error);

#endif
