/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What the counter model, guest programs and the harness agree on. abi.py
 * reads the enums and the numeric macros from this file.
 */
#ifndef BFSIM_ABI_H
#define BFSIM_ABI_H

/* Nothing of QEMU's lies in this range. The control page and all blocks do. */
#define BFSIM_HOLE_START	0x2000000000
#define BFSIM_HOLE_END		0x4000000000
#define BFSIM_CONTROL		0x3fffff0000

#define BFSIM_MAX_BLOCKS	128
#define BFSIM_MAX_COUNTERS	32
#define BFSIM_NAME_SIZE		32

/* Sources 0 to 255 are the event codes. */
#define BFSIM_CLOCK		256
#define BFSIM_SOURCES		257

/* In place of a block, for BFSIM_ACCESSES. */
#define BFSIM_ALL_BLOCKS	0xffff

#define BFSIM_READS		1
#define BFSIM_WRITES		2

/*
 * A store to the control page is a call: x0 is the operation and x1 to x7 its
 * arguments. It returns 0 in x0, or -1 for bad arguments, and results in x1 to
 * x4. Times are in nanoseconds and rates are per second.
 */
enum bfsim_op {
	BFSIM_TIME,		/* -> model time */
	BFSIM_PAUSE,
	BFSIM_RESUME,		/* time after which to pause again, or 0 */
	BFSIM_QUIET,
	BFSIM_RESET,		/* whether the registers too */
	BFSIM_SWITCH,		/* switch, value */
	BFSIM_VIOLATIONS,	/* whether to forget them -> count */
	BFSIM_STALL,		/* time */
	BFSIM_FOLLOW,		/* on */
	BFSIM_BOARD,		/* index, four words of a board description; then BFSIM_RESET */
	BFSIM_ACCESSES,		/* block -> reads, writes, refused */
	BFSIM_NAME,		/* block -> four words of text */
	BFSIM_PEEK,		/* block, offset -> value */
	BFSIM_COUNTER,		/* block, counter -> value, source, running, chained */
	BFSIM_POKE,		/* block, counter, value */
	BFSIM_REFUSE,		/* block, status, directions, one in, seed, skip, limit */
	BFSIM_CLOSE,		/* block, closed */
	BFSIM_FATAL,		/* block, whether touching it hangs the chip */
	BFSIM_CLEAR,		/* block */
	BFSIM_STOP,		/* block */
	BFSIM_POWER_LOSS,	/* block */
	BFSIM_RETARGET,		/* block, source */
	BFSIM_TRUTH,		/* block, source -> total, rate */
	BFSIM_RATE,		/* block, source, rate */
	BFSIM_ADD,		/* block, source, count */
	BFSIM_JUMP,		/* block, source, margin -> count added */
	BFSIM_BURST,		/* block, source, delay, duration, rate */
};

/* boards.Switches explains each. Zero is always the likeliest behaviour. */
enum bfsim_switch {
	BFSIM_SW_CHAIN_ODD_LOW,
	BFSIM_SW_CHAIN_BIT_2N,
	BFSIM_SW_CHAIN_ABSENT,
	BFSIM_SW_LATCHED,
	BFSIM_SW_LATCH_STICKS,
	BFSIM_SW_ACCESS_NS,
	BFSIM_SW_CREEP_NS,
	BFSIM_SW_PERFMON_32BIT,
	BFSIM_SW_PERFMON_LAGS,
	BFSIM_SW_PERFMON_STOP_ZEROES,
	BFSIM_SW_PERFMON_START_COUNT,
	BFSIM_SW_L3_HIGH_JUNK,
	BFSIM_SW_ENABLE_ZEROES,
	BFSIM_SW_SELECT_SPIKE,
	BFSIM_SW_VALUE_WRITE_ZEROES,
	BFSIM_SW_RESERVED_BITS,
	BFSIM_SW_DIRTY,
	BFSIM_SW_PCIE_SATURATES,
	BFSIM_SW_STRICT,
	BFSIM_SW_WRONG_UID,
	BFSIM_SW_OLD_SERVICE,
	BFSIM_SW_NEW_SERVICE,
	BFSIM_SWITCHES,
};

enum bfsim_family {
	BFSIM_FAMILY_FORBIDDEN,
	BFSIM_FAMILY_PERFMON,
	BFSIM_FAMILY_L3,
	BFSIM_FAMILY_PCIE,
	BFSIM_FAMILY_CRSPACE,
	BFSIM_FAMILY_CLOCKS,
};

#endif
