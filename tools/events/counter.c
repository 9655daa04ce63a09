// SPDX-License-Identifier: GPL-2.0-only
/* A perf event, the group that it is read with, and the counts that follow from the readings. */
#include <math.h>

#include "events/events.h"

/*
 * Traffic and a group's share of the time both change over a long run, so the accrued count is
 * scaled piece by piece. An interval will not do as a piece: it may hold no slice, or a sliver of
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

long double counter_count(const struct counter *counter, enum window window)
{
	if (counter->encoding.snapshot)
		return counter->counts[window == WINDOW_ACCRUED ? WINDOW_TOTAL : window];
	if (window == WINDOW_ACCRUED)
		return counter->accrued;
	return counter->encoding.scale * scaled(counter->counts[window], counter->group, window);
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

static void accrue(struct group *group)
{
	struct counter *counter;

	if (group->running[WINDOW_INTERVAL] && group->stretch_running >= STRETCH_NS)
		settle_stretch(group);
	group->stretch_enabled += group->enabled[WINDOW_INTERVAL];
	group->stretch_running += group->running[WINDOW_INTERVAL];
	vec_for_each(counter, &group->counters) {
		counter->stretch += counter->counts[WINDOW_INTERVAL];
		/* After too high an estimate, the count rests until the truth has caught up. */
		counter->accrued = fmaxl(counter->accrued, counter->encoding.scale *
					 (counter->settled + estimate_stretch(counter)));
	}
}

static void take_reading(struct group *group, bool in_totals)
{
	const struct group_reading *reading = &group->reading;
	struct counter *counter;

	group->enabled[WINDOW_INTERVAL] = reading->enabled - group->last_enabled;
	group->running[WINDOW_INTERVAL] = reading->running - group->last_running;
	group->last_enabled = reading->enabled;
	group->last_running = reading->running;
	vec_for_each(counter, &group->counters) {
		uint64_t value = reading->values[counter_i], *counts = counter->counts;

		if (counter->encoding.snapshot) {
			counts[WINDOW_INTERVAL] = value;
			counts[WINDOW_TOTAL] = value;
		} else {
			counts[WINDOW_INTERVAL] = value - counter->last;
			counts[WINDOW_TOTAL] += in_totals ? counts[WINDOW_INTERVAL] : 0;
		}
		counter->last = value;
	}
}

void group_skip(struct group *group)
{
	take_reading(group, false);
}

void group_update(struct group *group)
{
	int window;

	take_reading(group, true);
	for (window = WINDOW_TOTAL; window < NR_WINDOWS; window++) {
		group->enabled[window] += group->enabled[WINDOW_INTERVAL];
		group->running[window] += group->running[WINDOW_INTERVAL];
	}
	if (group->running[WINDOW_INTERVAL])
		group->waited = 0;
	else
		group->waited += group->enabled[WINDOW_INTERVAL];
	if (group->accrues)
		accrue(group);
}

void group_end(struct group *group)
{
	struct counter *counter;

	group->ended = true;
	group->lifeless[WINDOW_INTERVAL] = true;
	group->enabled[WINDOW_INTERVAL] = 0;
	group->running[WINDOW_INTERVAL] = 0;
	vec_for_each(counter, &group->counters)
		counter->counts[WINDOW_INTERVAL] = 0;
}

void group_set_window(struct group *group, enum window window, uint64_t enabled, uint64_t running,
		      const uint64_t *counts)
{
	struct counter *counter;

	group->enabled[window] = enabled;
	group->running[window] = running;
	vec_for_each(counter, &group->counters)
		counter->counts[window] = counts[counter_i];
}

double group_counted(const struct group *group, enum window window)
{
	if (!group->enabled[window])
		return 0;
	return fmin(1, (double)group->running[window] / group->enabled[window]);
}
