/* SPDX-License-Identifier: GPL-2.0-only */
/* Counter blocks made of memory, behind struct bf_pmc_io_ops. */
#ifndef BLUEFIELD_PMU_KUNIT_FAKE_H
#define BLUEFIELD_PMU_KUNIT_FAKE_H

#include "driver.h"

enum fake_model { FAKE_PERFMON, FAKE_L3, FAKE_PCIE, FAKE_CRSPACE, FAKE_CLOCKS };

/* Ways in which the silicon might behave, as far as any document says. */
#define DIRTY		BIT(0)	/* left running, chained, filtered and about to wrap */
#define ODD_LOW		BIT(1)	/* a pair's low word is its odd counter */
#define BIT_2N		BIT(2)	/* bit 2n chains pair n */
#define NO_CHAIN	BIT(3)	/* the chain bits do nothing */
#define MIXED_ORDER	BIT(4)	/* the last pair has the other word order */
#define LATCHES		BIT(5)	/* reading a low word freezes the high one for one read */
#define LATCH_STICKS	BIT(6)	/* ... until the low one is read again */
#define ENABLE_ZEROES	BIT(7)	/* starting without a reset resets anyway */
#define CTL_ZEROES	BIT(8)	/* crspace: so does any write to CTL */
#define SELECT_SPIKE	BIT(9)	/* changing a running selector adds counts */
#define RESERVED_BITS	BIT(10)	/* crspace: the unknown bits are set */
#define HIGH_JUNK	BIT(11)	/* L3: bits 31:24 of HIGH are set */
#define ONLY_32_BITS	BIT(12)	/* perfmon: not 56 */
#define VALUE_LAGS	BIT(13)	/* perfmon: VALUE answers the command before the last */
#define STOP_ZEROES	BIT(14)	/* perfmon: clearing EN loses the count */
#define STARTS_HIGH	BIT(15)	/* perfmon: a zeroed counter holds 4.29e9 */
#define SATURATES	BIT(16)	/* pcie: a count sticks at its top */
#define CONTROL_HIDDEN	BIT(17)	/* perfmon: PERFCTL reads as zero */

/* A counter's source is an event code, or the block's clock. */
#define FAKE_CLOCK	256
#define FAKE_SOURCES	257

/* Rates are in counts per 128 ns. */
#define PER_NS		128

enum fake_fault {
	FAULT_NONE,
	FAULT_ONCE,		/* a second attempt succeeds */
	FAULT_ACCESS,		/* one access, however often it is attempted */
	FAULT_ONWARDS,		/* and every one after it */
};

struct fake_counter {
	u64 value;
	int source;		/* negative while it stands still */
	u64 seen;		/* the source's total when @value was last right */
	bool latched;
	u32 latch;
	u64 control, select, answer, late_answer;	/* perfmon */
};

struct fake {
	enum fake_model model;
	unsigned int n;
	unsigned long quirks;
	u64 base;

	u64 access_ns;		/* what each access adds to the time */
	bool closed;		/* reads as zero and drops writes */
	unsigned long accesses, writes, refused;

	/* Both wait for the access that finds @accesses at their position. */
	enum fake_fault fault;
	unsigned long fault_at;
	u32 fault_target;
	void (*intruder)(struct fake *hw);
	unsigned long intruder_at;

	u32 reg[28];		/* the 32-bit registers that are not counts, by offset / 4 */
	struct fake_counter counter[32];
	struct {
		u64 offset;
		u32 rate;
	} traffic[FAKE_SOURCES];
};

extern const struct bf_pmc_io_ops fake_io_ops;

/* Nanoseconds, for the traffic and the driver alike. Passes only when told to. */
extern u64 fake_now;

/* The first access that no document allows, or "". */
extern char fake_violation[80];

void fake_unplug_all(void);
struct fake *fake_plug(enum fake_model model, unsigned int n, unsigned long quirks);

u64 fake_truth(const struct fake *hw, int source);
void fake_add(struct fake *hw, int source, u64 count);
void fake_set_rate(struct fake *hw, int source, u32 rate);
void fake_refuse(struct fake *hw, enum fake_fault fault, unsigned long after);
void fake_intrude(struct fake *hw, void (*intruder)(struct fake *hw), unsigned long after);
bool fake_counting(const struct fake *hw);

/* What another agent can do. None of it counts as an access. */
u64 fake_peek(struct fake *hw, u32 offset);
void fake_poke(struct fake *hw, u32 offset, u64 value);
void fake_clear(struct fake *hw);
void fake_stop(struct fake *hw);
void fake_retarget(struct fake *hw, unsigned int i, u8 code);
void fake_lose_power(struct fake *hw);

#endif
