// SPDX-License-Identifier: GPL-2.0-only
/* A process that takes CPUs away, changes the owner, slows the firmware and tries to unload. */
#include <errno.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "crowd.h"
#include "recording.h"
#include "upset.h"
#include "witness.h"

/*
 * In operations, so that a run has the same mix on any host. The workers soon wait for a hotplug,
 * which takes seconds with many PMUs. The first round comes quickly, to keep a short run short.
 */
#define UPSET_EVERY		1000
#define FIRST_UPSETS_EVERY	250

/* Each module has an owner CPU of its own. This is the one that it was last told to use. */
static unsigned int wanted[MAX_MODULES];

static unsigned int nr_modules(void)
{
	return 1 + nr_blocks - nr_chip_blocks;
}

static const struct block *block_of(unsigned int module)
{
	return module ? &blocks[nr_chip_blocks + module - 1] : pick_chip_block();
}

bool unload(const char *module)
{
	if (!syscall(SYS_delete_module, module, O_NONBLOCK))
		return true;
	if (errno != EWOULDBLOCK)
		err(1, "cannot unload %s", module);
	shared->refused_unloads++;
	return false;
}

static void check_owner(const struct block *block, unsigned int cpu)
{
	if (pmu_number(block, "owner_cpu") != cpu)
		errx(1, "the owner of %s is not CPU %u", block->pmu, cpu);
}

static void move(unsigned int module, unsigned int cpu)
{
	const struct block *block = block_of(module);
	int error = put_number(path(DEVICES "/%s/cpumask", block->pmu), cpu);

	if (error)
		errx(1, "cannot move %s to CPU %u: %s", block->pmu, cpu, strerror(error));
	check_owner(block, cpu);
	wanted[module] = cpu;
}

static void slow_firmware(unsigned int access_ns, unsigned int query_ms)
{
	bfsim(BFSIM_SWITCH, BFSIM_SW_ACCESS_NS, access_ns);
	if (put_number(FAKE_RDMA "/delay_ms", query_ms))
		errx(1, "cannot slow the RDMA device");
}

static void next_turn(void)
{
	static const unsigned int access_ns[] = { 0, 0, 2000, 10000 };
	static unsigned long last;
	unsigned int module = below(nr_modules());
	const char *name = module ? block_of(module)->name : MODULE;

	if (unload(name))
		errx(1, "%s was unloaded under open events", name);
	slow_firmware(access_ns[below(LENGTH(access_ns))], one_in(4) ? 20 : 0);
	shared->firmware_changes++;
	shared->operations += 2;
	while (!due(&last, shared->rounds ? UPSET_EVERY : FIRST_UPSETS_EVERY))
		usleep(20000);
}

/* The core takes events for a CPU before it can install them there. The first to open must run. */
static void plug_in_under_opens(unsigned int cpu)
{
	const struct block *block = pick_chip_block();
	/* It shares the witness's counter, so there is always room. */
	struct perf_event_attr attr = attr_for(block, block->codes[0]);
	int64_t limit = now() + PATIENCE;
	struct reading reading;
	pid_t plugger = fork();
	int fd, status;

	if (plugger < 0)
		err(1, "fork");
	if (!plugger) {
		set_online(cpu, true);
		_exit(0);
	}

	attr.sample_period = 1ULL << 40;
	while ((fd = open_event(&attr, -1, cpu, -1)) < 0) {
		if (errno != ENODEV || now() > limit)
			err(1, "%s refuses a sampler", block->pmu);
		usleep(200);
	}
	if (waitpid(plugger, &status, 0) < 0 || status)
		errx(1, "CPU %u has not come online", cpu);
	await(read_event(fd, &reading) && reading.running,
	      "a sampler of %s that opened as CPU %u came online never runs", block->pmu, cpu);
	close(fd);
}

static void replug(const struct block *block, unsigned int cpu)
{
	recording_start(block, one_in(4) ? below(nr_cpus) : cpu);
	shared->moving++;
	set_online(cpu, false);
	shared->moving++;

	next_turn();
	shared->moving++;
	plug_in_under_opens(cpu);
	shared->moving++;
	recording_end(cpu);
	for (unsigned int module = 0; module < nr_modules(); module++)
		check_owner(block_of(module), wanted[module]);
	shared->hotplugs += 2;
}

static void replug_under_multiplexing(bool long_interval)
{
	static const unsigned int access_ns[] = { 2000, 5000, 10000 };
	const struct block *block = crowd_open(long_interval);

	slow_firmware(access_ns[below(LENGTH(access_ns))], 0);
	/* A second one can send the events back to the CPU that they have left. */
	for (unsigned int replugs = 1 + one_in(2); replugs; replugs--) {
		unsigned int cpu = pmu_number(block, "cpumask");

		shared->moving++;
		set_online(cpu, false);
		set_online(cpu, true);
		shared->moving++;
		shared->hotplugs += 2;
	}
	crowd_check(long_interval);
}

/* The witnesses are open throughout, so they keep their PMU where it is. */
static void move_under_recording(unsigned int module)
{
	const struct block *block = block_of(module);
	unsigned int cpu = (wanted[module] + 1 + below(nr_cpus - 1)) % nr_cpus;
	unsigned int host = pmu_number(block, "cpumask");

	recording_start(block, one_in(2) ? below(nr_cpus) : host);
	move(module, cpu);
	recording_end(-1);
	if (pmu_number(block, "cpumask") != host || !witness_is_on(block, host))
		errx(1, "the open events of %s have left CPU %u", block->pmu, host);
	shared->moves++;
}

/* Takes turns, so that even a short run has each. At most one CPU is offline. */
void upset(void)
{
	for (unsigned int module = 0; module < nr_modules(); module++)
		move(module, pmu_number(block_of(module), "owner_cpu"));
	next_turn();

	for (unsigned int round = 0; ; round++) {
		const struct block *block = block_of(one_in(4) ? below(nr_modules()) : 0);

		replug(block, round % 2 ? below(nr_cpus) : pmu_number(block, "cpumask"));
		next_turn();
		for (unsigned int module = 0; module < nr_modules(); module++)
			move_under_recording(module);
		next_turn();
		replug_under_multiplexing(round % 4 == 0);
		shared->rounds++;
	}
}

/* Undoes what upset() was in the middle of when its process was killed. */
void end_upsets(void)
{
	for (unsigned int cpu = 0; cpu < nr_cpus; cpu++)
		set_online(cpu, true);
	slow_firmware(0, 0);
}
