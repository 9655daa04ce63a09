// SPDX-License-Identifier: GPL-2.0-only
/* Makes the blocks that discovery has found ready for clients. */
#include <linux/device.h>

#include "../pool/pool.h"
#include "internal.h"

static void bf_pmc_measure_clocks(struct bf_pmc_chip *chip, struct bf_pmc_block *monitors)
{
	struct bf_pmc_block *block;

	list_for_each_entry(block, &chip->blocks, node) {
		if (block->type->clock_monitor)
			block->clock_hz = bf_pmc_clock_hz(monitors, block->type->clock_monitor);
	}
}

/* Gives each block a pool, and drops those that turn out not to count. */
int bf_pmc_prepare_blocks(struct bf_pmc_chip *chip)
{
	struct bf_pmc_block *block, *next;
	int err;

	list_for_each_entry_safe(block, next, &chip->blocks, node) {
		err = bf_pmc_pool_create(block);
		if (err)
			return err;
		if (bf_pmc_pool_probe(block)) {
			bf_pmc_skip(chip, block->name, "the firmware keeps it from us");
			list_del(&block->node);
		}
	}
	if (list_empty(&chip->blocks))
		return dev_err_probe(chip->dev, -ENODEV, "no usable block\n");

	list_for_each_entry(block, &chip->blocks, node) {
		if (block->type->family == &bf_pmc_clocks)
			bf_pmc_measure_clocks(chip, block);
	}
	return 0;
}
