// SPDX-License-Identifier: GPL-2.0-only
/* What the user asked to see, as rows whose values follow from a session's counts. */
#include <math.h>
#include <stdlib.h>

#include "lib/resolve.h"
#include "lib/measurement.h"
#include "lib/metric_rows.h"

struct row *row_new(enum row_kind kind, const char *name, const char *block)
{
	struct row *row = zalloc(sizeof(*row));

	row->kind = kind;
	row->name = name;
	row->block = block;
	return row;
}

void row_add_counter(struct row *row, size_t operand, const struct counter *counter)
{
	if (operand == row->operands.len)
		vec_add(&row->operands, zalloc(sizeof(struct vec)));
	vec_add(row->operands.items[operand], counter);
}

const char *row_unit(const struct row *row)
{
	const struct counter *counter;

	if (row->metric)
		return row->metric->unit;
	counter = vec_at(row->operands.items[0], 0);
	return counter->encoding.unit ?: "";
}

bool row_is_notable(const struct row *row, const struct reading *reading)
{
	return row->kind != ROW_RDMA_ERROR || reading->value > 0;
}

/* Over one PMU, or over all if that is NULL. */
static struct row *metric_row(struct report *report, const struct metric *metric,
			      const struct binding *binding, const struct pmu *only)
{
	struct row *row = row_new(ROW_METRIC, metric->name, only ? only->block : ALL_BLOCKS);
	const struct source *source;
	const struct pmu *pmu;

	row->metric = metric;
	row->expr = &binding->expr;
	vec_for_each(source, &binding->sources)
		vec_for_each(pmu, &source->pmus)
			if (!only || pmu == only)
				row_add_counter(row, source_i,
						session_counter(&report->session, pmu,
								source->terms));
	return row;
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

static void bundle_row(struct report *report, const struct row *row)
{
	const struct counter *counter;
	const struct vec *operand;
	struct vec all = {};

	vec_for_each(operand, &row->operands)
		vec_for_each(counter, operand)
			vec_add(&all, counter);
	session_bundle(&report->session, &all);
	free(all.items);
}

static void add_formula_rows(struct report *report, const struct metric *metric,
			     const struct binding *binding)
{
	struct row *row = metric_row(report, metric, binding, NULL);
	const struct source *first = vec_at(&binding->sources, 0);
	const struct pmu *pmu;

	if (is_divisible(binding))
		vec_for_each(pmu, &first->pmus)
			vec_add(&row->parts, metric_row(report, metric, binding, pmu));
	bundle_row(report, row);
	vec_add(&report->rows, row);
}

const char *report_add_metric(struct report *report, const struct metric *metric)
{
	const struct binding *binding;

	if (vec_has(&report->metrics, metric))
		return NULL;
	binding = bind_metric(metric);
	if (binding->error)
		return binding->error;
	vec_add(&report->metrics, metric);
	if (metric->add_rows)
		metric->add_rows(report, metric);
	else
		add_formula_rows(report, metric, binding);
	return NULL;
}

void report_start(struct report *report)
{
	const struct counter *counter;

	vec_for_each(counter, &report->session.counters)
		incidents_watch(&report->incidents, counter->pmu);
	session_start(&report->session);
}

void report_read(struct report *report)
{
	session_read(&report->session);
	incidents_read(&report->incidents);
}

static long double sum(const struct vec *counters, enum window window)
{
	long double total = 0;
	const struct counter *counter;

	vec_for_each(counter, counters) {
		if (!counter->group->running[window] && !counter->encoding.snapshot)
			return NAN;
		total += counter->count[window];
	}
	return total;
}

static long double evaluate(const struct row *row, enum window window, double seconds)
{
	struct expr_operand operands[EXPR_MAX_STEPS];
	const struct vec *operand;
	double value;

	if (!row->expr)
		return sum(row->operands.items[0], window);
	vec_for_each(operand, &row->operands)
		operands[operand_i] = (struct expr_operand){ sum(operand, window), operand->len };
	value = expr_eval(row->expr, operands, seconds) * row->metric->scale;
	return isfinite(value) ? value : NAN;
}

long double report_accrued(const struct row *row)
{
	return evaluate(row, WINDOW_ACCRUED, 1);
}

struct reading report_value(const struct report *report, const struct row *row,
			    enum window window)
{
	struct reading reading = { .counted = 1 };
	const struct counter *counter;
	const struct vec *operand;
	double enabled = 0;
	size_t counters = 0;

	vec_for_each(operand, &row->operands) {
		vec_for_each(counter, operand) {
			const struct group *group = counter->group;

			reading.counted = fmin(reading.counted, group_counted(group, window));
			reading.incidents |= incidents_mask(&report->incidents, group->pmu, window);
			enabled += group->enabled[window];
			counters++;
		}
	}
	/* The kernel timed each group as it read it, so a delay between reads skews no rate. */
	reading.seconds = (counters ? enabled / counters : report->session.length_ns[window]) /
			  NSEC_PER_SEC;
	reading.value = evaluate(row, window, reading.seconds);

	/* Its counts are frozen, which is not the same as no errors. */
	if (window == WINDOW_INTERVAL && reading.incidents & 1U << INCIDENT_DEVICE_GONE &&
	    !reading.value)
		reading.value = NAN;
	if (row->kind == ROW_IDLE_STATE)
		reading.state = system_state_name(reading.value);
	return reading;
}
