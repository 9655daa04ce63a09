// SPDX-License-Identifier: GPL-2.0-only
/* Registers with nothing to program: the PCIe counts and BlueField-3's clock monitors. */
#include "firmware.h"

#define PCIE_GAP	0x08
#define CLOCKS_END	0x70

/* PCIe counter i is at offset 8i, which is also its event code. */
static void pcie_route(struct block *b)
{
	for (unsigned int i = 0; i < b->counters; i++)
		counter_route(b, i, 8 * i, true);
}

static void pcie_update(struct block *b, unsigned int i)
{
	u64 value = b->counter[i].value + counter_gain(b, i);

	if (value > MASK(56) && SWITCH(PCIE_SATURATES))
		value = MASK(56);
	b->counter[i].value = value & MASK(56);
}

static const char *pcie_read(struct block *b, u64 offset, u64 *value)
{
	if (offset == PCIE_GAP || offset / 8 >= b->counters)
		return "no such register";
	pcie_update(b, offset / 8);
	*value = b->counter[offset / 8].value;
	return NULL;
}

static const char *pcie_write(struct block *b, u64 offset, u64 value)
{
	const char *wrong = pcie_read(b, offset, &value);

	if (!wrong)
		b->counter[offset / 8].value = 0;
	return wrong;
}

static void pcie_soil(struct block *b)
{
	for (unsigned int i = 0; i < b->counters; i++)
		if (b->info->rate[8 * i])
			b->counter[i].value = MASK(56) - b->info->rate[8 * i];
}

const struct family pcie_family = {
	.width = 8,
	.read = pcie_read,
	.write = pcie_write,
	.route = pcie_route,
	.update = pcie_update,
	.soil = pcie_soil,
};

static const char *clocks_read(struct block *b, u64 offset, u64 *value)
{
	if (offset >= CLOCKS_END)
		return "no such register";
	*value = (u32)b->source[offset].rate;
	return NULL;
}

static const char *clocks_write(struct block *b, u64 offset, u64 value)
{
	return "write to a read-only register";
}

const struct family clocks_family = {
	.width = 4,
	.read = clocks_read,
	.write = clocks_write,
};
