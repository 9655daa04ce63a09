// SPDX-License-Identifier: GPL-2.0-only
/*
 * A block's first use. Firmware tables list blocks that the chip may not have, and
 * touching one of those can hang it. So a pool starts with no counters to give, and
 * its block is left alone until somebody asks to count on it.
 */
#include <linux/delay.h>
#include <linux/device.h>
#include <linux/slab.h>

#include "internal.h"

/* Lets a console that prints from a thread send one line at 115200 baud. */
#define CONSOLE_US	10000

#define FIRST_ACCESS	"first access to %s; should it hang, load with skip=%s\n"

/*
 * Sees whether the block counts for us. The layout has no counters yet, so no client
 * or timer touches the registers, and this needs neither the lock nor interrupts off.
 */
static int bf_pmc_try_out(struct bf_pmc_pool *pool)
{
	const struct bf_pmc_family *family = pool->family;
	const struct bf_pmc_event_name *event = NULL;
	struct bf_pmc_block *block = pool->block;
	unsigned long retargeted = 0;
	u16 config = 0;
	u64 raw = 0;
	int err;

	if (family->probe)
		family->probe(block);

	/* A closed block reads as zero, so the trial takes the last event, whose code is not 0. */
	while ((event = bf_pmc_event_next(block, event)))
		config = event->code;

	if (family->program) {
		err = family->program(block, &config, BIT(0), true);
		if (err)
			return err;
		if (family->verify(block, &config, BIT(0), &retargeted) || retargeted)
			return -EIO;
	}
	return family->read(block, 0, config, &raw);
}

/*
 * If the chip hangs, only the console can tell why. Ubuntu's shows nothing below an error,
 * which is too much for every block at every boot, but not for those that are a real risk.
 */
static void bf_pmc_announce(const struct bf_pmc_block *block)
{
	if (block->type->untried)
		dev_err(block->chip->dev, FIRST_ACCESS, block->name, block->name);
	else
		dev_warn(block->chip->dev, FIRST_ACCESS, block->name, block->name);
	usleep_range(CONSOLE_US, 2 * CONSOLE_US);
}

static int bf_pmc_alloc_counters(struct bf_pmc_pool *pool)
{
	unsigned int i, n = pool->block->nr_counters;

	pool->counters = kcalloc(n, sizeof(*pool->counters), GFP_KERNEL);
	if (!pool->counters)
		return -ENOMEM;
	for (i = 0; i < n; i++) {
		pool->counters[i].pool = pool;
		pool->counters[i].index = i;
	}
	return 0;
}

/* Hands all of the block's counters to the pool's clients. */
static void bf_pmc_offer_counters(struct bf_pmc_pool *pool)
{
	unsigned long flags = bf_pmc_lock(pool);

	bf_pmc_layout_init(&pool->layout, pool->block);
	bf_pmc_unlock(pool, flags);
}

/**
 * bf_pmc_pool_open() - get a block ready to count, unless it is already
 * @block: the block that a user has asked for
 *
 * Sleeps the first time. A block that was closed is tried again.
 *
 * Return: 0, -ENOMEM, or -ENXIO if the firmware keeps the block from us.
 */
int bf_pmc_pool_open(struct bf_pmc_block *block)
{
	struct bf_pmc_pool *pool = block->pool;
	struct device *dev = block->chip->dev;
	int err = 0;

	if (bf_pmc_pool_state(block) == BF_PMC_OPEN)
		return 0;

	mutex_lock(&pool->open_lock);
	if (pool->state == BF_PMC_OPEN)
		goto out;
	if (pool->state == BF_PMC_UNUSED) {
		err = bf_pmc_alloc_counters(pool);
		if (err)
			goto out;
		bf_pmc_announce(block);
	}

	block->hw->asking = true;
	err = bf_pmc_try_out(pool) ? -ENXIO : 0;
	if (pool->family->stop)
		pool->family->stop(block);
	block->hw->asking = false;

	if (!err)
		bf_pmc_offer_counters(pool);
	else if (pool->state == BF_PMC_UNUSED)
		dev_warn(dev, "%s cannot count: the firmware keeps it from us\n", block->name);
	/* Pairs with bf_pmc_pool_state(), whose callers go on to use what was found. */
	smp_store_release(&pool->state, err ? BF_PMC_CLOSED : BF_PMC_OPEN);
out:
	mutex_unlock(&pool->open_lock);
	return err;
}

/* To the user of a sysfs file, a closed block is like any other access that was refused. */
int bf_pmc_pool_open_for_file(struct bf_pmc_block *block)
{
	int err = bf_pmc_pool_open(block);

	return err == -ENXIO ? -EIO : err;
}

enum bf_pmc_state bf_pmc_pool_state(const struct bf_pmc_block *block)
{
	/* Pairs with bf_pmc_pool_open(). */
	return smp_load_acquire(&block->pool->state);
}

/* Whether an open block has since been closed. Its pool stays open, and keeps trying. */
bool bf_pmc_pool_has_closed(const struct bf_pmc_block *block)
{
	return READ_ONCE(block->pool->drops_writes);
}

/*
 * Has the hardware layer put its questions to a block, which takes seconds. To clients
 * the block is full meanwhile. Returns -EBUSY if one of them, or a survey, is using it.
 */
int bf_pmc_pool_survey(struct bf_pmc_block *block)
{
	struct bf_pmc_pool *pool = block->pool;
	unsigned long flags;
	int err;

	err = bf_pmc_pool_open(block);
	if (err)
		return err;

	flags = bf_pmc_lock(pool);
	if (pool->layout.used || !pool->layout.present)
		err = -EBUSY;
	else
		pool->layout.present = 0;
	bf_pmc_unlock(pool, flags);
	if (err)
		return err;

	bf_pmc_survey(block);
	bf_pmc_offer_counters(pool);
	return 0;
}

/* As a devres of their own, the counters would be freed before the clients that hold them. */
static void bf_pmc_free_counters(void *data)
{
	struct bf_pmc_pool *pool = data;

	kfree(pool->counters);
}

int bf_pmc_pool_create(struct bf_pmc_block *block)
{
	struct bf_pmc_pool *pool = devm_kzalloc(block->chip->dev, sizeof(*pool), GFP_KERNEL);

	if (!pool)
		return -ENOMEM;

	pool->block = block;
	pool->family = block->hw->family;
	mutex_init(&pool->open_lock);
	raw_spin_lock_init(&pool->lock);
	block->pool = pool;
	return devm_add_action(block->chip->dev, bf_pmc_free_counters, pool);
}
