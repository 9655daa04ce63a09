/* SPDX-License-Identifier: GPL-2.0-only */
/* What the processes of a stress run share. */
#ifndef STRESS_H
#define STRESS_H

#include <errno.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>

#include "bfsim.h"

#define DEVICES		"/sys/bus/event_source/devices"
#define MAX_CODES	64
#define CONFIG_CLOCK	0x100
#define CONFIG_CHAIN	0x200

#define LENGTH(array)	(sizeof(array) / sizeof(*(array)))

/* In the order of stress/run.py. */
enum family { PERFMON, L3, PCIE, CRSPACE };

struct block {
	char name[BFSIM_NAME_SIZE];
	char pmu[BFSIM_NAME_SIZE];
	unsigned int family;
	unsigned int nr_codes;
	unsigned int codes[MAX_CODES];	/* the first is the witness's */
	unsigned int model;
	unsigned int type;
	unsigned int counters;
	bool chains;
};

static struct shared {
	atomic_ulong operations;
	atomic_uint busiest;		/* the block that draws most of them */
	atomic_bool unloading;		/* the driver comes and goes, so any call may fail */
	atomic_ulong opens;
	atomic_ulong members;
	atomic_ulong samplers;
	atomic_ulong bad_opens;
	atomic_ulong reads;
	atomic_ulong ioctls;
	atomic_ulong closes;
	atomic_ulong legacy_writes;
	atomic_ulong legacy_reads;
	atomic_ulong kills;
	atomic_ulong hotplugs;
	atomic_ulong moves;
	atomic_ulong refused_unloads;
	atomic_ulong unloads;
	atomic_ulong samples;
	atomic_ulong multiplexed_reads;
	atomic_ulong witness_checks;
	atomic_ulong witness_wraps;
	atomic_ulong l3_checks;
	atomic_ulong l3_misses;
} *shared;

static struct block blocks[BFSIM_MAX_BLOCKS];
static unsigned int nr_blocks, nr_cpus;
static const char *hwmon;

static unsigned int below(unsigned int limit)
{
	return random() % limit;
}

static bool one_in(unsigned int n)
{
	return !below(n);
}

/* The result lasts until the next call. */
static __attribute__((format(printf, 1, 2))) const char *path(const char *format, ...)
{
	static char text[256];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	return text;
}

/* Returns 0 or an errno. */
static int put_text(const char *file, const char *text)
{
	int fd = open(file, O_WRONLY), error;

	if (fd < 0)
		return errno;
	error = write(fd, text, strlen(text)) < 0 ? errno : 0;
	close(fd);
	return error;
}

static int put_number(const char *file, unsigned long number)
{
	char text[24];

	snprintf(text, sizeof(text), "%lu\n", number);
	return put_text(file, text);
}

/* Returns a negative errno if the file cannot be read. */
static long get_number(const char *file)
{
	int fd = open(file, O_RDONLY);
	char text[64] = "";
	long number;

	if (fd < 0)
		return -errno;
	number = read(fd, text, sizeof(text) - 1) < 0 ? -errno : strtol(text, NULL, 0);
	close(fd);
	return number;
}

static long pmu_number(const struct block *block, const char *file)
{
	return get_number(path(DEVICES "/%s/%s", block->pmu, file));
}

static uint64_t truth(const struct block *block, uint64_t config)
{
	return bfsim(BFSIM_TRUTH, block->model,
		     config & CONFIG_CLOCK ? BFSIM_CLOCK : config & 0xff).value[0];
}

struct reading {
	uint64_t value, enabled, running;
};

static struct perf_event_attr attr_for(const struct block *block, uint64_t config)
{
	return (struct perf_event_attr){
		.size = sizeof(struct perf_event_attr),
		.type = block->type,
		.config = config,
		.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
	};
}

static int open_event(struct perf_event_attr *attr, int pid, int cpu, int group)
{
	return syscall(SYS_perf_event_open, attr, pid, cpu, group, PERF_FLAG_FD_CLOEXEC);
}

#endif
