// SPDX-License-Identifier: GPL-2.0-only
/* A row's value over a window, and how far it can be trusted. */
#include <math.h>

#include "count/count.h"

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

/* A block that is missing or dead has no count, so it is not among the *@sources of a mean. */
static long double sum(const struct vec *counters, enum window window, double *sources)
{
	long double total = 0;
	const struct counter *counter;

	*sources = 0;
	vec_for_each(counter, counters) {
		if (counter->group->closed || counter->group->lifeless[window])
			continue;
		++*sources;
		if (counter->group->running[window] || counter->encoding.snapshot)
			total += counter->count[window];
		else
			total = NAN;
	}
	return *sources ? total : NAN;
}

long double row_value(const struct row *row, enum window window, double seconds)
{
	struct expr_operand operands[EXPR_MAX_STEPS];
	const struct vec *operand;
	double value;

	if (!row->expr)
		return sum(row->operands.items[0], window, &operands[0].sources);
	vec_for_each(operand, &row->operands)
		operands[operand_i].value = sum(operand, window, &operands[operand_i].sources);
	value = expr_eval(row->expr, operands, seconds) * row->metric->scale;
	return isfinite(value) ? value : NAN;
}

long double row_accrued(const struct row *row)
{
	return row_value(row, WINDOW_ACCRUED, 1);
}

bool counter_is_live(const struct measurement *measurement, const struct counter *counter)
{
	const struct group *group = counter->group;
	unsigned int kinds = incidents_mask(&measurement->incidents, group->pmu, WINDOW_INTERVAL);

	if (group->closed || group->starved || group->lifeless[WINDOW_INTERVAL] ||
	    kinds & INCIDENT_STATES)
		return false;
	/* A count that the driver cannot read stands still. A port is stale if that matters. */
	return !group->pmu->chip || !(kinds & 1U << INCIDENT_ACCESS_ERRORS) ||
	       counter->count[WINDOW_INTERVAL] > 0;
}

bool row_is_live(const struct measurement *measurement, const struct row *row)
{
	const struct counter *counter;
	const struct vec *operand;

	vec_for_each(operand, &row->operands) {
		bool any = false;

		vec_for_each(counter, operand) {
			if (counter->group->starved)
				return false;
			any = any || counter_is_live(measurement, counter);
		}
		if (!any)
			return false;
	}
	return true;
}

bool row_has_mark(const struct row *row, const struct block_health *block, enum window window,
		  enum mark mark)
{
	return block->marks[window][mark] && row_uses(row, block->pmu);
}

static unsigned int row_marks(const struct health *health, const struct row *row,
			      enum window window)
{
	const struct block_health *block;
	unsigned int mark, marks = 0;

	vec_for_each(block, &health->blocks)
		for (mark = 0; mark < NR_MARKS; mark++)
			if (row_has_mark(row, block, window, mark))
				marks |= 1U << mark;
	return marks;
}

void reading_drop_false_zero(struct reading *reading)
{
	if (reading->incidents & INCIDENT_STATES && !reading->value)
		reading->value = NAN;
}

struct reading row_evaluate(const struct measurement *measurement, const struct row *row,
			    enum window window)
{
	struct reading reading = { .counted = 1 };
	const struct counter *counter;
	const struct vec *operand;
	double enabled = 0, longest = 0;
	size_t counters = 0;

	vec_for_each(operand, &row->operands) {
		vec_for_each(counter, operand) {
			const struct group *group = counter->group;

			if (group->closed || (group->ended && window == WINDOW_INTERVAL))
				continue;
			reading.counted = fmin(reading.counted, group_counted(group, window));
			reading.incidents |= incidents_mask(&measurement->incidents, group->pmu,
							    window);
			/* A CPU or an interface may have gone halfway, which would skew a mean. */
			if (group->pmu->origin != PMU_OURS) {
				longest = fmax(longest, group->enabled[window]);
				continue;
			}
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
	else if (longest)
		reading.seconds = longest / NSEC_PER_SEC;
	else
		reading.seconds = session_length_ns(&measurement->session, window) / 1e9;
	reading.value = row_value(row, window, reading.seconds);
	reading.marks = row_marks(&measurement->health, row, window);
	if (!counters && !longest && reading.marks)
		reading.counted = 0;

	if (window == WINDOW_INTERVAL)
		reading_drop_false_zero(&reading);
	if (row->kind == ROW_IDLE_STATE)
		reading.state = state_name(row_first_counter(row)->pmu, reading.value);
	return reading;
}

bool row_is_notable(const struct row *row, const struct reading *reading)
{
	return row->kind != ROW_RDMA_ERROR || reading->value > 0;
}
