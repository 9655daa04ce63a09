// SPDX-License-Identifier: GPL-2.0-only
/*
 * Opens a block for its first event. That sleeps, so event_init is the place for it.
 * But the core calls event_init before it has checked that the user may count
 * system-wide, and a first access could hang the chip. So for a user without the
 * capability it waits until the core adds the event, and thereby shows its consent.
 */
#include <linux/capability.h>

#include "../compat/compat.h"
#include "internal.h"

/* From event_init. perf takes -ENXIO for "not supported", and goes on with its other events. */
int bf_pmc_open_block(struct bf_pmc_pmu *pmu)
{
	enum bf_pmc_state state = bf_pmc_pool_state(pmu->block);

	if (state != BF_PMC_OPEN && perfmon_capable())
		return bf_pmc_pool_open(pmu->block);
	return state == BF_PMC_CLOSED ? -ENXIO : 0;
}

/* From an add, which then fails. The core tries again, and the event's times show the delay. */
void bf_pmc_open_block_soon(struct bf_pmc_pmu *pmu)
{
	/* With no delay this would wake a worker, which must not happen under the core's locks. */
	if (bf_pmc_pool_state(pmu->block) == BF_PMC_UNUSED)
		queue_delayed_work(system_freezable_wq, &pmu->first_use, 1);
}

static void bf_pmc_first_use(struct work_struct *work)
{
	bf_pmc_pool_open(container_of(work, struct bf_pmc_pmu, first_use.work)->block);
}

void bf_pmc_first_use_init(struct bf_pmc_pmu *pmu)
{
	INIT_DELAYED_WORK(&pmu->first_use, bf_pmc_first_use);
}

/*
 * What to ask the pool for. A PMU offers chaining before the block has been tried. Unless
 * it is known to work, the event does without: it is then polled, and just as exact.
 */
u16 bf_pmc_usable_config(const struct bf_pmc_block *block, u16 config)
{
	if (bf_pmc_pool_state(block) == BF_PMC_OPEN && block->chainable)
		return config;
	return config & ~BF_PMC_CHAIN;
}
