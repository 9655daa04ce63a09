/* SPDX-License-Identifier: GPL-2.0-only */
/* What the processes of a stress run share. */
#ifndef STRESS_H
#define STRESS_H

#include <linux/perf_event.h>
#include <stdatomic.h>
#include <stdbool.h>

#include "bfsim.h"

#define DEVICES		"/sys/bus/event_source/devices"
#define FAKE_RDMA	"/sys/kernel/debug/fake_rdma/mlx5"
#define MAX_CODES	64
#define MAX_MODULES	3
#define CONFIG_CLOCK	0x100
#define CONFIG_CHAIN	0x200
#define CONFIG_COUNTER	0xffff		/* of an RDMA event */
#define CONFIG_BYCORE	(1ULL << 33)
/* Pinned events count only a block's first codes, so it is known how much room they leave. */
#define PINNED_CODES	2
#define MILLISECOND	1000000LL
/* It only tells a slow host from a hang. */
#define PATIENCE	(120 * BFSIM_SECOND)

#define LENGTH(array)	(sizeof(array) / sizeof(*(array)))

/* A check that cannot hold while the modules come and go. */
#define expect(condition, format, ...) do { \
	if (!(condition) && !shared->unloading) \
		errx(1, format, ##__VA_ARGS__); \
} while (0)

/* For what must happen sooner or later. */
#define await(condition, format, ...) do { \
	int64_t limit = now() + PATIENCE; \
	while (!(condition)) { \
		if (now() > limit) \
			errx(1, format, ##__VA_ARGS__); \
		usleep(10000); \
	} \
} while (0)

/* In the order of stress/run.py. The last two are the PMUs of the other modules. */
enum family { PERFMON, L3, PCIE, CRSPACE, IDLE, RDMA };

struct block {
	char name[BFSIM_NAME_SIZE];	/* in ACPI, or else the module's */
	char pmu[BFSIM_NAME_SIZE];
	unsigned int family;
	unsigned int nr_codes;
	uint64_t codes[MAX_CODES];	/* the first is the witness's */
	unsigned int model;
	unsigned int type;
	unsigned int counters;
	bool chains;
};

struct reading {
	uint64_t value, enabled, running;
};

/* In memory that all the processes map. */
struct shared {
	atomic_ulong operations;
	atomic_uint busiest;		/* the block that draws most of them */
	atomic_bool unloading;		/* the modules come and go, so any call may fail */
	atomic_bool hushed;		/* the workers wait */
	atomic_uint moving;		/* CPU hotplug; these two rise at start and end, */
	atomic_uint pausing;		/* and so are odd meanwhile */
	atomic_ulong rdma_fed;		/* the fake device's total, which the driver trails */
	atomic_ulong rdma_seen;
	atomic_uint slips_of[BFSIM_MAX_BLOCKS];
	/* Calls of enable_late(), for each block. */
	atomic_uint late_begun[BFSIM_MAX_BLOCKS], late_ended[BFSIM_MAX_BLOCKS];

	/* The rest only tell how often each thing happened. */
	atomic_ulong opens;
	atomic_ulong members;
	atomic_ulong samplers;
	atomic_ulong bad_opens;
	atomic_ulong reads;
	atomic_ulong ioctls;
	atomic_ulong closes;
	atomic_ulong late_pins;
	atomic_ulong idle_opens;
	atomic_ulong rdma_opens;
	atomic_ulong legacy_writes;
	atomic_ulong legacy_reads;
	atomic_ulong scripts;
	atomic_ulong kills;
	atomic_ulong rounds;
	atomic_ulong hotplugs;
	atomic_ulong crowded_replugs;
	atomic_ulong moves;
	atomic_ulong firmware_changes;
	atomic_ulong refused_unloads;
	atomic_ulong unloads;
	atomic_ulong samples;
	atomic_ulong recordings;
	atomic_ulong stopped_recordings;
	atomic_ulong multiplexed_reads;
	atomic_ulong disabled_reads;
	atomic_ulong slips;
	atomic_ulong intervals;
	atomic_ulong uneven_intervals;
	atomic_ulong moved_intervals;
	atomic_ulong uneven_moved_intervals;
	atomic_ulong witness_checks;
	atomic_ulong witness_wraps;
	atomic_ulong l3_checks;
	atomic_ulong l3_misses;
	atomic_ulong rdma_lumps;
};

extern struct shared *shared;
/* The chip's blocks come first, and then a PMU for each other module. */
extern struct block blocks[BFSIM_MAX_BLOCKS];
extern unsigned int nr_blocks, nr_chip_blocks, nr_cpus;
extern const char *hwmon;

unsigned int below(unsigned int limit);
bool one_in(unsigned int n);
const struct block *pick_block(void);
const struct block *pick_chip_block(void);
bool on_chip(const struct block *block);

int64_t now(void);
/* Whether another @every operations have been done since @last. */
bool due(unsigned long *last, unsigned long every);
/* Whether @phase, which is shared->moving or ->pausing, was even at @then and still is the same. */
bool calm_since(unsigned int then, unsigned int phase);
bool run_on(unsigned int cpu);
void change_cpu(void);
void set_online(unsigned int cpu, bool online);

/* The result of either lasts until the next call. A negative @slot is none. */
const char *path(const char *format, ...) __attribute__((format(printf, 1, 2)));
const char *legacy_file(const struct block *block, const char *name, int slot);

/* These return 0 or an errno. */
int put_text(const char *file, const char *text);
int put_number(const char *file, unsigned long number);

/* These return a negative errno if the file cannot be read. */
long get_number(const char *file);
long pmu_number(const struct block *block, const char *file);

/* No event gains more than truth() at its end less floor_of_truth() at its start. */
uint64_t truth(const struct block *block, uint64_t config);
uint64_t floor_of_truth(const struct block *block, uint64_t config);

struct perf_event_attr attr_for(const struct block *block, uint64_t config);
void make_software(struct perf_event_attr *attr);
int open_event(struct perf_event_attr *attr, int pid, int cpu, int group);
/* Returns false for a pinned event that has no counter. */
bool read_event(int fd, struct reading *reading);

#endif
