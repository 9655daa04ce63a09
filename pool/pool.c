// SPDX-License-Identifier: GPL-2.0-only
/* What clients call: taking, reading and giving back a block's counters. */
#include <linux/err.h>
#include <linux/ktime.h>

#include "internal.h"

/* For each pool's flexible client, and held while one yields. */
static DEFINE_MUTEX(bf_pmc_flexible_lock);

/* Starting a timer can hit a tracepoint that reads our events, so it waits for the unlock. */
static void bf_pmc_unlock_and_arm(struct bf_pmc_pool *pool, unsigned long flags)
	__releases(&pool->lock)
{
	enum bf_pmc_need need = bf_pmc_need(pool);
	s64 check_due = bf_pmc_check_due(pool);

	bf_pmc_unlock(pool, flags);
	bf_pmc_timers_arm(pool->block->chip, need);
	bf_pmc_timers_arm_check(pool->block->chip, check_due);
}

/* Only the timers log incidents, and a block whose access failed may not need them otherwise. */
static void bf_pmc_log_refusal(struct bf_pmc_block *block)
{
	bf_pmc_timers_arm(block->chip, BF_PMC_NEEDS_SLOW_POLL);
}

static int __bf_pmc_pool_update(struct bf_pmc_pool *pool, unsigned long which)
{
	s64 now = ktime_get_mono_fast_ns();
	unsigned int i;
	int err;

	/* The slow poll waits for its CPU to wake, so a reader may find an audit overdue. */
	if (!pool->layout.pending && now - pool->audited < BF_PMC_SLOW_POLL_NS) {
		err = bf_pmc_accumulate(pool, which, now);
		if (err != -ESTALE)
			return err;
	}

	/* These work on the whole block. Only a failure on the caller's counters is its error. */
	bf_pmc_audit(pool);
	bf_pmc_program(pool);
	for_each_counter(i, which) {
		if (pool->layout.pending & BIT(i) || pool->counters[i].stamp < now)
			return -EIO;
	}
	return 0;
}

/*
 * Brings the totals of the counters in @which, all held by the caller, up to date.
 * Safe in any context. After an error they are the last known, and catch up later.
 */
int bf_pmc_pool_update(struct bf_pmc_block *block, unsigned long which)
{
	struct bf_pmc_pool *pool = block->pool;
	unsigned long flags;
	int err;

	if (bf_pmc_lock_held_here())
		return -EBUSY;

	flags = bf_pmc_lock(pool);
	err = __bf_pmc_pool_update(pool, which);
	bf_pmc_unlock(pool, flags);
	return err;
}

/* Updates one counter, and gives its total even if that fails. */
int bf_pmc_counter_read(struct bf_pmc_counter *counter, u64 *total)
{
	int err = bf_pmc_pool_update(counter->pool->block, BIT(counter->index));

	*total = READ_ONCE(counter->total);
	return err;
}

/*
 * Puts on record, and repairs, all interference so far with the blocks that are in use.
 * That ends one figure of the caller's, and so begins the measurement of its next.
 */
void bf_pmc_audit_chip(struct bf_pmc_chip *chip)
{
	struct bf_pmc_block *block;

	list_for_each_entry(block, &chip->blocks, node) {
		unsigned long flags = bf_pmc_lock(block->pool);

		bf_pmc_audit(block->pool);
		bf_pmc_program(block->pool);
		bf_pmc_pool_new_user(block);
		bf_pmc_unlock_and_arm(block->pool, flags);
	}
}

/* After the layout has lost counters, lets go of what only they needed. */
static void bf_pmc_shrink(struct bf_pmc_pool *pool)
{
	if (!bf_pmc_narrow(pool))
		bf_pmc_drop_sentinel(pool);
	if (!pool->layout.used)
		bf_pmc_stop(pool);
}

/* Brings a counter's total up to date. Returns true if that took an audit, which does all. */
static bool bf_pmc_settle(struct bf_pmc_counter *counter, bool must_audit)
{
	struct bf_pmc_pool *pool = counter->pool;
	unsigned long live = BIT(counter->index) & ~pool->layout.pending;

	if (!must_audit && bf_pmc_accumulate(pool, live, ktime_get_mono_fast_ns()) != -ESTALE)
		return false;
	bf_pmc_audit(pool);
	return true;
}

static bool bf_pmc_audit_is_old(const struct bf_pmc_pool *pool)
{
	return (s64)ktime_get_mono_fast_ns() - pool->audited > BF_PMC_POLL_NS;
}

/*
 * A client looks for incidents when its measurement ends, so any interference
 * must be on record by then. While others use the counter, a recent audit does.
 */
static bool bf_pmc_put_needs_audit(const struct bf_pmc_counter *counter)
{
	const struct bf_pmc_pool *pool = counter->pool;

	return pool->layout.users[counter->index] == 1 || bf_pmc_audit_is_old(pool);
}

/* In a rotation the block stays in use, so the one's own setting is enough. */
static bool bf_pmc_turn_needs_audit(const struct bf_pmc_counter *counter)
{
	struct bf_pmc_pool *pool = counter->pool;
	unsigned long live = BIT(counter->index) & ~pool->layout.pending, retargeted;

	return bf_pmc_audit_is_old(pool) ||
	       (live && (bf_pmc_verify(pool, live, &retargeted) || retargeted));
}

static void __bf_pmc_counter_put(struct bf_pmc_counter *counter)
{
	bf_pmc_layout_put(&counter->pool->layout, counter->index);
	bf_pmc_shrink(counter->pool);
}

void bf_pmc_counter_put(struct bf_pmc_counter *counter)
{
	struct bf_pmc_pool *pool = counter->pool;
	unsigned long flags = bf_pmc_lock(pool);

	if (bf_pmc_put_needs_audit(counter))
		bf_pmc_audit(pool);
	__bf_pmc_counter_put(counter);
	bf_pmc_program(pool);
	bf_pmc_unlock_and_arm(pool, flags);
}

static void bf_pmc_ref_put(struct bf_pmc_ref *ref)
{
	struct bf_pmc_counter *counter = ref->counter;

	ref->total = counter->total;
	WRITE_ONCE(ref->counter, NULL);
	__bf_pmc_counter_put(counter);
}

/* Puts a list of bf_pmc_refs, each with its final total, at the cost of one audit at most. */
void bf_pmc_pool_take_back(struct bf_pmc_block *block, struct list_head *refs)
{
	struct bf_pmc_pool *pool = block->pool;
	unsigned long flags = bf_pmc_lock(pool);
	struct bf_pmc_ref *ref;
	bool audited = false;

	list_for_each_entry(ref, refs, node) {
		if (!audited)
			audited = bf_pmc_settle(ref->counter, bf_pmc_put_needs_audit(ref->counter));
		bf_pmc_ref_put(ref);
	}
	bf_pmc_program(pool);
	bf_pmc_unlock_and_arm(pool, flags);
}

/* Gives up the sentinel, or else the last counter in @spare. Returns false if neither is left. */
static bool bf_pmc_make_room(struct bf_pmc_pool *pool, struct list_head *spare)
{
	struct bf_pmc_ref *ref;

	if (pool->sentinel) {
		bf_pmc_drop_sentinel(pool);
		return true;
	}
	list_for_each_entry_reverse(ref, spare, node) {
		if (ref->counter) {
			bf_pmc_settle(ref->counter, bf_pmc_turn_needs_audit(ref->counter));
			bf_pmc_ref_put(ref);
			return true;
		}
	}
	return false;
}

/**
 * bf_pmc_counter_get() - take a reference to a counter
 * @block: where to count
 * @config: what to count, with no event code if it is the clock
 * @spare: a list of the caller's bf_pmc_refs that it can do without. If the block is
 *	full, they are taken back from the end until there is room, but stay on the list
 * @total: the counter's present total, for the caller's baseline
 *
 * The caller goes on to bf_pmc_pool_start(), once for all that it takes together.
 *
 * Return: the counter, -ENOSPC if the block is full, or -EIO.
 */
struct bf_pmc_counter *bf_pmc_counter_get(struct bf_pmc_block *block, u16 config,
					  struct list_head *spare, u64 *total)
{
	struct bf_pmc_pool *pool = block->pool;
	unsigned long flags = bf_pmc_lock(pool);
	int index, err = 0;

	do {
		index = bf_pmc_layout_get(&pool->layout, config);
	} while (index < 0 && bf_pmc_make_room(pool, spare));
	if (index < 0) {
		/* Giving up a spare may have shown interference, which is still to be fixed. */
		if (!pool->running)
			bf_pmc_program(pool);
		bf_pmc_unlock_and_arm(pool, flags);
		return ERR_PTR(index);
	}

	if (!(pool->layout.pending & BIT(index)))
		err = __bf_pmc_pool_update(pool, BIT(index));
	*total = pool->counters[index].total;
	if (err)
		__bf_pmc_counter_put(&pool->counters[index]);
	bf_pmc_unlock(pool, flags);

	if (err) {
		bf_pmc_log_refusal(block);
		return ERR_PTR(-EIO);
	}
	return &pool->counters[index];
}

/* Call before bf_pmc_pool_start() when a measurement begins, but not for each of its rotations. */
void bf_pmc_pool_new_user(struct bf_pmc_block *block)
{
	WRITE_ONCE(block->pool->joined, ktime_get_mono_fast_ns());
}

/* Gets the counters that have been taken running. Returns -EIO if one in @which is not. */
int bf_pmc_pool_start(struct bf_pmc_block *block, unsigned long which)
{
	struct bf_pmc_pool *pool = block->pool;
	unsigned long flags = bf_pmc_lock(pool);

	bf_pmc_post_sentinel(pool);
	bf_pmc_program(pool);
	which &= pool->layout.pending;
	bf_pmc_unlock_and_arm(pool, flags);
	return which ? -EIO : 0;
}

static bool bf_pmc_serves(const struct bf_pmc_counter *counter, u16 config)
{
	return config == (counter ? counter->pool->layout.config[counter->index] : BF_PMC_NOTHING);
}

/* Makes the exchange in @trial, and gives the new counters in @index. */
static int bf_pmc_try_exchange(struct bf_pmc_layout *trial, struct bf_pmc_counter **held,
			       const u16 *wanted, unsigned long changed, int *index)
{
	unsigned int i;

	for_each_counter(i, changed) {
		if (held[i])
			bf_pmc_layout_put(trial, held[i]->index);
	}
	for_each_counter(i, changed) {
		index[i] = wanted[i] == BF_PMC_NOTHING ? 0 : bf_pmc_layout_get(trial, wanted[i]);
		if (index[i] < 0)
			return index[i];
	}
	return 0;
}

static int __bf_pmc_pool_exchange(struct bf_pmc_pool *pool, struct bf_pmc_counter **held,
				  const u16 *wanted)
{
	unsigned long flags = bf_pmc_lock(pool), changed = 0;
	int index[BF_PMC_MAX_COUNTERS];
	struct bf_pmc_layout trial;
	bool takes = false;
	unsigned int i;
	int err;

	for (i = 0; i < pool->block->nr_counters; i++) {
		if (bf_pmc_serves(held[i], wanted[i]))
			continue;
		changed |= BIT(i);
		takes |= wanted[i] != BF_PMC_NOTHING;
	}
	err = bf_pmc_audit(pool);
	if (!changed || (err && takes))
		goto out;

	/* A new sentinel would be too near zero to show a clear, so the old one stays if it can. */
	trial = pool->layout;
	err = bf_pmc_try_exchange(&trial, held, wanted, changed, index);
	if (err && pool->sentinel) {
		trial = pool->layout;
		bf_pmc_layout_put(&trial, pool->sentinel->index);
		err = bf_pmc_try_exchange(&trial, held, wanted, changed, index);
		if (!err)
			pool->sentinel = NULL;
	}
	if (err)
		goto out;

	for_each_counter(i, changed)
		held[i] = wanted[i] == BF_PMC_NOTHING ? NULL : &pool->counters[index[i]];
	pool->layout = trial;
	if (takes)
		bf_pmc_pool_new_user(pool->block);
	bf_pmc_shrink(pool);
	bf_pmc_post_sentinel(pool);
out:
	bf_pmc_program(pool);
	bf_pmc_unlock_and_arm(pool, flags);
	return err;
}

/**
 * bf_pmc_pool_exchange() - swap a set of references for another, all or nothing
 * @block: where to count
 * @held: a counter or NULL for each of the block's counters; updated on success
 * @wanted: a config or BF_PMC_NOTHING for each
 *
 * If the block is too full, its flexible client must yield, so this may sleep. An exchange
 * that only gives counters back always succeeds. After any other success all totals are
 * fresh, so they make good baselines even if the next read fails. A counter that could
 * not be programmed fails its reads until it can.
 *
 * Return: 0, -ENOSPC if the block is still too full, or -EIO.
 */
int bf_pmc_pool_exchange(struct bf_pmc_block *block, struct bf_pmc_counter **held,
			 const u16 *wanted)
{
	struct bf_pmc_pool *pool = block->pool;
	int err = __bf_pmc_pool_exchange(pool, held, wanted);

	if (err != -ENOSPC)
		return err;

	mutex_lock(&bf_pmc_flexible_lock);
	if (pool->flexible) {
		pool->flexible->yield(pool->flexible, true);
		err = __bf_pmc_pool_exchange(pool, held, wanted);
		pool->flexible->yield(pool->flexible, false);
	}
	mutex_unlock(&bf_pmc_flexible_lock);
	return err;
}

/* @flexible may be NULL. When this returns, the one before is no longer being called. */
void bf_pmc_pool_set_flexible(struct bf_pmc_block *block, struct bf_pmc_flexible *flexible)
{
	mutex_lock(&bf_pmc_flexible_lock);
	block->pool->flexible = flexible;
	mutex_unlock(&bf_pmc_flexible_lock);
}

/* Reads a register of a fixed block, which always counts and needs no claim. May sleep. */
int bf_pmc_pool_peek(struct bf_pmc_block *block, u8 offset, u64 *value)
{
	struct bf_pmc_pool *pool = block->pool;
	unsigned long flags;
	int err;

	err = bf_pmc_pool_open_for_file(block);
	if (err)
		return err;

	flags = bf_pmc_lock(pool);
	err = pool->family->read(block, 0, offset, value);
	bf_pmc_unlock(pool, flags);
	if (err)
		bf_pmc_log_refusal(block);
	return err;
}

/* Asks the block's clock_source, which it must have, and not the block itself. May sleep. */
int bf_pmc_pool_clock_hz(struct bf_pmc_block *block, u64 *hz)
{
	struct bf_pmc_block *monitors = block->clock_source;
	unsigned long flags;
	int err;

	err = bf_pmc_pool_open_for_file(monitors);
	if (err)
		return err;

	flags = bf_pmc_lock(monitors->pool);
	if (!block->pool->clock_hz)
		block->pool->clock_hz = bf_pmc_clock_hz(monitors, block->type->clock_monitor);
	*hz = block->pool->clock_hz;
	bf_pmc_unlock(monitors->pool, flags);
	return *hz ? 0 : -ENODATA;
}

/* The registers may lose power, and nothing polls meanwhile. So the counts are saved first. */
void bf_pmc_pool_suspend(struct bf_pmc_block *block)
{
	struct bf_pmc_pool *pool = block->pool;
	unsigned long flags = bf_pmc_lock(pool);

	bf_pmc_audit(pool);
	if (pool->layout.used)
		bf_pmc_stop(pool);
	pool->suspended = true;
	bf_pmc_unlock(pool, flags);
}

void bf_pmc_pool_resume(struct bf_pmc_block *block)
{
	struct bf_pmc_pool *pool = block->pool;
	unsigned long flags = bf_pmc_lock(pool);

	pool->suspended = false;
	bf_pmc_program(pool);
	bf_pmc_unlock_and_arm(pool, flags);
}
