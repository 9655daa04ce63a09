// SPDX-License-Identifier: GPL-2.0-only
/* A pinned event on each block that must stay exact, and the search for leaked counters. */
#include <stdlib.h>
#include <sys/ioctl.h>

#include "stress.h"
#include "witness.h"

/* A wrap every 17 s: often in a run, but no stall of a busy host hides one. */
#define WITNESS_RATE	250000000

struct reading {
	uint64_t value, enabled, running;
};

static struct witness {
	int fd;
	uint64_t base;			/* the truth, less what it should have counted */
} witnesses[BFSIM_MAX_BLOCKS];

static struct reading read_pinned(const struct block *block, int fd)
{
	struct reading reading;

	if (read(fd, &reading, sizeof(reading)) != sizeof(reading))
		errx(1, "a pinned event of %s has no counter", block->pmu);
	return reading;
}

static uint64_t witness_count(const struct block *block)
{
	return read_pinned(block, witnesses[block - blocks].fd).value;
}

static uint64_t witness_due(const struct block *block)
{
	return truth(block, block->codes[0]) - witnesses[block - blocks].base;
}

void witnesses_open(void)
{
	bfsim(BFSIM_PAUSE);
	for (unsigned int i = 0; i < nr_blocks; i++) {
		const struct block *block = &blocks[i];
		struct perf_event_attr attr = attr_for(block, block->codes[0]);

		attr.pinned = 1;
		bfsim(BFSIM_RATE, block->model, attr.config,
		      block->family == L3 ? 0 : WITNESS_RATE);
		witnesses[i].base = truth(block, attr.config);
		witnesses[i].fd = open_event(&attr, -1, 0, -1);
		if (witnesses[i].fd < 0)
			err(1, "cannot open the witness of %s", block->pmu);
	}
	bfsim(BFSIM_RESUME);
}

/*
 * An L3 block stands still while it is reprogrammed, so its witness gets its traffic
 * in lumps. Reprogramming ends with a write, under the lock that a read takes. So a lump
 * may be missed, whole, only if the block was written to before the next read returned.
 */
static void witness_feed(const struct block *block)
{
	uint64_t due = witness_due(block), lump = 1 + random();
	uint64_t writes = bfsim(BFSIM_ACCESSES, block->model).value[1];

	bfsim(BFSIM_ADD, block->model, block->codes[0], lump);
	if (witness_count(block) == due && bfsim(BFSIM_ACCESSES, block->model).value[1] != writes) {
		witnesses[block - blocks].base += lump;
		shared->l3_misses++;
	}
	shared->l3_checks++;
}

/* The count lies between the truths before and after. While the model is paused they are one. */
void witness_check(const struct block *block)
{
	uint64_t least, count, most;

	if (block->family == L3)
		witness_feed(block);
	least = witness_due(block);
	count = witness_count(block);
	most = witness_due(block);
	if (count < least || count > most)
		errx(1, "the witness of %s is off by %ld after %lu operations", block->pmu,
		     count - (count < least ? least : most), shared->operations);
	shared->witness_checks++;
}

void witnesses_check_exactly(void)
{
	bfsim(BFSIM_PAUSE);
	for (unsigned int i = 0; i < nr_blocks; i++)
		witness_check(&blocks[i]);
	bfsim(BFSIM_RESUME);
}

void witnesses_close(void)
{
	for (unsigned int i = 0; i < nr_blocks; i++) {
		shared->witness_wraps += witness_count(&blocks[i]) >> 32;
		close(witnesses[i].fd);
	}
}

static bool is_worker_code(const struct block *block, unsigned int code)
{
	for (unsigned int i = 0; i < block->nr_codes; i++)
		if (block->codes[i] == code)
			return true;
	return false;
}

/* With no user left the block is stopped, and has room for a full set of new events. */
void check_no_leak(const struct block *block)
{
	unsigned int code = 0;
	int fds[BFSIM_MAX_COUNTERS];

	/* Its registers always run, and each has a place of its own. */
	if (block->family == PCIE)
		return;
	for (unsigned int i = 0; i < block->counters; i++)
		if (bfsim(BFSIM_COUNTER, block->model, i).value[2])
			errx(1, "counter %u of %s runs with no user", i, block->pmu);

	for (unsigned int i = 0; i < block->counters; i++) {
		struct perf_event_attr attr;

		while (is_worker_code(block, ++code))
			;
		attr = attr_for(block, code);
		attr.pinned = !i;
		attr.disabled = !i;
		fds[i] = open_event(&attr, -1, 0, i ? fds[0] : -1);
		if (fds[i] < 0)
			err(1, "cannot fill %s", block->pmu);
	}
	ioctl(fds[0], PERF_EVENT_IOC_ENABLE, 0);
	read_pinned(block, fds[0]);
	for (unsigned int i = block->counters; i--; )
		close(fds[i]);
}
