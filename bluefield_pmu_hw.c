// SPDX-License-Identifier: GPL-2.0-only
/*
 * The register families. Where no document says what the silicon does, the
 * sequences are those that NVIDIA's own software performs.
 */
#include <linux/bitfield.h>

#include "bluefield_pmu.h"
#include "hw/regs.h"

/*
 * A count in two words. Reading the low one on both sides of the high one is
 * right whether or not the hardware latches. A carry cannot come twice running.
 */
static int bf_pmc_read_pair(struct bf_pmc_io *io, u32 low, u32 high, u64 *raw)
{
	u64 before, upper, after;
	int attempts = 3;
	int err;

	err = bf_pmc_io_read(io, low, &after);
	while (!err && attempts--) {
		before = after;
		err = bf_pmc_io_read(io, high, &upper) ?: bf_pmc_io_read(io, low, &after);
		if (!err && after >= before) {
			*raw = upper << 32 | after;
			return 0;
		}
	}
	return -EIO;
}

/* Passes on the result of a read, less the bits that cannot be relied on. */
static int bf_pmc_trim(const struct bf_pmc_block *block, int err, u64 *raw)
{
	if (!err)
		*raw &= GENMASK_ULL(block->family->width - 1, 0);
	return err;
}

static int perfmon_set(struct bf_pmc_block *block, unsigned int i, u32 inner, u32 data)
{
	return bf_pmc_io_write(&block->io, PERFMON_CONFIG(i),
			       FIELD_PREP(PERFMON_DATA, data) | FIELD_PREP(PERFMON_INNER, inner) |
			       PERFMON_STROBE | PERFMON_WRITE);
}

static int perfmon_get(struct bf_pmc_block *block, unsigned int i, u32 inner, u64 *data)
{
	u64 command = FIELD_PREP(PERFMON_INNER, inner) | PERFMON_STROBE;

	/* Twice, as VALUE may still hold the answer to the command before. */
	return bf_pmc_io_write(&block->io, PERFMON_CONFIG(i), command) ?:
	       bf_pmc_io_write(&block->io, PERFMON_CONFIG(i), command) ?:
	       bf_pmc_io_read(&block->io, PERFMON_VALUE(block->nr_counters, i), data);
}

static u32 perfmon_span(u64 n)
{
	return n <= BF_PMC_MAX_COUNTERS ? 2 * PERFMON_CONFIG(n) : 0;
}

static int perfmon_program(struct bf_pmc_block *block, unsigned long which)
{
	unsigned int i;
	int err;

	for_each_counter(i, which) {
		err = perfmon_set(block, i, PERFCTL, PERFCTL_EN | PERFCTL_WHILE_HIGH) ?:
		      perfmon_set(block, i, PERFEVT,
				  FIELD_PREP(PERFEVT_EVTSEL, block->layout.config[i])) ?:
		      perfmon_set(block, i, PERFACC0, 0);
		if (err)
			return err;
	}
	return 0;
}

static int perfmon_check(struct bf_pmc_block *block, unsigned long which,
			 unsigned long *retargeted)
{
	u64 control, select;
	bool stopped = false;
	unsigned int i;
	int err;

	for_each_counter(i, which) {
		err = perfmon_get(block, i, PERFCTL, &control) ?:
		      perfmon_get(block, i, PERFEVT, &select);
		if (err)
			return err;
		if (FIELD_GET(PERFEVT_EVTSEL, select) != block->layout.config[i])
			*retargeted |= BIT(i);
		stopped |= !(control & PERFCTL_EN);
	}
	return stopped;
}

static int perfmon_stop(struct bf_pmc_block *block)
{
	unsigned int i;
	int err = 0;

	for (i = 0; i < block->nr_counters && !err; i++)
		err = perfmon_set(block, i, PERFCTL, 0);
	return err;
}

static int perfmon_read(struct bf_pmc_block *block, unsigned int i, u16 config, u64 *raw)
{
	return bf_pmc_trim(block, perfmon_get(block, i, PERFACC0, raw), raw);
}

const struct bf_pmc_family bf_pmc_perfmon = {
	.kind = BF_PMC_KIND_COUNTERS,
	.wide = true,
	.width = 32,			/* NVIDIA's headers say both 32 and 56 */
	.max_code = U8_MAX,
	.max_rate = BF_PMC_MAX_CYCLES_PER_NS,
	.span = perfmon_span,
	.program = perfmon_program,
	.check = perfmon_check,
	.stop = perfmon_stop,
	.read = perfmon_read,
};

static u32 l3_span(u64 n)
{
	return n && n <= L3_COUNTERS ? L3_HIGH(n) : 0;
}

static int l3_stop(struct bf_pmc_block *block)
{
	return bf_pmc_io_write(&block->io, L3_CFG, 0);
}

/* Neither selecting while running nor resuming without a reset is known to work. */
static int l3_program(struct bf_pmc_block *block, unsigned long which)
{
	u32 mask[2] = {}, bits[2] = {};
	struct bf_pmc_io *io = &block->io;
	unsigned int i;

	for_each_counter(i, which) {
		mask[i / 4] |= L3_SEL_MAX << L3_SEL_SHIFT(i);
		bits[i / 4] |= block->layout.config[i] << L3_SEL_SHIFT(i);
	}
	return l3_stop(block) ?:
	       bf_pmc_io_modify(io, L3_CFG_1, L3_CFG_1_FILTER_MASK, 0) ?:
	       bf_pmc_io_modify(io, L3_CFG_2, L3_CFG_2_FILTER_MASK, 0) ?:
	       bf_pmc_io_modify(io, L3_SEL(0), mask[0], bits[0]) ?:
	       bf_pmc_io_modify(io, L3_SEL(4), mask[1], bits[1]) ?:
	       bf_pmc_io_write(io, L3_CFG, L3_CFG_RST) ?:
	       bf_pmc_io_write(io, L3_CFG, L3_CFG_EN);
}

static int l3_check(struct bf_pmc_block *block, unsigned long which, unsigned long *retargeted)
{
	struct bf_pmc_io *io = &block->io;
	u64 cfg, cfg_1, cfg_2, select[2];
	unsigned int i;
	int err;

	err = bf_pmc_io_read(io, L3_CFG, &cfg) ?:
	      bf_pmc_io_read(io, L3_CFG_1, &cfg_1) ?:
	      bf_pmc_io_read(io, L3_CFG_2, &cfg_2) ?:
	      bf_pmc_io_read(io, L3_SEL(0), &select[0]) ?:
	      bf_pmc_io_read(io, L3_SEL(4), &select[1]);
	if (err)
		return err;

	if (cfg & L3_CFG_FILTER_MASKS || cfg_1 & L3_CFG_1_FILTER_MASK ||
	    cfg_2 & L3_CFG_2_FILTER_MASK)
		*retargeted |= which;
	for_each_counter(i, which) {
		if ((select[i / 4] >> L3_SEL_SHIFT(i) & L3_SEL_MAX) != block->layout.config[i])
			*retargeted |= BIT(i);
	}
	return !(cfg & L3_CFG_EN);
}

static int l3_read(struct bf_pmc_block *block, unsigned int i, u16 config, u64 *raw)
{
	return bf_pmc_trim(block, bf_pmc_read_pair(&block->io, L3_LOW(i), L3_HIGH(i), raw), raw);
}

const struct bf_pmc_family bf_pmc_l3 = {
	.kind = BF_PMC_KIND_COUNTERS,
	.width = 56,
	.max_code = L3_SEL_MAX,
	.max_rate = 16,
	.shares_reset = true,
	.span = l3_span,
	.program = l3_program,
	.check = l3_check,
	.stop = l3_stop,
	.read = l3_read,
};

static u32 pcie_span(u64 n)
{
	return 8 * BF_PMC_PCIE_REGISTERS;
}

/*
 * The event code is the register's offset. A register may stick at its top
 * instead of wrapping, so it is drained into memory once half full, which takes
 * two weeks or more.
 */
static int pcie_read(struct bf_pmc_block *block, unsigned int i, u16 offset, u64 *raw)
{
	u64 value;
	int err;

	err = bf_pmc_io_read(&block->io, offset, &value);
	if (err)
		return err;
	*raw = block->drained[offset / 8] + value;
	if (value & BIT_ULL(55) && !bf_pmc_io_write(&block->io, offset, 0))
		block->drained[offset / 8] = *raw;
	return 0;
}

const struct bf_pmc_family bf_pmc_pcie = {
	.kind = BF_PMC_KIND_FIXED,
	.wide = true,
	.width = 56,
	.max_rate = 256,		/* bytes, with room to spare */
	.counters = 10,
	.span = pcie_span,
	.read = pcie_read,
};

static u32 crspace_span(u64 n)
{
	return n && n <= BF_PMC_MAX_COUNTERS && !(n % 2) ? CRSPACE_VALUE(n, n) : 0;
}

/* What COUNT_CLOCK and use_odd_counter must hold for some counters. */
struct crspace_modes {
	u32 clock;
	u32 chain;
	u32 chain_mask;
};

static struct crspace_modes crspace_modes(struct bf_pmc_block *block, unsigned long which)
{
	struct crspace_modes modes = {};
	unsigned int i;

	for_each_counter(i, which) {
		u32 chain = crspace_chain_bit(block->chain_stride, i);
		u16 config = block->layout.config[i];

		if (config & BF_PMC_CLOCK)
			modes.clock |= BIT(i);
		if (config & BF_PMC_CHAIN)
			modes.chain |= chain;
		modes.chain_mask |= chain;
	}
	return modes;
}

/* The words of a block that is not in use count all the same, and hold anything. */
static int crspace_zero(struct bf_pmc_block *block, unsigned int i)
{
	u32 n = block->nr_counters, low = i + block->odd_is_low;

	if (!(block->layout.config[i] & BF_PMC_CHAIN))
		return bf_pmc_io_write(&block->io, CRSPACE_VALUE(n, i), 0);
	/* Low first, so that it cannot carry into a cleared high word. */
	return bf_pmc_io_write(&block->io, CRSPACE_VALUE(n, low), 0) ?:
	       bf_pmc_io_write(&block->io, CRSPACE_VALUE(n, low ^ 1), 0);
}

static int crspace_program(struct bf_pmc_block *block, unsigned long which)
{
	struct crspace_modes modes = crspace_modes(block, which);
	struct bf_pmc_io *io = &block->io;
	unsigned int i, n = block->nr_counters;
	u64 control;
	int err;

	block->crspace.checked = false;
	for_each_counter(i, which) {
		unsigned int shift = CRSPACE_SELECT_SHIFT(i);

		err = bf_pmc_io_modify(io, CRSPACE_SELECT(i), BF_PMC_EVENT << shift,
				       (block->layout.config[i] & BF_PMC_EVENT) << shift);
		if (err)
			return err;
	}
	err = bf_pmc_io_modify(io, CRSPACE_COUNT_CLOCK(n), which, modes.clock) ?:
	      bf_pmc_io_read(io, CRSPACE_CTL(n), &control);
	if (err)
		return err;

	/* Enabling without clearing is not known to work. */
	if (!block->running)
		return bf_pmc_io_write(io, CRSPACE_CTL(n), (control & ~CRSPACE_CTL_FIELDS) |
				       modes.chain | CRSPACE_CTL_EN | CRSPACE_CTL_CLR);

	if ((control & modes.chain_mask) != modes.chain) {
		control &= ~(modes.chain_mask | CRSPACE_CTL_CLR);
		err = bf_pmc_io_write(io, CRSPACE_CTL(n), control | modes.chain);
	}
	for_each_counter(i, which)
		err = err ?: crspace_zero(block, i);
	return err;
}

/* Reads a word of settings into @seen, and notes whether it differs from last time. */
static __always_inline int crspace_look(struct bf_pmc_block *block, u32 offset, u64 *scratch)
{
	u32 *seen = &block->crspace.seen[offset / 4];
	int err = bf_pmc_io_read(&block->io, offset, scratch);

	if (likely(!err) && unlikely(*seen != *scratch)) {
		*seen = *scratch;
		block->crspace.checked = false;
	}
	return err;
}

/* Runs at every poll, so the words are taken apart only when they have changed. */
static int crspace_check(struct bf_pmc_block *block, unsigned long which,
			 unsigned long *retargeted)
{
	unsigned int i, n = block->nr_counters;
	const u32 *seen = block->crspace.seen;
	u32 control;
	u64 word;
	int err;

	err = crspace_look(block, CRSPACE_CTL(n), &word) ?:
	      crspace_look(block, CRSPACE_COUNT_CLOCK(n), &word);
	if (err)
		return err;
	for_each_counter(i, (which | which >> 1) & CRSPACE_EVEN_COUNTERS) {
		err = crspace_look(block, CRSPACE_SELECT(i), &word);
		if (err)
			return err;
	}
	if (likely(block->crspace.checked))
		return 0;

	control = seen[CRSPACE_CTL(n) / 4];
	for_each_counter(i, which) {
		u16 config = seen[CRSPACE_SELECT(i) / 4] >> CRSPACE_SELECT_SHIFT(i) & BF_PMC_EVENT;

		if (seen[CRSPACE_COUNT_CLOCK(n) / 4] & BIT(i))
			config = BF_PMC_CLOCK;
		if (control & crspace_chain_bit(block->chain_stride, i))
			config |= BF_PMC_CHAIN;
		if (config != block->layout.config[i])
			*retargeted |= BIT(i);
	}
	block->crspace.checked = control & CRSPACE_CTL_EN && !*retargeted;
	return !(control & CRSPACE_CTL_EN);
}

/* mlxbf-pmc does not reset the modes, and would miscount with them left set. */
static int crspace_stop(struct bf_pmc_block *block)
{
	unsigned int n = block->nr_counters;

	return bf_pmc_io_modify(&block->io, CRSPACE_CTL(n), CRSPACE_CTL_FIELDS, 0) ?:
	       bf_pmc_io_write(&block->io, CRSPACE_COUNT_CLOCK(n), 0);
}

static int crspace_read(struct bf_pmc_block *block, unsigned int i, u16 config, u64 *raw)
{
	unsigned int n = block->nr_counters, low = i + block->odd_is_low;

	if (config & BF_PMC_CHAIN)
		return bf_pmc_read_pair(&block->io, CRSPACE_VALUE(n, low),
					CRSPACE_VALUE(n, low ^ 1), raw);
	return bf_pmc_io_read(&block->io, CRSPACE_VALUE(n, i), raw);
}

const struct bf_pmc_family bf_pmc_crspace = {
	.kind = BF_PMC_KIND_CRSPACE,
	.width = 32,
	.max_code = U8_MAX,
	.max_rate = 16,			/* several a cycle, and all that the poll can follow */
	.span = crspace_span,
	.probe = bf_pmc_chain_probe,
	.program = crspace_program,
	.check = crspace_check,
	.stop = crspace_stop,
	.read = crspace_read,
};

static u32 clocks_span(u64 n)
{
	return CLOCKS_SPAN;
}

static int clocks_read(struct bf_pmc_block *block, unsigned int i, u16 offset, u64 *raw)
{
	return bf_pmc_io_read(&block->io, offset, raw);
}

const struct bf_pmc_family bf_pmc_clocks = {
	.kind = BF_PMC_KIND_FIXED,
	.width = 32,
	.counters = 1,
	.span = clocks_span,
	.read = clocks_read,
};
