// SPDX-License-Identifier: GPL-2.0-only
/*
 * Multiplexed events for a CPU to go offline under. With slow firmware a rotation then
 * falls into the middle of their migration.
 */
#include <sys/file.h>

#include "crowd.h"
#include "script.h"

static const struct block *crowded;
static int fds[MAX_CODES], slots;

const struct block *crowd_open(void)
{
	do
		crowded = pick_chip_block();
	while (!can_overfill(crowded));

	/* Slots would keep the events from ever running. */
	slots = lock_slots(crowded, LOCK_EX);
	if (slots < 0)
		err(1, "cannot lock the slots of %s", crowded->name);
	stop_slots(crowded);

	for (unsigned int i = 0; i < crowded->nr_codes; i++) {
		struct perf_event_attr attr = attr_for(crowded, crowded->codes[i]);

		fds[i] = open_event(&attr, -1, 0, -1);
		if (fds[i] < 0)
			err(1, "cannot crowd %s", crowded->pmu);
	}
	return crowded;
}

void crowd_check(void)
{
	struct reading before[MAX_CODES], reading;

	for (unsigned int i = 0; i < crowded->nr_codes; i++)
		read_event(fds[i], &before[i]);
	for (unsigned int i = 0; i < crowded->nr_codes; i++)
		await(read_event(fds[i], &reading) && reading.running > before[i].running,
		      "a multiplexed event of %s has stopped after a replug", crowded->pmu);
	for (unsigned int i = 0; i < crowded->nr_codes; i++)
		close(fds[i]);
	close(slots);
	shared->crowded_replugs++;
}
