// SPDX-License-Identifier: GPL-2.0-only
/* Decides which hardware counter serves a request. */
#include <linux/bitops.h>
#include <linux/errno.h>
#include <linux/string.h>

#include "pool.h"

void bf_pmc_layout_init(struct bf_pmc_layout *layout, const struct bf_pmc_block *block)
{
	memset(layout, 0, sizeof(*layout));
	layout->present = GENMASK(block->nr_counters - 1, 0);
	layout->chainable = block->chainable;
}

/*
 * The counters that could serve @config. A chain needs a whole free pair, so a single
 * breaks one up only as a last resort. What fits then does not depend on the order.
 */
static unsigned long bf_pmc_layout_places(const struct bf_pmc_layout *layout, u16 config)
{
	unsigned long free = layout->present & ~(layout->used | layout->chained << 1);
	unsigned long pairs = free & (free >> 1) & layout->chainable;
	unsigned long unpaired = free & ~(pairs | pairs << 1);

	if (config & BF_PMC_CHAIN)
		return pairs;
	return unpaired ? unpaired : free;
}

/* Returns the counter's index, or -ENOSPC. Identical requests share a counter. */
int bf_pmc_layout_get(struct bf_pmc_layout *layout, u16 config)
{
	unsigned long places;
	unsigned int i;

	for_each_counter(i, layout->used) {
		if (layout->config[i] == config) {
			layout->users[i]++;
			return i;
		}
	}

	places = bf_pmc_layout_places(layout, config);
	if (!places)
		return -ENOSPC;

	i = __ffs(places);
	layout->config[i] = config;
	layout->users[i] = 1;
	layout->used |= BIT(i);
	layout->pending |= BIT(i);
	if (config & BF_PMC_CHAIN)
		layout->chained |= BIT(i);
	return i;
}

void bf_pmc_layout_put(struct bf_pmc_layout *layout, unsigned int index)
{
	if (--layout->users[index])
		return;
	layout->used &= ~BIT(index);
	layout->pending &= ~BIT(index);
	layout->chained &= ~BIT(index);
}
