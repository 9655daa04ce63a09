// SPDX-License-Identifier: GPL-2.0-only
/* Register access, by MMIO or through the secure firmware. */
#include <linux/arm-smccc.h>
#include <linux/device.h>
#include <linux/io.h>
#include <linux/ktime.h>

#include "../compat/compat.h"
#include "internal.h"

#define SIP_WRITE32	0x82000009
#define SIP_READ32	0x8200000a
#define SIP_WRITE64	0x8200000b
#define SIP_READ64	0x8200000c
#define SIP_UID		0x8200ff01
#define SIP_VERSION	0x8200ff03

/* The register calls came with this version of the service. */
#define SIP_MAJOR	0
#define SIP_MINOR	3

/* A refused access was not carried out, so trying again is harmless. */
#define ATTEMPTS	4

#define TIMED_CALLS	5

static int bf_pmc_mmio_read(struct bf_pmc_io *io, u32 offset, u64 *value)
{
	*value = io->wide ? readq(io->regs + offset) : readl(io->regs + offset);
	return 0;
}

static int bf_pmc_mmio_write(struct bf_pmc_io *io, u32 offset, u64 value)
{
	if (io->wide)
		writeq(value, io->regs + offset);
	else
		writel(value, io->regs + offset);
	return 0;
}

const struct bf_pmc_io_ops bf_pmc_mmio_ops = {
	.read = bf_pmc_mmio_read,
	.write = bf_pmc_mmio_write,
};

/*
 * The register calls are of the 32-bit class, yet their addresses and values fill
 * 64-bit registers. Only the status is an int, negative for a refusal. They do not go
 * through arm_smccc_1_1_smc(), as this firmware does not promise to preserve x4 to x17.
 */
static int bf_pmc_smc_read(struct bf_pmc_io *io, u32 offset, u64 *value)
{
	struct arm_smccc_res res;

	arm_smccc_smc(io->wide ? SIP_READ64 : SIP_READ32, io->table, io->base + offset,
		      0, 0, 0, 0, 0, &res);
	if ((int)res.a0 < 0)
		return -EIO;
	*value = io->wide ? res.a1 : lower_32_bits(res.a1);
	return 0;
}

static int bf_pmc_smc_write(struct bf_pmc_io *io, u32 offset, u64 value)
{
	struct arm_smccc_res res;

	arm_smccc_smc(io->wide ? SIP_WRITE64 : SIP_WRITE32, io->table, value, io->base + offset,
		      0, 0, 0, 0, &res);
	return (int)res.a0 < 0 ? -EIO : 0;
}

const struct bf_pmc_io_ops bf_pmc_smc_ops = {
	.read = bf_pmc_smc_read,
	.write = bf_pmc_smc_write,
};

int bf_pmc_io_check_firmware(struct device *dev, bool smc)
{
	struct arm_smccc_res res;

	arm_smccc_smc(SIP_UID, 0, 0, 0, 0, 0, 0, 0, &res);
	if (lower_32_bits(res.a0) != 0x89c036b4 || lower_32_bits(res.a1) != 0x11e6e7d7 ||
	    lower_32_bits(res.a2) != 0x1a009787 || lower_32_bits(res.a3) != 0xc4bf00ca)
		return dev_err_probe(dev, -ENODEV, "the secure firmware is not BlueField's\n");
	if (!smc)
		return 0;

	arm_smccc_smc(SIP_VERSION, 0, 0, 0, 0, 0, 0, 0, &res);
	if (lower_32_bits(res.a0) != SIP_MAJOR || lower_32_bits(res.a1) < SIP_MINOR)
		return dev_err_probe(dev, -ENODEV,
				     "firmware service %d.%d is not %d.%d or a later %d.x\n",
				     (int)res.a0, (int)res.a1, SIP_MAJOR, SIP_MINOR, SIP_MAJOR);
	return 0;
}

/* Times a call that touches no block. An interrupt may lengthen one, so it takes the best. */
u64 bf_pmc_io_call_ns(void)
{
	struct arm_smccc_res res;
	u64 start, best = U64_MAX;
	int i;

	for (i = 0; i < TIMED_CALLS; i++) {
		start = ktime_get_ns();
		arm_smccc_smc(SIP_UID, 0, 0, 0, 0, 0, 0, 0, &res);
		best = min(best, ktime_get_ns() - start);
	}
	return best;
}

static void bf_pmc_note_refusal(struct bf_pmc_block *block)
{
	if (!block->hw->asking)
		WRITE_ONCE(block->access_errors, block->access_errors + 1);
}

int bf_pmc_io_read(struct bf_pmc_block *block, u32 offset, u64 *value)
{
	struct bf_pmc_io *io = &block->hw->io;
	int attempt;

	for (attempt = 0; attempt < ATTEMPTS; attempt++) {
		if (!io->ops->read(io, offset, value))
			return 0;
		bf_pmc_note_refusal(block);
	}
	return -EIO;
}

int bf_pmc_io_write(struct bf_pmc_block *block, u32 offset, u64 value)
{
	struct bf_pmc_io *io = &block->hw->io;
	int attempt;

	for (attempt = 0; attempt < ATTEMPTS; attempt++) {
		if (!io->ops->write(io, offset, value))
			return 0;
		bf_pmc_note_refusal(block);
	}
	return -EIO;
}

/* Gives the bits in @mask the values in @bits. Writes only if something changes. */
int bf_pmc_io_modify(struct bf_pmc_block *block, u32 offset, u64 mask, u64 bits)
{
	u64 old;
	int err;

	err = bf_pmc_io_read(block, offset, &old);
	if (err || (old & mask) == bits)
		return err;
	return bf_pmc_io_write(block, offset, (old & ~mask) | bits);
}
