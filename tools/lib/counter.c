// SPDX-License-Identifier: GPL-2.0-only
/* A perf event, the group that it is read with, and the counts that follow from the readings. */
#include <math.h>

#include "lib/counter.h"

static long double scaled(uint64_t count, const struct group *group, enum window window)
{
	if (!group->running[window])
		return NAN;
	if (group->running[window] >= group->enabled[window])
		return count;
	return roundl((long double)count * group->enabled[window] / group->running[window]);
}

static void update_counter(struct counter *counter, uint64_t value)
{
	const struct group *group = counter->group;
	uint64_t delta = value - counter->last, scale = counter->encoding.scale;
	int window;

	counter->last = value;
	if (counter->encoding.snapshot) {
		for (window = 0; window < NR_WINDOWS; window++)
			counter->count[window] = value;
		return;
	}
	counter->sum += delta;
	counter->count[WINDOW_INTERVAL] = scale * scaled(delta, group, WINDOW_INTERVAL);
	counter->count[WINDOW_TOTAL] = scale * scaled(counter->sum, group, WINDOW_TOTAL);
	if (group->running[WINDOW_INTERVAL])
		counter->count[WINDOW_ACCRUED] += counter->count[WINDOW_INTERVAL];
}

static void advance(uint64_t *windows, uint64_t *last, uint64_t now)
{
	windows[WINDOW_INTERVAL] = now - *last;
	windows[WINDOW_TOTAL] += now - *last;
	windows[WINDOW_ACCRUED] += now - *last;
	*last = now;
}

void group_update(struct group *group, const struct group_reading *reading)
{
	struct counter *counter;

	advance(group->enabled, &group->last_enabled, reading->enabled);
	advance(group->running, &group->last_running, reading->running);
	vec_for_each(counter, &group->counters)
		update_counter(counter, reading->values[counter_i]);
}

void group_set_baseline(struct group *group, const struct group_reading *reading)
{
	struct counter *counter;

	group->last_enabled = reading->enabled;
	group->last_running = reading->running;
	vec_for_each(counter, &group->counters)
		counter->last = reading->values[counter_i];
	group_update(group, reading);
}

double group_counted(const struct group *group, enum window window)
{
	if (!group->enabled[window])
		return 0;
	return fmin(1, (double)group->running[window] / group->enabled[window]);
}
