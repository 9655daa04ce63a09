// SPDX-License-Identifier: GPL-2.0-only
/* The state and the helpers that stress.h declares. */
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>

#include "stress.h"

struct shared *shared;
struct block blocks[BFSIM_MAX_BLOCKS];
unsigned int nr_blocks, nr_cpus;
const char *hwmon;

unsigned int below(unsigned int limit)
{
	return random() % limit;
}

bool one_in(unsigned int n)
{
	return !below(n);
}

const struct block *pick_block(void)
{
	return &blocks[one_in(4) ? below(nr_blocks) : shared->busiest];
}

const char *path(const char *format, ...)
{
	static char text[256];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	return text;
}

int put_text(const char *file, const char *text)
{
	int fd = open(file, O_WRONLY), error;

	if (fd < 0)
		return errno;
	error = write(fd, text, strlen(text)) < 0 ? errno : 0;
	close(fd);
	return error;
}

int put_number(const char *file, unsigned long number)
{
	char text[24];

	snprintf(text, sizeof(text), "%lu\n", number);
	return put_text(file, text);
}

long get_number(const char *file)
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

long pmu_number(const struct block *block, const char *file)
{
	return get_number(path(DEVICES "/%s/%s", block->pmu, file));
}

const char *legacy_file(const struct block *block, const char *name, int slot)
{
	if (slot < 0)
		return path("%s/%s/%s", hwmon, block->name, name);
	return path("%s/%s/%s%d", hwmon, block->name, name, slot);
}

uint64_t truth(const struct block *block, uint64_t config)
{
	return bfsim(BFSIM_TRUTH, block->model,
		     config & CONFIG_CLOCK ? BFSIM_CLOCK : config & 0xff).value[0];
}

struct perf_event_attr attr_for(const struct block *block, uint64_t config)
{
	return (struct perf_event_attr){
		.size = sizeof(struct perf_event_attr),
		.type = block->type,
		.config = config,
		.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
	};
}

int open_event(struct perf_event_attr *attr, int pid, int cpu, int group)
{
	return syscall(SYS_perf_event_open, attr, pid, cpu, group, PERF_FLAG_FD_CLOEXEC);
}
