// SPDX-License-Identifier: GPL-2.0-only
/* The rows that the user asked for, with the counters and incidents behind them. */
#include "lib/measurement.h"
#include "lib/resolve.h"

void measurement_init(struct measurement *measurement, const struct catalogue *catalogue)
{
	*measurement = (struct measurement){ .board = catalogue->board, .catalogue = catalogue };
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
	return session_start(&measurement->session, error);
}

int measurement_read(struct measurement *measurement, struct error *error)
{
	int ret;

	ret = session_read(&measurement->session, error);
	if (ret)
		return ret;
	return incidents_read(&measurement->incidents, error);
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
	incidents_free(&measurement->incidents);
	session_free(&measurement->session);
}
