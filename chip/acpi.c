// SPDX-License-Identifier: GPL-2.0-only
/*
 * Finds the blocks in the device's _DSD. Firmware lists blocks that are fused
 * off and blocks newer than this driver, so no single one fails the probe.
 *
 * What we expect of a block is partly guessed, whereas the table was written for the
 * chip and is what mlxbf-pmc goes by. So where the two differ the table wins, unless
 * that could send an access to something other than a counter.
 */
#include <linux/device.h>
#include <linux/io.h>
#include <linux/ioport.h>
#include <linux/mm.h>
#include <linux/property.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#include "../compat/compat.h"
#include "internal.h"

/* A block as we would use it, and how its entry differs from what we expect. */
struct bf_pmc_plan {
	const struct bf_pmc_family *family;
	struct bf_pmc_io io;
	unsigned int nr_counters;
	u8 max_code;
	bool odd_name, odd_kind, odd_counters, odd_size;
};

/* A type's gate says which instances exist. If the firmware lacks that property, none do. */
static bool bf_pmc_fused_off(struct device *dev, const struct bf_pmc_type *type,
			     unsigned int instance)
{
	unsigned int bit = instance >> type->mask_shift;
	u32 count;
	u8 mask;

	if (type->count_property)
		return device_property_read_u32(dev, type->count_property, &count) ||
		       instance >= count;
	if (type->mask_property)
		return device_property_read_u8(dev, type->mask_property, &mask) ||
		       bit >= BITS_PER_TYPE(mask) || !(mask & BIT(bit));
	return false;
}

static bool bf_pmc_excluded(const struct bf_pmc_table *table, const struct bf_pmc_entry *entry)
{
	unsigned int i;

	for (i = 0; i < table->nr_excluded; i++) {
		if (bf_pmc_is_named(entry, table->excluded[i]))
			return true;
	}
	return false;
}

/* The registers that a block of the type has, if the table says it is of @kind; or NULL. */
static const struct bf_pmc_family *bf_pmc_family_of(const struct bf_pmc_type *type, u64 kind)
{
	if (kind == type->family->kind)
		return type->family;
	/* An event's code is an offset in fixed blocks, and a selector's value in the others. */
	if (type->family->caps.fixed)
		return NULL;
	if (kind != BF_PMC_KIND_COUNTERS && kind != BF_PMC_KIND_CRSPACE)
		return NULL;
	/* ACPI has no kind for L3, which is told by its name alone. */
	if (type->family == &bf_pmc_l3)
		return &bf_pmc_l3;
	return kind == BF_PMC_KIND_CRSPACE ? &bf_pmc_crspace : &bf_pmc_perfmon;
}

/* The next three return what makes the block unsafe to use, or NULL. */

static const char *bf_pmc_plan_counters(const struct bf_pmc_entry *entry, struct bf_pmc_plan *plan)
{
	u64 kind = entry->dsd[BF_PMC_DSD_KIND], counters = entry->dsd[BF_PMC_DSD_COUNTERS];
	const struct bf_pmc_family *family = bf_pmc_family_of(entry->type, kind);

	if (!family)
		return "its type does not go with its name";
	plan->family = family;
	plan->odd_kind = kind != entry->type->family->kind;

	/* Where the registers are at fixed places, those that we know can be used. */
	plan->odd_counters = !family->caps.fixed && family->counters && counters > family->counters;
	if (family->caps.fixed || plan->odd_counters)
		counters = family->counters;
	plan->io.span = family->span(counters);
	if (!plan->io.span)
		return "impossible number of counters";
	plan->nr_counters = counters;
	plan->io.wide = family->wide;
	return NULL;
}

static const char *bf_pmc_plan_size(const struct bf_pmc_entry *entry, struct bf_pmc_plan *plan)
{
	u64 base = entry->dsd[BF_PMC_DSD_BASE], size = entry->dsd[BF_PMC_DSD_SIZE];

	plan->max_code = U8_MAX;
	plan->odd_size = size < plan->io.span;
	if (!plan->odd_size)
		return NULL;

	/* PCIe has live settings beside its counts, and mlxbf-pmc keeps within the region too. */
	if (plan->family == &bf_pmc_pcie) {
		if (size < sizeof(u64))
			return "its region is too small";
		plan->io.span = round_down(size, sizeof(u64));
		plan->max_code = plan->io.span - sizeof(u64);
		return NULL;
	}

	/* Elsewhere it ignores the size. It reaches what the firmware allows, or whole pages. */
	if (plan->io.ops == &bf_pmc_mmio_ops &&
	    (!size || round_up(base + size, SZ_4K) < base + plan->io.span))
		return "its region is too small";
	return NULL;
}

static const char *bf_pmc_plan_address(const struct bf_pmc_chip *chip,
				       const struct bf_pmc_entry *entry, struct bf_pmc_plan *plan)
{
	u64 base = entry->dsd[BF_PMC_DSD_BASE], span = plan->io.span;
	const struct bf_pmc_block *other;

	if (!base || base + span < base || !IS_ALIGNED(base, plan->io.wide ? 8 : 4))
		return "impossible address";
	if (region_intersects(base, span, IORESOURCE_SYSTEM_RAM, IORES_DESC_NONE) !=
	    REGION_DISJOINT)
		return "its region is RAM";

	list_for_each_entry(other, &chip->blocks, node) {
		const struct bf_pmc_io *io = &other->hw->io;

		if (other->type == entry->type && other->instance == entry->instance)
			return "it is listed twice";
		if (base < io->base + io->span && io->base < base + span)
			return "its region overlaps another block's";
	}

	/* Other drivers own registers in the same regions, so they are mapped but not claimed. */
	plan->io.base = base;
	if (plan->io.ops == &bf_pmc_mmio_ops) {
		plan->io.regs = devm_ioremap(chip->dev, base, span);
		if (!plan->io.regs)
			return "its region cannot be mapped";
	}
	return NULL;
}

static enum bf_pmc_verdict bf_pmc_decide(const struct bf_pmc_chip *chip,
					 const struct bf_pmc_table *table,
					 struct bf_pmc_entry *entry, struct bf_pmc_plan *plan)
{
	plan->odd_name = !bf_pmc_parse_name(chip, table, entry);
	entry->described = !device_property_read_u64_array(chip->dev, entry->name, entry->dsd,
							   BF_PMC_DSD_WORDS);

	if (entry->type && !entry->type->family)
		return BF_PMC_IGNORED;
	if (entry->type && bf_pmc_fused_off(chip->dev, entry->type, entry->instance))
		return BF_PMC_FUSED_OFF;
	if (bf_pmc_excluded(table, entry))
		return BF_PMC_EXCLUDED;

	if (!entry->type)
		entry->reason = "unknown to this driver";
	else if (!entry->described)
		entry->reason = "its property is missing or not four numbers";
	else
		entry->reason = bf_pmc_plan_counters(entry, plan);
	if (!entry->reason)
		entry->reason = bf_pmc_plan_size(entry, plan);
	if (!entry->reason)
		entry->reason = bf_pmc_plan_address(chip, entry, plan);
	return entry->reason ? BF_PMC_SKIPPED : BF_PMC_TAKEN;
}

static void bf_pmc_log_differences(struct device *dev, const struct bf_pmc_entry *entry,
				   const struct bf_pmc_plan *plan)
{
	if (plan->odd_name)
		dev_warn(dev, "block %s has an unexpected name; taking it for %s number %u\n",
			 entry->name, entry->type->name, entry->instance);
	if (plan->odd_kind)
		dev_warn(dev, "block %s has type %llu where %d was expected; using it as mlxbf-pmc would\n",
			 entry->name, entry->dsd[BF_PMC_DSD_KIND], entry->type->family->kind);
	if (plan->odd_counters)
		dev_warn(dev, "block %s has %llu counters; using the %u that are documented\n",
			 entry->name, entry->dsd[BF_PMC_DSD_COUNTERS], plan->nr_counters);
	if (plan->odd_size)
		dev_warn(dev, "block %s has size %#llx where %#x was expected; using it as mlxbf-pmc would\n",
			 entry->name, entry->dsd[BF_PMC_DSD_SIZE],
			 plan->family->span(plan->nr_counters));
}

/* Fails only for want of memory. */
static int bf_pmc_add_entry(struct bf_pmc_chip *chip, const struct bf_pmc_table *table,
			    struct bf_pmc_entry *entry)
{
	struct bf_pmc_plan plan = { .io = table->io };
	struct device *dev = chip->dev;
	struct bf_pmc_block *block;

	entry->verdict = bf_pmc_decide(chip, table, entry, &plan);
	if (entry->verdict == BF_PMC_SKIPPED)
		dev_warn(dev, "skipping block %*pE: %s\n",
			 (int)strnlen(entry->name, BF_PMC_MAX_NAME), entry->name, entry->reason);
	if (entry->verdict != BF_PMC_TAKEN)
		return 0;
	bf_pmc_log_differences(dev, entry, &plan);

	block = devm_kzalloc(dev, sizeof(*block), GFP_KERNEL);
	if (!block)
		return -ENOMEM;
	block->hw = devm_kzalloc(dev, sizeof(*block->hw), GFP_KERNEL);
	if (!block->hw)
		return -ENOMEM;
	block->hw->family = plan.family;
	block->hw->io = plan.io;
	block->chip = chip;
	block->type = entry->type;
	block->caps = &plan.family->caps;
	block->name = entry->name;
	block->instance = entry->instance;
	block->nr_counters = plan.nr_counters;
	block->max_listed_code = plan.max_code;
	list_add_tail(&block->node, &chip->blocks);
	entry->block = block;
	return 0;
}

/* A mistyped name would leave in the very block that the operator fears. */
static void bf_pmc_check_exclusions(struct device *dev, const struct bf_pmc_table *table)
{
	unsigned int i, n;

	for (i = 0; i < table->nr_excluded; i++) {
		const char *word = table->excluded[i];

		for (n = 0; n < table->nr_entries; n++) {
			if (bf_pmc_is_named(&table->entries[n], word))
				break;
		}
		if (*word && n == table->nr_entries)
			dev_warn(dev, "skip=%*pE names no block or type of this chip\n",
				 (int)strnlen(word, BF_PMC_MAX_NAME), word);
	}
}

static void bf_pmc_link_clocks(struct bf_pmc_chip *chip, struct bf_pmc_block *monitors)
{
	struct bf_pmc_block *block;

	list_for_each_entry(block, &chip->blocks, node) {
		if (block->type->clock_monitor)
			block->clock_source = monitors;
	}
}

/* Fills @table and chip->blocks, and touches no block. All of it lasts as long as the binding. */
int bf_pmc_discover(struct bf_pmc_chip *chip, struct bf_pmc_table *table)
{
	struct device *dev = chip->dev;
	struct bf_pmc_block *block;
	const char **names;
	int count, i, err;
	u32 wanted;

	INIT_LIST_HEAD(&chip->blocks);
	if (device_property_read_u32(dev, "block_num", &wanted))
		return dev_err_probe(dev, -EINVAL, "block_num is missing or not a number\n");
	count = device_property_read_string_array(dev, "block_name", NULL, 0);
	if (count <= 0)
		return dev_err_probe(dev, -EINVAL, "block_name is missing or empty\n");

	count = min_t(u32, count, wanted);
	names = devm_kcalloc(dev, count, sizeof(*names), GFP_KERNEL);
	table->entries = devm_kcalloc(dev, count, sizeof(*table->entries), GFP_KERNEL);
	if (!names || !table->entries)
		return -ENOMEM;
	if (count && device_property_read_string_array(dev, "block_name", names, count) != count)
		return dev_err_probe(dev, -EINVAL, "block_name is not a list of names\n");

	table->nr_entries = count;
	for (i = 0; i < count; i++) {
		table->entries[i].name = names[i];
		err = bf_pmc_add_entry(chip, table, &table->entries[i]);
		if (err)
			return err;
	}
	bf_pmc_check_exclusions(dev, table);
	if (list_empty(&chip->blocks))
		return dev_err_probe(dev, -ENODEV, "no usable block\n");

	list_for_each_entry(block, &chip->blocks, node) {
		if (block->hw->family == &bf_pmc_clocks)
			bf_pmc_link_clocks(chip, block);
	}
	return 0;
}
