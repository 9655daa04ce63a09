// SPDX-License-Identifier: GPL-2.0-only
/*
 * Multiplexed events for a CPU to go offline under. With slow firmware a rotation then falls
 * into the middle of their migration. With a long interval, the rotation timer outlasts the replug.
 */
#include <sys/file.h>

#include "crowd.h"
#include "script.h"

#define LONG_INTERVAL_MS	1500

static const struct block *crowded;
static int fds[MAX_CODES], slots;
static long usual_ms;

/* Each PMU's migration waits for an RCU grace period, and together they would outlast any timer. */
static void set_interval(long ms)
{
	if (put_number(path(DEVICES "/%s/perf_event_mux_interval_ms", crowded->pmu), ms) ||
	    put_number("/sys/kernel/rcu_expedited", ms == LONG_INTERVAL_MS))
		errx(1, "cannot set the interval of %s", crowded->pmu);
}

const struct block *crowd_open(bool long_interval)
{
	do
		crowded = pick_chip_block();
	while (!can_overfill(crowded));

	/* Slots would keep the events from ever running. */
	slots = lock_slots(crowded, LOCK_EX);
	if (slots < 0)
		err(1, "cannot lock the slots of %s", crowded->name);
	stop_slots(crowded);
	usual_ms = pmu_number(crowded, "perf_event_mux_interval_ms");
	if (long_interval)
		set_interval(LONG_INTERVAL_MS);

	for (unsigned int i = 0; i < crowded->nr_codes; i++) {
		struct perf_event_attr attr = attr_for(crowded, crowded->codes[i]);

		fds[i] = open_event(&attr, -1, 0, -1);
		if (fds[i] < 0)
			err(1, "cannot crowd %s", crowded->pmu);
	}
	return crowded;
}

void crowd_check(bool long_interval)
{
	struct reading before[MAX_CODES], reading;

	/* A worker that opens an event has all scheduled again, which would hide the fault. */
	if (long_interval) {
		shared->hushed = true;
		set_interval(usual_ms);
		usleep(1000 * LONG_INTERVAL_MS);
	}
	for (unsigned int i = 0; i < crowded->nr_codes; i++)
		read_event(fds[i], &before[i]);
	for (unsigned int i = 0; i < crowded->nr_codes; i++)
		await(read_event(fds[i], &reading) && reading.running > before[i].running,
		      "a multiplexed event of %s has stopped after a replug", crowded->pmu);
	for (unsigned int i = 0; i < crowded->nr_codes; i++)
		close(fds[i]);
	close(slots);
	shared->hushed = false;
	shared->crowded_replugs++;
}
