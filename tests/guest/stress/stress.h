/* SPDX-License-Identifier: GPL-2.0-only */
/* What the processes of a stress run share. */
#ifndef STRESS_H
#define STRESS_H

#include <linux/perf_event.h>
#include <stdatomic.h>
#include <stdbool.h>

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

/* In memory that all the processes map. */
struct shared {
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
};

extern struct shared *shared;
extern struct block blocks[BFSIM_MAX_BLOCKS];
extern unsigned int nr_blocks, nr_cpus;
extern const char *hwmon;

unsigned int below(unsigned int limit);
bool one_in(unsigned int n);
const struct block *pick_block(void);

/* The result of either lasts until the next call. A negative @slot is none. */
const char *path(const char *format, ...) __attribute__((format(printf, 1, 2)));
const char *legacy_file(const struct block *block, const char *name, int slot);

/* These return 0 or an errno. */
int put_text(const char *file, const char *text);
int put_number(const char *file, unsigned long number);

/* These return a negative errno if the file cannot be read. */
long get_number(const char *file);
long pmu_number(const struct block *block, const char *file);

uint64_t truth(const struct block *block, uint64_t config);
struct perf_event_attr attr_for(const struct block *block, uint64_t config);
int open_event(struct perf_event_attr *attr, int pid, int cpu, int group);

#endif
