// SPDX-License-Identifier: GPL-2.0-only
/*
 * A process that uses a block's bfperf slots as a script would, while perf counts there.
 * It keeps the workers from writing those slots, and so knows what each call must give.
 */
#include <errno.h>
#include <sys/file.h>

#include "script.h"
#include "witness.h"

#define SCRIPT_EVERY	400
#define WATCH_US	20000

int lock_slots(const struct block *block, int kind)
{
	int fd = open(path("%s/%s", hwmon, block->name), O_RDONLY);

	if (fd >= 0 && flock(fd, kind)) {
		close(fd);
		return -1;
	}
	return fd;
}

void stop_slots(const struct block *block)
{
	int error = 0;

	if (block->family == L3 || block->family == CRSPACE)
		error = put_number(legacy_file(block, "enable", -1), 0);
	for (unsigned int i = 0; block->family == PERFMON && i < block->counters && !error; i++)
		error = put_text(legacy_file(block, "event", i), "DISABLE");
	if (error)
		errx(1, "cannot stop the legacy counters of %s: %s", block->name, strerror(error));
}

/* During CPU hotplug a new event may be on another CPU than the older ones. */
static int open_between_moves(const struct block *block, uint64_t code, bool pinned, bool disabled)
{
	for (;; usleep(10000)) {
		struct perf_event_attr attr = attr_for(block, code);
		unsigned int moving = shared->moving;
		int fd;

		if (moving % 2)
			continue;
		attr.pinned = pinned;
		attr.disabled = disabled;
		fd = open_event(&attr, -1, pmu_number(block, "cpumask"), -1);
		if (calm_since(moving, shared->moving)) {
			if (fd < 0)
				err(1, "cannot open an event of %s", block->pmu);
			return fd;
		}
		if (fd >= 0)
			close(fd);
	}
}

static bool try_pinned(const struct block *block, int *fd)
{
	struct reading reading;

	*fd = open_between_moves(block, block->codes[PINNED_CODES - 1], true, false);
	if (read_event(*fd, &reading))
		return true;
	close(*fd);
	return false;
}

/* Unpinned events give way, except that those of another CPU may take a while. */
static int open_pinned(const struct block *block)
{
	int fd;

	await(try_pinned(block, &fd), "a pinned event of %s gets no counter", block->pmu);
	return fd;
}

static void must(const struct block *block, int error)
{
	if (error)
		errx(1, "a slot of %s is refused, with no pinned event in the way: %s",
		     block->name, strerror(error));
}

/* Selecting an event stops an L3 block. */
static int change_slot(const struct block *block, unsigned int slot, uint64_t code)
{
	int error = put_number(legacy_file(block, "event", slot), code);

	if (!error && block->family == L3)
		error = put_number(legacy_file(block, "enable", -1), 1);
	return error;
}

/* The first slots share the pinned events' counters, and the others take all the rest. */
static void fill_slots(const struct block *block)
{
	if (block->family == CRSPACE) {
		must(block, put_number(legacy_file(block, "count_clock", -1), 0));
		must(block, put_number(legacy_file(block, "use_odd_counter", -1), 0));
	}
	for (unsigned int slot = 0; slot < block->counters; slot++)
		must(block, put_number(legacy_file(block, "event", slot), block->codes[slot]));
	if (block->family != PERFMON)
		must(block, put_number(legacy_file(block, "enable", -1), 1));
}

/* Returns false if the slot gives an error. If not, it must be counting @code. */
static bool slot_counts(const struct block *block, unsigned int slot, uint64_t code)
{
	uint64_t writes = bfsim(BFSIM_ACCESSES, block->model).value[1];
	uint64_t outer = truth(block, code), inner;
	long first, second;

	first = get_number(legacy_file(block, "counter", slot));
	inner = truth(block, code);
	usleep(1000);
	inner = truth(block, code) - inner;
	second = get_number(legacy_file(block, "counter", slot));
	outer = truth(block, code) - outer;
	if (first < 0 || second < 0)
		return false;

	/* An L3 block stands still while it is reprogrammed. */
	if (block->family == L3 && bfsim(BFSIM_ACCESSES, block->model).value[1] != writes)
		inner = 0;
	if ((uint32_t)(second - first - inner) > outer - inner)
		errx(1, "slot %u of %s counts %u, where its event had %lu to %lu", slot,
		     block->name, (uint32_t)(second - first), inner, outer);
	return true;
}

static void check_slot(const struct block *block, unsigned int slot)
{
	if (!slot_counts(block, slot, block->codes[slot]))
		errx(1, "slot %u of %s cannot be read", slot, block->name);
}

/* With no counter left for it, only its enabled time may go on. Returns its running time. */
static uint64_t check_waiting(const struct block *block, int fd)
{
	struct reading first, second;

	read_event(fd, &first);
	usleep(WATCH_US);
	read_event(fd, &second);
	if (second.value != first.value || second.running != first.running ||
	    second.enabled <= first.enabled)
		errx(1, "an event of %s with no counter gained %lu, and ran for %ld ns of %ld",
		     block->pmu, second.value - first.value, second.running - first.running,
		     second.enabled - first.enabled);
	return second.running;
}

/* Slot 0 has no counter of its own, and the block has none to give it for @code. */
static void check_refusal(const struct block *block, uint64_t code)
{
	int error = change_slot(block, 0, code);
	bool all_count;

	if (error != EBUSY)
		errx(1, "a write to full %s gives: %s", block->name, strerror(error));
	/* L3 slots start all at once, so any of them may be the one that goes without. */
	all_count = slot_counts(block, 0, code);
	for (unsigned int slot = 1; block->family == L3 && slot < block->counters; slot++)
		all_count &= slot_counts(block, slot, block->codes[slot]);
	if (all_count)
		errx(1, "no slot of %s gives an error after a refused write", block->name);

	must(block, change_slot(block, 0, block->codes[0]));
	check_slot(block, 0);
	check_slot(block, 1 + below(block->counters - 1));
}

/*
 * The slots hold every counter, so @late can get none. If it is the @older, the core fails
 * @pinned along with it.
 */
static void check_late_pin(const struct block *block, int late, int pinned, bool older,
			   unsigned int mark)
{
	struct reading reading;

	if (!enable_late(block, late, mark))
		return;
	if (read_event(late, &reading) && calm_since(mark, shared->moving))
		errx(1, "a pinned event of %s has taken a slot's counter", block->pmu);
	if (!older && !read_event(pinned, &reading) && calm_since(mark, shared->moving))
		errx(1, "a pinned event of %s has failed an older one", block->pmu);
}

static void run_script(const struct block *block)
{
	const uint64_t *spare = &block->codes[block->counters];
	int lock = lock_slots(block, LOCK_EX), late = -1, pinned, unpinned;
	bool older = one_in(2);
	struct reading reading;
	unsigned int mark;
	uint64_t running;

	if (lock < 0)
		err(1, "cannot lock the slots of %s", block->name);
	change_cpu();
	stop_slots(block);
	mark = shared->moving;
	if (older)
		late = open_between_moves(block, spare[0], true, true);
	pinned = open_pinned(block);
	if (!older)
		late = open_between_moves(block, spare[0], true, true);
	unpinned = open_between_moves(block, spare[1], false, false);

	fill_slots(block);
	running = check_waiting(block, unpinned);
	check_late_pin(block, late, pinned, older, mark);
	check_slot(block, below(block->counters));
	check_refusal(block, spare[0]);

	stop_slots(block);
	await(read_event(unpinned, &reading) && reading.running > running,
	      "an event of %s gets no turn after the slots have stopped", block->pmu);
	close(unpinned);
	close(pinned);
	close(late);
	close(lock);
	shared->scripts++;
}

/* That takes a counter beside the pinned events', and enough events. */
bool can_overfill(const struct block *block)
{
	return block->counters > PINNED_CODES && block->nr_codes >= block->counters + 2;
}

void run_scripts(void)
{
	unsigned long last = 0;

	for (;; usleep(20000)) {
		const struct block *block = pick_chip_block();

		if (can_overfill(block) && due(&last, SCRIPT_EVERY))
			run_script(block);
	}
}
