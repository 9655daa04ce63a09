// SPDX-License-Identifier: GPL-2.0-only
/* What a block needs from the timers, and what they do to it. */
#include <linux/ktime.h>
#include <linux/log2.h>

#include "internal.h"

#define FIRST_CHECK_NS	((s64)NSEC_PER_MSEC)
/* An unseen clear may cost a user one part in this many of the time that it has counted. */
#define NEGLIGIBLE	200

enum bf_pmc_need bf_pmc_need(const struct bf_pmc_pool *pool)
{
	if (!pool->layout.used || pool->suspended)
		return BF_PMC_NEEDS_NOTHING;
	if (bf_pmc_narrow(pool) || pool->layout.pending)
		return BF_PMC_NEEDS_POLL;
	return BF_PMC_NEEDS_SLOW_POLL;
}

/*
 * A clear shows as a step back, but only until the counter has passed its last reading again.
 * So a counter that starts from zero is checked before each doubling of its age. Rotations can
 * restart it many times a second, and those checks thin out as the measurement grows longer.
 *
 * Returns when the next check is due, or KTIME_MAX.
 */
s64 bf_pmc_check_due(const struct bf_pmc_pool *pool)
{
	s64 wait = max3((pool->checked - pool->zeroed) / 4 * 3,
			(pool->checked - READ_ONCE(pool->joined)) / NEGLIGIBLE, FIRST_CHECK_NS);

	if (!pool->running || (bf_pmc_narrow(pool) && wait > BF_PMC_POLL_NS))
		return KTIME_MAX;
	/* At round times, so that one wake-up serves many blocks. */
	return round_down(pool->checked + wait, (s64)rounddown_pow_of_two(wait / 2));
}

/* A clear hits all counters, so it is enough to read the highest, if any has been seen to count. */
static unsigned long bf_pmc_to_check(const struct bf_pmc_pool *pool)
{
	unsigned long live = pool->layout.used & ~pool->layout.pending, which = live;
	u64 highest = 0;
	unsigned int i;

	for_each_counter(i, live) {
		if (pool->counters[i].raw > highest) {
			highest = pool->counters[i].raw;
			which = BIT(i);
		}
	}
	return which;
}

static void bf_pmc_check_if_due(struct bf_pmc_pool *pool)
{
	s64 now = ktime_get_mono_fast_ns();

	if (now < bf_pmc_check_due(pool))
		return;
	pool->checked = now;
	if (bf_pmc_accumulate(pool, bf_pmc_to_check(pool), now) == -ESTALE) {
		bf_pmc_audit(pool);
		bf_pmc_program(pool);
	}
}

/*
 * Audits a block that needs @least or more, and checks another if that is due. Returns what
 * it needs from now on, and lowers @check_due to the time of its next check.
 */
enum bf_pmc_need bf_pmc_poll_block(struct bf_pmc_pool *pool, enum bf_pmc_need least, s64 *check_due)
{
	unsigned long flags = bf_pmc_lock(pool);
	enum bf_pmc_need need;

	if (bf_pmc_need(pool) >= least) {
		bf_pmc_audit(pool);
		bf_pmc_post_sentinel(pool);
		bf_pmc_program(pool);
	} else if (pool->running) {
		bf_pmc_check_if_due(pool);
	}
	need = bf_pmc_need(pool);
	*check_due = min(*check_due, bf_pmc_check_due(pool));
	bf_pmc_unlock(pool, flags);
	return need;
}
