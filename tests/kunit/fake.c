// SPDX-License-Identifier: GPL-2.0-only
/*
 * Offsets and bits are spelt out from the hardware's description. Sharing the
 * driver's macros would share its mistakes.
 */
#include "fake.h"

#define STILL		(-1)
#define BITS_56		GENMASK_ULL(55, 0)
#define SPIKE		1000003

#define CR_EN		BIT(30)
#define CR_CLR		BIT(28)
#define CR_CTL_UNKNOWN	0xafff0000
#define CR_SEL_UNKNOWN	0xff00ff00

u64 fake_now;
char fake_violation[80];

static struct fake fakes[24];
static unsigned int nr_fakes;

static u64 violate(const char *what, u64 where)
{
	if (!fake_violation[0])
		snprintf(fake_violation, sizeof(fake_violation), "%s at %#llx", what, where);
	return 0;
}

u64 fake_truth(const struct fake *hw, int source)
{
	return hw->traffic[source].offset + fake_now * hw->traffic[source].rate / PER_NS;
}

void fake_add(struct fake *hw, int source, u64 count)
{
	hw->traffic[source].offset += count;
}

void fake_set_rate(struct fake *hw, int source, u32 rate)
{
	u64 total = fake_truth(hw, source);

	hw->traffic[source].rate = rate;
	fake_add(hw, source, total - fake_truth(hw, source));
}

static u32 cr_ctl(const struct fake *hw)
{
	return hw->reg[hw->n / 2];
}

static bool cr_chained(const struct fake *hw, unsigned int i)
{
	unsigned int bit = hw->quirks & BIT_2N ? i & ~1 : i / 2;

	return hw->model == FAKE_CRSPACE && !(hw->quirks & NO_CHAIN) && bit < 16 &&
	       cr_ctl(hw) & BIT(bit);
}

static unsigned int cr_low(const struct fake *hw, unsigned int i)
{
	bool contrary = hw->quirks & MIXED_ORDER && i >= hw->n - 2;

	return (i & ~1) + (!!(hw->quirks & ODD_LOW) != contrary);
}

static u8 selector(const struct fake *hw, unsigned int i)
{
	if (hw->model == FAKE_L3)
		return (i < 4 ? hw->reg[0x10 / 4] >> 8 * i : hw->reg[0x14 / 4]) & 0x3f;
	return i % 2 ? hw->reg[i / 2] : hw->reg[i / 2] >> 16;
}

static int source_of(const struct fake *hw, unsigned int i)
{
	const struct fake_counter *c = &hw->counter[i];

	switch (hw->model) {
	case FAKE_PERFMON:
		/* Enabled, counting while the signal is high, and nothing fancier. */
		return c->control == 0x90000000 ? (int)(c->select >> 24 & 0xff) : STILL;
	case FAKE_L3:
		/* A filter lets nothing through here. */
		if ((hw->reg[0] & 0xf07f0003) != 1 || hw->reg[1] & 0x7ff000 || hw->reg[2] & 0xff00)
			return STILL;
		return selector(hw, i);
	case FAKE_PCIE:
		return 8 * i;
	case FAKE_CRSPACE:
		if (!(cr_ctl(hw) & CR_EN) || (i % 2 && cr_chained(hw, i)))
			return STILL;
		return hw->reg[hw->n / 2 + 1] & BIT(i) ? FAKE_CLOCK : selector(hw, i);
	default:
		return STILL;
	}
}

/* Counters catch up with their sources only when somebody looks. */
static void settle(struct fake *hw, unsigned int i)
{
	struct fake_counter *c = &hw->counter[i];
	u64 gain;

	if (c->source == STILL)
		return;
	gain = fake_truth(hw, c->source) - c->seen;
	c->seen += gain;

	if (cr_chained(hw, i)) {
		u64 *low = &hw->counter[cr_low(hw, i)].value;
		u64 *high = &hw->counter[cr_low(hw, i) ^ 1].value;

		gain += *high << 32 | *low;
		*low = lower_32_bits(gain);
		*high = upper_32_bits(gain);
	} else if (hw->model == FAKE_CRSPACE || hw->quirks & ONLY_32_BITS) {
		c->value = lower_32_bits(c->value + gain);
	} else if (hw->quirks & SATURATES) {
		c->value = min_t(u64, c->value + gain, BITS_56);
	} else {
		c->value = (c->value + gain) & BITS_56;
	}
}

static void rewire(struct fake *hw)
{
	unsigned int i;

	for (i = 0; i < hw->n; i++) {
		struct fake_counter *c = &hw->counter[i];

		c->source = source_of(hw, i);
		if (c->source != STILL)
			c->seen = fake_truth(hw, c->source);
		if (hw->model == FAKE_CRSPACE && !cr_chained(hw, i))
			c->latched = false;
	}
}

static void zero_all(struct fake *hw)
{
	unsigned int i;

	for (i = 0; i < hw->n; i++)
		hw->counter[i].value = 0;
}

static void latch_high(struct fake *hw, struct fake_counter *c, u32 high)
{
	c->latched = hw->quirks & (LATCHES | LATCH_STICKS);
	c->latch = high;
}

static u32 read_high(struct fake *hw, struct fake_counter *c, u32 high)
{
	if (!c->latched)
		return high;
	c->latched = hw->quirks & LATCH_STICKS;
	return c->latch;
}

static void write_selectors(struct fake *hw, u32 offset, u32 value)
{
	u8 before[ARRAY_SIZE(hw->counter)];
	unsigned int i;

	for (i = 0; i < hw->n; i++)
		before[i] = selector(hw, i);
	hw->reg[offset / 4] = value;
	for (i = 0; i < hw->n && hw->quirks & SELECT_SPIKE; i++) {
		if (hw->counter[i].source != STILL && selector(hw, i) != before[i])
			hw->counter[i].value ^= SPIKE;
	}
}

static u64 perfmon_peek(struct fake *hw, u32 offset)
{
	if (offset < 8 * hw->n || offset >= 16 * hw->n)
		return violate("perfmon read", offset);
	return hw->counter[offset / 8 - hw->n].answer;
}

static void perfmon_poke(struct fake *hw, u32 offset, u64 command)
{
	unsigned int inner = command >> 2 & 7;
	struct fake_counter *c;
	u64 *reg;

	if (offset >= 8 * hw->n || !(command & 2) || command >> 61 || !(BIT(inner) & 0x13)) {
		violate("perfmon command", offset);
		return;
	}
	c = &hw->counter[offset / 8];
	reg = inner == 0 ? &c->control : inner == 1 ? &c->select : &c->value;

	if (!(command & 1)) {
		c->answer = hw->quirks & VALUE_LAGS ? c->late_answer : *reg;
		c->late_answer = *reg;
		if (inner == 0 && hw->quirks & CONTROL_HIDDEN)
			c->answer = 0;
		return;
	}
	*reg = command >> 5;
	if (inner == 4 && hw->quirks & STARTS_HIGH)
		c->value = 4290000000;
	if (!(c->control & BIT(31)) && hw->quirks & STOP_ZEROES)
		c->value = 0;
}

static bool l3_is_setting(u32 offset)
{
	return offset <= 0x08 || offset == 0x10 || offset == 0x14;
}

static u64 l3_peek(struct fake *hw, u32 offset)
{
	unsigned int i = offset % 0x20 / 4;
	struct fake_counter *c = &hw->counter[i];

	if (l3_is_setting(offset))
		return hw->reg[offset / 4];
	if (offset < 0x40 || offset >= 0x80 || i >= hw->n)
		return violate("L3 read", offset);

	settle(hw, i);
	if (offset >= 0x60)
		return read_high(hw, c, c->value >> 32) | (hw->quirks & HIGH_JUNK ? 0xa5000000 : 0);
	latch_high(hw, c, c->value >> 32);
	return lower_32_bits(c->value);
}

static void l3_poke(struct fake *hw, u32 offset, u32 value)
{
	if (!l3_is_setting(offset)) {
		violate("L3 write", offset);
	} else if (offset >= 0x10) {
		write_selectors(hw, offset, value);
	} else {
		bool starts = value & ~hw->reg[0] & 1;

		if (!offset && (value & 2 || (starts && hw->quirks & ENABLE_ZEROES)))
			zero_all(hw);
		hw->reg[offset / 4] = value;
	}
}

static bool pcie_is_count(u32 offset)
{
	return offset <= 0x60 && offset != 0x08;
}

static u64 pcie_peek(struct fake *hw, u32 offset)
{
	if (!pcie_is_count(offset))
		return violate("pcie read", offset);
	settle(hw, offset / 8);
	return hw->counter[offset / 8].value;
}

static u64 cr_peek(struct fake *hw, u32 offset)
{
	unsigned int i = (offset - (2 * hw->n + 0xc)) / 4;
	struct fake_counter *high;

	if (offset <= 2 * hw->n + 4)
		return hw->reg[offset / 4];
	if (i >= hw->n)
		return violate("crspace read", offset);

	if (!cr_chained(hw, i)) {
		settle(hw, i);
		return hw->counter[i].value;
	}
	settle(hw, i & ~1);
	high = &hw->counter[cr_low(hw, i) ^ 1];
	if (i != cr_low(hw, i))
		return read_high(hw, high, high->value);
	latch_high(hw, high, high->value);
	return hw->counter[i].value;
}

static void cr_poke(struct fake *hw, u32 offset, u32 value)
{
	unsigned int i = (offset - (2 * hw->n + 0xc)) / 4;

	if (offset < 2 * hw->n) {
		if ((value ^ hw->reg[offset / 4]) & CR_SEL_UNKNOWN)
			violate("unknown selector bits changed", offset);
		write_selectors(hw, offset, value);
	} else if (offset == 2 * hw->n) {
		if ((value ^ cr_ctl(hw)) & CR_CTL_UNKNOWN)
			violate("unknown CTL bits changed", offset);
		if (value & CR_CLR || hw->quirks & CTL_ZEROES ||
		    (value & ~cr_ctl(hw) & CR_EN && hw->quirks & ENABLE_ZEROES))
			zero_all(hw);
		hw->reg[offset / 4] = value & ~CR_CLR;
	} else if (offset == 2 * hw->n + 4) {
		hw->reg[offset / 4] = value;
	} else if (i < hw->n && !value) {
		hw->counter[i].value = 0;
	} else {
		violate("crspace write", offset);
	}
}

u64 fake_peek(struct fake *hw, u32 offset)
{
	switch (hw->model) {
	case FAKE_PERFMON:
		return perfmon_peek(hw, offset);
	case FAKE_L3:
		return l3_peek(hw, offset);
	case FAKE_PCIE:
		return pcie_peek(hw, offset);
	case FAKE_CRSPACE:
		return cr_peek(hw, offset);
	default:
		return offset < 0x70 ? hw->reg[offset / 4] : violate("clock_measure read", offset);
	}
}

void fake_poke(struct fake *hw, u32 offset, u64 value)
{
	unsigned int i;

	for (i = 0; i < hw->n; i++)
		settle(hw, i);

	if (hw->model == FAKE_PERFMON)
		perfmon_poke(hw, offset, value);
	else if (hw->model == FAKE_L3)
		l3_poke(hw, offset, value);
	else if (hw->model == FAKE_CRSPACE)
		cr_poke(hw, offset, value);
	else if (hw->model == FAKE_PCIE && pcie_is_count(offset))
		hw->counter[offset / 8].value = 0;
	else
		violate("write", offset);
	rewire(hw);
}

void fake_clear(struct fake *hw)
{
	zero_all(hw);
	rewire(hw);
}

void fake_stop(struct fake *hw)
{
	unsigned int i;

	if (hw->model == FAKE_L3)
		fake_poke(hw, 0, 0);
	if (hw->model == FAKE_CRSPACE)
		fake_poke(hw, 2 * hw->n, cr_ctl(hw) & ~CR_EN);
	for (i = 0; i < hw->n && hw->model == FAKE_PERFMON; i++)
		fake_poke(hw, 8 * i, 0x03);
}

void fake_retarget(struct fake *hw, unsigned int i, u8 code)
{
	bool l3 = hw->model == FAKE_L3;
	u32 offset = l3 ? 0x10 + (i & 4) : 4 * (i / 2);
	u32 shift = l3 ? 8 * (i % 4) : 16 * !(i % 2);

	if (hw->model == FAKE_PERFMON)
		fake_poke(hw, 8 * i, ((u64)code << 29) + 0x07);
	else
		fake_poke(hw, offset, (hw->reg[offset / 4] & ~(0xffU << shift)) | code << shift);
}

void fake_lose_power(struct fake *hw)
{
	unsigned int i;

	memset(hw->reg, 0, sizeof(hw->reg));
	memset(hw->counter, 0, sizeof(hw->counter));
	if (hw->quirks & RESERVED_BITS) {
		for (i = 0; i < hw->n / 2; i++)
			hw->reg[i] = CR_SEL_UNKNOWN;
		hw->reg[hw->n / 2] = CR_CTL_UNKNOWN;
	}
	rewire(hw);
}

bool fake_counting(const struct fake *hw)
{
	unsigned int i;

	for (i = 0; i < hw->n; i++) {
		if (hw->counter[i].source != STILL)
			return true;
	}
	return false;
}

static void soil(struct fake *hw)
{
	bool narrow = hw->model == FAKE_CRSPACE || hw->quirks & ONLY_32_BITS;
	unsigned int i;

	for (i = 0; i < hw->n; i++) {
		hw->counter[i].value = (narrow ? U32_MAX : BITS_56) - 1000 * i;
		hw->counter[i].control = i % 2 ? 0x90000000 : 0xb1010000;
		hw->counter[i].select = 0xff120000;
		if (hw->model == FAKE_CRSPACE)
			hw->reg[i / 2] |= 0x00ff00ff;
	}
	if (hw->model == FAKE_CRSPACE) {
		hw->reg[hw->n / 2] |= CR_EN | 0xffff;
		hw->reg[hw->n / 2 + 1] = U32_MAX;
	} else if (hw->model == FAKE_L3) {
		hw->reg[0x00 / 4] = 0xf17f0101;
		hw->reg[0x04 / 4] = 0x007ff001;
		hw->reg[0x08 / 4] = 0x0000ff01;
		hw->reg[0x10 / 4] = 0x3f3f3f3f;
		hw->reg[0x14 / 4] = 0x3f;
	}
	rewire(hw);
}

void fake_unplug_all(void)
{
	nr_fakes = 0;
	fake_now = 100 * NSEC_PER_SEC;
}

/* Each source has a rate of its own, up to 4 a nanosecond, so that the wrong one shows. */
struct fake *fake_plug(enum fake_model model, unsigned int n, unsigned long quirks)
{
	struct fake *hw = &fakes[nr_fakes++];
	unsigned int i;

	memset(hw, 0, sizeof(*hw));
	hw->model = model;
	hw->n = model == FAKE_PCIE ? 13 : n;
	hw->quirks = quirks;
	hw->base = 0xdd0000000000 + 0x1000 * nr_fakes;
	for (i = 0; i < FAKE_CLOCK; i++)
		hw->traffic[i].rate = 2 * i + 5;
	hw->traffic[FAKE_CLOCK].rate = 2 * PER_NS;

	fake_lose_power(hw);
	if (quirks & DIRTY)
		soil(hw);
	return hw;
}

void fake_refuse(struct fake *hw, enum fake_fault fault, unsigned long after)
{
	hw->fault = fault;
	hw->fault_at = hw->accesses + after;
}

void fake_intrude(struct fake *hw, void (*intruder)(struct fake *hw), unsigned long after)
{
	hw->intruder = intruder;
	hw->intruder_at = hw->accesses + after;
}

static bool refuses(struct fake *hw, unsigned long position, u32 target)
{
	if (!hw->fault || position < hw->fault_at)
		return false;
	if (position == hw->fault_at)
		hw->fault_target = target;
	else if (hw->fault == FAULT_ONCE ||
		 (hw->fault == FAULT_ACCESS && target != hw->fault_target))
		hw->fault = FAULT_NONE;
	return hw->fault;
}

/* Returns the block, or NULL if the access fails. */
static struct fake *begin_access(struct bf_pmc_io *io, u32 offset, bool write)
{
	struct fake *hw = fakes;
	bool wide;

	while (hw < fakes + nr_fakes && hw->base != io->base)
		hw++;
	if (hw == fakes + nr_fakes) {
		violate("no block", io->base);
		return NULL;
	}

	wide = hw->model == FAKE_PERFMON || hw->model == FAKE_PCIE;
	if (io->wide != wide || offset % (wide ? 8 : 4))
		violate("wrong width", offset);
	if (offset + (wide ? 8 : 4) > io->span)
		violate("beyond the mapping", offset);

	fake_now += hw->access_ns;
	if (hw->intruder && hw->accesses == hw->intruder_at) {
		hw->intruder(hw);
		hw->intruder = NULL;
	}
	if (refuses(hw, hw->accesses++, offset | write)) {
		hw->refused++;
		return NULL;
	}
	return hw;
}

static int fake_read(struct bf_pmc_io *io, u32 offset, u64 *value)
{
	struct fake *hw = begin_access(io, offset, false);

	/* The firmware, too, answers a refused read with zero. */
	*value = hw && !hw->closed ? fake_peek(hw, offset) : 0;
	return hw ? 0 : -EIO;
}

static int fake_write(struct bf_pmc_io *io, u32 offset, u64 value)
{
	struct fake *hw = begin_access(io, offset, true);

	if (!hw)
		return -EIO;
	hw->writes++;
	if (!hw->closed)
		fake_poke(hw, offset, value);
	return 0;
}

const struct bf_pmc_io_ops fake_io_ops = {
	.read = fake_read,
	.write = fake_write,
};
