// SPDX-License-Identifier: GPL-2.0-only
/* What a block needs from the timers, and what they do to it. */
#include "internal.h"

enum bf_pmc_need bf_pmc_need(const struct bf_pmc_pool *pool)
{
	if (!pool->layout.used || pool->suspended)
		return BF_PMC_NEEDS_NOTHING;
	if (bf_pmc_narrow(pool) || pool->layout.pending)
		return BF_PMC_NEEDS_POLL;
	return BF_PMC_NEEDS_PATROL;
}

/* Passes over a block that needs less than @least. Returns what it needs from now on. */
enum bf_pmc_need bf_pmc_poll_block(struct bf_pmc_pool *pool, enum bf_pmc_need least)
{
	unsigned long flags = bf_pmc_lock(pool);
	enum bf_pmc_need need;

	if (bf_pmc_need(pool) >= least) {
		bf_pmc_audit(pool);
		bf_pmc_post_sentinel(pool);
		bf_pmc_program(pool);
	}
	need = bf_pmc_need(pool);
	bf_pmc_unlock(pool, flags);
	return need;
}
