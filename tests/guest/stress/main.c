// SPDX-License-Identifier: GPL-2.0-only
/*
 * Everything at once against the driver. stress/run.py starts it, with a line of
 * "name pmu family count code..." for each block on standard input.
 *
 * This process watches the witnesses, and kills and replaces workers. Another takes CPUs
 * away. The seed fixes each process's choices, but not how the processes interleave.
 */
#define _GNU_SOURCE
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "stress.h"
#include "witness.h"
#include "worker.h"

#define MODULE		"bluefield_pmu"
#define WORKERS		4
/* In operations, so that a run has the same mix on any host. */
#define KILL_EVERY	150
#define UPSET_EVERY	250
#define EXACT_EVERY	1000
#define TELL_EVERY	2500
#define RELOAD_EVERY	50000
/* With dozens of full blocks, a faster rotation would be all that an emulated CPU does. */
#define ROTATION_MS	50

static pid_t workers[WORKERS];

static void read_blocks(void)
{
	struct block *block = blocks;

	while (scanf("%31s %31s %u %u", block->name, block->pmu, &block->family,
		     &block->nr_codes) == 4) {
		for (unsigned int i = 0; i < block->nr_codes; i++)
			if (i == MAX_CODES || scanf("%u", &block->codes[i]) != 1)
				errx(2, "bad codes for %s", block->name);
		if (put_number(path(DEVICES "/%s/perf_event_mux_interval_ms", block->pmu),
			       ROTATION_MS))
			errx(1, "%s has no PMU", block->name);
		block->model = bfsim_block(block->name);
		block->type = pmu_number(block, "type");
		block->counters = pmu_number(block, "caps/counters");
		block->chains = pmu_number(block, "format/chain") >= 0;
		block++;
	}
	nr_blocks = block - blocks;
	if (!nr_blocks)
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

/* Whether another @every operations have been done since @last. */
static bool due(unsigned long *last, unsigned long every)
{
	if (shared->operations - *last < every)
		return false;
	*last = shared->operations;
	return true;
}

static void set_online(unsigned int cpu, bool online)
{
	int error = put_number(path("/sys/devices/system/cpu/cpu%u/online", cpu), online);

	if (error)
		errx(1, "cannot switch CPU %u: %s", cpu, strerror(error));
}

static bool unload(void)
{
	if (!syscall(SYS_delete_module, MODULE, O_NONBLOCK))
		return true;
	if (errno != EWOULDBLOCK)
		err(1, "cannot unload " MODULE);
	shared->refused_unloads++;
	return false;
}

/* Takes turns, so that even a short run has each. At most one CPU is offline. */
static void upset(void)
{
	unsigned long last = 0;
	unsigned int cpu = 0;

	for (unsigned int turn = 0; ; turn++) {
		while (!due(&last, UPSET_EVERY))
			usleep(20000);
		if (turn % 3 == 0) {
			cpu = turn % 2 ? below(nr_cpus) : pmu_number(blocks, "cpumask");
			set_online(cpu, false);
			shared->hotplugs++;
		} else if (turn % 3 == 1) {
			set_online(cpu, true);
			shared->hotplugs++;
		} else {
			cpu = (pmu_number(blocks, "cpumask") + 1 + below(nr_cpus - 1)) % nr_cpus;
			if (put_number(path(DEVICES "/%s/cpumask", pick_block()->pmu), cpu))
				errx(1, "cannot move the events to CPU %u", cpu);
			shared->moves++;
		}
		if (unload())
			errx(1, MODULE " was unloaded under open events");
		shared->operations += 2;
	}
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

static void run(unsigned long operations)
{
	unsigned long killed = 0, checked = 0, told = 0;
	pid_t upsetter = spawn(upset);

	start_workers();
	while (shared->operations < operations || !shared->moves) {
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
			shared->busiest = below(nr_blocks);
			shared->kills++;
			shared->operations++;
		}
		usleep(10000);
	}
	end(upsetter);
	end_workers();
	for (unsigned int cpu = 0; cpu < nr_cpus; cpu++)
		set_online(cpu, true);
}

static void stop_legacy(const struct block *block)
{
	int error = 0;

	if (block->family == L3 || block->family == CRSPACE)
		error = put_number(legacy_file(block, "enable", -1), 0);
	for (unsigned int i = 0; block->family == PERFMON && i < block->counters && !error; i++)
		error = put_text(legacy_file(block, "event", i), "DISABLE");
	if (error)
		errx(1, "cannot stop the legacy counters of %s: %s", block->name, strerror(error));
}

/* Without the witnesses an unload can win the race against the workers. */
static void reload(unsigned long times)
{
	shared->unloading = true;
	start_workers();
	while (shared->unloads < times) {
		usleep(100000);
		if (!unload())
			continue;
		shared->unloads++;
		if (system("modprobe " MODULE))
			errx(1, "cannot load " MODULE " again");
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
	printf("legacy_writes %lu\n", shared->legacy_writes);
	printf("legacy_reads %lu\n", shared->legacy_reads);
	printf("kills %lu\n", shared->kills);
	printf("hotplugs %lu\n", shared->hotplugs);
	printf("moves %lu\n", shared->moves);
	printf("refused_unloads %lu\n", shared->refused_unloads);
	printf("unloads %lu\n", shared->unloads);
	printf("samples %lu\n", shared->samples);
	printf("multiplexed_reads %lu\n", shared->multiplexed_reads);
	printf("witness_checks %lu\n", shared->witness_checks);
	printf("witness_wraps %lu\n", shared->witness_wraps);
	printf("l3_checks %lu\n", shared->l3_checks);
	printf("l3_misses %lu\n", shared->l3_misses);
}

int main(int argc, char **argv)
{
	unsigned long operations, late_polls = 0;

	if (argc != 4)
		errx(2, "usage: stress SEED OPERATIONS HWMON <blocks");
	srandom(strtoul(argv[1], NULL, 0));
	operations = strtoul(argv[2], NULL, 0);
	hwmon = argv[3];
	nr_cpus = sysconf(_SC_NPROCESSORS_ONLN);
	shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
		      -1, 0);
	if (shared == MAP_FAILED)
		err(1, "mmap");
	read_blocks();

	witnesses_open();
	run(operations);
	witnesses_check_exactly();
	witnesses_close();

	for (struct block *block = blocks; block < blocks + nr_blocks; block++) {
		stop_legacy(block);
		check_no_leak(block);
		if (pmu_number(block, "interference") || pmu_number(block, "access_errors"))
			errx(1, "%s reports an incident, but there was none", block->pmu);
		late_polls += pmu_number(block, "late_polls");
	}
	if (get_number("/sys/module/" MODULE "/refcnt"))
		errx(1, MODULE " is held with no event open");

	operations = shared->operations;
	reload(1 + operations / RELOAD_EVERY);
	printf("operations %lu\nlate_polls %lu\n", operations, late_polls);
	print_tallies();
	return 0;
}
