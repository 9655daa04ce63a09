// SPDX-License-Identifier: GPL-2.0-only
/*
 * Firmware can reach the same registers as we do, and nothing arbitrates. This
 * finds the traces of such an agent, and keeps what it did out of the totals.
 */
#include <linux/ktime.h>

#include "internal.h"

/* Counts per nanosecond at which a 32-bit counter wraps in about a second. */
#define FAST_RATE	4

/* Numbers of events that are too small to tell a rate by, and to matter in a count. */
#define FEW_EVENTS	1024
#define SOME_EVENTS	65536

#define SENTINEL	(BF_PMC_CLOCK | BF_PMC_CHAIN)

/* What an audit has seen of a block. */
struct bf_pmc_evidence {
	u64 raw[BF_PMC_MAX_COUNTERS];
	unsigned long got;		/* the counters that could be read into @raw */
	unsigned long retargeted;	/* those that count something that we did not ask for */
	bool disturbed;			/* another agent has been at work */
};

/* Has the block programmed afresh. Counts that have not been read by now are lost. */
void bf_pmc_invalidate(struct bf_pmc_pool *pool)
{
	pool->running = false;
	pool->layout.pending = pool->layout.used;
}

/* Compares the settings of the counters in @which with the layout, as the family's verify does. */
int bf_pmc_verify(struct bf_pmc_pool *pool, unsigned long which, unsigned long *retargeted)
{
	*retargeted = 0;
	if (!pool->family->verify)
		return 0;
	return pool->family->verify(pool->block, pool->layout.config, which, retargeted);
}

void bf_pmc_note_interference(struct bf_pmc_pool *pool)
{
	WRITE_ONCE(pool->block->interference, pool->block->interference + 1);
}

static void bf_pmc_gather(struct bf_pmc_pool *pool, unsigned long which,
			  struct bf_pmc_evidence *seen)
{
	unsigned int i;

	for_each_counter(i, which) {
		struct bf_pmc_counter *counter = &pool->counters[i];

		if (bf_pmc_read_raw(pool, i, &seen->raw[i]))
			continue;
		seen->got |= BIT(i);
		if (!bf_pmc_is_ordinary(counter, seen->raw[i]) &&
		    !bf_pmc_could_gain(counter, bf_pmc_gain(counter, seen->raw[i])))
			seen->disturbed = true;
	}
}

/* Keeps the counter's highest rate, over periods about as long as the poll's. */
static void bf_pmc_learn_rate(struct bf_pmc_counter *counter, s64 now)
{
	u64 gain = counter->total - counter->period_total, ns = now - counter->period_stamp;

	if (ns < BF_PMC_POLL_NS / 2)
		return;
	if (gain <= ns * counter->pool->family->max_rate)
		counter->most = max(counter->most, gain * 16 / (ns / (BF_PMC_POLL_NS / 16)));
	counter->period_total = counter->total;
	counter->period_stamp = now;
}

/* What the counter would have gained since its last reading, at the highest rate it has shown. */
static u64 bf_pmc_usual_gain(const struct bf_pmc_counter *counter, s64 now)
{
	u64 periods = DIV_ROUND_CLOSEST(now - counter->stamp, (s64)BF_PMC_POLL_NS);

	return max(counter->most, counter->total - counter->period_total) * (periods ?: 1);
}

/*
 * A step back that the hardware had time to make by wrapping is still a clear, if the wrap
 * takes far more than the counter's usual rate and a clear does not. A burst can look the
 * same, but not beside a counter that has kept more than it could have counted again.
 */
static bool bf_pmc_looks_cleared(const struct bf_pmc_pool *pool, const struct bf_pmc_evidence *seen,
				 s64 now)
{
	bool cleared = false;
	unsigned int i;

	for_each_counter(i, seen->got) {
		const struct bf_pmc_counter *counter = &pool->counters[i];
		u64 usual = bf_pmc_usual_gain(counter, now), raw = seen->raw[i];

		if (raw < counter->raw)
			cleared |= raw <= 2 * usual + FEW_EVENTS &&
				   bf_pmc_gain(counter, raw) > 4 * usual + SOME_EVENTS;
		else if (counter->raw > 4 * usual + FEW_EVENTS)
			return false;
	}
	return cleared;
}

/* How much of a counter's step can be trusted to be its own event's. */
static u64 bf_pmc_judge(const struct bf_pmc_counter *counter, const struct bf_pmc_evidence *seen)
{
	u64 gain, raw = seen->raw[counter->index];

	if (!seen->disturbed)
		return bf_pmc_gain(counter, raw);
	if (seen->retargeted & BIT(counter->index))
		return 0;

	/* In a disturbed block a step back is a clear, so the count since then is all there is. */
	gain = raw < counter->raw ? raw : bf_pmc_gain(counter, raw);
	return bf_pmc_could_gain(counter, gain) ? gain : 0;
}

/*
 * Brings every total up to date, and records an incident if the block was disturbed:
 * if a setting has changed, some counter has had no time to get where it is, or it looks
 * cleared. Otherwise a counter that stepped back has wrapped. Returns -EIO if a read failed.
 */
int bf_pmc_audit(struct bf_pmc_pool *pool)
{
	unsigned long live = pool->layout.used & ~pool->layout.pending;
	unsigned long narrow = live & bf_pmc_narrow(pool);
	s64 now = ktime_get_mono_fast_ns(), latest;
	struct bf_pmc_evidence seen = {};
	unsigned int i;

	if (!live)
		return 0;

	/*
	 * A narrow counter cannot show by itself that it was cleared, but the settings
	 * and the wide ones can. They come later, to see any clear that it has seen.
	 */
	bf_pmc_gather(pool, narrow, &seen);
	if (bf_pmc_verify(pool, live, &seen.retargeted) > 0 || seen.retargeted)
		seen.disturbed = true;
	bf_pmc_gather(pool, live & ~narrow, &seen);
	seen.disturbed |= bf_pmc_looks_cleared(pool, &seen, now);
	pool->audited = now;

	/* Accesses can be slow, so a rate is judged by the time at which they had all ended. */
	latest = ktime_get_mono_fast_ns() + BF_PMC_SLACK_NS;
	for_each_counter(i, seen.got) {
		struct bf_pmc_counter *counter = &pool->counters[i];
		u64 gain = bf_pmc_judge(counter, &seen);

		if (gain > (latest - counter->stamp) * FAST_RATE)
			counter->fast = true;
		bf_pmc_advance(counter, gain, seen.raw[i], now);
		bf_pmc_learn_rate(counter, now);
	}

	if (seen.disturbed) {
		bf_pmc_note_interference(pool);
		pool->disturbed = true;
		/* Some of the readings may be from before a clear, and so be no baseline. */
		bf_pmc_invalidate(pool);
		return 0;
	}
	return seen.got == live ? 0 : -EIO;
}

/*
 * Between two polls a 32-bit counter can reach almost any value, so it can seldom
 * tell a clear from a wrap. A chained one never wraps, and always can. So while a
 * block has narrow counters and a pair to spare, that pair counts the clock.
 */
void bf_pmc_post_sentinel(struct bf_pmc_pool *pool)
{
	int index;

	if (pool->sentinel || !pool->layout.chainable || !bf_pmc_narrow(pool))
		return;
	index = bf_pmc_layout_get(&pool->layout, SENTINEL);
	if (index >= 0)
		pool->sentinel = &pool->counters[index];
}

void bf_pmc_drop_sentinel(struct bf_pmc_pool *pool)
{
	if (pool->sentinel)
		bf_pmc_layout_put(&pool->layout, pool->sentinel->index);
	pool->sentinel = NULL;
}
