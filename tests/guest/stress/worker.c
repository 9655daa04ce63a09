// SPDX-License-Identifier: GPL-2.0-only
/* A process that uses and misuses perf events and the legacy files until it is killed. */
#define _GNU_SOURCE
#include <errno.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/ioctl.h>

#include "stress.h"
#include "worker.h"

#define HELD		24
#define RING_PAGES	2
/* An emulated CPU under KASAN would do nothing but take samples. */
#define SAMPLER_LIFE	4

/* Checks that cannot hold while the driver comes and goes. */
#define expect(condition, format, ...) do { \
	if (!(condition) && !shared->unloading) \
		errx(1, format, ##__VA_ARGS__); \
} while (0)

static struct held {
	const struct block *block;	/* NULL if the place is free */
	int fd;
	bool software, grouped;
	bool stays_on;			/* see op_open() */
	uint64_t config;
	uint64_t truth;			/* from before it was opened */
	uint64_t last;
	struct perf_event_mmap_page *ring;
} held[HELD], *sampler;

static unsigned int sampler_age;

static uint64_t pick_config(const struct block *block)
{
	uint64_t config = block->codes[below(block->nr_codes)];

	if (block->family == CRSPACE && one_in(8))
		config |= CONFIG_CLOCK;
	if (block->chains && one_in(4))
		config |= CONFIG_CHAIN;
	return config;
}

static struct held *pick_held(void)
{
	unsigned int start = below(HELD);

	for (unsigned int i = 0; i < HELD; i++)
		if (held[(start + i) % HELD].block)
			return &held[(start + i) % HELD];
	return NULL;
}

static size_t ring_size(void)
{
	return (1 + RING_PAGES) * getpagesize();
}

static void drop(struct held *event)
{
	if (!event->block)
		return;
	if (event->ring) {
		shared->samples += !!event->ring->data_head;
		munmap(event->ring, ring_size());
	}
	if (event == sampler)
		sampler = NULL;
	close(event->fd);
	*event = (struct held){ };
	shared->closes++;
	shared->operations++;
}

/* Closes whatever is in the way, but not @keep. */
static struct held *make_room(const struct held *keep)
{
	struct held *place;

	do
		place = &held[below(HELD)];
	while (place == keep);
	drop(place);
	return place;
}

static struct held *hold(const struct block *block, struct perf_event_attr *attr,
			 struct held *leader)
{
	bool software = attr->type == PERF_TYPE_SOFTWARE;
	struct held *event = make_room(leader);
	uint64_t before = truth(block, attr->config);
	int cpu = software ? pmu_number(block, "cpumask") : below(nr_cpus);
	int fd = open_event(attr, -1, cpu, leader ? leader->fd : -1);

	shared->operations++;
	if (fd < 0) {
		/* The CPU may have gone offline. A group may be full, or on another CPU by now. */
		expect(errno == ENODEV || (leader && errno == EINVAL),
		       "%s refuses config %#llx: %m", block->pmu, attr->config);
		return NULL;
	}
	*event = (struct held){
		.block = block, .fd = fd, .software = software, .config = attr->config,
		.grouped = attr->read_format & PERF_FORMAT_GROUP, .truth = before,
		.stays_on = attr->pinned && attr->config != block->codes[0],
	};
	shared->opens++;
	shared->members += !!leader;
	return event;
}

static void op_open(void)
{
	const struct block *block = pick_block();
	struct perf_event_attr attr = attr_for(block, pick_config(block));

	attr.disabled = one_in(4);
	attr.inherit = one_in(8);
	attr.exclude_guest = one_in(2);
	/*
	 * A move can put a pinned event ahead of the witness. If it then found the block full,
	 * the core would fail the witness too. So one that needs a counter asks only as it opens.
	 */
	if (one_in(8)) {
		attr.pinned = 1;
		attr.config = block->codes[!attr.disabled && one_in(2)];
	} else {
		attr.exclusive = one_in(32);
	}
	hold(block, &attr, NULL);
}

static void make_software(struct perf_event_attr *attr)
{
	attr->type = PERF_TYPE_SOFTWARE;
	attr->config = PERF_COUNT_SW_CPU_CLOCK;
}

static void add_members(struct held *leader, unsigned int count)
{
	while (count--) {
		struct perf_event_attr attr = attr_for(leader->block, pick_config(leader->block));

		attr.disabled = one_in(8);
		if (one_in(16))
			make_software(&attr);
		hold(leader->block, &attr, leader);
	}
}

static void op_group(void)
{
	const struct block *block = pick_block();
	struct perf_event_attr attr = attr_for(block, pick_config(block));
	struct held *leader = pick_held();

	/* An old group may have moved, or lost members. */
	if (leader && leader->grouped && one_in(2))
		add_members(leader, 1);

	attr.disabled = one_in(2);
	attr.read_format |= PERF_FORMAT_GROUP;
	if (one_in(8))
		make_software(&attr);
	leader = hold(block, &attr, NULL);
	if (!leader)
		return;
	add_members(leader, 1 + below(one_in(4) ? block->counters + 2 : 3));
	ioctl(leader->fd, PERF_EVENT_IOC_ENABLE, 0);
}

static void op_sample(void)
{
	static const uint64_t periods[] = { 1, 1000, 1000000, 1ULL << 40 };
	const struct block *block = pick_block();
	struct perf_event_attr attr = attr_for(block, pick_config(block));
	void *ring;

	if (sampler)
		return;
	attr.sample_type = PERF_SAMPLE_TIME | (one_in(2) ? PERF_SAMPLE_READ : 0);
	attr.read_format |= PERF_FORMAT_GROUP;
	attr.sample_period = periods[below(LENGTH(periods))];
	if (one_in(2)) {
		attr.sample_type |= PERF_SAMPLE_PERIOD;
		attr.freq = one_in(2);
		if (attr.freq)
			attr.sample_freq = 1 + below(100);
	} else if (one_in(3)) {
		make_software(&attr);
		attr.sample_period = 10000000;
	}
	sampler = hold(block, &attr, NULL);
	if (!sampler)
		return;
	sampler_age = 0;
	shared->samplers++;
	ring = mmap(NULL, ring_size(), PROT_READ | PROT_WRITE, MAP_SHARED, sampler->fd, 0);
	expect(ring != MAP_FAILED, "cannot map the samples of %s: %m", block->pmu);
	sampler->ring = ring == MAP_FAILED ? NULL : ring;
	add_members(sampler, below(3));
}

static void op_bad_open(void)
{
	const struct block *block = pick_block();
	struct perf_event_attr attr = attr_for(block, pick_config(block));
	int pid = -1, cpu = below(nr_cpus), group = -1, fd;
	unsigned int flaw = below(10);
	struct held *other;

	switch (flaw) {
	case 0:
		attr.config |= 1ULL << (10 + below(54));
		break;
	case 1:
		attr.config1 = 1ULL << below(64);
		break;
	case 2:
		attr.config2 = 1ULL << below(64);
		break;
	case 3:
		pid = 0;
		cpu = one_in(2) ? cpu : -1;
		break;
	case 4:
		attr.exclude_user = one_in(2);
		attr.exclude_kernel = !attr.exclude_user;
		break;
	case 5:
		attr.precise_ip = 1 + below(3);
		break;
	case 6:
		attr.sample_period = 1000;
		attr.sample_type = PERF_SAMPLE_BRANCH_STACK;
		attr.branch_sample_type = PERF_SAMPLE_BRANCH_ANY;
		break;
	case 7:
		attr.freq = 1;
		attr.sample_freq = 10;
		break;
	case 8:
		if (block->family == CRSPACE)
			return;
		if (block->family == PERFMON)
			attr.config |= one_in(2) ? CONFIG_CLOCK : CONFIG_CHAIN;
		else
			attr.config |= 0x80;
		break;
	case 9:
		other = pick_held();
		if (!other || other->block == block || other->software)
			return;
		group = other->fd;
		break;
	}
	fd = open_event(&attr, pid, cpu, group);
	expect(fd < 0, "%s accepts config %#llx with flaw %u", block->pmu, attr.config, flaw);
	if (fd >= 0)
		close(fd);
	shared->bad_opens++;
	shared->operations++;
}

/* A multiplexed count cannot be known, but it never falls and never exceeds the truth. */
static void op_read(void)
{
	struct held *event = pick_held();
	uint64_t words[3 + 2 * HELD], value, most;
	ssize_t size;

	if (!event)
		return;
	size = read(event->fd, words, sizeof(words));
	expect(size >= 0, "cannot read an event of %s: %m", event->block->pmu);
	shared->reads++;
	shared->operations++;
	if (size <= 0 || event->software)
		return;

	value = words[event->grouped ? 3 : 0];
	most = truth(event->block, event->config) - event->truth;
	expect(value >= event->last && value <= most,
	       "%s, config %#lx: %lu is not from %lu to %lu",
	       event->block->pmu, event->config, value, event->last, most);
	event->last = value;
	shared->multiplexed_reads += words[2] && words[2] < words[1];
}

static void op_ioctl(void)
{
	static const unsigned long requests[] = {
		PERF_EVENT_IOC_ENABLE, PERF_EVENT_IOC_ENABLE, PERF_EVENT_IOC_DISABLE,
		PERF_EVENT_IOC_RESET, PERF_EVENT_IOC_REFRESH, PERF_EVENT_IOC_PERIOD,
	};
	struct held *event = sampler && one_in(2) ? sampler : pick_held();
	unsigned long request = requests[below(LENGTH(requests))];
	uint64_t period = 1ULL << below(64);

	if (!event || event->stays_on)
		return;
	if (request != PERF_EVENT_IOC_PERIOD)
		ioctl(event->fd, request, below(2));
	else if (!event->software)
		ioctl(event->fd, request, &period);
	for (int i = 0; i < HELD && request == PERF_EVENT_IOC_RESET; i++)
		if (held[i].block == event->block)
			held[i].last = 0;
	shared->ioctls++;
	shared->operations++;
}

static void op_close(void)
{
	drop(&held[below(HELD)]);
}

static void op_legacy_write(void)
{
	static const char * const junk[] = { "-1", "0x100000000", "NO_SUCH_EVENT", "\n", "1 2" };
	const struct block *block = pick_block();
	int slot = below(block->counters), choice = below(block->family == CRSPACE ? 8 : 6), error;

	if (block->family == PCIE)
		error = put_number(legacy_file(block, "IN_P_PKT_CNT", -1), below(2));
	else if (choice < 2)
		error = put_number(legacy_file(block, "event", slot), pick_config(block) & 0xff);
	else if (choice == 2)
		error = put_text(legacy_file(block, "event", slot), junk[below(LENGTH(junk))]);
	else if (choice == 3)
		error = put_number(legacy_file(block, "counter", slot), 0);
	else if (choice < 6 && block->family == PERFMON)
		error = put_text(legacy_file(block, "event", slot), "DISABLE");
	else if (choice < 6)
		error = put_number(legacy_file(block, "enable", -1), below(2));
	else if (choice == 6)
		error = put_number(legacy_file(block, "count_clock", -1), below(0x10000));
	else
		error = put_number(legacy_file(block, "use_odd_counter", -1), below(0x120));
	expect(!error || error == EINVAL || error == EBUSY, "legacy write %d to %s: %s", choice,
	       block->name, strerror(error));
	shared->legacy_writes++;
	shared->operations++;
}

static void op_legacy_read(void)
{
	const struct block *block = pick_block();
	long value = get_number(block->family == PCIE ? legacy_file(block, "IN_P_PKT_CNT", -1) :
				legacy_file(block, "counter", below(block->counters)));

	expect(value >= 0, "legacy read of %s: %s", block->name, strerror(-value));
	shared->legacy_reads++;
	shared->operations++;
}

/* Often the owner: a call from elsewhere waits for the host to run both emulated CPUs. */
static void op_change_cpu(void)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(one_in(4) ? below(nr_cpus) : pmu_number(blocks, "cpumask"), &set);
	sched_setaffinity(0, sizeof(set), &set);
}

void work(void)
{
	/* Listed as often as they should happen. */
	static void (*const ops[])(void) = {
		op_open, op_open, op_open, op_group, op_sample, op_bad_open, op_bad_open,
		op_read, op_read, op_read, op_read, op_read, op_read, op_ioctl, op_ioctl, op_ioctl,
		op_ioctl, op_close, op_close, op_legacy_write, op_legacy_write, op_legacy_write,
		op_legacy_read, op_change_cpu,
	};

	for (;;) {
		ops[below(LENGTH(ops))]();
		if (sampler && ++sampler_age > SAMPLER_LIFE)
			drop(sampler);
		if (shared->unloading && one_in(2)) {
			for (int i = 0; i < HELD; i++)
				drop(&held[i]);
			usleep(below(50000));
		}
	}
}
