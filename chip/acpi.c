// SPDX-License-Identifier: GPL-2.0-only
/*
 * Finds the blocks in the device's _DSD. Firmware lists blocks that are fused
 * off and blocks newer than this driver, so no single one fails the probe.
 */
#include <linux/ctype.h>
#include <linux/device.h>
#include <linux/io.h>
#include <linux/ioport.h>
#include <linux/mm.h>
#include <linux/property.h>
#include <linux/slab.h>

#include "internal.h"

#define MAX_INSTANCE	255

/* Each block has a property of its own name, with these four numbers. */
enum { DSD_BASE, DSD_SIZE, DSD_COUNTERS, DSD_KIND, DSD_WORDS };

/* Takes a number off the front of @text. None at all is 0. */
static unsigned int bf_pmc_take_number(const char **text)
{
	unsigned int number = 0;

	while (isdigit(**text) && number <= MAX_INSTANCE)
		number = 10 * number + *(*text)++ - '0';
	return number;
}

/* Names are like tile3, clock_measure, l3cachehalf1 and l3cache1half0. */
static const struct bf_pmc_type *bf_pmc_parse_name(const struct bf_pmc_chip *chip,
						   const char *name, unsigned int *instance)
{
	const struct bf_pmc_type *type;

	for (type = bf_pmc_types; type->name; type++) {
		const char *rest = name + str_has_prefix(name, type->name);

		if (rest == name || !(type->chips & chip->generation))
			continue;
		*instance = bf_pmc_take_number(&rest);
		if (type->has_halves && str_has_prefix(rest, "half")) {
			rest += strlen("half");
			*instance = 2 * *instance + bf_pmc_take_number(&rest);
		}
		if (!*rest && *instance <= MAX_INSTANCE)
			return type;
	}
	return NULL;
}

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

/* Returns what is wrong with a block's description, or NULL. */
static const char *bf_pmc_vet(const struct bf_pmc_chip *chip, const struct bf_pmc_type *type,
			      unsigned int instance, const u64 *dsd)
{
	const struct bf_pmc_family *family = type->family;
	u32 span = family->span(dsd[DSD_COUNTERS]);
	const struct bf_pmc_block *other;
	u64 base = dsd[DSD_BASE];

	if (dsd[DSD_KIND] != family->kind)
		return "its type does not go with its name";
	if (!span)
		return "impossible number of counters";
	if (dsd[DSD_SIZE] < span)
		return "its region is too small";
	if (!base || base + span < base || !IS_ALIGNED(base, family->wide ? 8 : 4))
		return "impossible address";
	if (region_intersects(base, span, IORESOURCE_SYSTEM_RAM, IORES_DESC_NONE) !=
	    REGION_DISJOINT)
		return "its region is RAM";

	list_for_each_entry(other, &chip->blocks, node) {
		const struct bf_pmc_io *io = &other->hw->io;

		if (other->type == type && other->instance == instance)
			return "it is listed twice";
		if (base < io->base + io->span && io->base < base + span)
			return "its region overlaps another block's";
	}
	return NULL;
}

void bf_pmc_skip(struct bf_pmc_chip *chip, const char *name, const char *why)
{
	dev_warn(chip->dev, "skipping block %*pE: %s\n", (int)strnlen(name, 32), name, why);
}

/* Adds the block to the chip's list, or says in @wrong why not. Fails only for want of memory. */
static int bf_pmc_add_block(struct bf_pmc_chip *chip, const char *name, struct bf_pmc_io io,
			    const char **wrong)
{
	const struct bf_pmc_family *family;
	struct device *dev = chip->dev;
	const struct bf_pmc_type *type;
	struct bf_pmc_block *block;
	unsigned int instance;
	u64 dsd[DSD_WORDS];

	type = bf_pmc_parse_name(chip, name, &instance);
	if (!type) {
		*wrong = "unknown to this driver";
		return 0;
	}
	family = type->family;
	if (!family || bf_pmc_fused_off(dev, type, instance))
		return 0;

	if (device_property_read_u64_array(dev, name, dsd, DSD_WORDS))
		*wrong = "its property is missing or not four numbers";
	else
		*wrong = bf_pmc_vet(chip, type, instance, dsd);
	if (*wrong)
		return 0;

	io.base = dsd[DSD_BASE];
	io.span = family->span(dsd[DSD_COUNTERS]);
	io.wide = family->wide;
	/* Other drivers own registers in the same regions, so they are mapped but not claimed. */
	if (io.ops == &bf_pmc_mmio_ops) {
		io.regs = devm_ioremap(dev, io.base, io.span);
		if (!io.regs) {
			*wrong = "its region cannot be mapped";
			return 0;
		}
	}

	block = devm_kzalloc(dev, sizeof(*block), GFP_KERNEL);
	if (!block)
		return -ENOMEM;
	block->hw = devm_kzalloc(dev, sizeof(*block->hw), GFP_KERNEL);
	if (!block->hw)
		return -ENOMEM;
	block->hw->io = io;
	block->chip = chip;
	block->type = type;
	block->caps = &family->caps;
	block->name = name;
	block->instance = instance;
	block->nr_counters = family->counters ? family->counters : dsd[DSD_COUNTERS];
	list_add_tail(&block->node, &chip->blocks);
	return 0;
}

/* Fills chip->blocks, and touches none. Their memory and mappings last as long as the binding. */
int bf_pmc_discover(struct bf_pmc_chip *chip, const struct bf_pmc_io_ops *io_ops, u32 table)
{
	const struct bf_pmc_io io = { .ops = io_ops, .table = table };
	struct device *dev = chip->dev;
	const char **names;
	int count, i, err;
	u32 wanted;

	INIT_LIST_HEAD(&chip->blocks);
	if (device_property_read_u32(dev, "block_num", &wanted))
		return dev_err_probe(dev, -EINVAL, "block_num is missing or not a number\n");
	count = device_property_string_array_count(dev, "block_name");
	if (count <= 0)
		return dev_err_probe(dev, -EINVAL, "block_name is missing or empty\n");

	count = min_t(u32, count, wanted);
	names = devm_kcalloc(dev, count, sizeof(*names), GFP_KERNEL);
	if (!names)
		return -ENOMEM;
	if (count && device_property_read_string_array(dev, "block_name", names, count) != count)
		return dev_err_probe(dev, -EINVAL, "block_name is not a list of names\n");

	for (i = 0; i < count; i++) {
		const char *wrong = NULL;

		err = bf_pmc_add_block(chip, names[i], io, &wrong);
		if (err)
			return err;
		if (wrong)
			bf_pmc_skip(chip, names[i], wrong);
	}
	return 0;
}
