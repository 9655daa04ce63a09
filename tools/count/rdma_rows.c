// SPDX-License-Identifier: GPL-2.0-only
/* The rows of the metric rdma_errors. */
#include "count/internal.h"

/* The sum of a port's error counters, then each of them. A port without any gets no row. */
static int add_port_rows(struct measurement *measurement, const struct metric *metric,
			 const struct pmu *pmu, struct error *error)
{
	struct row *row, *total = NULL;
	const char *event;
	int ret;

	vec_for_each(event, &pmu->events) {
		if (rdma_role(event) == RDMA_NO_ERROR)
			continue;
		if (!total)
			total = rows_add(&measurement->rows, ROW_RDMA_ERRORS, metric->name,
					 pmu->port);
		row = rows_add(&measurement->rows, ROW_RDMA_ERROR, event, pmu->port);
		total->metric = metric;
		row->metric = metric;

		ret = row_add_event(row, 0, &measurement->session, pmu, event, error);
		if (ret)
			return ret;
		row_add_counter(total, 0, row_first_counter(row));
	}
	return 0;
}

int add_rdma_rows(struct measurement *measurement, const struct metric *metric,
		  struct error *error)
{
	const struct pmu *pmu;
	int ret;

	vec_for_each(pmu, &measurement->board->pmus) {
		if (!pmu->port)
			continue;
		ret = add_port_rows(measurement, metric, pmu, error);
		if (ret)
			return ret;
	}
	return 0;
}
