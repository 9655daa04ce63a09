// SPDX-License-Identifier: GPL-2.0-only
/*
 * Hands out 64-bit totals that only grow, and keeps a block's registers true
 * to its layout. No client can clear or stop another's count.
 */
#include <linux/err.h>
#include <linux/ktime.h>
#include <linux/percpu.h>

#include "../bluefield_pmu.h"

/* The longest that NVIDIA's own tool leaves a 32-bit counter alone. */
#define LATE_NS		NSEC_PER_SEC
/* Counts per nanosecond beyond which that is too long, and what is left at the worst. */
#define FAST_RATE	4
#define LATE_IF_FAST_NS	(BIT_ULL(32) / 16)
/* For the grain of the clock, where a count is judged by the time it took. */
#define SLACK_NS	(10 * NSEC_PER_USEC)

#define SENTINEL	(BF_PMC_CLOCK | BF_PMC_CHAIN)

/* A tracepoint or an NMI can lead to a read of an event while this CPU holds a block. */
static DEFINE_PER_CPU(bool, bf_pmc_inside);

static __always_inline unsigned long bf_pmc_lock(struct bf_pmc_block *block)
	__acquires(&block->lock)
{
	unsigned long flags;

	local_irq_save(flags);
	__this_cpu_write(bf_pmc_inside, true);
	barrier();
	raw_spin_lock(&block->lock);
	return flags;
}

static __always_inline void bf_pmc_unlock(struct bf_pmc_block *block, unsigned long flags)
	__releases(&block->lock)
{
	raw_spin_unlock(&block->lock);
	barrier();
	__this_cpu_write(bf_pmc_inside, false);
	local_irq_restore(flags);
}

/* Counters that could wrap between two reads by a client. */
static unsigned long bf_pmc_narrow(const struct bf_pmc_block *block)
{
	return block->family->width > 32 ? 0 : block->layout.used & ~block->layout.chained;
}

static enum bf_pmc_need bf_pmc_need(const struct bf_pmc_block *block)
{
	if (!block->layout.used || block->suspended)
		return BF_PMC_NEEDS_NOTHING;
	if (bf_pmc_narrow(block) || block->layout.pending)
		return BF_PMC_NEEDS_POLL;
	return BF_PMC_NEEDS_PATROL;
}

static void bf_pmc_unlock_and_arm(struct bf_pmc_block *block, unsigned long flags)
	__releases(&block->lock)
{
	enum bf_pmc_need need = bf_pmc_need(block);

	bf_pmc_unlock(block, flags);
	bf_pmc_poll_arm(block->chip, need);
}

static __always_inline int bf_pmc_read_raw(struct bf_pmc_block *block, unsigned int i, u64 *raw)
{
	return block->family->read(block, i, block->layout.config[i], raw);
}

/* One stall shows in every counter of the block, and is one incident. */
static noinline void bf_pmc_note_gap(struct bf_pmc_counter *counter, s64 now)
{
	struct bf_pmc_block *block = counter->block;

	if (!(bf_pmc_narrow(block) & BIT(counter->index)) || counter->stamp < block->late_at)
		return;
	if (!counter->fast && now - counter->stamp <= LATE_NS)
		return;
	block->late_at = now;
	WRITE_ONCE(block->late_polls, block->late_polls + 1);
}

static __always_inline void bf_pmc_advance(struct bf_pmc_counter *counter, u64 gain, u64 raw,
					   s64 now)
{
	if (unlikely(now - counter->stamp > (s64)LATE_IF_FAST_NS))
		bf_pmc_note_gap(counter, now);
	WRITE_ONCE(counter->total, counter->total + gain);
	counter->raw = raw;
	counter->stamp = now;
}

/* What the counter gained if it wrapped at most once, and nobody cleared it. */
static u64 bf_pmc_gain(const struct bf_pmc_counter *counter, u64 raw)
{
	const struct bf_pmc_block *block = counter->block;

	if (block->layout.chained & BIT(counter->index))
		return raw - counter->raw;
	return (raw - counter->raw) & GENMASK_ULL(block->family->width - 1, 0);
}

static bool bf_pmc_could_gain(const struct bf_pmc_counter *counter, u64 gain)
{
	const struct bf_pmc_block *block = counter->block;
	u64 elapsed = ktime_get_mono_fast_ns() - counter->stamp + SLACK_NS;

	if (block->layout.config[counter->index] & BF_PMC_CLOCK)
		return gain <= elapsed * BF_PMC_MAX_CYCLES_PER_NS;
	return gain <= elapsed * block->family->max_rate;
}

/* The next sync starts the block afresh. What has not been read by now is lost. */
static void bf_pmc_invalidate(struct bf_pmc_block *block)
{
	block->running = false;
	block->layout.pending = block->layout.used;
}

static int bf_pmc_check(struct bf_pmc_block *block, unsigned long which, unsigned long *retargeted)
{
	*retargeted = 0;
	return block->family->check ? block->family->check(block, which, retargeted) : 0;
}

/* A step back, or an impossibly long one, may not be what it seems. */
static __always_inline bool bf_pmc_leapt(const struct bf_pmc_counter *counter, u64 raw)
{
	return unlikely(raw - counter->raw > U32_MAX) &&
	       (raw < counter->raw || !bf_pmc_could_gain(counter, raw - counter->raw));
}

/* Returns the counters that could be read, and sets @disturbed if one moved too far. */
static unsigned long bf_pmc_read_some(struct bf_pmc_block *block, unsigned long which, u64 *raw,
				      bool *disturbed)
{
	unsigned long got = 0;
	unsigned int i;

	for_each_counter(i, which) {
		struct bf_pmc_counter *counter = &block->counters[i];

		if (bf_pmc_read_raw(block, i, &raw[i]))
			continue;
		got |= BIT(i);
		if (bf_pmc_leapt(counter, raw[i]))
			*disturbed |= !bf_pmc_could_gain(counter, bf_pmc_gain(counter, raw[i]));
	}
	return got;
}

/*
 * Brings every total up to date, and looks for the traces of another agent:
 * firmware can reach the same registers. A counter that stepped back has wrapped,
 * unless a setting has changed or some counter of the block had no time to.
 */
static int bf_pmc_audit(struct bf_pmc_block *block)
{
	unsigned long live = block->layout.used & ~block->layout.pending, got, retargeted;
	s64 now = ktime_get_mono_fast_ns(), latest;
	u64 raw[BF_PMC_MAX_COUNTERS];
	struct bf_pmc_counter *counter;
	bool disturbed = false;
	unsigned int i;
	int stopped;

	if (!live)
		return 0;

	/* Chains last, so that they see any clear that the others have. */
	got = bf_pmc_read_some(block, live & ~block->layout.chained, raw, &disturbed);
	got |= bf_pmc_read_some(block, live & block->layout.chained, raw, &disturbed);

	/* After the reads, so that it sees whatever they may have. */
	stopped = bf_pmc_check(block, live, &retargeted);
	disturbed |= stopped > 0 || retargeted;
	block->audited = now;
	/* What was counted during a slow access is no sign of speed. */
	latest = ktime_get_mono_fast_ns() + SLACK_NS;

	for_each_counter(i, got) {
		u64 gain;

		counter = &block->counters[i];
		if (unlikely(retargeted & BIT(i)))
			gain = 0;
		else if (likely(!disturbed) || raw[i] >= counter->raw)
			gain = bf_pmc_gain(counter, raw[i]);
		else
			gain = raw[i];
		if (unlikely(disturbed) && !bf_pmc_could_gain(counter, gain))
			gain = 0;
		/* A fast counter soon wraps, and so comes by here. */
		counter->fast |= gain > (latest - counter->stamp) * FAST_RATE;
		bf_pmc_advance(counter, gain, raw[i], now);
	}

	if (unlikely(disturbed)) {
		WRITE_ONCE(block->interference, block->interference + 1);
		/* Some of the readings may be from before a clear. */
		bf_pmc_invalidate(block);
		return 0;
	}
	return got == live ? 0 : -EIO;
}

/*
 * Brings the totals of running counters up to date, as long as all looks ordinary.
 * Returns 1 if it takes an audit, or -EIO if some could not be read.
 */
static __always_inline int bf_pmc_update(struct bf_pmc_block *block, unsigned long which, s64 now)
{
	unsigned int i;
	int ret = 0;
	u64 raw;

	for_each_counter(i, which) {
		struct bf_pmc_counter *counter = &block->counters[i];

		if (unlikely(bf_pmc_read_raw(block, i, &raw))) {
			ret = -EIO;
			continue;
		}
		if (bf_pmc_leapt(counter, raw))
			return 1;
		bf_pmc_advance(counter, raw - counter->raw, raw, now);
	}
	return ret;
}

/* An audit for less, when there turns out to be nothing to find. */
static int bf_pmc_inspect(struct bf_pmc_block *block)
{
	unsigned long live = block->layout.used & ~block->layout.pending, retargeted;
	s64 now;
	int ret;

	if (!live)
		return 0;
	if (bf_pmc_check(block, live, &retargeted) || retargeted)
		return bf_pmc_audit(block);

	now = ktime_get_mono_fast_ns();
	block->audited = now;
	ret = bf_pmc_update(block, live, now);
	return ret > 0 ? bf_pmc_audit(block) : ret;
}

/* Programs the pending counters. Those that fail stay pending, and gain nothing meanwhile. */
static int bf_pmc_sync(struct bf_pmc_block *block)
{
	const struct bf_pmc_family *family = block->family;
	struct bf_pmc_layout *layout = &block->layout;
	unsigned long retargeted;
	unsigned int i;
	s64 now;
	int err;

	if (!layout->pending)
		return 0;
	if (block->suspended)
		return -EAGAIN;

	/* Save the running counts from the reset. They miss what happens until it is over. */
	if (family->shares_reset) {
		err = bf_pmc_inspect(block);
		if (err)
			return err;
		bf_pmc_invalidate(block);
	}

	now = ktime_get_mono_fast_ns();
	err = family->program ? family->program(block, layout->pending) : 0;
	if (err)
		return err;

	if (!block->running) {
		/* A block that is closed to us drops writes and reads as zero, with no error. */
		if (bf_pmc_check(block, layout->pending, &retargeted) || retargeted)
			return -EIO;
		block->running = true;
		block->audited = now;
	}

	for_each_counter(i, layout->pending) {
		struct bf_pmc_counter *counter = &block->counters[i];

		/* Perfmon counters have been seen to start far from zero. */
		counter->raw = 0;
		err = family->shares_reset ? 0 : bf_pmc_read_raw(block, i, &counter->raw);
		if (err)
			return err;
		counter->stamp = now;
		counter->fast = false;
		layout->pending &= ~BIT(i);
	}
	return 0;
}

static noinline int bf_pmc_refresh_slowly(struct bf_pmc_block *block, unsigned long which, s64 now)
{
	unsigned int i;

	bf_pmc_audit(block);
	bf_pmc_sync(block);
	for_each_counter(i, which) {
		if (block->layout.pending & BIT(i) || block->counters[i].stamp < now)
			return -EIO;
	}
	return 0;
}

static int bf_pmc_refresh(struct bf_pmc_block *block, unsigned long which)
{
	s64 now = ktime_get_mono_fast_ns();
	int ret = 1;

	if (likely(!block->layout.pending && now - block->audited < BF_PMC_PATROL_NS))
		ret = bf_pmc_update(block, which, now);
	return likely(ret <= 0) ? ret : bf_pmc_refresh_slowly(block, which, now);
}

/*
 * A poll's worth of time is enough for a 32-bit counter to reach almost any
 * value, so it alone can seldom tell a clear from a wrap. A chained one always
 * can. So while a pair is to spare, the pool keeps one on the clock.
 */
static void bf_pmc_post_sentinel(struct bf_pmc_block *block)
{
	int index;

	if (block->sentinel || !block->chainable || !bf_pmc_narrow(block))
		return;
	index = bf_pmc_layout_get(&block->layout, SENTINEL);
	if (index >= 0)
		block->sentinel = &block->counters[index];
}

static void bf_pmc_drop_sentinel(struct bf_pmc_block *block)
{
	if (block->sentinel)
		bf_pmc_layout_put(&block->layout, block->sentinel->index);
	block->sentinel = NULL;
}

static void bf_pmc_stop(struct bf_pmc_block *block)
{
	/* A block that runs on does no harm: the next user starts it afresh. */
	if (block->family->stop && !block->suspended)
		block->family->stop(block);
	bf_pmc_invalidate(block);
}

static void bf_pmc_release(struct bf_pmc_block *block, unsigned int index)
{
	bf_pmc_layout_put(&block->layout, index);
	if (!bf_pmc_narrow(block))
		bf_pmc_drop_sentinel(block);
	if (!block->layout.used)
		bf_pmc_stop(block);
}

/**
 * bf_pmc_counter_get() - take a reference to a running counter
 * @block: where to count
 * @config: what to count, with no event code if it is the clock
 * @total: the counter's present total, for the caller's baseline
 *
 * Return: the counter, -ENOSPC if the block is full, or -EIO.
 */
struct bf_pmc_counter *bf_pmc_counter_get(struct bf_pmc_block *block, u16 config, u64 *total)
{
	unsigned long flags = bf_pmc_lock(block);
	struct bf_pmc_counter *counter;
	int index, err;

	index = bf_pmc_layout_get(&block->layout, config);
	if (index < 0 && block->sentinel) {
		bf_pmc_drop_sentinel(block);
		index = bf_pmc_layout_get(&block->layout, config);
	}
	if (index < 0) {
		bf_pmc_unlock(block, flags);
		return ERR_PTR(index);
	}

	counter = &block->counters[index];
	bf_pmc_post_sentinel(block);
	if (block->layout.pending & BIT(index))
		err = bf_pmc_sync(block);
	else
		err = bf_pmc_refresh(block, BIT(index));
	*total = counter->total;
	if (err)
		bf_pmc_release(block, index);
	bf_pmc_unlock_and_arm(block, flags);
	if (!err)
		return counter;

	bf_pmc_poll_log_refusal(block->chip);
	return ERR_PTR(-EIO);
}

/*
 * Brings the totals of the counters in @which, all held by the caller, up to date.
 * Safe in any context. After an error they are the last known, and catch up later.
 */
int bf_pmc_pool_refresh(struct bf_pmc_block *block, unsigned long which)
{
	unsigned long flags;
	int err;

	if (unlikely(irqs_disabled() && raw_cpu_read(bf_pmc_inside)))
		return -EBUSY;

	flags = bf_pmc_lock(block);
	err = bf_pmc_refresh(block, which);
	bf_pmc_unlock(block, flags);
	return err;
}

int bf_pmc_counter_read(struct bf_pmc_counter *counter, u64 *total)
{
	int err = bf_pmc_pool_refresh(counter->block, BIT(counter->index));

	*total = READ_ONCE(counter->total);
	return err;
}

void bf_pmc_counter_put(struct bf_pmc_counter *counter)
{
	struct bf_pmc_block *block = counter->block;
	unsigned long flags = bf_pmc_lock(block);

	/* No measurement should end with interference unrecorded. */
	if (block->layout.users[counter->index] == 1 ||
	    (s64)ktime_get_mono_fast_ns() - block->audited > BF_PMC_POLL_NS)
		bf_pmc_inspect(block);
	bf_pmc_release(block, counter->index);
	bf_pmc_sync(block);
	bf_pmc_unlock_and_arm(block, flags);
}

static bool bf_pmc_serves(const struct bf_pmc_counter *counter, u16 config)
{
	return config == (counter ? counter->block->layout.config[counter->index] : BF_PMC_NOTHING);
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

/**
 * bf_pmc_pool_exchange() - swap a set of references for another, all or nothing
 * @block: where to count
 * @held: a counter or NULL for each of the block's counters; updated on success
 * @wanted: a config or BF_PMC_NOTHING for each
 *
 * All totals are fresh on success, so they make good baselines even if the next
 * read fails. A counter that could not be programmed fails its reads until it can.
 *
 * Return: 0, -ENOSPC if the block is too full, or -EIO.
 */
int bf_pmc_pool_exchange(struct bf_pmc_block *block, struct bf_pmc_counter **held,
			 const u16 *wanted)
{
	unsigned long flags = bf_pmc_lock(block), changed = 0;
	int index[BF_PMC_MAX_COUNTERS];
	struct bf_pmc_layout trial;
	unsigned int i;
	int err;

	err = bf_pmc_audit(block);
	if (err)
		goto out;

	for (i = 0; i < block->nr_counters; i++) {
		if (!bf_pmc_serves(held[i], wanted[i]))
			changed |= BIT(i);
	}
	if (!changed)
		goto out;

	/* The sentinel stays if it can: a new one is too near zero to show a clear. */
	trial = block->layout;
	err = bf_pmc_try_exchange(&trial, held, wanted, changed, index);
	if (err && block->sentinel) {
		trial = block->layout;
		bf_pmc_layout_put(&trial, block->sentinel->index);
		err = bf_pmc_try_exchange(&trial, held, wanted, changed, index);
		if (!err)
			block->sentinel = NULL;
	}
	if (err)
		goto out;

	for_each_counter(i, changed)
		held[i] = wanted[i] == BF_PMC_NOTHING ? NULL : &block->counters[index[i]];
	block->layout = trial;
	if (!bf_pmc_narrow(block))
		bf_pmc_drop_sentinel(block);
	bf_pmc_post_sentinel(block);
	if (!block->layout.used)
		bf_pmc_stop(block);
out:
	bf_pmc_sync(block);
	bf_pmc_unlock_and_arm(block, flags);
	return err;
}

/* Reads a register of a fixed block, which needs no claim. */
int bf_pmc_pool_peek(struct bf_pmc_block *block, u8 offset, u64 *value)
{
	unsigned long flags = bf_pmc_lock(block);
	int err = block->family->read(block, 0, offset, value);

	bf_pmc_unlock(block, flags);
	return err;
}

/* The timers' work on a block that needs at least @least. Returns what it needs now. */
enum bf_pmc_need bf_pmc_pool_tend(struct bf_pmc_block *block, enum bf_pmc_need least)
{
	unsigned long flags = bf_pmc_lock(block);
	enum bf_pmc_need need;

	if (bf_pmc_need(block) >= least) {
		bf_pmc_inspect(block);
		bf_pmc_post_sentinel(block);
		bf_pmc_sync(block);
	}
	need = bf_pmc_need(block);
	bf_pmc_unlock(block, flags);
	return need;
}

/* The registers may not survive, and nothing polls meanwhile. */
void bf_pmc_pool_suspend(struct bf_pmc_block *block)
{
	unsigned long flags = bf_pmc_lock(block);

	bf_pmc_audit(block);
	if (block->layout.used)
		bf_pmc_stop(block);
	block->suspended = true;
	bf_pmc_unlock(block, flags);
}

void bf_pmc_pool_resume(struct bf_pmc_block *block)
{
	unsigned long flags = bf_pmc_lock(block);

	block->suspended = false;
	bf_pmc_sync(block);
	bf_pmc_unlock_and_arm(block, flags);
}

/* Prepares a block that nobody else knows of yet, and sees whether it can count. */
int bf_pmc_pool_probe(struct bf_pmc_block *block)
{
	unsigned int i;
	int index, err;

	raw_spin_lock_init(&block->lock);
	for (i = 0; i < block->nr_counters; i++) {
		block->counters[i].block = block;
		block->counters[i].index = i;
	}
	if (block->family->probe)
		block->family->probe(block);

	bf_pmc_layout_init(&block->layout, block);
	index = bf_pmc_layout_get(&block->layout, block->type->events[0].code);
	err = bf_pmc_sync(block);
	bf_pmc_release(block, index);
	return err;
}
