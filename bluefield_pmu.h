/* SPDX-License-Identifier: GPL-2.0-only */
/* NVIDIA BlueField SoC performance counters: the layers below the clients, bottom first. */
#ifndef BLUEFIELD_PMU_H
#define BLUEFIELD_PMU_H

#include <linux/bits.h>
#include <linux/device.h>
#include <linux/hrtimer.h>
#include <linux/list.h>
#include <linux/spinlock.h>
#include <linux/types.h>
#include <linux/workqueue.h>

#include "owner/owner.c"

#define BF_PMC_MAX_COUNTERS	32

/* Over the bits that @mask has at the start. A third of the cost of for_each_set_bit(). */
#define for_each_counter(i, mask) \
	for (unsigned long __m = (mask); __m && ((i) = __ffs(__m), 1); __m &= __m - 1)

/* What a counter counts. These are also the bits of perf_event_attr.config. */
#define BF_PMC_EVENT		GENMASK(7, 0)
#define BF_PMC_CLOCK		BIT(8)
#define BF_PMC_CHAIN		BIT(9)
#define BF_PMC_NOTHING		U16_MAX

struct bf_pmc_block;

/* Access: bluefield_pmu_io.c */

struct bf_pmc_io;

struct bf_pmc_io_ops {
	int (*read)(struct bf_pmc_io *io, u32 offset, u64 *value);
	int (*write)(struct bf_pmc_io *io, u32 offset, u64 value);
};

struct bf_pmc_io {
	const struct bf_pmc_io_ops *ops;
	void __iomem *regs;		/* MMIO only */
	u64 base;			/* physical */
	u32 span;			/* bytes that the driver may touch */
	u32 table;			/* SMC only: the firmware's list of permitted addresses */
	bool wide;			/* the registers have 64 bits, not 32 */
	unsigned long errors;
};

extern const struct bf_pmc_io_ops bf_pmc_mmio_ops, bf_pmc_smc_ops;

int bf_pmc_io_check_firmware(struct device *dev, bool smc);
int bf_pmc_io_reread(struct bf_pmc_io *io, u32 offset, u64 *value);
int bf_pmc_io_write(struct bf_pmc_io *io, u32 offset, u64 value);
int bf_pmc_io_modify(struct bf_pmc_io *io, u32 offset, u64 mask, u64 bits);

static inline int bf_pmc_io_read(struct bf_pmc_io *io, u32 offset, u64 *value)
{
	return likely(!io->ops->read(io, offset, value)) ? 0 : bf_pmc_io_reread(io, offset, value);
}

/* Hardware: bluefield_pmu_hw.c and bluefield_pmu_chain.c */

/* The last element of a block's _DSD property. */
enum bf_pmc_kind {
	BF_PMC_KIND_FIXED,
	BF_PMC_KIND_COUNTERS,
	BF_PMC_KIND_CRSPACE,
};

/**
 * struct bf_pmc_family - blocks that have the same registers
 * @kind: what ACPI calls them
 * @wide: the registers have 64 bits, not 32
 * @width: bits of an unchained counter that can be relied on
 * @max_code: highest selector value
 * @max_rate: most counts that one nanosecond could bring
 * @counters: their number, where ACPI's figure means nothing
 * @shares_reset: @program zeroes every counter of the block
 * @span: bytes of registers for so many counters, or 0 if no such block can exist
 * @probe: optional: find out what the documents leave open
 * @program: optional: make the counters in @which count what the layout says,
 *	and start the block unless it is running
 * @check: optional: add the counters in @which that count something else to
 *	@retargeted, and return 1 if any is not counting at all
 * @stop: optional: stop all counters, and leave the block fit for another driver
 * @read: the raw value of counter @index, which was given @config
 *
 * The functions never sleep, and return a negative errno if an access fails.
 */
struct bf_pmc_family {
	enum bf_pmc_kind kind;
	bool wide;
	u8 width;
	u8 max_code;
	u16 max_rate;
	u8 counters;
	bool shares_reset;
	u32 (*span)(u64 counters);
	void (*probe)(struct bf_pmc_block *block);
	int (*program)(struct bf_pmc_block *block, unsigned long which);
	int (*check)(struct bf_pmc_block *block, unsigned long which, unsigned long *retargeted);
	int (*stop)(struct bf_pmc_block *block);
	int (*read)(struct bf_pmc_block *block, unsigned int index, u16 config, u64 *raw);
};

/* No block's clock is thought to reach 4.3 GHz. */
#define BF_PMC_MAX_CYCLES_PER_NS	5

extern const struct bf_pmc_family bf_pmc_perfmon, bf_pmc_l3, bf_pmc_pcie, bf_pmc_crspace,
				  bf_pmc_clocks;

void bf_pmc_chain_probe(struct bf_pmc_block *block);

/* Block types and their events: bluefield_pmu_events.c */

#define BF_PMC_BF1		BIT(0)
#define BF_PMC_BF2		BIT(1)
#define BF_PMC_BF3		BIT(2)

struct bf_pmc_event_name {
	u8 code;
	const char *name;
	u8 absent;			/* chips that have the block but not the event */
	bool unimplemented;		/* listed by NVIDIA, but never counts */
};

/**
 * struct bf_pmc_type - blocks that have the same events
 * @name: how their names begin in ACPI
 * @pmu_name: their part of a PMU's name, or NULL if they have no counters
 * @chips: the generations that this row is for
 * @family: their registers, or NULL if they must never be touched
 * @events: in NVIDIA's order and spelling
 * @nr_events: length of @events
 * @zero_is_off: selector 0 counts nothing
 * @count_property: gives the number of instances that are not fused off
 * @mask_property: has a bit set for each instance that is not fused off
 * @mask_shift: log2 of the instances that share one bit of @mask_property
 * @clock_monitor: offset of their clock's count in clock_measure, or 0 if unknown
 */
struct bf_pmc_type {
	const char *name;
	const char *pmu_name;
	u8 chips;
	const struct bf_pmc_family *family;
	const struct bf_pmc_event_name *events;
	unsigned int nr_events;
	bool zero_is_off;
	const char *count_property;
	const char *mask_property;
	u8 mask_shift;
	u8 clock_monitor;
};

/* Ends with an empty row. */
extern const struct bf_pmc_type bf_pmc_types[];

const struct bf_pmc_event_name *bf_pmc_event_next(const struct bf_pmc_block *block,
						  const struct bf_pmc_event_name *after);
const struct bf_pmc_event_name *bf_pmc_event_by_code(const struct bf_pmc_block *block, u32 code);

/* Which counter counts what: bluefield_pmu_layout.c */

/* A chained pair goes by its even counter. Touches no hardware, so a copy serves for trials. */
struct bf_pmc_layout {
	unsigned long present;
	unsigned long chainable;	/* even counters that can lead a pair */
	unsigned long used;
	unsigned long chained;
	unsigned long pending;		/* used, but not programmed yet */
	u16 config[BF_PMC_MAX_COUNTERS];
	u32 users[BF_PMC_MAX_COUNTERS];
};

void bf_pmc_layout_init(struct bf_pmc_layout *layout, const struct bf_pmc_block *block);
int bf_pmc_layout_get(struct bf_pmc_layout *layout, u16 config);
void bf_pmc_layout_put(struct bf_pmc_layout *layout, unsigned int index);

/* The pool: bluefield_pmu_pool.c */

struct bf_pmc_counter {
	struct bf_pmc_block *block;
	unsigned int index;
	bool fast;			/* has been seen to count several times a cycle */
	u64 total;			/* only grows; each client keeps its own baseline */
	u64 raw;			/* the last reading */
	s64 stamp;			/* the time just before it */
};

#define BF_PMC_PCIE_REGISTERS	13

struct bf_pmc_block {
	/* Fixed once the block has been probed. */
	struct bf_pmc_chip *chip;
	struct list_head node;
	const struct bf_pmc_type *type;
	const struct bf_pmc_family *family;
	const char *name;
	unsigned int instance;
	unsigned int nr_counters;
	u64 clock_hz;			/* 0 if unknown */
	unsigned long chainable;
	u8 chain_stride;		/* pair n has bit n * stride of use_odd_counter */
	bool odd_is_low;

	raw_spinlock_t lock;		/* for the rest; nothing is taken inside it */
	struct bf_pmc_io io;
	struct bf_pmc_layout layout;
	bool running;
	bool suspended;
	struct bf_pmc_counter *sentinel;
	s64 audited;			/* when the registers were last checked */
	s64 late_at;
	unsigned long late_polls;
	unsigned long interference;
	union {				/* the family's own */
		u64 drained[BF_PMC_PCIE_REGISTERS];
		struct {
			u32 seen[BF_PMC_MAX_COUNTERS / 2 + 2];	/* selectors, CTL, COUNT_CLOCK */
			bool checked;	/* and found right */
		} crspace;
	};
	struct bf_pmc_counter counters[];
};

/* What a block needs from the timers, in rising order. */
enum bf_pmc_need {
	BF_PMC_NEEDS_NOTHING,
	BF_PMC_NEEDS_PATROL,
	BF_PMC_NEEDS_POLL,
};

#define BF_PMC_POLL_NS		(250 * NSEC_PER_MSEC)
#define BF_PMC_PATROL_NS	(10 * NSEC_PER_SEC)

int bf_pmc_pool_probe(struct bf_pmc_block *block);
int bf_pmc_pool_refresh(struct bf_pmc_block *block, unsigned long which);
int bf_pmc_pool_peek(struct bf_pmc_block *block, u8 offset, u64 *value);
int bf_pmc_pool_exchange(struct bf_pmc_block *block, struct bf_pmc_counter **held,
			 const u16 *wanted);
enum bf_pmc_need bf_pmc_pool_tend(struct bf_pmc_block *block, enum bf_pmc_need least);
void bf_pmc_pool_suspend(struct bf_pmc_block *block);
void bf_pmc_pool_resume(struct bf_pmc_block *block);
struct bf_pmc_counter *bf_pmc_counter_get(struct bf_pmc_block *block, u16 config, u64 *total);
int bf_pmc_counter_read(struct bf_pmc_counter *counter, u64 *total);
void bf_pmc_counter_put(struct bf_pmc_counter *counter);

/* The chip and its timers: bluefield_pmu_poll.c */

struct bf_pmc_chip {
	struct device *dev;
	u8 generation;			/* BF_PMC_BF1 and so on */
	struct list_head blocks;
	struct bf_pmc_owner owner;
	struct hrtimer poll;
	struct delayed_work patrol;
};

void bf_pmc_poll_init(struct bf_pmc_chip *chip);
void bf_pmc_poll_arm(struct bf_pmc_chip *chip, enum bf_pmc_need need);
void bf_pmc_poll_follow_owner(struct bf_pmc_chip *chip);
void bf_pmc_poll_owner_moved(struct bf_pmc_chip *chip);
void bf_pmc_poll_exit(struct bf_pmc_chip *chip);

/* Only the timers log a refusal, and nothing else may need them. */
static inline void bf_pmc_poll_log_refusal(struct bf_pmc_chip *chip)
{
	bf_pmc_poll_arm(chip, BF_PMC_NEEDS_PATROL);
}

/* Discovery: bluefield_pmu_acpi.c */

int bf_pmc_discover(struct bf_pmc_chip *chip, const struct bf_pmc_io_ops *io_ops, u32 table);

/* The clients: bluefield_pmu.c and bluefield_pmu_hwmon.c */

int bf_pmc_perf_register(struct bf_pmc_chip *chip);
int bf_pmc_hwmon_register(struct bf_pmc_chip *chip);

#endif
