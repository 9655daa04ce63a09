// SPDX-License-Identifier: GPL-2.0-only
/* The operations of bfsim_abi.h. Each function returns whether the arguments were good. */
#include "firmware.h"

static int low_word(struct block *b, unsigned int i)
{
	return b->family->low_word ? b->family->low_word(b, i) : -1;
}

/* Add just enough to leave the counter of this source @margin short of a carry out of bit 31. */
static bool jump(struct block *b, unsigned int source, u64 margin, u64 *added)
{
	for (unsigned int i = 0; i < b->counters; i++) {
		int low = low_word(b, i);

		if (b->counter[i].source != source || !b->counter[i].running)
			continue;
		block_update(b);
		*added = (u32)(-margin - b->counter[low < 0 ? i : (unsigned int)low].value);
		b->source[source].base += *added;
		return true;
	}
	return false;
}

static bool control_source(u64 op, struct block *b, u64 source, const u64 *arg, u64 *result)
{
	if (source >= BFSIM_SOURCES)
		return false;

	switch (op) {
	case BFSIM_TRUTH:
		result[0] = source_total(b, source);
		result[1] = b->source[source].rate;
		return true;
	case BFSIM_RATE:
		source_set_rate(b, source, arg[0]);
		return true;
	case BFSIM_ADD:
		b->source[source].base += arg[0];
		return true;
	case BFSIM_JUMP:
		return jump(b, source, arg[0], result);
	case BFSIM_BURST:
		source_set_burst(b, source, arg[0], arg[1], arg[2]);
		return true;
	default:
		return false;
	}
}

/* A read that leaves the latches as they were. */
static bool peek(struct block *b, u64 offset, u64 *value)
{
	u32 latch[BFSIM_MAX_COUNTERS];
	bool latched[BFSIM_MAX_COUNTERS], good;

	if (offset % b->family->width)
		return false;
	for (unsigned int i = 0; i < BFSIM_MAX_COUNTERS; i++) {
		latch[i] = b->counter[i].latch;
		latched[i] = b->counter[i].latched;
		b->counter[i].latched = false;
	}
	good = !b->family->read(b, offset, value);
	for (unsigned int i = 0; i < BFSIM_MAX_COUNTERS; i++) {
		b->counter[i].latch = latch[i];
		b->counter[i].latched = latched[i];
	}
	return good;
}

static bool control_registers(u64 op, struct block *b, const u64 *arg, u64 *result)
{
	const struct family *family = b->family;

	if (!family)
		return false;
	block_wake(b);
	block_update(b);

	switch (op) {
	case BFSIM_PEEK:
		return peek(b, arg[0], result);
	case BFSIM_COUNTER:
		if (arg[0] >= b->counters)
			return false;
		result[0] = b->counter[arg[0]].value;
		result[1] = b->counter[arg[0]].source;
		result[2] = b->counter[arg[0]].running;
		result[3] = low_word(b, arg[0]) >= 0;
		return true;
	case BFSIM_POKE:
		if (arg[0] >= b->counters)
			return false;
		counter_set(&b->counter[arg[0]], family == &crspace_family ? (u32)arg[1] : arg[1]);
		return true;
	case BFSIM_CLEAR:
		block_clear(b);
		return true;
	case BFSIM_POWER_LOSS:
		block_power_on(b);
		return true;
	case BFSIM_STOP:
		if (!family->stop)
			return false;
		family->stop(b);
		break;
	case BFSIM_RETARGET:
		if (!family->retarget || arg[0] >= BFSIM_CLOCK)
			return false;
		family->retarget(b, arg[0]);
		break;
	}
	family->route(b);
	return true;
}

static bool report(const struct accesses *accesses, u64 *result)
{
	result[0] = accesses->reads;
	result[1] = accesses->writes;
	result[2] = accesses->refused;
	return true;
}

static bool control_block(u64 op, struct block *b, const u64 *arg, u64 *result)
{
	switch (op) {
	case BFSIM_ACCESSES:
		return report(&b->accesses, result);
	case BFSIM_NAME:
		for (int i = 0; i < BFSIM_NAME_SIZE; i++)
			((char *)result)[i] = b->info->name[i];
		return true;
	case BFSIM_REFUSE:
		b->refusal = (struct refusal){
			.status = arg[0], .directions = arg[1], .one_in = arg[2],
			.random = arg[3], .skip = arg[4], .limit = arg[5] ? arg[5] + 1 : 0,
		};
		return board.smc_table >= 0;
	case BFSIM_CLOSE:
		b->closed = arg[0];
		return true;
	case BFSIM_FATAL:
		b->fatal = arg[0];
		return true;
	case BFSIM_PEEK ... BFSIM_POKE:
	case BFSIM_CLEAR ... BFSIM_RETARGET:
		return control_registers(op, b, arg, result);
	default:
		return control_source(op, b, arg[0], arg + 1, result);
	}
}

/* Stop all traffic. Clocks, and the events that count them, go on. */
static void quiet(void)
{
	for (struct block *b = blocks; b < blocks + board.blocks; b++)
		for (unsigned int source = 0; b->counters && source < BFSIM_CLOCK; source++)
			if (b->info->rate[source] != b->info->rate[BFSIM_CLOCK])
				source_set_rate(b, source, 0);
}

static bool set_switch(u64 which, u64 value)
{
	struct block *end = blocks + board.blocks;

	if (which >= BFSIM_SWITCHES)
		return false;
	for (struct block *b = blocks; b < end; b++)
		block_update(b);
	switches[which] = value;
	for (struct block *b = blocks; b < end; b++) {
		if (b->counters)
			b->family->route(b);
		if (which == BFSIM_SW_DIRTY)
			b->dirty = b->family && value;
	}
	return true;
}

static bool describe_board(u64 index, const u64 *words)
{
	if (index >= BOARD_SIZE / 32)
		return false;
	for (int i = 0; i < 4; i++)
		((u64 *)&board)[4 * index + i] = words[i];
	return true;
}

bool control(u64 op, const u64 *arg, u64 *result)
{
	switch (op) {
	case BFSIM_TIME:
		result[0] = now;
		return true;
	case BFSIM_PAUSE:
		time_pause();
		return true;
	case BFSIM_RESUME:
		time_resume(arg[0]);
		return true;
	case BFSIM_QUIET:
		quiet();
		return true;
	case BFSIM_RESET:
		model_reset(arg[0]);
		return true;
	case BFSIM_SWITCH:
		return set_switch(arg[0], arg[1]);
	case BFSIM_VIOLATIONS:
		result[0] = violations;
		if (arg[0])
			violations = 0;
		return true;
	case BFSIM_BOARD:
		return describe_board(arg[0], arg + 1);
	case BFSIM_FOLLOW:
		memory_follow(arg[0]);
		return true;
	}
	if (op == BFSIM_ACCESSES && arg[0] == BFSIM_ALL_BLOCKS)
		return report(&all_accesses, result);
	return arg[0] < board.blocks && control_block(op, &blocks[arg[0]], arg + 1, result);
}
