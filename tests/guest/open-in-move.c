// SPDX-License-Identifier: GPL-2.0-only
/*
 * Opens events as perf stat does, disabled and then enabled, at many moments while the CPU
 * in a PMU's cpumask goes offline. Then prints a line for each: "refused", or the nanoseconds
 * for which it runs in a tenth of a second.
 *
 *   open-in-move CPUMASK_FILE TYPE CONFIG
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* These are open before the CPU starts to go, and as many again follow. */
#define EARLY		8
#define EVENTS		(2 * EARLY)
#define STEP_US		2000

static int owner(int cpumask)
{
	char text[16] = "";

	if (pread(cpumask, text, sizeof(text) - 1, 0) <= 0)
		err(1, "cannot read the owner");
	return atoi(text);
}

static int open_event(struct perf_event_attr *attr, int cpu)
{
	int event = syscall(SYS_perf_event_open, attr, -1, cpu, -1, 0);

	if (event < 0 && errno != ENODEV)
		err(1, "perf_event_open");
	return event;
}

static unsigned long long running(int event)
{
	unsigned long long words[2];

	if (read(event, words, sizeof(words)) != sizeof(words))
		errx(1, "cannot read the event");
	return words[1];
}

int main(int argc, char **argv)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr), .read_format = PERF_FORMAT_TOTAL_TIME_RUNNING, .disabled = 1,
	};
	unsigned long long before[EVENTS];
	int cpumask, first, events[EVENTS];

	if (argc != 4)
		errx(2, "usage: open-in-move CPUMASK_FILE TYPE CONFIG");
	attr.type = atoi(argv[2]);
	attr.config = strtoull(argv[3], NULL, 0);
	cpumask = open(argv[1], O_RDONLY);
	first = owner(cpumask);
	for (int i = 0; i < EARLY; i++)
		events[i] = open_event(&attr, first);
	puts("ready");
	fflush(stdout);

	while (owner(cpumask) == first)
		usleep(STEP_US / 10);
	for (int i = 0; i < EVENTS; i++) {
		if (i >= EARLY)
			events[i] = open_event(&attr, first);
		usleep(i % EARLY ? 0 : STEP_US);
		ioctl(events[i], PERF_EVENT_IOC_ENABLE, 0);
	}

	sleep(1);
	for (int i = 0; i < EVENTS; i++)
		before[i] = events[i] < 0 ? 0 : running(events[i]);
	usleep(100000);
	for (int i = 0; i < EVENTS; i++) {
		if (events[i] < 0)
			puts("refused");
		else
			printf("%llu\n", running(events[i]) - before[i]);
	}
	return 0;
}
