// SPDX-License-Identifier: GPL-2.0-only
/*
 * Finds out how a BlueField-3 block chains its counters.
 *
 * NVIDIA's descriptions disagree on which word of a pair is the low one, and do
 * not say whether pair n has bit n or bit 2n of use_odd_counter. With every
 * counter on the clock, the high word of a chained pair is the one that stands
 * still. Anything but a perfect match leaves the block without chaining.
 */
#include <linux/delay.h>

#include "internal.h"

#define SETTLE_US		20
#define EVERY_OTHER_PAIR	0x11111111

/* The bit of use_odd_counter for the pair that counter @i is in, or 0 if it has none. */
u32 bf_pmc_chain_bit(unsigned int stride, unsigned int i)
{
	return stride ? BIT(i / 2 * stride) & CRSPACE_CTL_USE_ODD : 0;
}

/* Reads every counter into @words. */
static int bf_pmc_chain_snapshot(struct bf_pmc_block *block, u32 *words)
{
	unsigned int i, n = block->nr_counters;
	u64 value;
	int err;

	for (i = 0; i < n; i++) {
		err = bf_pmc_io_read(block, CRSPACE_VALUE(n, i), &value);
		if (err)
			return err;
		words[i] = value;
	}
	return 0;
}

/*
 * Chains @pairs while the block runs, as the pool will, and gives the words that
 * then stand still. Fails if that set any other counter back.
 */
static int bf_pmc_chain_try(struct bf_pmc_block *block, unsigned int stride,
			    unsigned long pairs, unsigned long *still)
{
	u32 plain[BF_PMC_MAX_COUNTERS], first[BF_PMC_MAX_COUNTERS], second[BF_PMC_MAX_COUNTERS];
	unsigned int i, n = block->nr_counters;
	u64 control;
	int err;

	err = bf_pmc_io_read(block, CRSPACE_CTL(n), &control);
	if (err)
		return err;
	control = (control & ~CRSPACE_CTL_FIELDS) | CRSPACE_CTL_EN;
	err = bf_pmc_io_write(block, CRSPACE_CTL(n), control | CRSPACE_CTL_CLR);
	if (err)
		return err;
	udelay(SETTLE_US);
	err = bf_pmc_chain_snapshot(block, plain);
	if (err)
		return err;

	for_each_counter(i, pairs)
		control |= bf_pmc_chain_bit(stride, i);
	err = bf_pmc_io_write(block, CRSPACE_CTL(n), control);
	if (err) {
		block->hw->refused |= BIT(BF_PMC_EXTRA_CHAIN);
		return err;
	}
	err = bf_pmc_chain_snapshot(block, first);
	if (err)
		return err;
	udelay(SETTLE_US);
	err = bf_pmc_chain_snapshot(block, second);
	if (err)
		return err;

	*still = 0;
	for (i = 0; i < n; i++) {
		if (!(pairs & BIT(i & ~1)) && first[i] < plain[i])
			return -EIO;
		if (first[i] == second[i])
			*still |= BIT(i);
	}
	return 0;
}

/*
 * If @stride is wrong, a pair's bit chains some other pair, which would go unseen
 * with all of them chained. So this tries every other pair, and then the rest.
 */
static bool bf_pmc_chain_prove(struct bf_pmc_block *block, unsigned int stride)
{
	unsigned long pairs = 0, some = EVERY_OTHER_PAIR, these, those;
	unsigned int i;

	for (i = 0; i < block->nr_counters; i += 2) {
		if (bf_pmc_chain_bit(stride, i))
			pairs |= BIT(i);
	}
	if (bf_pmc_chain_try(block, stride, pairs & some, &these) ||
	    bf_pmc_chain_try(block, stride, pairs & ~some, &those))
		return false;

	block->hw->odd_is_low = these & BIT(0);
	if (these != (pairs & some) << !block->hw->odd_is_low ||
	    those != (pairs & ~some) << !block->hw->odd_is_low)
		return false;

	block->chainable = pairs;
	block->hw->chain_stride = stride;
	return true;
}

/* Sets block->chainable. Leaves the block running and chained, for the caller to stop. */
void bf_pmc_chain_probe(struct bf_pmc_block *block)
{
	unsigned int n = block->nr_counters;

	block->hw->refused = 0;
	block->chainable = 0;
	if (bf_pmc_io_write(block, CRSPACE_COUNT_CLOCK(n), GENMASK(n - 1, 0)))
		return;
	if (!bf_pmc_chain_prove(block, 1))
		bf_pmc_chain_prove(block, 2);
}
