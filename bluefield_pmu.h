/* SPDX-License-Identifier: GPL-2.0-only */
/* NVIDIA BlueField SoC performance counters: a chip, its blocks, and their types. */
#ifndef BLUEFIELD_PMU_H
#define BLUEFIELD_PMU_H

#include <linux/bitops.h>
#include <linux/bits.h>
#include <linux/list.h>
#include <linux/types.h>

#define BF_PMC_MAX_COUNTERS	32
#define BF_PMC_PREFIX		"bf_pmc_"

/* As for_each_set_bit(), but over a value: the body may change what @mask was taken from. */
#define for_each_counter(i, mask) \
	for (unsigned long __m = (mask); __m && ((i) = __ffs(__m), 1); __m &= __m - 1)

/* A config says what a counter counts. These are also the bits of perf_event_attr.config. */
#define BF_PMC_EVENT		GENMASK(7, 0)
#define BF_PMC_CLOCK		BIT(8)
#define BF_PMC_CHAIN		BIT(9)
#define BF_PMC_NOTHING		U16_MAX

#define BF_PMC_BF1		BIT(0)
#define BF_PMC_BF2		BIT(1)
#define BF_PMC_BF3		BIT(2)

struct device;

/* Each belongs to one layer, and is opaque to the others. */
struct bf_pmc_family;
struct bf_pmc_hw;
struct bf_pmc_pool;
struct bf_pmc_timers;

struct bf_pmc_chip {
	struct device *dev;
	u8 generation;			/* BF_PMC_BF1 and so on */
	u64 firmware_call_ns;
	struct list_head blocks;
	struct bf_pmc_timers *timers;
};

struct bf_pmc_event_name {
	const char *name;
	u8 code;
	u8 absent;			/* chips that have the block but not the event */
	bool unimplemented;		/* listed by NVIDIA, but never counts */
	bool is_clock;			/* counts the block's clock cycles */
};

/* An event that stands for a fixed amount of data, under a name that shows it in bytes. */
struct bf_pmc_traffic {
	const char *name;
	u8 code;
	u8 bytes;
};

/**
 * struct bf_pmc_type - blocks that have the same events
 * @name: how their names begin in ACPI
 * @pmu_name: their part of a PMU's name, or NULL if they have no counters
 * @chips: the generations that are known to have them
 * @family: the registers that we expect of them, or NULL if they must never be touched
 * @events: in NVIDIA's order and spelling
 * @nr_events: length of @events
 * @traffic: optional, and ends with an empty row
 * @headline: the event for a first look; only types seen to work on a card have one
 * @untried: nobody is known to have touched one on a card
 * @zero_is_off: selector 0 counts nothing
 * @has_halves: ACPI lists each instance as two blocks, "half0" and "half1"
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
	const struct bf_pmc_traffic *traffic;
	const char *headline;
	bool untried;
	bool zero_is_off;
	bool has_halves;
	const char *count_property;
	const char *mask_property;
	u8 mask_shift;
	u8 clock_monitor;
};

/**
 * struct bf_pmc_caps - what a block can do, for those who must not know its registers
 * @width: bits of an unchained counter that can be relied on
 * @register_width: bits of one that its register can show
 * @max_code: highest selector value
 * @fixed: each event has a register of its own, which always counts; its code is the offset
 * @read_only: those registers hold measurements, which cannot be cleared
 * @separate_start: each counter starts by itself, when its event is selected
 * @shared_reset: programming one counter zeroes them all
 * @has_modes: a counter can count the clock, and may be able to chain with the next
 */
struct bf_pmc_caps {
	u8 width;
	u8 register_width;
	u8 max_code;
	bool fixed;
	bool read_only;
	bool separate_start;
	bool shared_reset;
	bool has_modes;
};

struct bf_pmc_block {
	struct bf_pmc_chip *chip;
	struct list_head node;
	const struct bf_pmc_type *type;
	const struct bf_pmc_caps *caps;
	const char *name;		/* in ACPI */
	unsigned int instance;
	unsigned int nr_counters;
	u8 max_listed_code;		/* the type's events above it are beyond this block */
	struct bf_pmc_block *clock_source;	/* the block that measures its clock, or NULL */
	unsigned long chainable;	/* once it is open: even counters that can lead a pair */
	unsigned long slots;		/* the legacy slots that hold one of its counters */

	/* Incidents that may have falsified counts. Written under the pool's lock. */
	unsigned long access_errors;
	unsigned long late_polls;
	unsigned long interference;

	struct bf_pmc_hw *hw;
	struct bf_pmc_pool *pool;
};

const struct bf_pmc_event_name *bf_pmc_event_next(const struct bf_pmc_block *block,
						  const struct bf_pmc_event_name *after);
const struct bf_pmc_event_name *bf_pmc_event_by_code(const struct bf_pmc_block *block, u32 code);

#endif
