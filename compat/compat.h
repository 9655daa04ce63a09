/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Every difference between kernels, and all that leans on the insides of the perf
 * core. Distributions backport freely, so the versions named here are only a guide:
 * compat/features finds out by compiling.
 */
#ifndef BLUEFIELD_PMU_COMPAT_H
#define BLUEFIELD_PMU_COMPAT_H

#include <linux/hrtimer.h>
#include <linux/sched/isolation.h>
#include <linux/slab.h>

#include "bluefield_pmu_features.h"

struct device;
struct ib_device;
struct perf_event;
struct perf_event_attr;
struct perf_sample_data;
struct pid;
struct pmu;
struct pt_regs;
struct rdma_hw_stats;

/* Before Linux 6.13. */
#ifndef BF_PMC_HAVE_HRTIMER_SETUP
#define hrtimer_setup bf_pmc_hrtimer_setup
void hrtimer_setup(struct hrtimer *timer, enum hrtimer_restart (*function)(struct hrtimer *),
		   clockid_t clock, enum hrtimer_mode mode);
#endif

/*
 * Early 5.4 and 5.10 can overlook a soft timer that is restarted on its own CPU. The newest
 * kernels do not show which CPU that is, and need not.
 */
#ifdef BF_PMC_HAVE_HRTIMER_SETUP
#define bf_pmc_timer_is_here(timer)	((void)(timer), false)
#else
#define bf_pmc_timer_is_here(timer) \
	(READ_ONCE((timer)->base)->cpu_base->cpu == smp_processor_id())
#endif

/* Before 7.0. */
#ifndef kzalloc_obj
#define kzalloc_obj(object, gfp)	kzalloc(sizeof(object), gfp)
#endif

/* Before 5.18. */
#ifndef BF_PMC_HAVE_HK_TYPE
#define HK_TYPE_DOMAIN	HK_FLAG_DOMAIN
#define HK_TYPE_TIMER	HK_FLAG_TIMER
#endif

/* Before 5.10, but for later updates of 5.4. */
#ifndef BF_PMC_HAVE_SYSFS_EMIT
#define sysfs_emit(buf, ...)		bf_pmc_sysfs_emit_at(buf, 0, __VA_ARGS__)
#define sysfs_emit_at			bf_pmc_sysfs_emit_at
__printf(3, 4) int sysfs_emit_at(char *buf, int at, const char *format, ...);
#endif

/* Before 5.9, likewise. We never defer the probe. */
#ifndef BF_PMC_HAVE_DEV_ERR_PROBE
#define dev_err_probe(dev, err, ...)	({ dev_err(dev, __VA_ARGS__); err; })
#endif

/* Before 5.8. */
#ifndef BF_PMC_HAVE_PERFMON_CAPABLE
#define perfmon_capable()		capable(CAP_SYS_ADMIN)
#endif

/* Before 5.7, such a link always has the name of its target. */
#ifndef BF_PMC_HAVE_SYSFS_LINK_NAME
#define compat_only_sysfs_link_entry_to_kobj(kobj, target, name, ...) \
	__compat_only_sysfs_link_entry_to_kobj(kobj, target, name)
#endif

/* Before 5.8, an RDMA client's add returns nothing. */
#ifdef BF_PMC_HAVE_RDMA_ADD_RESULT
#define BF_PMC_RDMA_ADD_TYPE		int
#define BF_PMC_RDMA_ADDED		0
#else
#define BF_PMC_RDMA_ADD_TYPE		void
#define BF_PMC_RDMA_ADDED
#endif

/* Binary attributes became const after 6.12, in two steps. */
#ifdef BF_PMC_HAVE_CONST_BIN_READ
#define BF_PMC_BIN_READ_CONST	const
#else
#define BF_PMC_BIN_READ_CONST
#endif

#ifdef BF_PMC_HAVE_CONST_BIN_ATTRS
#define BF_PMC_BIN_ATTRS_CONST	const
#else
#define BF_PMC_BIN_ATTRS_CONST
#endif

/* shims.c */
void bf_pmc_set_parent(struct pmu *pmu, struct device *parent);
void bf_pmc_set_sampling(struct pmu *pmu, bool samples);
bool bf_pmc_has_extra_config(const struct perf_event_attr *attr);

/* perf_core.c */
bool bf_pmc_core_holds_events(struct pmu *pmu);
void bf_pmc_core_unregister(struct pmu *pmu);
bool bf_pmc_core_is_rotating(struct pmu *pmu, unsigned int cpu);
bool bf_pmc_core_is_leader_off(const struct perf_event *event);
bool bf_pmc_core_can_join(struct perf_event *leader);
bool bf_pmc_core_is_active(const struct perf_event *event);
bool bf_pmc_core_is_off(const struct perf_event *event);
bool bf_pmc_core_is_closed(const struct perf_event *event);
bool bf_pmc_core_is_new(const struct perf_event *event);
bool bf_pmc_core_has_waited(const struct perf_event *event);
unsigned int bf_pmc_core_disable_software(struct perf_event *event, struct pid *thread,
					  bool leader_too);

/* overflow.c; the fields are its own. */
struct bf_pmc_overflow {
	struct hlist_head list;		/* holds only the event */
	void (*output)(struct perf_event *event, struct perf_sample_data *data,
		       struct pt_regs *regs);
	u64 weight;			/* of the samples being emitted */
	unsigned long jiffy;		/* of the last sample */
};

void bf_pmc_overflow_init(struct perf_event *event, struct bf_pmc_overflow *overflow);
bool bf_pmc_overflow(struct perf_event *event, u64 samples, u64 weight, struct pt_regs *regs);

/* rdma_stats.c */
struct rdma_hw_stats *bf_pmc_rdma_alloc_stats(struct ib_device *ibdev, u32 port);
const char *bf_pmc_rdma_stat_name(const struct rdma_hw_stats *stats, int i);
void bf_pmc_rdma_free_stats(struct rdma_hw_stats *stats);

#endif
