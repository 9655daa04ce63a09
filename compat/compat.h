/* SPDX-License-Identifier: GPL-2.0-only */
/* Every difference between kernels. compat/features finds out which apply. */
#ifndef BLUEFIELD_PMU_COMPAT_H
#define BLUEFIELD_PMU_COMPAT_H

#include <linux/hrtimer.h>
#include <linux/perf_event.h>
#include <linux/sched/isolation.h>
#include <linux/slab.h>

#include "bluefield_pmu_features.h"

#ifndef BF_PMC_HAVE_HRTIMER_SETUP
static inline void hrtimer_setup(struct hrtimer *timer,
				 enum hrtimer_restart (*function)(struct hrtimer *),
				 clockid_t clock, enum hrtimer_mode mode)
{
	hrtimer_init(timer, clock, mode);
	timer->function = function;
}
#endif

#ifndef kzalloc_obj
#define kzalloc_obj(object, gfp)	kzalloc(sizeof(object), gfp)
#endif

#ifndef BF_PMC_HAVE_HK_TYPE
#define HK_TYPE_DOMAIN	HK_FLAG_DOMAIN
#define HK_TYPE_TIMER	HK_FLAG_TIMER
#endif

static inline void bf_pmc_set_parent(struct pmu *pmu, struct device *parent)
{
#ifdef BF_PMC_HAVE_PMU_PARENT
	pmu->parent = parent;
#endif
}

/* The core's state for one PMU on one CPU, and whether an event refers to it. */
#if defined(BF_PMC_HAVE_CPU_PMU_CONTEXT_POINTER)
static inline struct perf_cpu_pmu_context *bf_pmc_context(struct pmu *pmu, unsigned int cpu)
{
	/* Some kernels have the annotation on the wrong pointer. */
	void __percpu *contexts = (__force void __percpu *)pmu->cpu_pmu_context;
	struct perf_cpu_pmu_context **context = per_cpu_ptr(contexts, cpu);

	return *context;
}

/* The PMU itself holds a reference from the first event on. */
#define bf_pmc_context_in_use(context)	(atomic_read(&(context)->epc.refcount) > 1)
#elif defined(BF_PMC_HAVE_CPU_PMU_CONTEXT)
#define bf_pmc_context(pmu, cpu)	per_cpu_ptr((pmu)->cpu_pmu_context, cpu)
#define bf_pmc_context_in_use(context)	READ_ONCE((context)->epc.ctx)
#else
#define bf_pmc_context(pmu, cpu)	per_cpu_ptr((pmu)->pmu_cpu_context, cpu)
#define bf_pmc_context_in_use(context)	(refcount_read(&(context)->ctx.refcount) > 1)
#endif

static inline bool bf_pmc_has_extra_config(const struct perf_event_attr *attr)
{
	u64 bits = attr->config1 | attr->config2;

#ifdef BF_PMC_HAVE_CONFIG3
	bits |= attr->config3;
#endif
#ifdef BF_PMC_HAVE_CONFIG4
	bits |= attr->config4;
#endif
	return bits;
}

/* Proposed as the opposite of PERF_PMU_CAP_NO_INTERRUPT. */
#ifndef PERF_PMU_CAP_SAMPLING
#define PERF_PMU_CAP_SAMPLING	0
#endif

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

/* Only for files that have included <rdma/ib_verbs.h>, which is large. */
#ifdef IB_VERBS_H

/* Port 0 is the device as a whole. Returns NULL if there are no counters. */
static inline struct rdma_hw_stats *bf_pmc_rdma_alloc_stats(struct ib_device *ibdev, u32 port)
{
	const struct ib_device_ops *ops = &ibdev->ops;

#ifdef BF_PMC_HAVE_RDMA_PORT_STATS
	if (!port)
		return ops->alloc_hw_device_stats ? ops->alloc_hw_device_stats(ibdev) : NULL;
	return ops->alloc_hw_port_stats ? ops->alloc_hw_port_stats(ibdev, port) : NULL;
#else
	return ops->alloc_hw_stats ? ops->alloc_hw_stats(ibdev, port) : NULL;
#endif
}

/* Returns NULL for an optional counter, which hw_counters does not show either. */
static inline const char *bf_pmc_rdma_stat_name(const struct rdma_hw_stats *stats, int i)
{
#ifdef BF_PMC_HAVE_RDMA_STAT_DESC
	return stats->descs[i].flags & IB_STAT_FLAG_OPTIONAL ? NULL : stats->descs[i].name;
#else
	return stats->names[i];
#endif
}

#ifndef BF_PMC_HAVE_RDMA_STAT_DESC
#define rdma_free_hw_stats_struct	kfree
#endif

#endif /* IB_VERBS_H */

#endif
