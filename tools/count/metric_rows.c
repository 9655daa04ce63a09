// SPDX-License-Identifier: GPL-2.0-only
/* The rows of a metric: a formula with its blocks, or one for each core. */
#include "count/internal.h"

/* A brief sample's time is not exact, and --dram-peak may be a figure that was measured. */
#define MOST_PERCENT_OF_PEAK	105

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
			ret = row_add_event(row, source_i, &measurement->session, pmu,
					    source->terms, error);
			if (ret)
				return ret;
		}
	}
	return 0;
}

/*
 * A formula has a value for each block only if all its events are on the same blocks. The DRAM's
 * peak is that of the whole chip, so one block's share of it would mislead.
 */
static bool is_divisible(const struct binding *binding)
{
	const struct source *first = vec_at(&binding->sources, 0), *source;

	vec_for_each(source, &binding->sources)
		if (!vec_equal(&source->pmus, &first->pmus))
			return false;
	return first && !binding->peak;
}

static void bundle_row(struct measurement *measurement, const struct row *row)
{
	const struct counter *counter;
	const struct vec *operand;
	struct vec all = {};

	vec_for_each(operand, &row->operands)
		vec_for_each(counter, operand)
			vec_add(&all, counter);
	session_bundle(&measurement->session, measurement->board, &all);
	vec_free(&all);
}

/* Traffic from the host to the Arm side crosses two PCIe links, so their sum would mislead. */
static bool has_sum(const struct metric *metric, const struct source *first)
{
	return !metric->builtin || !first || !pmu_is_pcie(first->pmus.items[0]);
}

static int add_block_rows(struct measurement *measurement, struct vec *rows,
			  const struct metric *metric, const struct binding *binding,
			  struct error *error)
{
	const struct source *first = binding->sources.items[0];
	const struct pmu *pmu;
	int ret = 0;

	vec_for_each(pmu, &first->pmus) {
		struct row *row = rows_add(rows, ROW_METRIC, metric->name, pmu->block);

		row->metric = metric;
		ret = ret ?: fill_row(measurement, row, binding, pmu, error);
	}
	return ret;
}

static int add_formula_rows(struct measurement *measurement, const struct metric *metric,
			    const struct binding *binding, struct error *error)
{
	struct row *row;
	int ret;

	if (!has_sum(metric, vec_at(&binding->sources, 0)))
		return add_block_rows(measurement, &measurement->rows, metric, binding, error);
	row = rows_add(&measurement->rows, ROW_METRIC, metric->name, ALL_BLOCKS);
	row->metric = metric;
	if (binding->peak)
		row->basis = binding->peak->basis;
	/* Devices add to what the cores can reach, so only the rated peak is a limit. */
	if (binding->peak == &measurement->board->peak && !strcmp(metric->unit, "%"))
		row->most = MOST_PERCENT_OF_PEAK;
	ret = fill_row(measurement, row, binding, NULL, error);
	if (!ret && is_divisible(binding))
		ret = add_block_rows(measurement, &row->parts, metric, binding, error);
	bundle_row(measurement, row);
	return ret;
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

		row->metric = metric;
		row->expr = &metric->expr;
		snprintf(terms, sizeof(terms), "%s,core=%s", metric->name, core + strlen("cpu"));
		ret = row_add_event(row, 0, &measurement->session, pmu, terms, error);
		if (ret)
			return ret;
	}
	return 0;
}

/* A metric's own formula has no operands assigned, so each of its names is the first. */
static struct row *add_state_row(struct vec *rows, const struct metric *metric, const char *block)
{
	struct row *row = rows_add(rows, ROW_IDLE_TIME, metric->name, block);

	row->metric = metric;
	row->expr = &metric->expr;
	return row;
}

/* A row for each idle state, with a part for each core. */
static int add_state_rows(struct measurement *measurement, const struct metric *metric,
			  struct error *error)
{
	const struct pmu *pmu = board_find(measurement->board, metric->pmu);
	const char *state, *core, *label;
	struct row *row, *part;
	char terms[64];
	int ret;

	vec_for_each(state, &pmu->idle_states) {
		row = add_state_row(&measurement->rows, metric, state);
		vec_for_each(core, &measurement->board->cores) {
			label = vec_add_text(&measurement->names, "%s/%s", core, state);
			part = add_state_row(&row->parts, metric, label);
			snprintf(terms, sizeof(terms), "idle_residency,state=%zu,core=%s", state_i,
				 core + strlen("cpu"));
			ret = row_add_event(part, 0, &measurement->session, pmu, terms, error);
			if (ret)
				return ret;
			row_add_counter(row, 0, row_first_counter(part));
		}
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
	if (measurement->session.partial)
		ret = resolve_with_stand_ins(measurement->catalogue, metric, binding, error);
	else
		ret = resolve_metric(measurement->catalogue, metric, binding, error);
	if (ret)
		return ret;
	vec_add(&measurement->metrics, metric);

	switch (metric->kind) {
	case METRIC_IDLE_RESIDENCY:
		return add_core_rows(measurement, metric, ROW_IDLE_RESIDENCY, error);
	case METRIC_IDLE_STATE:
		return add_core_rows(measurement, metric, ROW_IDLE_STATE, error);
	case METRIC_IDLE_TIME:
		return add_state_rows(measurement, metric, error);
	case METRIC_RDMA_ERRORS:
		return add_rdma_rows(measurement, metric, error);
	default:
		return add_formula_rows(measurement, metric, binding, error);
	}
}
