// SPDX-License-Identifier: GPL-2.0-only
/* BlueField-3: 32-bit counters that start and stop together, and may be chained in pairs. */
#include "firmware.h"

#define CTL(b)			(2UL * (b)->counters)
#define COUNT_CLOCK(b)		(CTL(b) + 0x4)
#define VALUES(b)		(CTL(b) + 0xc)

#define CTL_EN			BIT(30)
#define CTL_CLR			BIT(28)
#define CTL_CHAIN		0xffff
#define CTL_FIELDS		(CTL_EN | CTL_CLR | CTL_CHAIN)
#define SELECT_FIELDS		0x00ff00ff
#define RESERVED_PATTERN	0xa5a55a5a

static u32 reserved(u32 fields)
{
	return SWITCH(RESERVED_BITS) ? RESERVED_PATTERN & ~fields : 0;
}

static int crspace_low_word(struct block *b, unsigned int i)
{
	unsigned int even = i & ~1, bit = SWITCH(CHAIN_BIT_2N) ? even : even / 2;

	if (SWITCH(CHAIN_ABSENT) || !(b->control & CTL_CHAIN & BIT(bit)))
		return -1;
	return even + !!SWITCH(CHAIN_ODD_LOW);
}

static void crspace_update(struct block *b, unsigned int i)
{
	int low = crspace_low_word(b, i);
	struct counter *c = b->counter;
	u64 value;

	if (low < 0) {
		c[i].value = (u32)(c[i].value + counter_gain(b, i));
		return;
	}
	value = (c[low ^ 1].value << 32) + c[low].value + counter_gain(b, i & ~1);
	c[low].value = (u32)value;
	c[low ^ 1].value = value >> 32;
}

static unsigned int selected(struct block *b, unsigned int i)
{
	if (i % 2 && crspace_low_word(b, i) >= 0)
		return NO_SOURCE;
	if (b->count_clock & BIT(i))
		return BFSIM_CLOCK;
	return b->select[i / 2] >> (i % 2 ? 0 : 16) & 0xff;
}

static void crspace_route(struct block *b)
{
	for (unsigned int i = 0; i < b->counters; i++)
		counter_route(b, i, selected(b, i), b->control & CTL_EN);
}

/* After a write to a selector or to COUNT_CLOCK. */
static void reselect(struct block *b, unsigned int first, unsigned int count)
{
	for (unsigned int i = first; i < first + count; i++) {
		struct counter *c = &b->counter[i];

		if (selected(b, i) == c->source)
			continue;
		if (c->running)
			c->mark -= SWITCH(SELECT_SPIKE);
		crspace_update(b, i);
		counter_route(b, i, selected(b, i), c->running);
	}
}

static u32 read_value(struct block *b, unsigned int i)
{
	int low = crspace_low_word(b, i);
	struct counter *c = b->counter;

	crspace_update(b, i);
	if (low == (int)i)
		counter_latch(&c[i ^ 1], c[i ^ 1].value);
	else if (low >= 0)
		return counter_high(&c[i], c[i].value);
	return c[i].value;
}

static bool is_value(struct block *b, u64 offset)
{
	return offset >= VALUES(b) && offset < VALUES(b) + 4 * b->counters;
}

static const char *crspace_read(struct block *b, u64 offset, u64 *value)
{
	if (is_value(b, offset))
		*value = read_value(b, (offset - VALUES(b)) / 4);
	else if (offset < CTL(b))
		*value = b->select[offset / 4] | reserved(SELECT_FIELDS);
	else if (offset == CTL(b))
		*value = b->control | reserved(CTL_FIELDS);
	else if (offset == COUNT_CLOCK(b))
		*value = b->count_clock;
	else
		return "no such register";
	return NULL;
}

static void write_control(struct block *b, u32 value)
{
	bool starting = value & ~b->control & CTL_EN;

	block_update(b);
	if (value & CTL_CLR || (starting && SWITCH(ENABLE_ZEROES)))
		block_clear(b);
	b->control = value & (CTL_EN | CTL_CHAIN);
	crspace_route(b);
}

static const char *crspace_write(struct block *b, u64 offset, u64 value)
{
	if (is_value(b, offset)) {
		unsigned int i = (offset - VALUES(b)) / 4;

		crspace_update(b, i);
		counter_set(&b->counter[i], SWITCH(VALUE_WRITE_ZEROES) ? 0 : value);
	} else if (offset < CTL(b)) {
		b->select[offset / 4] = value & SELECT_FIELDS;
		reselect(b, offset / 2, 2);
		if ((value & ~SELECT_FIELDS) != reserved(SELECT_FIELDS))
			return "unknown selector bits changed";
	} else if (offset == CTL(b)) {
		write_control(b, value);
		if ((value & ~CTL_FIELDS) != reserved(CTL_FIELDS))
			return "unknown CTL bits changed";
	} else if (offset == COUNT_CLOCK(b)) {
		b->count_clock = value;
		reselect(b, 0, b->counters);
	} else {
		return "no such register";
	}
	return NULL;
}

/* It chains nothing, enables only together with a clear, and writes only 0 to a counter. */
static bool crspace_is_extra(struct block *b, u64 offset, bool write, u64 value)
{
	if (write && offset == CTL(b))
		return value & ~b->control & (value & CTL_CLR ? CTL_CHAIN : CTL_CHAIN | CTL_EN);
	return write && is_value(b, offset) && value;
}

static void crspace_retarget(struct block *b, unsigned int code)
{
	for (unsigned int i = 0; i < b->counters / 2; i++)
		b->select[i] = code << 16 | code;
}

static void crspace_soil(struct block *b)
{
	b->control = CTL_EN | CTL_CHAIN;
	b->count_clock = MASK(b->counters);
	crspace_retarget(b, 5);
	for (unsigned int i = 0; i < b->counters; i++)
		b->counter[i].value = MASK(32) - 1000;
}

static void crspace_stop(struct block *b)
{
	b->control &= ~CTL_EN;
}

const struct family crspace_family = {
	.width = 4,
	.read = crspace_read,
	.write = crspace_write,
	.route = crspace_route,
	.update = crspace_update,
	.is_extra = crspace_is_extra,
	.soil = crspace_soil,
	.stop = crspace_stop,
	.retarget = crspace_retarget,
	.low_word = crspace_low_word,
};
