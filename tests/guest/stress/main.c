// SPDX-License-Identifier: GPL-2.0-only
/*
 * Everything at once against the driver. stress/run.py starts it, with a line of
 * "name pmu family count code..." for each PMU on standard input.
 *
 * This process watches the witnesses, and kills and replaces workers. Another upsets the
 * system, and a third runs scripts. The seed fixes each process's choices, but not how the
 * processes interleave.
 */
#define _GNU_SOURCE
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "rates.h"
#include "recording.h"
#include "script.h"
#include "upset.h"
#include "witness.h"
#include "worker.h"

#define WORKERS		4
/* In operations, so that a run has the same mix on any host. */
#define KILL_EVERY	150
#define EXACT_EVERY	1000
#define TELL_EVERY	2500
#define RELOAD_EVERY	50000
/* For every other block. The driver chooses for the rest. */
#define ROTATION_MS	50

static pid_t workers[WORKERS];

static void prepare_chip_block(struct block *block)
{
	const char *rotation = path(DEVICES "/%s/perf_event_mux_interval_ms", block->pmu);

	if (nr_chip_blocks++ % 2 && put_number(rotation, ROTATION_MS))
		errx(1, "cannot set the rotation of %s", block->pmu);
	block->model = bfsim_block(block->name);
	block->counters = pmu_number(block, "caps/counters");
	block->chains = pmu_number(block, "format/chain") >= 0;
}

static void read_blocks(void)
{
	struct block *block = blocks;

	while (scanf("%31s %31s %u %u", block->name, block->pmu, &block->family,
		     &block->nr_codes) == 4) {
		for (unsigned int i = 0; i < block->nr_codes; i++)
			if (i == MAX_CODES || scanf("%lu", &block->codes[i]) != 1)
				errx(2, "bad codes for %s", block->name);
		if (pmu_number(block, "type") < 0)
			errx(1, "%s has no PMU", block->name);
		block->type = pmu_number(block, "type");
		if (on_chip(block))
			prepare_chip_block(block);
		block++;
	}
	nr_blocks = block - blocks;
	if (!nr_chip_blocks)
		errx(2, "no blocks on standard input");
}

static pid_t spawn(void (*job)(void))
{
	unsigned int seed = random();
	pid_t pid = fork();

	if (pid < 0)
		err(1, "fork");
	if (pid)
		return pid;
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	srandom(seed);
	job();
	exit(0);
}

static void end(pid_t pid)
{
	int status;

	kill(pid, SIGKILL);
	if (waitpid(pid, &status, 0) < 0 || !WIFSIGNALED(status) || WTERMSIG(status) != SIGKILL)
		errx(1, "a process failed");
}

static void start_workers(void)
{
	for (int i = 0; i < WORKERS; i++)
		workers[i] = spawn(work);
}

static void end_workers(void)
{
	for (int i = 0; i < WORKERS; i++)
		end(workers[i]);
}

/* The other modules have one PMU each, and would get little of a large chip's run. */
static unsigned int pick_busiest(void)
{
	return one_in(6) ? nr_chip_blocks + below(nr_blocks - nr_chip_blocks) :
			   below(nr_chip_blocks);
}

static void run(unsigned long operations)
{
	unsigned long killed = 0, checked = 0, told = 0;
	pid_t upsetter = spawn(upset), scripts = spawn(run_scripts);

	start_workers();
	while (shared->operations < operations || !shared->rounds) {
		if (waitpid(-1, NULL, WNOHANG))
			errx(1, "a process failed");
		witness_check(pick_block());
		if (due(&checked, EXACT_EVERY))
			witnesses_check_exactly();
		if (due(&told, TELL_EVERY))
			warnx("%lu operations", told);
		if (due(&killed, KILL_EVERY)) {
			pid_t *victim = &workers[below(WORKERS)];

			end(*victim);
			*victim = spawn(work);
			shared->busiest = pick_busiest();
			shared->kills++;
			shared->operations++;
			change_cpu();
		}
		usleep(10000);
	}
	end(upsetter);
	end(scripts);
	end_workers();
	end_upsets();
}

static void reload_module(const char *module, const char *parameters)
{
	do
		usleep(100000);
	while (!unload(module));
	shared->unloads++;
	if (system(path("modprobe %s %s", module, parameters)))
		errx(1, "cannot load %s again", module);
}

/* Without the witnesses an unload can win the race against the workers. */
static void reload(unsigned long times)
{
	shared->unloading = true;
	start_workers();
	while (times--) {
		reload_module(MODULE, "");
		for (unsigned int i = nr_chip_blocks; i < nr_blocks; i++) {
			shared->busiest = i;
			reload_module(blocks[i].name, "");
			if (blocks[i].family == RDMA) {
				reload_module("bluefield_pmu_ib", "");
				reload_module("fake_rdma", "models=mlx5");
				/* Its port may have come back as another PMU. */
				reload_module(blocks[i].name, "");
			}
		}
		shared->busiest = below(nr_chip_blocks);
	}
	end_workers();
}

static void print_tallies(void)
{
	printf("opens %lu\n", shared->opens);
	printf("members %lu\n", shared->members);
	printf("samplers %lu\n", shared->samplers);
	printf("bad_opens %lu\n", shared->bad_opens);
	printf("reads %lu\n", shared->reads);
	printf("ioctls %lu\n", shared->ioctls);
	printf("closes %lu\n", shared->closes);
	printf("late_pins %lu\n", shared->late_pins);
	printf("idle_opens %lu\n", shared->idle_opens);
	printf("rdma_opens %lu\n", shared->rdma_opens);
	printf("legacy_writes %lu\n", shared->legacy_writes);
	printf("legacy_reads %lu\n", shared->legacy_reads);
	printf("scripts %lu\n", shared->scripts);
	printf("kills %lu\n", shared->kills);
	printf("rounds %lu\n", shared->rounds);
	printf("hotplugs %lu\n", shared->hotplugs);
	printf("crowded_replugs %lu\n", shared->crowded_replugs);
	printf("moves %lu\n", shared->moves);
	printf("firmware_changes %lu\n", shared->firmware_changes);
	printf("refused_unloads %lu\n", shared->refused_unloads);
	printf("unloads %lu\n", shared->unloads);
	printf("samples %lu\n", shared->samples);
	printf("recordings %lu\n", shared->recordings);
	printf("stopped_recordings %lu\n", shared->stopped_recordings);
	printf("multiplexed_reads %lu\n", shared->multiplexed_reads);
	printf("disabled_reads %lu\n", shared->disabled_reads);
	printf("slips %lu\n", shared->slips);
	printf("intervals %lu\n", shared->intervals);
	printf("uneven_intervals %lu\n", shared->uneven_intervals);
	printf("moved_intervals %lu\n", shared->moved_intervals);
	printf("uneven_moved_intervals %lu\n", shared->uneven_moved_intervals);
	printf("witness_checks %lu\n", shared->witness_checks);
	printf("witness_wraps %lu\n", shared->witness_wraps);
	printf("l3_checks %lu\n", shared->l3_checks);
	printf("l3_misses %lu\n", shared->l3_misses);
	printf("rdma_lumps %lu\n", shared->rdma_lumps);
}

int main(int argc, char **argv)
{
	unsigned long operations, late_polls = 0;

	if (argc != 5)
		errx(2, "usage: stress SEED OPERATIONS HWMON TRACEPOINT <blocks");
	srandom(strtoul(argv[1], NULL, 0));
	operations = strtoul(argv[2], NULL, 0);
	hwmon = argv[3];
	nr_cpus = sysconf(_SC_NPROCESSORS_ONLN);
	shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
		      -1, 0);
	if (shared == MAP_FAILED)
		err(1, "mmap");
	read_blocks();
	recordings_prepare(strtoul(argv[4], NULL, 0));

	witnesses_open();
	run(operations);
	witnesses_check_exactly();
	witnesses_close();
	check_rates();

	for (struct block *block = blocks; block < blocks + nr_chip_blocks; block++) {
		stop_slots(block);
		check_no_leak(block);
		if (pmu_number(block, "interference") || pmu_number(block, "access_errors"))
			errx(1, "%s reports an incident, but there was none", block->pmu);
		late_polls += pmu_number(block, "late_polls");
	}
	for (struct block *block = blocks; block < blocks + nr_blocks; block++) {
		if (pmu_number(block, "stranded_events"))
			errx(1, "events of %s went offline with their CPU", block->pmu);
		if (pmu_number(block, "cpumask") != pmu_number(block, "owner_cpu"))
			errx(1, "%s has no events, but has not followed the owner", block->pmu);
	}
	if (get_number("/sys/module/" MODULE "/refcnt"))
		errx(1, MODULE " is held with no event open");

	operations = shared->operations;
	reload(1 + operations / RELOAD_EVERY);
	printf("operations %lu\nlate_polls %lu\n", operations, late_polls);
	print_tallies();
	return 0;
}
