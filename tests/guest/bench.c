// SPDX-License-Identifier: GPL-2.0-only
/*
 * The guest's half of `make bench`; prints a name and a figure a line.
 *
 * Instructions come from the emulated CPU's own PMU, which can leave out EL2,
 * where the model runs. It needs icount, and one CPU.
 */
#include <glob.h>
#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include "bfsim.h"

#define BLOCKS		18
#define COUNTERS	16
#define ALL		(BLOCKS * COUNTERS)
#define MOST_COPIES	10
#define ROUNDS		20
#define LONG_SECONDS	300
#define SHORT_SECONDS	2
#define CHAIN		0x200
#define RING_BYTES	(8 << 20)

static int pmu_type[BLOCKS];
static int meter;
static int fds[MOST_COPIES * ALL], nr_fds;
static int readable[ALL], nr_readable;
static uint64_t values_read, calls;

static int open_event(struct perf_event_attr attr, int leader)
{
	int fd;

	attr.size = sizeof(attr);
	fd = syscall(SYS_perf_event_open, &attr, -1, 0, leader, 0);
	if (fd < 0)
		err(1, "perf_event_open, type %u", attr.type);
	return fd;
}

static int keep(int fd)
{
	if (fd < 0)
		err(1, "open");
	return fds[nr_fds++] = fd;
}

static void close_all(void)
{
	while (nr_fds)
		close(fds[--nr_fds]);
	nr_readable = 0;
}

static uint64_t instructions(void)
{
	uint64_t count;

	if (read(meter, &count, sizeof(count)) != sizeof(count))
		errx(1, "cannot count instructions");
	return count;
}

static uint64_t accesses(void)
{
	struct bfsim_reply reply = bfsim(BFSIM_ACCESSES, BFSIM_ALL_BLOCKS);

	return reply.value[0] + reply.value[1];
}

static void report(const char *name, double figure)
{
	printf("%s %.3f\n", name, figure);
}

/* Returns the leader, which is disabled. */
static int open_group(int block, int size, uint64_t flags)
{
	struct perf_event_attr attr = { .type = pmu_type[block], .read_format = PERF_FORMAT_GROUP };
	int leader = -1;

	for (int i = 0; i < size; i++) {
		attr.config = flags | (i + 1);
		attr.disabled = !i;
		keep(open_event(attr, leader));
		if (!i)
			leader = fds[nr_fds - 1];
	}
	return readable[nr_readable++] = leader;
}

static void enable(int fd)
{
	if (ioctl(fd, PERF_EVENT_IOC_ENABLE, 0))
		err(1, "cannot enable an event");
}

static void read_groups(void)
{
	uint64_t data[1 + COUNTERS];

	for (int i = 0; i < nr_readable; i++, calls++) {
		if (read(readable[i], data, sizeof(data)) <= 0)
			err(1, "read");
		values_read += data[0];
	}
}

static void read_files(void)
{
	char text[32];

	for (int i = 0; i < nr_readable; i++, calls++, values_read++) {
		if (pread(readable[i], text, sizeof(text), 0) <= 0)
			err(1, "pread");
	}
}

/* The best round is one that no timer fell into. */
static void measure_reads(const char *name, void (*read_all)(void))
{
	uint64_t fewest = UINT64_MAX, its_accesses = 0;

	for (int round = 0; round < ROUNDS; round++) {
		uint64_t touched = accesses(), spent;

		values_read = 0;
		calls = 0;
		spent = instructions();
		read_all();
		spent = instructions() - spent;
		if (spent < fewest) {
			fewest = spent;
			its_accesses = accesses() - touched;
		}
	}
	printf("%s_instructions %.3f\n", name, (double)fewest / values_read);
	printf("%s_accesses %.3f\n", name, (double)its_accesses / values_read);
	printf("%s_calls %lu\n%s_values %lu\n", name, calls, name, values_read);
}

/* One long stretch: the best of several short ones would be one that a poll fell outside. */
static double instructions_a_second(int seconds)
{
	uint64_t spent = instructions();

	sleep(seconds);
	return (double)(instructions() - spent) / seconds;
}

struct sample {
	struct perf_event_header header;
	uint64_t nr, clock, model;
};

/*
 * A timer interrupts every 10 us and notes how long the model has run, which is in
 * proportion to the accesses. Gives the most blocks' worth between two interrupts.
 */
static double blocks_between_interrupts(void)
{
	struct perf_event_attr timer = {
		.type = PERF_TYPE_SOFTWARE, .sample_period = 10000, .disabled = 1,
		.sample_type = PERF_SAMPLE_READ, .read_format = PERF_FORMAT_GROUP,
	}, model = {
		.config = PERF_COUNT_HW_INSTRUCTIONS, .exclude_user = 1, .exclude_kernel = 1,
	};
	uint64_t last = 0, longest = 0, polled = accesses(), per_poll;
	int leader = keep(open_event(timer, -1));
	struct perf_event_mmap_page *ring;

	/* With the model paused no counter wraps, and all polls are alike. */
	bfsim(BFSIM_PAUSE);
	while (accesses() == polled)
		usleep(1000);
	polled = accesses();
	keep(open_event(model, leader));
	ring = mmap(NULL, getpagesize() + RING_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED,
		    leader, 0);
	if (ring == MAP_FAILED)
		err(1, "mmap");
	usleep(235000);
	enable(leader);
	/* Short sleeps keep the tick going, without which the timer is soon throttled. */
	for (int i = 0; i < 30; i++)
		usleep(1000);
	ioctl(leader, PERF_EVENT_IOC_DISABLE, 0);
	per_poll = accesses() - polled;
	bfsim(BFSIM_RESUME);
	if (!per_poll)
		errx(1, "no poll fell into the sampled time");
	report("poll_accesses", per_poll);

	for (uint64_t at = 0; at < ring->data_head;) {
		struct sample *sample = (void *)((char *)ring + ring->data_offset + at);

		at += sample->header.size;
		if (sample->header.type != PERF_RECORD_SAMPLE)
			errx(1, "the kernel throttled the timer");
		if (sample->model - last > longest)
			longest = sample->model - last;
		last = sample->model;
	}
	munmap(ring, getpagesize() + RING_BYTES);
	return (double)longest * BLOCKS / last;
}

/* Returns the instructions per event. */
static double open_chip(int copies)
{
	uint64_t spent = instructions();

	for (int i = 0; i < copies * BLOCKS; i++)
		open_group(i % BLOCKS, COUNTERS, 0);
	return (double)(instructions() - spent) / nr_fds;
}

static void measure_chip(const char *name, int copies, double idle)
{
	uint64_t spent;

	/* Leave out the growth of the table of files, and the freeing of earlier events. */
	open_chip(copies);
	close_all();
	sleep(1);
	printf("%s_open %.3f\n", name, open_chip(copies));

	/* The last group of a PMU is the dearest: the core schedules all the others afresh. */
	for (int i = 0; i < nr_readable - BLOCKS; i++)
		enable(readable[i]);
	spent = instructions();
	for (int i = nr_readable - BLOCKS; i < nr_readable; i++)
		enable(readable[i]);
	printf("%s_enable %.3f\n", name, (double)(instructions() - spent) / BLOCKS);

	measure_reads(name, read_groups);
	printf("%s_counting %.3f\n", name, instructions_a_second(LONG_SECONDS) - idle);
}

static double sample_cost(double idle)
{
	int fd = keep(open_event((struct perf_event_attr){
		.type = pmu_type[0], .config = CHAIN | 1, .freq = 1, .sample_freq = 1000,
		.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
			       PERF_SAMPLE_PERIOD,
	}, -1));
	void *ring = mmap(NULL, getpagesize() + RING_BYTES, PROT_READ, MAP_SHARED, fd, 0);
	double cost;

	if (ring == MAP_FAILED)
		err(1, "mmap");
	cost = (instructions_a_second(SHORT_SECONDS) - idle) / 1000;
	munmap(ring, getpagesize() + RING_BYTES);
	return cost;
}

/* Instructions a second. The events all differ, so none can share a counter. */
static double multiplexing_cost(int events, double idle)
{
	for (int i = 0; i < events; i++)
		keep(open_event((struct perf_event_attr){ .type = pmu_type[0], .config = i }, -1));
	return instructions_a_second(SHORT_SECONDS) - idle;
}

static int read_number(const char *folder, const char *name)
{
	char path[256];
	FILE *file;
	int number;

	snprintf(path, sizeof(path), "%s/%s", folder, name);
	file = fopen(path, "r");
	if (!file || fscanf(file, "%d", &number) != 1)
		err(1, "%s", path);
	fclose(file);
	return number;
}

static glob_t find(const char *pattern, size_t expected)
{
	glob_t found;

	if (glob(pattern, 0, NULL, &found) || found.gl_pathc != expected)
		errx(1, "%s should match %zu times", pattern, expected);
	return found;
}

static void bench_perf(void)
{
	glob_t pmus = find("/sys/bus/event_source/devices/bf_pmc_*", BLOCKS);
	int turn_ms = read_number(pmus.gl_pathv[0], "perf_event_mux_interval_ms");
	double idle = instructions_a_second(LONG_SECONDS);

	for (int i = 0; i < BLOCKS; i++)
		pmu_type[i] = read_number(pmus.gl_pathv[i], "type");

	measure_chip("group", 1, idle);
	report("poll_stretch", blocks_between_interrupts());
	close_all();
	measure_chip("many", MOST_COPIES, idle);
	close_all();

	enable(open_group(0, COUNTERS / 2, CHAIN));
	measure_reads("chained", read_groups);
	close_all();

	report("sample", sample_cost(idle));
	close_all();

	report("group_rotation", multiplexing_cost(COUNTERS + 1, idle) * turn_ms / 1000);
	close_all();
	report("many_rotation",
	       multiplexing_cost(MOST_COPIES * (COUNTERS + 1), idle) * turn_ms / 1000);
}

static void bench_files(void)
{
	glob_t files = find("/sys/class/hwmon/*/*/counter[0-9]*", ALL);

	for (int i = 0; i < ALL; i++)
		readable[nr_readable++] = keep(open(files.gl_pathv[i], O_RDONLY));
	measure_reads("file", read_files);
}

static void bench_load(const char *path)
{
	int fd = keep(open(path, O_RDONLY));
	uint64_t spent = instructions();

	if (syscall(SYS_finit_module, fd, "", 0))
		err(1, "%s", path);
	report("load", instructions() - spent);
}

int main(int argc, char **argv)
{
	const struct rlimit files = { 2 * MOST_COPIES * ALL, 2 * MOST_COPIES * ALL };

	setrlimit(RLIMIT_NOFILE, &files);
	meter = open_event((struct perf_event_attr){
		.config = PERF_COUNT_HW_INSTRUCTIONS, .exclude_hv = 1, .pinned = 1,
	}, -1);

	if (argc == 2 && !strcmp(argv[1], "perf"))
		bench_perf();
	else if (argc == 2 && !strcmp(argv[1], "files"))
		bench_files();
	else if (argc == 3 && !strcmp(argv[1], "load"))
		bench_load(argv[2]);
	else
		errx(2, "usage: bench perf | files | load MODULE.ko");
	return 0;
}
