// SPDX-License-Identifier: GPL-2.0-only
/* A row's value over a window, and how far it can be trusted. */
#include <math.h>

#include "lib/clock.h"
#include "lib/evaluate.h"

/* The values of the event idle_state. Any other is 1 more than the index of a state. */
#define STATE_RUNNING	0
#define STATE_OFFLINE	255

static const char *state_name(const struct pmu *pmu, unsigned int state)
{
	if (state == STATE_RUNNING)
		return "running";
	if (state == STATE_OFFLINE)
		return "offline";
	return vec_at(&pmu->idle_states, state - 1) ?: "idle";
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

long double row_accrued(const struct row *row)
{
	return evaluate(row, WINDOW_ACCRUED, 1);
}

struct reading row_evaluate(const struct measurement *measurement, const struct row *row,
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
			reading.incidents |= incidents_mask(&measurement->incidents, group->pmu,
							    window);
			enabled += group->enabled[window];
			counters++;
		}
	}
	/*
	 * Groups are read one after another, and bfpmu may be preempted in between. The kernel
	 * times each group as it reads it, so its times give the true rates and ours might not.
	 */
	if (counters)
		reading.seconds = enabled / counters / NSEC_PER_SEC;
	else
		reading.seconds = session_length_ns(&measurement->session, window) / 1e9;
	reading.value = evaluate(row, window, reading.seconds);

	/* The counts of a removed device stand still, which must not pass for "no errors". */
	if (window == WINDOW_INTERVAL && reading.incidents & 1U << INCIDENT_DEVICE_GONE &&
	    !reading.value)
		reading.value = NAN;
	if (row->kind == ROW_IDLE_STATE)
		reading.state = state_name(row_first_counter(row)->pmu, reading.value);
	return reading;
}

bool row_is_notable(const struct row *row, const struct reading *reading)
{
	return row->kind != ROW_RDMA_ERROR || reading->value > 0;
}
