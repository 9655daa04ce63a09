// SPDX-License-Identifier: GPL-2.0-only
/*
 * On each PMU, a pinned event that must stay exact and a disabled one that must stay so.
 * Also the search for leaked counters.
 */
#include <stdlib.h>
#include <sys/ioctl.h>

#include "rates.h"
#include "witness.h"

/* A wrap every 17 s: often in a run, but no stall of a busy host hides one. */
#define WITNESS_RATE	250000000

static struct witness {
	int fd;
	int sleeper, leader;		/* see open_sleeper() */
	struct interval asleep;		/* since the sleeper was last read */
	struct pace pace;
	uint64_t base;			/* the truth, less what it should have counted */
} witnesses[BFSIM_MAX_BLOCKS];

static struct reading read_pinned(const struct block *block, int fd)
{
	struct reading reading;

	if (!read_event(fd, &reading))
		errx(1, "a pinned event of %s has no counter", block->pmu);
	return reading;
}

static uint64_t witness_count(const struct block *block)
{
	struct witness *witness = &witnesses[block - blocks];
	struct interval call = interval_now();
	struct reading reading = read_pinned(block, witness->fd);

	check_pace(block, &witness->pace, reading.enabled, &call, now());
	if (reading.running != reading.enabled)
		errx(1, "the witness of %s ran for %lu ns of %lu", block->pmu, reading.running,
		     reading.enabled);
	return reading.value;
}

static uint64_t witness_due(const struct block *block)
{
	return truth(block, block->codes[0]) - witnesses[block - blocks].base;
}

static int open_or_fail(const struct block *block, struct perf_event_attr attr, int group)
{
	int fd = open_event(&attr, -1, 0, group);

	if (fd < 0)
		err(1, "cannot open the witnesses of %s", block->pmu);
	return fd;
}

/* It is disabled and alone, or disabled in the witness's group, or has a disabled leader. */
static void open_sleeper(const struct block *block, struct witness *witness)
{
	struct perf_event_attr on = attr_for(block, block->codes[0]), off = on;
	unsigned int kind = (block - blocks) % 3;

	off.disabled = 1;
	witness->leader = kind == 2 ? open_or_fail(block, off, -1) : -1;
	witness->sleeper = open_or_fail(block, kind == 2 ? on : off,
					kind == 1 ? witness->fd : witness->leader);
}

static void check_sleeper(const struct block *block)
{
	struct witness *witness = &witnesses[block - blocks];
	struct interval next = interval_now();

	read_event(witness->sleeper, &next.start);
	check_disabled(block, &witness->asleep, &next.start);
	witness->asleep = next;
}

void witnesses_open(void)
{
	bfsim(BFSIM_PAUSE);
	for (unsigned int i = 0; i < nr_blocks; i++) {
		const struct block *block = &blocks[i];
		struct perf_event_attr attr = attr_for(block, block->codes[0]);

		attr.pinned = 1;
		if (on_chip(block))
			bfsim(BFSIM_RATE, block->model, attr.config,
			      block->family == L3 ? 0 : WITNESS_RATE);
		witnesses[i].base = truth(block, attr.config);
		witnesses[i].fd = open_or_fail(block, attr, -1);
		open_sleeper(block, &witnesses[i]);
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

/* The driver polls the device, so each lump is left to arrive, whole, before the next. */
static bool rdma_caught_up(const struct block *block)
{
	uint64_t count = witness_count(block);

	if (count != shared->rdma_fed && count != shared->rdma_seen)
		errx(1, "the witness of %s is off by %ld", block->pmu, count - shared->rdma_fed);
	shared->rdma_seen = count;
	return count == shared->rdma_fed;
}

/* The device's counter has 32 bits, and wraps every few lumps. */
static void rdma_feed(void)
{
	shared->rdma_fed += 1 + below(1 << 30);
	if (put_number(FAKE_RDMA "/1/out_of_buffer", shared->rdma_fed))
		errx(1, "cannot feed the RDMA device");
	shared->rdma_lumps++;
}

/* The count lies between the truths before and after. While the model is paused they are one. */
void witness_check(const struct block *block)
{
	uint64_t least, count, most;

	check_sleeper(block);
	if (block->family == RDMA) {
		if (rdma_caught_up(block))
			rdma_feed();
		return;
	}
	if (block->family == L3)
		witness_feed(block);
	least = block->family == IDLE ? 0 : witness_due(block);
	count = witness_count(block);
	most = witness_due(block);
	if (count < least || count > most)
		errx(1, "the witness of %s is off by %ld after %lu operations", block->pmu,
		     count - (count < least ? least : most), shared->operations);
	shared->witness_checks++;
}

/* A software event can join a group only on the CPU that the group is on. */
bool witness_is_on(const struct block *block, unsigned int cpu)
{
	struct perf_event_attr attr = attr_for(block, 0);
	int fd;

	make_software(&attr);
	fd = open_event(&attr, -1, cpu, witnesses[block - blocks].fd);
	if (fd >= 0)
		close(fd);
	return fd >= 0;
}

/*
 * The core orders pinned events by when they came to their CPU, and one that finds no room
 * fails those behind it too. So it is enabled only if it cannot have got ahead of the witness
 * since @mark, which is from before it was opened.
 */
bool enable_late(const struct block *block, int fd, unsigned int mark)
{
	if (!calm_since(mark, shared->moving))
		return false;
	shared->late_begun[block - blocks]++;
	ioctl(fd, PERF_EVENT_IOC_ENABLE, 0);
	shared->late_ended[block - blocks]++;
	shared->late_pins++;
	return true;
}

void witnesses_check_exactly(void)
{
	shared->pausing++;
	bfsim(BFSIM_PAUSE);
	for (unsigned int i = 0; i < nr_blocks; i++)
		witness_check(&blocks[i]);
	bfsim(BFSIM_RESUME);
	shared->pausing++;
}

void witnesses_close(void)
{
	for (unsigned int i = 0; i < nr_blocks; i++) {
		const struct block *block = &blocks[i];

		if (block->family == RDMA)
			await(rdma_caught_up(block), "the witness of %s has stopped", block->pmu);
		else if (block->family == IDLE && !witness_count(block))
			errx(1, "the witness of %s has counted nothing", block->pmu);
		else if (on_chip(block))
			shared->witness_wraps += witness_count(block) >> 32;
		close(witnesses[i].sleeper);
		if (witnesses[i].leader >= 0)
			close(witnesses[i].leader);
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
