// SPDX-License-Identifier: GPL-2.0-only
/*
 * Prints the mean and the most instructions of begins and ends, and then of counts of work, with
 * so many names of that length. A length of 0 is a literal of 16 bytes. The first marker of the
 * process is left out.
 *
 * usage: meter-markers LENGTH NAMES ROUNDS
 */
#include <err.h>
#include <linux/perf_event.h>
#include <stdio.h>

#include "bfpmu.h"

static int counter;
static char name[BFPMU_NAME_MAX + 1];

struct cost {
	double sum, most;
};

static void do_nothing(void)
{
}

static void begin(void)
{
	bfpmu_begin(name);
}

static void end(void)
{
	bfpmu_end(name);
}

static void begin_literal(void)
{
	bfpmu_begin("a name of 16 B..");
}

static void end_literal(void)
{
	bfpmu_end("a name of 16 B..");
}

static void work(void)
{
	bfpmu_work("packets", 32);
}

static __attribute__((noipa)) double instructions(void (*marker)(void))
{
	uint64_t before, after;

	if (read(counter, &before, sizeof(before)) < 0)
		err(1, "cannot count instructions");
	marker();
	if (read(counter, &after, sizeof(after)) < 0)
		err(1, "cannot count instructions");
	return after - before;
}

static void meter(struct cost *cost, void (*marker)(void))
{
	double taken = instructions(marker) - instructions(do_nothing);

	cost->sum += taken;
	cost->most = taken > cost->most ? taken : cost->most;
}

int main(int argc, char **argv)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr), .config = PERF_COUNT_HW_INSTRUCTIONS, .exclude_hv = 1,
		.exclude_kernel = 1,
	};
	struct cost regions = {}, works = {};
	int i, rounds;

	if (argc != 4)
		errx(2, "usage: meter-markers LENGTH NAMES ROUNDS");
	rounds = atoi(argv[3]);
	counter = syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);
	bfpmu_work("", 0);
	for (i = 0; i < rounds; i++) {
		snprintf(name, sizeof(name), "%0*d", atoi(argv[1]), i % atoi(argv[2]));
		meter(&regions, atoi(argv[1]) ? begin : begin_literal);
		meter(&works, work);
		meter(&works, work);
		meter(&regions, atoi(argv[1]) ? end : end_literal);
		/* Let the recorder keep up, as a marker that is lost costs less. */
		if (i % 500 == 499)
			usleep(30000);
	}
	printf("%f %f %f %f\n", regions.sum / rounds / 2, regions.most, works.sum / rounds / 2,
	       works.most);
	return 0;
}
