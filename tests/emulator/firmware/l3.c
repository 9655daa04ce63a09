// SPDX-License-Identifier: GPL-2.0-only
/* BlueField-1 and -2 L3 cache: five 56-bit counters that start and stop together. */
#include "firmware.h"

#define CFG		0x00
#define CFG_1		0x04
#define CFG_2		0x08
#define SEL		0x10
#define SEL_1		0x14
#define LOW		0x40
#define HIGH		0x60
#define COUNTERS	5

#define CFG_EN		BIT(0)
#define CFG_RST		BIT(1)
#define CFG_MASKS	0xf07f0000
#define CFG_1_MASKS	0x007ff000
#define CFG_2_MASKS	0x0000ff00
#define SEL_FIELDS	0x3f3f3f3f
#define SEL_1_FIELDS	0x0000003f
#define HIGH_JUNK	0xa5000000
#define EVENT_CYCLES	1

static void l3_update(struct block *b, unsigned int i)
{
	b->counter[i].value = (b->counter[i].value + counter_gain(b, i)) & MASK(56);
}

static void l3_route(struct block *b)
{
	bool filtered = b->control & CFG_MASKS || b->filter[0] & CFG_1_MASKS ||
			b->filter[1] & CFG_2_MASKS;

	for (unsigned int i = 0; i < COUNTERS; i++) {
		unsigned int code = b->select[i / 4] >> 8 * (i % 4) & 0x3f;

		b->counter[i].filtered = filtered && code != EVENT_CYCLES;
		counter_route(b, i, code, (b->control & (CFG_EN | CFG_RST)) == CFG_EN);
	}
}

static u32 *setting(struct block *b, u64 offset)
{
	switch (offset) {
	case CFG:
		return &b->control;
	case CFG_1:
	case CFG_2:
		return &b->filter[(offset - CFG_1) / 4];
	case SEL:
	case SEL_1:
		return &b->select[(offset - SEL) / 4];
	default:
		return NULL;
	}
}

static const char *l3_read(struct block *b, u64 offset, u64 *value)
{
	unsigned int i = offset % (HIGH - LOW) / 4;
	struct counter *c = &b->counter[i];
	u32 *reg = setting(b, offset);

	if (reg) {
		*value = *reg;
		return NULL;
	}
	if (offset < LOW || offset >= HIGH + 4 * COUNTERS || i >= COUNTERS)
		return "no such register";

	l3_update(b, i);
	if (offset < HIGH) {
		counter_latch(c, c->value >> 32);
		*value = (u32)c->value;
	} else {
		*value = counter_high(c, c->value >> 32) | (SWITCH(L3_HIGH_JUNK) ? HIGH_JUNK : 0);
	}
	return NULL;
}

static const char *l3_write(struct block *b, u64 offset, u64 value)
{
	bool running = b->control & CFG_EN;
	u32 *reg = setting(b, offset);

	if (!reg)
		return "write to a register not known to take one";
	if (offset >= SEL && value & ~(offset == SEL ? SEL_FIELDS : SEL_1_FIELDS))
		return "unknown selector bits changed";

	block_update(b);
	if (offset == CFG &&
	    (value & CFG_RST || (value & CFG_EN && !running && SWITCH(ENABLE_ZEROES))))
		block_clear(b);
	if (offset >= SEL && running && value != *reg)
		for (unsigned int i = 0; i < COUNTERS; i++)
			b->counter[i].value += SWITCH(SELECT_SPIKE);
	*reg = value;
	l3_route(b);
	return NULL;
}

/* It leaves the further filters alone, and enables only just after a reset. */
static bool l3_is_extra(struct block *b, u64 offset, bool write, u64 value)
{
	if (write && offset == CFG)
		return value & CFG_EN && !(b->control & CFG_RST);
	return offset == CFG_1 || offset == CFG_2;
}

static void l3_retarget(struct block *b, unsigned int code)
{
	b->select[0] = code * 0x01010101 & SEL_FIELDS;
	b->select[1] = code & SEL_1_FIELDS;
}

static void l3_soil(struct block *b)
{
	b->control = CFG_MASKS | 0x1200 | CFG_EN;
	b->filter[0] = CFG_1_MASKS | 0x55;
	b->filter[1] = CFG_2_MASKS | 0x07;
	l3_retarget(b, EVENT_CYCLES);
	for (unsigned int i = 0; i < COUNTERS; i++)
		b->counter[i].value = MASK(i % 2 ? 32 : 56) - 1000;
}

static void l3_stop(struct block *b)
{
	b->control &= ~CFG_EN;
}

const struct family l3_family = {
	.width = 4,
	.read = l3_read,
	.write = l3_write,
	.route = l3_route,
	.update = l3_update,
	.is_extra = l3_is_extra,
	.soil = l3_soil,
	.stop = l3_stop,
	.retarget = l3_retarget,
};
