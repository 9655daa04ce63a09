/* SPDX-License-Identifier: GPL-2.0-only */
/* What the files of the perf client share. */
#ifndef BLUEFIELD_PMU_PERF_INTERNAL_H
#define BLUEFIELD_PMU_PERF_INTERNAL_H

#include <linux/perf_event.h>
#include <linux/workqueue.h>

#include "../owner/owner.h"
#include "../pool/pool.h"

struct bf_pmc_pmu {
	struct bf_pmc_owned owned;
	struct bf_pmc_block *block;
	u64 config_bits;		/* of perf_event_attr.config, that the block takes */
	const struct attribute_group *groups[6];
	struct bf_pmc_event_files *events;
	char name[32];
	struct list_head node;		/* during probe */
	bool registered;
	struct delayed_work first_use;

	/* precedence.c */
	struct bf_pmc_flexible flexible;
	atomic_t yielding;		/* while not 0, unpinned events get no counter */
	struct work_struct reschedule;

	raw_spinlock_t lock;		/* for the rest */
	struct list_head parked;
	unsigned long crowded_until;	/* in jiffies: events are being multiplexed */
	bool repack;			/* a chained event has just found no whole pair */
};

#define to_bf_pmc_pmu(p)	container_of(p, struct bf_pmc_pmu, owned.pmu)

struct bf_pmc_sampler;

/* In perf_event.pmu_private. */
struct bf_pmc_event {
	struct bf_pmc_open_event open;	/* must be first */
	struct bf_pmc_ref ref;		/* has a counter while scheduled or parked */
	struct bf_pmc_sampler *sampler;
	local64_t unsampled;		/* counted, but in no sample yet */
	unsigned int cpu;		/* that parked it */
	bool has_begun;			/* it has had a counter */
	bool has_run;			/* on its present counter, before it was parked */
	bool in_transit;		/* parked by a CPU that the events are leaving */
	bool pinned;			/* when it was last added */
	u16 config;
};

/* first_use.c */
void bf_pmc_first_use_init(struct bf_pmc_pmu *pmu);
int bf_pmc_open_block(struct bf_pmc_pmu *pmu);
void bf_pmc_open_block_soon(struct bf_pmc_pmu *pmu);
u16 bf_pmc_usable_config(const struct bf_pmc_block *block, u16 config);

/* parking.c */
void bf_pmc_collect(struct perf_event *event, u64 total);
int bf_pmc_claim(struct perf_event *event);
void bf_pmc_park(struct perf_event *event, bool undone);
void bf_pmc_release(struct perf_event *event);
void bf_pmc_end_round(struct bf_pmc_pmu *pmu);
void bf_pmc_end_migration(struct bf_pmc_owned *owned, unsigned int from);

/* precedence.c */
void bf_pmc_precedence_init(struct bf_pmc_pmu *pmu);
bool bf_pmc_is_dummy(const struct perf_event *event);
ssize_t bf_pmc_show_pinned(struct bf_pmc_pmu *pmu, char *buf);

/* event_files.c */
int bf_pmc_events_init(struct bf_pmc_pmu *pmu, const struct list_head *earlier);
const struct attribute_group *bf_pmc_events_group(const struct bf_pmc_pmu *pmu);
void bf_pmc_events_registered(struct bf_pmc_pmu *pmu);

/* sysfs.c */
void bf_pmc_sysfs_init(struct bf_pmc_pmu *pmu);

/* sample.c */
#ifdef CONFIG_BLUEFIELD_PMU_SAMPLING
int bf_pmc_sample_init(struct perf_event *event);
void bf_pmc_sample_start(struct bf_pmc_sampler *sampler);
void bf_pmc_sample_stop(struct bf_pmc_sampler *sampler);
int bf_pmc_sample_check_period(struct perf_event *event, u64 period);
void bf_pmc_sample_free(struct bf_pmc_sampler *sampler);
#else
static inline int bf_pmc_sample_init(struct perf_event *event) { return -EOPNOTSUPP; }
static inline void bf_pmc_sample_start(struct bf_pmc_sampler *sampler) { }
static inline void bf_pmc_sample_stop(struct bf_pmc_sampler *sampler) { }
static inline void bf_pmc_sample_free(struct bf_pmc_sampler *sampler) { }
#define bf_pmc_sample_check_period	NULL
#endif

#endif
