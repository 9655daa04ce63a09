// SPDX-License-Identifier: GPL-2.0-only
/* The markers of "bfpmu mark". */
#include "regions/internal.h"

#define MAX_WAIT_MS	1000

static struct bfpmu_ring *script_ring(void)
{
	struct bfpmu_ring *ring = bfpmu_ring_if_on();

	if (ring)
		BFPMU_STORE(ring->shell, getppid());
	return ring;
}

/* A recorder must see a user's first process alive, to know that it is in the family. */
static void wait_until_believed(const struct bfpmu_ring *ring)
{
	struct bfpmu_beacon *beacon = ring ? bfpmu_attach(ring->recorder - 1, SHM_RDONLY) : NULL;
	int ms;

	if (!beacon)
		return;
	for (ms = 0; ms < MAX_WAIT_MS && !beacon_believes(beacon, geteuid()); ms++)
		usleep(1000);
	shmdt(beacon);
}

void script_begin(const char *name)
{
	wait_until_believed(script_ring());
	bfpmu_begin(name);
}

void script_end(const char *name)
{
	struct bfpmu_ring *ring = script_ring();

	bfpmu_end(name);
	wait_until_believed(ring);
}

void script_work(const char *unit, uint64_t amount)
{
	bfpmu_work(unit, amount);
	wait_until_believed(bfpmu_ring_if_on());
}

static void end_region(int status, void *name)
{
	bfpmu_end(name);
}

int script_run(const char *name, char **command)
{
	wait_until_believed(bfpmu_ring_if_on());
	bfpmu_begin(name);
	/* bfpmu exits at once if the command cannot be run. */
	on_exit(end_region, (void *)name);
	return workload_run(command);
}
