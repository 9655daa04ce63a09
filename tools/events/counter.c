// SPDX-License-Identifier: GPL-2.0-only
/* A perf event, the group that it is read with, and the counts that follow from the readings. */
#include <math.h>

#include "events/events.h"

/*
 * Traffic and a group's share of the time both change over a long run, so the accrued count is
 * scaled piece by piece. An interval will not do as a piece: it may hold no turn, or a sliver of
 * one. So the pieces are stretches of whole intervals, with at least this much running time.
 */
#define STRETCH_NS	NSEC_PER_SEC
/* Less running time than this is too small a sample for a stretch that is many times as long. */
#define SLIVER_NS	(10 * NSEC_PER_MSEC)
#define SLIVER_FACTOR	100

static long double scaled(uint64_t count, const struct group *group, enum window window)
{
	if (!group->running[window])
		return NAN;
	if (group->running[window] >= group->enabled[window])
		return count;
	return roundl((long double)count * group->enabled[window] / group->running[window]);
}

static long double estimate_stretch(const struct counter *counter)
{
	uint64_t enabled = counter->group->stretch_enabled;
	uint64_t running = counter->group->stretch_running;

	if (running >= enabled)
		return counter->stretch;
	if (running < SLIVER_NS && running * SLIVER_FACTOR < enabled)
		return counter->stretch + round(counter->rate * (enabled - running));
	return roundl((long double)counter->stretch * enabled / running);
}

static void settle_stretch(struct group *group)
{
	struct counter *counter;

	vec_for_each(counter, &group->counters) {
		counter->settled += estimate_stretch(counter);
		counter->rate = (double)counter->stretch / group->stretch_running;
		counter->stretch = 0;
	}
	group->stretch_enabled = 0;
	group->stretch_running = 0;
}

static void update_counter(struct counter *counter, uint64_t value)
{
	const struct group *group = counter->group;
	double scale = counter->encoding.scale;
	uint64_t delta = value - counter->last;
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
	counter->stretch += delta;
	/* After too high an estimate, the count rests until the truth has caught up. */
	counter->count[WINDOW_ACCRUED] =
		fmaxl(counter->count[WINDOW_ACCRUED],
		      scale * (counter->settled + estimate_stretch(counter)));
}

static void advance(uint64_t *windows, uint64_t *last, uint64_t now)
{
	windows[WINDOW_INTERVAL] = now - *last;
	windows[WINDOW_TOTAL] += now - *last;
	windows[WINDOW_ACCRUED] += now - *last;
	*last = now;
}

void group_update(struct group *group)
{
	const struct group_reading *reading = &group->reading;
	struct counter *counter;

	advance(group->enabled, &group->last_enabled, reading->enabled);
	advance(group->running, &group->last_running, reading->running);
	if (group->running[WINDOW_INTERVAL]) {
		group->waited = 0;
		if (group->stretch_running >= STRETCH_NS)
			settle_stretch(group);
	} else {
		group->waited += group->enabled[WINDOW_INTERVAL];
	}
	group->stretch_enabled += group->enabled[WINDOW_INTERVAL];
	group->stretch_running += group->running[WINDOW_INTERVAL];
	vec_for_each(counter, &group->counters)
		update_counter(counter, reading->values[counter_i]);
}

void group_end(struct group *group)
{
	struct counter *counter;

	group->ended = true;
	group->lifeless[WINDOW_INTERVAL] = true;
	group->enabled[WINDOW_INTERVAL] = 0;
	group->running[WINDOW_INTERVAL] = 0;
	vec_for_each(counter, &group->counters)
		counter->count[WINDOW_INTERVAL] = NAN;
}

void group_set_baseline(struct group *group)
{
	const struct group_reading *reading = &group->reading;
	struct counter *counter;

	group->last_enabled = reading->enabled;
	group->last_running = reading->running;
	vec_for_each(counter, &group->counters)
		counter->last = reading->values[counter_i];
	group_update(group);
}

void group_set_window(struct group *group, enum window window, uint64_t enabled, uint64_t running,
		      const uint64_t *counts)
{
	struct counter *counter;

	group->enabled[window] = enabled;
	group->running[window] = running;
	vec_for_each(counter, &group->counters) {
		const struct encoding *encoding = &counter->encoding;
		uint64_t count = counts[counter_i];

		if (encoding->snapshot)
			counter->count[window] = count;
		else
			counter->count[window] = encoding->scale * scaled(count, group, window);
	}
}

double group_counted(const struct group *group, enum window window)
{
	if (!group->enabled[window])
		return 0;
	return fmin(1, (double)group->running[window] / group->enabled[window]);
}
