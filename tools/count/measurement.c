// SPDX-License-Identifier: GPL-2.0-only
/* The rows that the user asked for, with the counters and incidents behind them. */
#include "count/count.h"

void measurement_init(struct measurement *measurement, const struct catalogue *catalogue)
{
	*measurement = (struct measurement){ .board = catalogue->board, .catalogue = catalogue };
}

/* Give each group the doubts of its block, so that a figure needs nothing but its groups. */
static void pass_on_doubts(const struct measurement *measurement, enum window window)
{
	const struct block_incidents *incidents;
	const struct block_health *block;
	struct group *group;
	int mark;

	vec_for_each(group, &measurement->session.groups)
		group->doubts[window] = group->ended ? BIT(DOUBT_ENDED) : 0;
	vec_for_each(incidents, &measurement->incidents.blocks)
		if (incidents->doubts[window])
			vec_for_each(group, &measurement->session.groups)
				if (group->pmu == incidents->pmu)
					group->doubts[window] |= incidents->doubts[window];
	vec_for_each(block, &measurement->health.blocks)
		for (mark = 0; mark < NR_MARKS; mark++)
			if (block->marks[window][mark])
				vec_for_each(group, &block->groups)
					group->doubts[window] |= BIT(MARK_DOUBT(mark));
}

int measurement_start(struct measurement *measurement, struct error *error)
{
	const struct counter *counter;
	int ret;

	vec_for_each(counter, &measurement->session.counters) {
		ret = incidents_watch(&measurement->incidents, counter->pmu, error);
		if (ret)
			return ret;
	}
	if (measurement->session.partial)
		health_watch(&measurement->health, measurement->board, &measurement->session);
	ret = session_start(&measurement->session, error);
	if (ret)
		return ret;
	health_start(&measurement->health, &measurement->session);
	return 0;
}

static int assess(struct measurement *measurement, bool last, struct error *error)
{
	int ret = incidents_read(&measurement->incidents, &measurement->session, last, error);

	if (ret)
		return ret;
	health_update(&measurement->health, &measurement->session, &measurement->incidents);
	pass_on_doubts(measurement, WINDOW_INTERVAL);
	pass_on_doubts(measurement, WINDOW_TOTAL);
	return 0;
}

int measurement_read(struct measurement *measurement, struct error *error)
{
	return session_read(&measurement->session, error) ?: assess(measurement, false, error);
}

int measurement_read_last(struct measurement *measurement, struct error *error)
{
	return session_read_last(&measurement->session, error) ?: assess(measurement, true, error);
}

bool measurement_is_void(const struct measurement *measurement)
{
	const struct group *group;

	vec_for_each(group, &measurement->session.groups)
		if (!group->closed)
			return false;
	return measurement->session.groups.len;
}

void measurement_free(struct measurement *measurement)
{
	struct binding *binding;

	rows_free(&measurement->rows);
	vec_free(&measurement->metrics);
	vec_for_each(binding, &measurement->bindings)
		binding_free(binding);
	vec_free_items(&measurement->bindings);
	vec_free_items(&measurement->names);
	health_free(&measurement->health);
	incidents_free(&measurement->incidents);
	session_free(&measurement->session);
}
