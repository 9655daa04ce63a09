// SPDX-License-Identifier: GPL-2.0-only
/*
 * The perf callbacks of a PMU whose counts are totals kept in memory. There is
 * no counter to claim, so any group fits and nothing is multiplexed.
 */
#include <linux/bitops.h>
#include <linux/module.h>

#include "../compat/compat.h"
#include "soft.h"

ssize_t bf_pmc_soft_format_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	u64 mask = container_of(attr, struct bf_pmc_soft_format, attr)->mask;
	int low = __ffs64(mask), high = fls64(mask) - 1;

	if (low == high)
		return sysfs_emit(buf, "config:%d\n", low);
	return sysfs_emit(buf, "config:%d-%d\n", low, high);
}

static struct bf_pmc_soft *to_bf_pmc_soft(struct pmu *pmu)
{
	return container_of(pmu, struct bf_pmc_soft, owned.pmu);
}

int bf_pmc_soft_event_init(struct perf_event *event)
{
	int ret = bf_pmc_owner_event_init(event);

	if (ret)
		return ret;
	if (is_sampling_event(event))
		return -EOPNOTSUPP;

	/* Memory looks the same from every CPU, so spare the owner an interrupt. */
	event->event_caps |= PERF_EV_CAP_READ_ACTIVE_PKG;
	event->hw.state = PERF_HES_STOPPED;
	return 0;
}

void bf_pmc_soft_read(struct perf_event *event)
{
	struct hw_perf_event *hwc = &event->hw;
	u64 prev, now;

	if (hwc->state & PERF_HES_STOPPED)
		return;

	do {
		prev = local64_read(&hwc->prev_count);
		now = to_bf_pmc_soft(event->pmu)->total(event);
		/* A total that is read while it changes may be a little off. No count may fall. */
		if ((s64)(now - prev) <= 0)
			return;
	} while (local64_cmpxchg(&hwc->prev_count, prev, now) != prev);

	local64_add(now - prev, &event->count);
}

/*
 * The core stops and restarts every event when it adds another or changes CPU.
 * What a total gains meanwhile, a whole RDMA poll perhaps, still belongs to the
 * event. So it takes a new baseline only if it was stopped in an earlier epoch,
 * which hw.config records.
 */
static void bf_pmc_soft_start(struct perf_event *event, int flags)
{
	struct bf_pmc_soft *soft = to_bf_pmc_soft(event->pmu);
	struct hw_perf_event *hwc = &event->hw;

	if (!(hwc->state & PERF_HES_STOPPED))
		return;

	if (hwc->config != atomic64_read(&soft->epoch))
		local64_set(&hwc->prev_count, soft->total(event));
	hwc->state = 0;
}

static void bf_pmc_soft_stop(struct perf_event *event, int flags)
{
	struct hw_perf_event *hwc = &event->hw;

	if (hwc->state & PERF_HES_STOPPED)
		return;

	event->pmu->read(event);
	hwc->config = atomic64_read(&to_bf_pmc_soft(event->pmu)->epoch);
	hwc->state = PERF_HES_STOPPED | PERF_HES_UPTODATE;
}

int bf_pmc_soft_add(struct perf_event *event, int flags)
{
	const struct bf_pmc_open_event *open = event->pmu_private;

	if (!bf_pmc_owner_may_add(event))
		return -EAGAIN;
	if (flags & PERF_EF_START && !READ_ONCE(open->held))
		bf_pmc_soft_start(event, flags);
	return 0;
}

/* The core calls pmu_enable only for a PMU that has both. */
static void bf_pmc_soft_disable(struct pmu *pmu)
{
}

static void bf_pmc_soft_enable(struct pmu *pmu)
{
	if (READ_ONCE(to_bf_pmc_owned(pmu)->leaving) == BF_PMC_ANY_CPU)
		atomic64_inc(&to_bf_pmc_soft(pmu)->epoch);
}

static void bf_pmc_soft_migrated(struct bf_pmc_owned *owned, unsigned int from)
{
	bf_pmc_soft_enable(&owned->pmu);
}

/* The caller adds event_init and attr_groups, and may wrap add and read. */
void bf_pmc_soft_init(struct bf_pmc_soft *soft, u64 (*total)(struct perf_event *event))
{
	soft->owned.pmu = (struct pmu) {
		.module		= THIS_MODULE,
		.task_ctx_nr	= perf_invalid_context,
		.capabilities	= PERF_PMU_CAP_NO_NMI,
		.pmu_enable	= bf_pmc_soft_enable,
		.pmu_disable	= bf_pmc_soft_disable,
		.add		= bf_pmc_soft_add,
		.del		= bf_pmc_soft_stop,
		.start		= bf_pmc_soft_start,
		.stop		= bf_pmc_soft_stop,
		.read		= bf_pmc_soft_read,
	};
	soft->owned.migrated = bf_pmc_soft_migrated;
	soft->total = total;
	/* A new event's hw.config is 0, which must not pass for the present epoch. */
	atomic64_set(&soft->epoch, 1);
}
