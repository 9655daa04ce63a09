/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A block's registers. This layer keeps no record of what the counters should
 * count: callers hand it the configs. They also serialise its calls on a block.
 */
#ifndef BLUEFIELD_PMU_HW_H
#define BLUEFIELD_PMU_HW_H

#include "../bluefield_pmu.h"

/* No block's clock is thought to reach 4.3 GHz. */
#define BF_PMC_MAX_CYCLES_PER_NS	5

#define BF_PMC_PCIE_REGISTERS		13

/* Offsets in clock_measure, for bf_pmc_type.clock_monitor. */
#define BF_PMC_PLL_T1			0x20
#define BF_PMC_PLL_N1			0x38

struct bf_pmc_io;

struct bf_pmc_io_ops {
	int (*read)(struct bf_pmc_io *io, u32 offset, u64 *value);
	int (*write)(struct bf_pmc_io *io, u32 offset, u64 value);
};

/* Where the registers are, and how they are reached. */
struct bf_pmc_io {
	const struct bf_pmc_io_ops *ops;
	void __iomem *regs;		/* MMIO only */
	u64 base;			/* physical */
	u32 span;			/* bytes that the driver may touch */
	u32 table;			/* SMC only: the firmware's list of permitted addresses */
	bool wide;			/* the registers have 64 bits, not 32 */
};

/*
 * Accesses that NVIDIA's own driver never makes. Firmware need not permit them, so each
 * is tried at a block's first use, and counts are exact without those that it refuses.
 */
enum bf_pmc_extra {
	BF_PMC_EXTRA_CHAIN,		/* setting use_odd_counter */
	BF_PMC_EXTRA_L3_FILTERS,	/* reading CFG_1 and CFG_2 */
	BF_PMC_EXTRA_PERFMON_REPEAT,	/* giving a read command twice running */
	BF_PMC_EXTRA_PERFMON_CONTROL,	/* reading PERFCTL */
	BF_PMC_EXTRA_PERFMON_STOP,	/* clearing it */
	BF_PMC_EXTRAS
};

/* What a survey asks. docs/ABI explains each. */
enum bf_pmc_question {
	BF_PMC_Q_ACCESS_NS,
	BF_PMC_Q_CHAIN_ABSENT,
	BF_PMC_Q_CHAIN_BIT_2N,
	BF_PMC_Q_CHAIN_ODD_LOW,
	BF_PMC_Q_ENABLE_ZEROES,
	BF_PMC_Q_L3_HIGH_JUNK,
	BF_PMC_Q_LATCHED,
	BF_PMC_Q_LATCH_STICKS,
	BF_PMC_Q_PERFMON_32BIT,
	BF_PMC_Q_PERFMON_LAGS,
	BF_PMC_Q_PERFMON_START_COUNT,
	BF_PMC_Q_PERFMON_STOP_ZEROES,
	BF_PMC_Q_RESERVED_BITS,
	BF_PMC_Q_SELECT_SPIKE,
	BF_PMC_Q_VALUE_WRITE_ZEROES,
	BF_PMC_QUESTIONS
};

struct bf_pmc_hw {
	const struct bf_pmc_family *family;
	struct bf_pmc_io io;
	bool asking;			/* a refusal is an answer for now, not an incident */
	unsigned long refused;		/* a bit for each enum bf_pmc_extra */
	unsigned long answered;		/* a bit for each of @answers */
	u64 answers[BF_PMC_QUESTIONS];
	/* What the chaining test found. */
	u8 chain_stride;		/* pair n has bit n * stride of use_odd_counter */
	bool odd_is_low;
	/* What each PCIe register held when we cleared it, summed. */
	u64 drained[BF_PMC_PCIE_REGISTERS];
};

/* The last element of a block's _DSD property. */
enum bf_pmc_kind {
	BF_PMC_KIND_FIXED,
	BF_PMC_KIND_COUNTERS,
	BF_PMC_KIND_CRSPACE,
};

/**
 * struct bf_pmc_family - blocks that have the same registers
 * @caps: what they can do
 * @kind: what ACPI calls them
 * @wide: the registers have 64 bits, not 32
 * @max_rate: most counts that one nanosecond could bring
 * @counters: how many there are registers for, where that does not depend on ACPI
 * @span: bytes of registers for so many counters, or 0 if no such block can exist
 * @probe: optional: find out which extras work, before the block is first used
 * @program: optional: make each counter i in @which count @config[i]. With
 *	@start, the block is not running yet, and is started
 * @verify: goes with @program: add the counters in @which that do not count @config[i] to
 *	@retargeted, and return 1 if any is not counting at all
 * @stop: optional: stop all counters, and leave the block fit for another driver
 * @read: the raw value of counter @index, which was given @config. On entry @raw holds
 *	the last one, or 0 if the counter has just been programmed
 *
 * The functions never sleep, and return a negative errno if an access fails.
 */
struct bf_pmc_family {
	struct bf_pmc_caps caps;
	enum bf_pmc_kind kind;
	bool wide;
	u16 max_rate;
	u8 counters;
	u32 (*span)(u64 counters);
	void (*probe)(struct bf_pmc_block *block);
	int (*program)(struct bf_pmc_block *block, const u16 *config, unsigned long which,
		       bool start);
	int (*verify)(struct bf_pmc_block *block, const u16 *config, unsigned long which,
		      unsigned long *retargeted);
	int (*stop)(struct bf_pmc_block *block);
	int (*read)(struct bf_pmc_block *block, unsigned int index, u16 config, u64 *raw);
};

extern const struct bf_pmc_family bf_pmc_perfmon, bf_pmc_l3, bf_pmc_pcie, bf_pmc_crspace,
				  bf_pmc_clocks;
extern const struct bf_pmc_io_ops bf_pmc_mmio_ops, bf_pmc_smc_ops;

int bf_pmc_io_check_firmware(struct device *dev, bool smc);
u64 bf_pmc_io_call_ns(void);
void bf_pmc_survey(struct bf_pmc_block *block);
u64 bf_pmc_clock_hz(struct bf_pmc_block *monitors, u8 offset);

#endif
