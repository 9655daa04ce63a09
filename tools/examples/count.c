// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Counting inside a program, without bfpmu: what one memory controller of a BlueField-3 reads and
 * writes during a loop. The counters see the whole chip, so others' traffic is in the figures too.
 *
 * usage: count [PMU EVENT...]
 */
#include <err.h>
#include <linux/perf_event.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#define MAX_EVENTS	8
#define LOOP_BYTES	(32 << 20)

/* What read() gives for the group's first event, with the read_format below. */
struct reading {
	uint64_t nr, enabled, running;
	uint64_t values[MAX_EVENTS];
};

static unsigned char buffer[LOOP_BYTES];

static int read_sysfs(const char *pmu, const char *subdir, const char *name, const char *format)
{
	char path[256];
	FILE *file;
	int value;

	snprintf(path, sizeof(path), "/sys/bus/event_source/devices/%s/%s%s", pmu, subdir, name);
	file = fopen(path, "r");
	if (!file)
		err(1, "%s", path);
	if (fscanf(file, format, &value) != 1)
		errx(1, "%s is not of the form %s", path, format);
	fclose(file);
	return value;
}

/* A block belongs to no process, and is counted from the CPU that its PMU names. */
static int open_event(const char *pmu, const char *event, int leader)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = read_sysfs(pmu, "", "type", "%d"),
		.config = read_sysfs(pmu, "events/", event, "event=%i"),
		.read_format = PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED |
			       PERF_FORMAT_TOTAL_TIME_RUNNING,
	};
	int fd = syscall(SYS_perf_event_open, &attr, -1, read_sysfs(pmu, "", "cpumask", "%d"),
			 leader, PERF_FLAG_FD_CLOEXEC);

	if (fd < 0)
		err(1, "cannot open %s/%s/", pmu, event);
	return fd;
}

static void read_group(int leader, struct reading *reading)
{
	if (read(leader, reading, sizeof(*reading)) <= 0)
		err(1, "cannot read the counts");
}

int main(int argc, char **argv)
{
	static char * const usual[] = {
		"bf_pmc_mss_0", "skylib_ddn_tx_flits", "skylib_ddn_rx_flits", NULL,
	};
	char * const *words = argc > 1 ? argv + 1 : usual;
	char * const *events = words + 1;
	struct reading before, after;
	int i, leader;

	if (argc == 2 || argc > MAX_EVENTS + 2)
		errx(2, "give a PMU and up to %d of its events", MAX_EVENTS);
	leader = open_event(words[0], events[0], -1);
	for (i = 1; events[i]; i++)
		open_event(words[0], events[i], leader);

	read_group(leader, &before);
	for (i = 0; i < LOOP_BYTES; i += 64)
		__atomic_fetch_add(&buffer[i], 1, __ATOMIC_RELAXED);
	read_group(leader, &after);

	/* If the block has too few counters for all its users, they are multiplexed. */
	if (after.running - before.running != after.enabled - before.enabled)
		errx(1, "the events were multiplexed, so their counts are of part of the time");
	for (i = 0; events[i]; i++)
		printf("%s %lu\n", events[i], after.values[i] - before.values[i]);
	printf("seconds %.9f\n", (after.enabled - before.enabled) / 1e9);
	return 0;
}
