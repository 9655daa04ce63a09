/* SPDX-License-Identifier: GPL-2.0-only */
/* The rows of the metric rdma_errors. */
#ifndef BFPMU_LIB_RDMA_ROWS_H
#define BFPMU_LIB_RDMA_ROWS_H

#include "count/measurement.h"

__must_check int add_rdma_rows(struct measurement *measurement, const struct metric *metric,
			       struct error *error);

#endif
