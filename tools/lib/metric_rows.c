// SPDX-License-Identifier: GPL-2.0-only
/* The rows of a metric: a formula with its blocks, or one for each core or RDMA port. */
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "lib/metric_rows.h"
#include "lib/syntax.h"

/*
 * RDMA drivers do not say which of their counters are errors, so go by the names. Those of mlx4,
 * mlx5 and soft-RoCE that match nothing here count traffic or congestion control.
 */
static const char *const rdma_error_patterns[] = {
	"*_err", "*_error", "*_errors", "*_exceeded", "[rs]q_num_*", "num_cqovf", "out_of_*",
	"duplicate_request", "req_remote_*", "roce_adp_retrans*", "rx_icrc_*", "link_downed",
};

static int add_operand(struct measurement *measurement, struct row *row, size_t operand,
		       const struct pmu *pmu, const char *terms, struct error *error)
{
	const struct counter *counter;
	int ret;

	ret = session_counter(&measurement->session, pmu, terms, &counter, error);
	if (ret)
		return ret;
	return row_add_counter(row, operand, counter);
}

/* Give a row its formula, with the events of one PMU, or of all if @only is NULL. */
static int fill_row(struct measurement *measurement, struct row *row,
		    const struct binding *binding, const struct pmu *only, struct error *error)
{
	const struct source *source;
	const struct pmu *pmu;
	int ret;

	row->expr = &binding->expr;
	vec_for_each(source, &binding->sources) {
		vec_for_each(pmu, &source->pmus) {
			if (only && pmu != only)
				continue;
			ret = add_operand(measurement, row, source_i, pmu, source->terms, error);
			if (ret)
				return ret;
		}
	}
	return 0;
}

/* A formula has a value for each block only if all its events are on the same blocks. */
static bool is_divisible(const struct binding *binding)
{
	const struct source *first = vec_at(&binding->sources, 0), *source;

	vec_for_each(source, &binding->sources)
		if (!vec_equal(&source->pmus, &first->pmus))
			return false;
	return first;
}

static int bundle_row(struct measurement *measurement, const struct row *row)
{
	const struct counter *counter;
	const struct vec *operand;
	struct vec all = {};
	int ret;

	vec_for_each(operand, &row->operands) {
		vec_for_each(counter, operand) {
			ret = vec_add(&all, counter);
			if (ret)
				goto out;
		}
	}
	ret = session_bundle(&measurement->session, measurement->board, &all);
out:
	vec_free(&all);
	return ret;
}

static int add_formula_rows(struct measurement *measurement, const struct metric *metric,
			    const struct binding *binding, struct error *error)
{
	struct row *row = rows_add(&measurement->rows, ROW_METRIC, metric->name, ALL_BLOCKS);
	const struct source *first = vec_at(&binding->sources, 0);
	const struct pmu *pmu;
	int ret;

	if (!row)
		return -ENOMEM;
	row->metric = metric;
	ret = fill_row(measurement, row, binding, NULL, error);
	if (ret)
		return ret;

	if (is_divisible(binding)) {
		vec_for_each(pmu, &first->pmus) {
			struct row *part;

			part = rows_add(&row->parts, ROW_METRIC, metric->name, pmu->block);
			if (!part)
				return -ENOMEM;
			part->metric = metric;
			ret = fill_row(measurement, part, binding, pmu, error);
			if (ret)
				return ret;
		}
	}
	return bundle_row(measurement, row);
}

/* Each idle metric has one operand, the idle PMU's event of the same name. */
static int add_core_rows(struct measurement *measurement, const struct metric *metric,
			 enum row_kind kind, struct error *error)
{
	const struct pmu *pmu = board_find(measurement->board, metric->pmu);
	const char *core;
	char terms[64];
	int ret;

	vec_for_each(core, &measurement->board->cores) {
		struct row *row = rows_add(&measurement->rows, kind, metric->name, core);

		if (!row)
			return -ENOMEM;
		row->metric = metric;
		row->expr = &metric->expr;
		snprintf(terms, sizeof(terms), "%s,core=%s", metric->name, core + strlen("cpu"));
		ret = add_operand(measurement, row, 0, pmu, terms, error);
		if (ret)
			return ret;
	}
	return 0;
}

static bool is_rdma_error(const char *event)
{
	size_t i;

	for (i = 0; i < ARRAY_SIZE(rdma_error_patterns); i++)
		if (glob_matches(rdma_error_patterns[i], event))
			return true;
	return false;
}

/* The sum of a port's error counters, then each of them. A port without any gets no row. */
static int add_port_rows(struct measurement *measurement, const struct metric *metric,
			 const struct pmu *pmu, struct error *error)
{
	struct row *row, *total = NULL;
	const char *event;
	int ret;

	vec_for_each(event, &pmu->events) {
		if (!is_rdma_error(event))
			continue;
		if (!total)
			total = rows_add(&measurement->rows, ROW_RDMA_ERRORS, metric->name,
					 pmu->port);
		row = rows_add(&measurement->rows, ROW_RDMA_ERROR, event, pmu->port);
		if (!total || !row)
			return -ENOMEM;
		total->metric = metric;
		row->metric = metric;

		ret = add_operand(measurement, row, 0, pmu, event, error);
		if (ret)
			return ret;
		ret = row_add_counter(total, 0, row_first_counter(row));
		if (ret)
			return ret;
	}
	return 0;
}

static int add_rdma_rows(struct measurement *measurement, const struct metric *metric,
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

int add_metric_rows(struct measurement *measurement, const struct metric *metric,
		    struct error *error)
{
	struct binding *binding;
	int ret;

	if (vec_has(&measurement->metrics, metric))
		return 0;
	binding = vec_add_new(&measurement->bindings, sizeof(*binding));
	if (!binding)
		return -ENOMEM;
	if (measurement->session.partial)
		ret = resolve_with_stand_ins(measurement->catalogue, metric, binding, error);
	else
		ret = resolve_metric(measurement->catalogue, metric, binding, error);
	if (ret)
		return ret;
	ret = vec_add(&measurement->metrics, metric);
	if (ret)
		return ret;

	switch (metric->kind) {
	case METRIC_IDLE_RESIDENCY:
		return add_core_rows(measurement, metric, ROW_IDLE_RESIDENCY, error);
	case METRIC_IDLE_STATE:
		return add_core_rows(measurement, metric, ROW_IDLE_STATE, error);
	case METRIC_RDMA_ERRORS:
		return add_rdma_rows(measurement, metric, error);
	default:
		return add_formula_rows(measurement, metric, binding, error);
	}
}
