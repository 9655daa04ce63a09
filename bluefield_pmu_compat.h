/* SPDX-License-Identifier: GPL-2.0-only */
/* Every difference between kernels. scripts/features finds out which apply. */
#ifndef BLUEFIELD_PMU_COMPAT_H
#define BLUEFIELD_PMU_COMPAT_H

#include <linux/hrtimer.h>
#include <linux/perf_event.h>
#include <linux/sched/isolation.h>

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

#endif
