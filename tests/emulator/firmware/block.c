// SPDX-License-Identifier: GPL-2.0-only
/* What all register families share: finding a block, faults, violations and counters. */
#include "firmware.h"

/* The part of the traffic that passes an L3 filter. */
#define FILTER_DIVISOR 4

struct block blocks[BFSIM_MAX_BLOCKS];
u64 switches[BFSIM_SWITCHES], violations;
struct accesses all_accesses;

static const struct family *const families[] = {
	[BFSIM_FAMILY_PERFMON] = &perfmon_family,
	[BFSIM_FAMILY_L3] = &l3_family,
	[BFSIM_FAMILY_PCIE] = &pcie_family,
	[BFSIM_FAMILY_CRSPACE] = &crspace_family,
	[BFSIM_FAMILY_CLOCKS] = &clocks_family,
};

static u64 counter_input(struct block *b, struct counter *c)
{
	u64 total = source_total(b, c->source);

	return c->filtered ? total / FILTER_DIVISOR : total;
}

/* The counter must be up to date. */
void counter_route(struct block *b, unsigned int i, unsigned int source, bool running)
{
	struct counter *c = &b->counter[i];

	c->source = source;
	c->running = running;
	c->mark = counter_input(b, c);
}

/* What the counter has seen since the last call. */
u64 counter_gain(struct block *b, unsigned int i)
{
	struct counter *c = &b->counter[i];
	u64 before = c->mark;

	c->mark = counter_input(b, c);
	return c->running ? c->mark - before : 0;
}

void counter_set(struct counter *c, u64 value)
{
	c->value = value;
	c->latched = false;
}

/* The low word is being read. */
void counter_latch(struct counter *c, u32 high)
{
	c->latch = high;
	c->latched = SWITCH(LATCHED) || SWITCH(LATCH_STICKS);
}

u32 counter_high(struct counter *c, u32 live)
{
	if (!c->latched)
		return live;
	c->latched = SWITCH(LATCH_STICKS);
	return c->latch;
}

void block_update(struct block *b)
{
	for (unsigned int i = 0; i < b->counters; i++)
		b->family->update(b, i);
}

void block_clear(struct block *b)
{
	block_update(b);
	for (unsigned int i = 0; i < b->counters; i++)
		counter_set(&b->counter[i], 0);
}

void block_power_on(struct block *b)
{
	b->control = 0;
	b->count_clock = 0;
	b->filter[0] = 0;
	b->filter[1] = 0;
	for (unsigned int i = 0; i < BFSIM_MAX_COUNTERS; i++) {
		b->select[i / 2] = 0;
		b->counter[i] = (struct counter){ };
	}
	if (b->counters)
		b->family->route(b);
}

/* Leave an earlier user's state at first sight, so that values are still near their wrap. */
void block_wake(struct block *b)
{
	if (b->dirty && b->family->soil) {
		block_update(b);
		b->family->soil(b);
		b->family->route(b);
	}
	b->dirty = false;
}

void model_reset(bool registers)
{
	for (unsigned int i = 0; i < BFSIM_SWITCHES; i++)
		switches[i] = board.switches[i];
	all_accesses = (struct accesses){ };
	memory_follow(false);
	time_resume(0);

	for (unsigned int i = 0; i < board.blocks; i++) {
		const struct block_info *info = &board.block[i];
		struct block *b = &blocks[i];

		b->info = info;
		b->family = families[info->family];
		b->counters = info->counters;
		b->closed = info->closed;
		b->fatal = info->fatal;
		b->refusal = (struct refusal){ .status = info->refused };
		b->accesses = (struct accesses){ };
		for (unsigned int source = 0; source < BFSIM_SOURCES; source++) {
			source_set_rate(b, source, info->rate[source]);
			source_set_burst(b, source, 0, 0, 0);
		}
		if (registers) {
			block_power_on(b);
			b->dirty = b->family && SWITCH(DIRTY);
		}
	}
}

/* The nearest block at or below the address, in the same number of steps for all. */
static struct block *find_block(u64 address)
{
	unsigned int i = 0;

	for (unsigned int step = BFSIM_MAX_BLOCKS / 2; step; step /= 2)
		i += (i + step < board.blocks) & (board.block[i + step].base <= address) ? step : 0;
	return board.blocks && board.block[i].base <= address ? &blocks[i] : NULL;
}

/* On the console, where every way of running the board shows it. */
void violation(const char *what, u64 address)
{
	struct block *b = find_block(address);

	if (violations++)
		return;
	print("bfsim: violation: ");
	print(what);
	print(" at ");
	if (b) {
		print(b->info->name);
		print("+");
		address -= b->info->base;
	}
	print_hex(address);
	print("\r\n");
}

static bool refuses(struct refusal *r, bool write)
{
	if (!r->status || r->directions == (write ? BFSIM_READS : BFSIM_WRITES))
		return false;
	if (r->skip) {
		r->skip--;
		return false;
	}
	if (r->limit == 1) {
		r->status = 0;
		return false;
	}
	r->random = r->random * 6364136223846793005 + 1442695040888963407;
	if (r->one_in && (r->random >> 33) % r->one_in)
		return false;
	if (r->limit)
		r->limit--;
	return true;
}

/* Returns the status with which the firmware refuses the access, or 0. */
static int firmware_refusal(struct block *b, u64 offset, bool write, u64 value)
{
	if (SWITCH(STRICT) && b->family->is_extra && b->family->is_extra(b, offset, write, value))
		return SMC_DENIED;
	return refuses(&b->refusal, write) ? b->refusal.status : 0;
}

/* A real chip would hang until it is reset. Ending the guest is as final, and quicker to see. */
static void hang(struct block *b)
{
	print("bfsim: the chip hangs on ");
	print(b->info->name);
	print("\r\n");
	power_off();
}

static const char *check(struct block *b, u64 address, unsigned int width, bool smc)
{
	if (!b || address - b->info->base + width > b->info->size)
		return "access outside every block";
	if (!b->family)
		return "access to a block that must be left alone";
	if (!smc && board.smc_table >= 0)
		return "MMIO where firmware asks for SMC";
	if (width != b->family->width || (address - b->info->base) % width)
		return "wrong width or alignment";
	return NULL;
}

/* Returns the status of an SMC. A read that fails gives 0. */
int model_access(u64 address, unsigned int width, bool write, bool smc, u64 *value)
{
	struct block *b = find_block(address);
	const char *wrong = check(b, address, width, smc);
	u64 written = width == 8 ? *value : (u32)*value;
	int status;

	*value = 0;
	all_accesses.reads += !write;
	all_accesses.writes += write;
	if (wrong) {
		violation(wrong, address);
		return SMC_DENIED;
	}

	b->accesses.reads += !write;
	b->accesses.writes += write;
	time_access();
	status = smc ? firmware_refusal(b, address - b->info->base, write, written) : 0;
	if (status) {
		b->accesses.refused++;
		all_accesses.refused++;
		return status;
	}
	if (b->fatal)
		hang(b);
	if (b->closed)
		return 0;
	if (b->dirty)
		block_wake(b);

	if (write)
		wrong = b->family->write(b, address - b->info->base, written);
	else
		wrong = b->family->read(b, address - b->info->base, value);
	if (wrong)
		violation(wrong, address);
	return 0;
}
