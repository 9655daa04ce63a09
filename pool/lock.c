// SPDX-License-Identifier: GPL-2.0-only
/*
 * A block's lock. A tracepoint or an NMI can lead a perf group, and so cause a
 * read of our events on a CPU that holds the lock already. Such a read must not
 * wait for it, so each CPU notes when it is inside.
 */
#include <linux/percpu.h>

#include "internal.h"

static DEFINE_PER_CPU(bool, bf_pmc_inside);

unsigned long bf_pmc_lock(struct bf_pmc_pool *pool)
	__acquires(&pool->lock)
{
	unsigned long flags;

	local_irq_save(flags);
	__this_cpu_write(bf_pmc_inside, true);
	barrier();
	raw_spin_lock(&pool->lock);
	return flags;
}

void bf_pmc_unlock(struct bf_pmc_pool *pool, unsigned long flags)
	__releases(&pool->lock)
{
	raw_spin_unlock(&pool->lock);
	barrier();
	__this_cpu_write(bf_pmc_inside, false);
	local_irq_restore(flags);
}

/* Whether this CPU holds the lock of any block. */
bool bf_pmc_lock_held_here(void)
{
	return irqs_disabled() && raw_cpu_read(bf_pmc_inside);
}
