/* SPDX-License-Identifier: GPL-2.0-only */
/* A PMU whose counts are totals kept in memory, as those of the idle and RDMA modules are. */
#ifndef BLUEFIELD_PMU_SOFT_H
#define BLUEFIELD_PMU_SOFT_H

#include <linux/atomic.h>

#include "../owner/owner.h"

struct bf_pmc_soft {
	struct bf_pmc_owned owned;
	/* The total behind an event. Called on any CPU, and must not wait. */
	u64 (*total)(struct perf_event *event);
	/* Advances whenever the core has finished rearranging our events. */
	atomic64_t epoch;
};

struct bf_pmc_soft_format {
	struct device_attribute attr;
	u64 mask;
};

#define BF_PMC_SOFT_FORMAT(_name, _mask)				\
	(&((struct bf_pmc_soft_format) {				\
		.attr = __ATTR(_name, 0444, bf_pmc_soft_format_show, NULL),	\
		.mask = (_mask),					\
	}).attr.attr)

ssize_t bf_pmc_soft_format_show(struct device *dev, struct device_attribute *attr, char *buf);
void bf_pmc_soft_init(struct bf_pmc_soft *soft, u64 (*total)(struct perf_event *event));
int bf_pmc_soft_event_init(struct perf_event *event);
int bf_pmc_soft_add(struct perf_event *event, int flags);
void bf_pmc_soft_read(struct perf_event *event);

#endif
