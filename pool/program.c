// SPDX-License-Identifier: GPL-2.0-only
/*
 * Brings a block's registers into line with its layout. Starting, recovery from
 * interference, resume and retrying after a refused access are all this one step.
 */
#include <linux/ktime.h>

#include "internal.h"

/* Programs the pending counters. Those that fail stay pending, and gain nothing meanwhile. */
int bf_pmc_program(struct bf_pmc_pool *pool)
{
	const struct bf_pmc_family *family = pool->family;
	struct bf_pmc_layout *layout = &pool->layout;
	unsigned long retargeted;
	unsigned int i;
	s64 now;
	int err;

	if (!layout->pending)
		return 0;
	if (pool->suspended)
		return -EAGAIN;

	/* The running counters are about to be zeroed, so their counts are saved first. */
	if (family->caps.shared_reset) {
		err = bf_pmc_audit(pool);
		if (err)
			return err;
		bf_pmc_invalidate(pool);
	}

	now = ktime_get_mono_fast_ns();
	if (family->program) {
		err = family->program(pool->block, layout->config, layout->pending, !pool->running);
		if (err)
			return err;
	}

	/* Only a single counter of a running crspace block goes on from the value that it had. */
	if (!pool->running || family->caps.separate_start || layout->pending & layout->chained) {
		pool->zeroed = now;
		pool->checked = now;
	}

	if (!pool->running) {
		bool was_closed = pool->drops_writes;

		/* A block that is closed to us drops writes and reads as zero, with no error. */
		err = bf_pmc_verify(pool, layout->pending, &retargeted);
		WRITE_ONCE(pool->drops_writes, err > 0 || retargeted);
		if (err || retargeted)
			return -EIO;
		/* Counts were lost until now, long after the incident that closed the block. */
		if (was_closed && pool->disturbed)
			bf_pmc_note_interference(pool);
		pool->disturbed = false;
		pool->running = true;
		pool->audited = now;
	}

	for_each_counter(i, layout->pending) {
		struct bf_pmc_counter *counter = &pool->counters[i];

		/*
		 * Perfmon counters have been seen to start far from zero, hence a first
		 * reading. After a shared reset it would only lose more of others' counts.
		 */
		counter->raw = 0;
		if (!family->caps.shared_reset) {
			err = bf_pmc_read_raw(pool, i, &counter->raw);
			if (err)
				return err;
		}
		counter->stamp = now;
		counter->fast = false;
		counter->most = 0;
		counter->period_total = counter->total;
		counter->period_stamp = now;
		layout->pending &= ~BIT(i);
	}
	return 0;
}

/* If the firmware refuses, the block runs on. That does no harm: its next user starts it afresh. */
void bf_pmc_stop(struct bf_pmc_pool *pool)
{
	if (pool->family->stop && !pool->suspended)
		pool->family->stop(pool->block);
	pool->disturbed = false;
	bf_pmc_invalidate(pool);
}
