/* SPDX-License-Identifier: GPL-2.0-only */
/* What the files of the perf client share. */
#ifndef BLUEFIELD_PMU_PERF_H
#define BLUEFIELD_PMU_PERF_H

#include <linux/perf_event.h>

#include "../bluefield_pmu.h"

struct bf_pmc_pmu {
	struct bf_pmc_owned owned;
	struct bf_pmc_block *block;
	const struct attribute_group *groups[5];
	char name[32];
	struct list_head node;		/* during probe */
	bool registered;

	raw_spinlock_t lock;		/* for the rest */
	struct list_head parked;
	unsigned int round;		/* of scheduling, which pmu_enable ends */
	bool repack;
};

static inline struct bf_pmc_pmu *to_bf_pmc_pmu(struct pmu *pmu)
{
	return container_of(pmu, struct bf_pmc_pmu, owned.pmu);
}

/* The bits of perf_event_attr.config that mean something to the block. */
static inline u64 bf_pmc_config_bits(const struct bf_pmc_block *block)
{
	return BF_PMC_EVENT | (block->family->kind == BF_PMC_KIND_CRSPACE ? BF_PMC_CLOCK : 0) |
	       (block->chainable ? BF_PMC_CHAIN : 0);
}

struct bf_pmc_sampler;

/* In perf_event.pmu_private. */
struct bf_pmc_event {
	struct bf_pmc_counter *counter;	/* while scheduled or parked */
	struct bf_pmc_sampler *sampler;
	local64_t unsampled;		/* counted, but in no sample yet */
	struct list_head parked;
	unsigned int round;		/* in which it was added */
	unsigned int cpu;		/* that parked it */
	bool pinned;			/* when it was parked */
	u16 config;
};

/* bluefield_pmu_sysfs.c */
int bf_pmc_sysfs_init(struct bf_pmc_pmu *pmu, const struct bf_pmc_pmu *previous);

/* bluefield_pmu_sample.c */
int bf_pmc_sample_init(struct perf_event *event);
void bf_pmc_sample_start(struct bf_pmc_sampler *sampler);
void bf_pmc_sample_stop(struct bf_pmc_sampler *sampler);
int bf_pmc_sample_check_period(struct perf_event *event, u64 period);
void bf_pmc_sample_free(struct bf_pmc_sampler *sampler);

#endif
