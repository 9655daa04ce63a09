// SPDX-License-Identifier: GPL-2.0-only
/* Public interfaces that only some of the supported kernels have. */
#include <linux/perf_event.h>

#include "compat.h"

#ifndef BF_PMC_HAVE_HRTIMER_SETUP
void hrtimer_setup(struct hrtimer *timer, enum hrtimer_restart (*function)(struct hrtimer *),
		   clockid_t clock, enum hrtimer_mode mode)
{
	hrtimer_init(timer, clock, mode);
	timer->function = function;
}
#endif

#ifndef BF_PMC_HAVE_SYSFS_EMIT
int sysfs_emit_at(char *buf, int at, const char *format, ...)
{
	va_list args;
	int length;

	va_start(args, format);
	length = vscnprintf(buf + at, PAGE_SIZE - at, format, args);
	va_end(args);
	return length;
}
#endif

/* Since Linux 6.5. Before that, every PMU is at the top of /sys/devices. */
void bf_pmc_set_parent(struct pmu *pmu, struct device *parent)
{
#ifdef BF_PMC_HAVE_PMU_PARENT
	pmu->parent = parent;
#endif
}

/* Kernels up to 7.3 ask a PMU to say that it cannot sample. The opposite flag is proposed. */
void bf_pmc_set_sampling(struct pmu *pmu, bool samples)
{
#ifdef PERF_PMU_CAP_SAMPLING
	if (samples)
		pmu->capabilities |= PERF_PMU_CAP_SAMPLING;
#else
	if (!samples)
		pmu->capabilities |= PERF_PMU_CAP_NO_INTERRUPT;
#endif
}

/* Whether any config word but the first is set. config3 came with 6.3, and config4 after 6.12. */
bool bf_pmc_has_extra_config(const struct perf_event_attr *attr)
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
