// SPDX-License-Identifier: GPL-2.0-only
/*
 * Loads a CPU, and prints the time that passed, an idle_residency event's count
 * and the kernel's own idle time for that CPU, all in nanoseconds.
 */
#define _GNU_SOURCE
#include <err.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define SETTLE_US	20000
#define MAX_SKEW_NS	500000

struct sample {
	long long time, event, kernel;
};

static long long now(void)
{
	struct timespec ts;

	clock_gettime(CLOCK_MONOTONIC, &ts);
	return ts.tv_sec * 1000000000LL + ts.tv_nsec;
}

static void pin(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	if (sched_setaffinity(0, sizeof(set), &set))
		err(1, "CPU %d", cpu);
}

static void load(int percent, int period_ms)
{
	for (;;) {
		long long end = now() + period_ms * 10000LL * percent;

		/* The emulator is slow to read the clock. */
		while (now() < end)
			for (int i = 0; i < 10000; i++)
				asm volatile("");
		if (!percent)
			pause();
		else if (percent < 100)
			usleep(period_ms * 10 * (100 - percent));
	}
}

/* The emulator runs the CPUs in turn, and may do so between the two readings. */
static struct sample take(int event, const char *witness)
{
	struct sample sample;

	do {
		FILE *file = fopen(witness, "r");

		sample.time = now();
		if (!file || fscanf(file, "%lld", &sample.kernel) != 1)
			err(1, "%s", witness);
		if (read(event, &sample.event, sizeof(sample.event)) != sizeof(sample.event))
			err(1, "reading the event");
		fclose(file);
	} while (now() - sample.time > MAX_SKEW_NS);

	sample.kernel *= 1000;
	return sample;
}

int main(int argc, char **argv)
{
	struct perf_event_attr attr = { .size = sizeof(attr) };
	struct sample first, last;
	char witness[64];
	int cpu, event;
	pid_t child;

	if (argc != 7)
		errx(2, "usage: idle-load TYPE CONFIG CPU PERCENT PERIOD_MS WINDOW_MS");
	attr.type = atoi(argv[1]);
	attr.config = strtoull(argv[2], NULL, 0);
	cpu = atoi(argv[3]);
	snprintf(witness, sizeof(witness), "/sys/kernel/debug/idle_witness/cpu%d", cpu);

	pin(!cpu);
	event = syscall(SYS_perf_event_open, &attr, -1, 0, -1, 0);
	if (event < 0)
		err(1, "perf_event_open");

	child = fork();
	if (child < 0)
		err(1, "fork");
	if (!child) {
		pin(cpu);
		load(atoi(argv[4]), atoi(argv[5]));
	}

	usleep(SETTLE_US);
	first = take(event, witness);
	usleep(atoi(argv[6]) * 1000);
	last = take(event, witness);
	kill(child, SIGKILL);

	printf("%lld %lld %lld\n", last.time - first.time, last.event - first.event,
	       last.kernel - first.kernel);
	return 0;
}
