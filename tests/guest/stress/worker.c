// SPDX-License-Identifier: GPL-2.0-only
/* A process that uses and misuses perf events and the legacy files until it is killed. */
#include <errno.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/ioctl.h>

#include "rates.h"
#include "script.h"
#include "witness.h"
#include "worker.h"

#define HELD		24
#define RING_PAGES	2
/* An emulated CPU under KASAN would do nothing but take samples. */
#define SAMPLER_LIFE	4

enum state { UNKNOWN, ON, OFF };

static struct held {
	const struct block *block;	/* NULL if the place is free */
	int fd;
	bool software, grouped;
	bool alone;			/* and not a sampler */
	bool was_read;			/* in its present state */
	bool reset;			/* perhaps, since it was last read */
	enum state state;
	bool pins_counter;		/* one that is not the witness's */
	unsigned int mark;		/* shared->moving before it was opened */
	unsigned int late;		/* the block's late_ended when its state was set */
	uint64_t config;
	uint64_t truth;			/* from before it was opened */
	struct interval last;
	struct pace pace;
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

/* A migration can undo an ioctl that races with it, but not an open. */
static void note_state(struct held *event, bool on, bool by_ioctl)
{
	if (event->alone && (!by_ioctl || calm_since(event->mark, shared->moving)))
		event->state = on ? ON : OFF;
	else
		event->state = UNKNOWN;
	event->late = shared->late_ended[event->block - blocks];
	event->was_read = false;
	event->pace.known = false;
}

static struct held *hold(const struct block *block, struct perf_event_attr *attr,
			 struct held *leader)
{
	bool software = attr->type == PERF_TYPE_SOFTWARE;
	struct held *event = make_room(leader);
	uint64_t before = floor_of_truth(block, attr->config);
	struct interval start = interval_now();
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
		.alone = !leader && !(attr->read_format & PERF_FORMAT_GROUP), .last = start,
		.pins_counter = attr->pinned && attr->config != block->codes[0],
		.mark = start.moving,
	};
	note_state(event, !attr->disabled, false);
	shared->opens++;
	shared->idle_opens += block->family == IDLE;
	shared->rdma_opens += block->family == RDMA;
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
	if (one_in(8)) {
		attr.pinned = 1;
		attr.config = block->codes[attr.disabled ? 0 : below(PINNED_CODES)];
	} else {
		attr.exclusive = one_in(32);
	}
	hold(block, &attr, NULL);
}

static void enable_pinned(struct held *event)
{
	if (!enable_late(event->block, event->fd, event->mark))
		return;
	note_state(event, true, true);
	shared->ioctls++;
	shared->operations++;
}

/* Opens a pinned event that needs a counter, and leaves it to the next call to enable it. */
static void op_pin_late(void)
{
	static struct held *waiting;
	const struct block *block = pick_block();
	struct perf_event_attr attr = attr_for(block, block->codes[PINNED_CODES - 1]);

	if (waiting && waiting->pins_counter) {
		enable_pinned(waiting);
		waiting = NULL;
		return;
	}
	attr.pinned = 1;
	attr.disabled = 1;
	waiting = hold(block, &attr, NULL);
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
	if (on_chip(block) && one_in(2)) {
		attr.sample_type |= PERF_SAMPLE_PERIOD;
		attr.freq = one_in(2);
		if (attr.freq)
			attr.sample_freq = 1 + below(100);
	} else if (!on_chip(block) || one_in(3)) {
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
		attr.config |= 1ULL << (63 - below(on_chip(block) ? 54 : 16));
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
		if (!on_chip(block))
			attr.sample_period = 1000;
		else if (block->family == PERFMON)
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

static void check_state(struct held *event, const struct reading *reading,
			const struct interval *call, int64_t after)
{
	if (event->state == ON)
		check_pace(event->block, &event->pace, reading->enabled, call, after);
	if (event->state == OFF && event->was_read) {
		check_disabled(event->block, &event->last, reading);
		shared->disabled_reads++;
	}
	event->was_read = true;
}

/* A multiplexed count cannot be known, but it never falls and never exceeds the truth. */
static void op_read(void)
{
	struct held *event = pick_held();
	struct interval next = interval_now();
	uint64_t words[3 + 2 * HELD], most, before;
	struct reading reading;
	int64_t after;
	ssize_t size;

	if (!event)
		return;
	before = floor_of_truth(event->block, event->config);
	size = read(event->fd, words, sizeof(words));
	after = now();
	expect(size >= 0, "cannot read an event of %s: %m", event->block->pmu);
	shared->reads++;
	shared->operations++;
	/* Only an older pinned event that is enabled late may take it. */
	expect(size || event->state != ON || !event->was_read ||
	       event->late != shared->late_begun[event->block - blocks],
	       "a pinned event of %s has lost its counter", event->block->pmu);
	if (size <= 0 || event->software)
		return;

	reading = (struct reading){ words[event->grouped ? 3 : 0], words[1], words[2] };
	most = truth(event->block, event->config) - event->truth;
	expect(reading.value >= event->last.start.value && reading.value <= most,
	       "%s, config %#lx: %lu is not from %lu to %lu", event->block->pmu, event->config,
	       reading.value, event->last.start.value, most);
	check_state(event, &reading, &next, after);
	if (!event->reset)
		check_interval(event->block, event->config, &event->last, &reading);
	event->reset = false;
	/*
	 * Except for a group, the core takes count and times with no lock. If a turn ends between
	 * the two, the next read shows what was counted during this one, but no more than that.
	 */
	if (!event->grouped && reading.running != event->last.start.running)
		next.most_lag = event->truth + most - before;
	event->last = next;
	event->last.start = reading;
	shared->multiplexed_reads += reading.running && reading.running < reading.enabled;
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

	if (!event)
		return;
	if (request == PERF_EVENT_IOC_ENABLE && event->pins_counter) {
		enable_pinned(event);
		return;
	}
	if (request != PERF_EVENT_IOC_PERIOD)
		ioctl(event->fd, request, below(2));
	else if (!event->software)
		ioctl(event->fd, request, &period);
	if (request == PERF_EVENT_IOC_ENABLE || request == PERF_EVENT_IOC_DISABLE)
		note_state(event, request == PERF_EVENT_IOC_ENABLE, true);
	for (int i = 0; i < HELD && request == PERF_EVENT_IOC_RESET; i++) {
		if (&held[i] == event || (held[i].block == event->block && !held[i].alone)) {
			held[i].last.start.value = 0;
			held[i].was_read = false;
			held[i].reset = true;
		}
	}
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
	const struct block *block = pick_chip_block();
	int slot = below(block->counters), choice = below(block->family == CRSPACE ? 8 : 6), error;
	bool stops = choice == 4 || (choice == 5 && block->family == PERFMON);
	int lock = lock_slots(block, LOCK_SH | LOCK_NB);

	if (lock < 0 && errno == EWOULDBLOCK)
		return;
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
		error = put_number(legacy_file(block, "enable", -1), !stops);
	else if (choice == 6)
		error = put_number(legacy_file(block, "count_clock", -1), below(0x10000));
	else
		error = put_number(legacy_file(block, "use_odd_counter", -1), below(0x120));
	if (lock >= 0)
		close(lock);
	expect(!error || error == EINVAL || (error == EBUSY && !stops),
	       "legacy write %d to %s: %s", choice, block->name, strerror(error));
	shared->legacy_writes++;
	shared->operations++;
}

static void op_legacy_read(void)
{
	const struct block *block = pick_chip_block();
	long value = get_number(block->family == PCIE ? legacy_file(block, "IN_P_PKT_CNT", -1) :
				legacy_file(block, "counter", below(block->counters)));

	/* A slot repeats the error of a refused write. script.c checks when. */
	expect(value >= 0 || value == -EBUSY, "legacy read of %s: %s", block->name,
	       strerror(-value));
	shared->legacy_reads++;
	shared->operations++;
}

static void drop_all(void)
{
	for (int i = 0; i < HELD; i++)
		drop(&held[i]);
}

void work(void)
{
	/* Listed as often as they should happen. */
	static void (*const ops[])(void) = {
		op_open, op_open, op_open, op_group, op_sample, op_bad_open, op_bad_open,
		op_read, op_read, op_read, op_read, op_read, op_read, op_ioctl, op_ioctl, op_ioctl,
		op_ioctl, op_close, op_close, op_legacy_write, op_legacy_write, op_legacy_write,
		op_legacy_read, op_pin_late, change_cpu,
	};

	for (;;) {
		/* Its events on other CPUs could keep a block full for as long as it waits. */
		while (shared->hushed) {
			drop_all();
			usleep(10000);
		}
		ops[below(LENGTH(ops))]();
		if (sampler && ++sampler_age > SAMPLER_LIFE)
			drop(sampler);
		if (shared->unloading && one_in(2)) {
			drop_all();
			usleep(below(50000));
		}
	}
}
