// SPDX-License-Identifier: GPL-2.0-only
/*
 * Asks a block what its documents leave open, for a board report. The driver is
 * right under any answer, and does not use them. The block is idle, and only its
 * documented bits are written. A question is unanswered if part of it is refused.
 */
#include <linux/bitfield.h>
#include <linux/delay.h>
#include <linux/ktime.h>
#include <linux/math64.h>

#include "internal.h"

/* Long enough for a counter on the clock to get far from zero. */
#define RUN_MS		50
/* The longest wait for a carry out of bit 31, which takes 5.4 s at 800 MHz. */
#define CARRY_MS	12000
#define TIMED_READS	32

/* Where L3 and crspace blocks have the registers of counter 0, so that both can be asked alike. */
struct bf_pmc_subject {
	u16 config;			/* that counts the clock */
	u32 control, enable;		/* the register, and its bit */
	u32 low, high;
};

static void bf_pmc_answer(struct bf_pmc_block *block, enum bf_pmc_question question, u64 answer)
{
	WRITE_ONCE(block->hw->answers[question], answer);
	/* Readers take no lock, and look at the bit first. */
	smp_mb__before_atomic();
	set_bit(question, &block->hw->answered);
}

/* The quickest of several, so that interrupts do not count. */
static void bf_pmc_time_access(struct bf_pmc_block *block, u32 offset)
{
	u64 start, value, best = U64_MAX;
	int i;

	for (i = 0; i < TIMED_READS; i++) {
		start = ktime_get_ns();
		if (bf_pmc_io_read(block, offset, &value))
			return;
		best = min(best, ktime_get_ns() - start);
	}
	bf_pmc_answer(block, BF_PMC_Q_ACCESS_NS, best);
}

static void bf_pmc_ask_perfmon(struct bf_pmc_block *block)
{
	const u16 config = 1;
	u64 value;

	bf_pmc_time_access(block, PERFMON_VALUE(block->nr_counters, 0));
	if (block->hw->family->program(block, &config, BIT(0), true))
		return;

	/* If VALUE lags, one command for the selector still shows the count. */
	if (!bf_pmc_perfmon_get(block, 0, PERFACC0, &value) &&
	    !bf_pmc_perfmon_get_once(block, 0, PERFEVT, &value))
		bf_pmc_answer(block, BF_PMC_Q_PERFMON_LAGS,
			      FIELD_GET(PERFEVT_EVTSEL, value) != config);

	if (bf_pmc_perfmon_set(block, 0, PERFACC0, BIT_ULL(40) | BIT(30)) ||
	    bf_pmc_perfmon_get(block, 0, PERFACC0, &value))
		return;
	bf_pmc_answer(block, BF_PMC_Q_PERFMON_32BIT, !(value & BIT_ULL(40)));

	if (bf_pmc_perfmon_set(block, 0, PERFCTL, 0) ||
	    bf_pmc_perfmon_get(block, 0, PERFACC0, &value))
		return;
	bf_pmc_answer(block, BF_PMC_Q_PERFMON_STOP_ZEROES, !value);

	if (!bf_pmc_perfmon_set(block, 0, PERFACC0, 0) &&
	    !bf_pmc_perfmon_get(block, 0, PERFACC0, &value))
		bf_pmc_answer(block, BF_PMC_Q_PERFMON_START_COUNT, value);
}

/* Starts counter 0 from zero, on the clock, and gives its low word after a while. */
static int bf_pmc_run_clock(struct bf_pmc_block *block, const struct bf_pmc_subject *subject,
			    u64 *low)
{
	int err = block->hw->family->program(block, &subject->config, BIT(0), true);

	if (err)
		return err;
	msleep(RUN_MS);
	err = bf_pmc_io_read(block, subject->low, low);
	if (err)
		return err;
	return *low ? 0 : -ENODATA;
}

/* Whether enabling a stopped block without a reset resumes its counts. */
static void bf_pmc_ask_enable(struct bf_pmc_block *block, const struct bf_pmc_subject *subject)
{
	u64 before, after;

	if (bf_pmc_run_clock(block, subject, &before) ||
	    bf_pmc_io_modify(block, subject->control, subject->enable, 0) ||
	    bf_pmc_io_modify(block, subject->control, subject->enable, subject->enable) ||
	    bf_pmc_io_read(block, subject->low, &after))
		return;
	bf_pmc_answer(block, BF_PMC_Q_ENABLE_ZEROES, after < before);
}

/* A small glitch cannot be told from traffic, so the answer is 0 unless the jump is impossible. */
static void bf_pmc_ask_spike(struct bf_pmc_block *block, u32 value, u32 select, u32 shift)
{
	const struct bf_pmc_family *family = block->hw->family;
	const u16 config = 2, other = 3;
	u64 start, before, after, most;
	u32 jump;

	if (family->program(block, &config, BIT(0), true))
		return;
	start = ktime_get_ns();
	if (bf_pmc_io_read(block, value, &before) ||
	    bf_pmc_io_modify(block, select, family->caps.max_code << shift, other << shift) ||
	    bf_pmc_io_read(block, value, &after))
		return;
	jump = after - before;
	most = (ktime_get_ns() - start + NSEC_PER_USEC) * family->max_rate;
	bf_pmc_answer(block, BF_PMC_Q_SELECT_SPIKE, jump > most ? jump : 0);
}

/* Reads the low word, waits for a carry, and sees when the high word shows it. */
static void bf_pmc_ask_latch(struct bf_pmc_block *block, const struct bf_pmc_subject *subject)
{
	u64 start = ktime_get_ns(), low, wait_ms, first, second, live;
	const u32 mask = GENMASK(23, 0);

	if (bf_pmc_run_clock(block, subject, &low))
		return;
	wait_ms = div64_u64(div_u64(ktime_get_ns() - start, NSEC_PER_USEC) << 32, low) /
		  USEC_PER_MSEC;
	if (wait_ms > CARRY_MS || msleep_interruptible(wait_ms + RUN_MS))
		return;

	if (bf_pmc_io_read(block, subject->high, &first) ||
	    bf_pmc_io_read(block, subject->high, &second) ||
	    bf_pmc_io_read(block, subject->low, &low) ||
	    bf_pmc_io_read(block, subject->high, &live) || !(live & mask))
		return;
	bf_pmc_answer(block, BF_PMC_Q_LATCHED, !(first & mask));
	bf_pmc_answer(block, BF_PMC_Q_LATCH_STICKS, !(second & mask));
}

static void bf_pmc_ask_l3(struct bf_pmc_block *block)
{
	const struct bf_pmc_subject subject = {
		.config = L3_EVENT_CYCLES,
		.control = L3_CFG, .enable = L3_CFG_EN,
		.low = L3_LOW(0), .high = L3_HIGH(0),
	};
	u64 high;

	bf_pmc_time_access(block, subject.low);
	if (!bf_pmc_io_read(block, subject.high, &high))
		bf_pmc_answer(block, BF_PMC_Q_L3_HIGH_JUNK, !!(high >> 24));
	bf_pmc_ask_enable(block, &subject);
	bf_pmc_ask_spike(block, L3_LOW(0), L3_SEL(0), L3_SEL_SHIFT(0));
	bf_pmc_ask_latch(block, &subject);
}

static void bf_pmc_ask_crspace(struct bf_pmc_block *block)
{
	unsigned int n = block->nr_counters;
	struct bf_pmc_subject subject = {
		.config = BF_PMC_CLOCK,
		.control = CRSPACE_CTL(n), .enable = CRSPACE_CTL_EN,
		.low = CRSPACE_VALUE(n, 0),
	};
	struct bf_pmc_hw *hw = block->hw;
	u64 control, select, value;

	bf_pmc_time_access(block, subject.low);
	if (!bf_pmc_io_read(block, CRSPACE_CTL(n), &control) &&
	    !bf_pmc_io_read(block, CRSPACE_SELECT(0), &select))
		bf_pmc_answer(block, BF_PMC_Q_RESERVED_BITS,
			      control & ~CRSPACE_CTL_FIELDS || select & ~CRSPACE_SELECT_FIELDS);

	/* The block is stopped, so the counter holds what it is given, or nothing. */
	if (!bf_pmc_io_write(block, subject.low, 1) && !bf_pmc_io_read(block, subject.low, &value))
		bf_pmc_answer(block, BF_PMC_Q_VALUE_WRITE_ZEROES, !value);
	bf_pmc_ask_enable(block, &subject);
	bf_pmc_ask_spike(block, CRSPACE_VALUE(n, 0), CRSPACE_SELECT(0), CRSPACE_SELECT_SHIFT(0));

	bf_pmc_answer(block, BF_PMC_Q_CHAIN_ABSENT, !block->chainable);
	if (!block->chainable)
		return;
	bf_pmc_answer(block, BF_PMC_Q_CHAIN_ODD_LOW, hw->odd_is_low);
	bf_pmc_answer(block, BF_PMC_Q_CHAIN_BIT_2N, hw->chain_stride == 2);

	subject.config |= BF_PMC_CHAIN;
	subject.low = CRSPACE_VALUE(n, hw->odd_is_low);
	subject.high = CRSPACE_VALUE(n, !hw->odd_is_low);
	bf_pmc_ask_latch(block, &subject);
}

/* Sleeps. Nobody else may program the block meanwhile, and it is left stopped. */
void bf_pmc_survey(struct bf_pmc_block *block)
{
	const struct bf_pmc_family *family = block->hw->family;

	/* Others can read fixed registers at any time, and their failures are incidents. */
	if (family->caps.fixed) {
		bf_pmc_time_access(block, 0);
		return;
	}

	block->hw->asking = true;
	if (family == &bf_pmc_perfmon)
		bf_pmc_ask_perfmon(block);
	else if (family == &bf_pmc_l3)
		bf_pmc_ask_l3(block);
	else
		bf_pmc_ask_crspace(block);
	family->stop(block);
	block->hw->asking = false;
}
