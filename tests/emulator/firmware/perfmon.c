// SPDX-License-Identifier: GPL-2.0-only
/* BlueField-1 and -2 perfmon: each counter's registers lie behind a CONFIG and a VALUE. */
#include "firmware.h"

#define CONFIG_WRITE		BIT(0)
#define CONFIG_STROBE		BIT(1)
#define CONFIG_INDEX(v)		((v) >> 2 & 7)
#define CONFIG_DATA(v)		((v) >> 5 & MASK(56))
#define CONFIG_BITS		61

#define PERFCTL			0
#define PERFEVT			1
#define PERFACC0		4

#define CTL_EN			BIT(31)
#define CTL_MODE		0x3f370000	/* ETRIG, AD, ACCM, MS and FM */
#define MODE_WHILE_HIGH		0x10000000
#define MODE_EVERY_CYCLE	0x11000000
#define EVT_CODE_SHIFT		24
#define EVT_MODSEL		0x00f00000

static u64 value_mask(void)
{
	return MASK(SWITCH(PERFMON_32BIT) ? 32 : 56);
}

static void perfmon_update(struct block *b, unsigned int i)
{
	b->counter[i].value = (b->counter[i].value + counter_gain(b, i)) & value_mask();
}

/* Modes that no shipped code uses count the wrong thing, or nothing. */
static void route_one(struct block *b, unsigned int i)
{
	struct counter *c = &b->counter[i];
	unsigned int source = NO_SOURCE;

	if ((c->control & CTL_MODE) == MODE_EVERY_CYCLE)
		source = BFSIM_CLOCK;
	else if ((c->control & CTL_MODE) == MODE_WHILE_HIGH && !(c->select & EVT_MODSEL))
		source = c->select >> EVT_CODE_SHIFT & 0xff;
	counter_route(b, i, source, c->control & CTL_EN);
}

static void perfmon_route(struct block *b)
{
	for (unsigned int i = 0; i < b->counters; i++)
		route_one(b, i);
}

static void set_control(struct counter *c, u64 control)
{
	if (SWITCH(PERFMON_STOP_ZEROES) && !(control & CTL_EN))
		c->value = 0;
	c->control = control;
}

static const char *perfmon_read(struct block *b, u64 offset, u64 *value)
{
	u64 i = offset / 8;

	if (i >= 2 * b->counters)
		return "no such register";
	if (i >= b->counters) {
		*value = b->counter[i - b->counters].shown;
		b->counter[i - b->counters].command = 0;
	}
	return NULL;
}

static const char *perfmon_write(struct block *b, u64 offset, u64 value)
{
	u64 i = offset / 8, index = CONFIG_INDEX(value), data = CONFIG_DATA(value), before;
	struct counter *c;

	if (i >= b->counters)
		return "write to something other than CONFIG";
	if (value >> CONFIG_BITS || (index != PERFCTL && index != PERFEVT && index != PERFACC0))
		return "undocumented perfmon command";
	if (!(value & CONFIG_STROBE))
		return NULL;

	c = &b->counter[i];
	c->command = value;
	before = c->pending;
	perfmon_update(b, i);
	if (value & CONFIG_WRITE) {
		if (index == PERFCTL)
			set_control(c, data);
		else if (index == PERFEVT)
			c->select = data;
		else
			c->value = (data + SWITCH(PERFMON_START_COUNT)) & value_mask();
		route_one(b, i);
	} else if (index == PERFACC0) {
		c->pending = c->value;
	} else {
		c->pending = index == PERFCTL ? c->control : c->select;
	}
	c->shown = SWITCH(PERFMON_LAGS) ? before : c->pending;
	return NULL;
}

/* It enables, selects and zeroes, and follows a command to read the count or event with a read. */
static bool perfmon_is_extra(struct block *b, u64 offset, bool write, u64 value)
{
	u64 i = offset / 8, index = CONFIG_INDEX(value), data = CONFIG_DATA(value);

	if (!write || i >= b->counters)
		return false;
	if (!(value & CONFIG_WRITE))
		return index == PERFCTL || value == b->counter[i].command;
	return index == PERFCTL ? !(data & CTL_EN) : index == PERFACC0 && data;
}

static void perfmon_soil(struct block *b)
{
	for (unsigned int i = 0; i < b->counters; i++) {
		struct counter *c = &b->counter[i];

		c->control = CTL_EN | (i % 2 ? MODE_WHILE_HIGH : MODE_EVERY_CYCLE);
		c->select = 0x63 << EVT_CODE_SHIFT | EVT_MODSEL;
		c->value = value_mask() - 1000;
		c->shown = 0xdeadbeef;
		c->pending = 0xdeadbeef;
	}
}

static void perfmon_stop(struct block *b)
{
	for (unsigned int i = 0; i < b->counters; i++)
		set_control(&b->counter[i], b->counter[i].control & ~CTL_EN);
}

static void perfmon_retarget(struct block *b, unsigned int code)
{
	for (unsigned int i = 0; i < b->counters; i++)
		b->counter[i].select = (u64)code << EVT_CODE_SHIFT;
}

const struct family perfmon_family = {
	.width = 8,
	.read = perfmon_read,
	.write = perfmon_write,
	.route = perfmon_route,
	.update = perfmon_update,
	.is_extra = perfmon_is_extra,
	.soil = perfmon_soil,
	.stop = perfmon_stop,
	.retarget = perfmon_retarget,
};
