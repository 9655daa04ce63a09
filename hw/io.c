// SPDX-License-Identifier: GPL-2.0-only
/* Register access, by MMIO or through the secure firmware. */
#include <linux/arm-smccc.h>
#include <linux/io.h>

#include "../bluefield_pmu.h"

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
 * The calls are of the 32-bit class, yet addresses and values fill their registers.
 * arm_smccc_smc() would double the cost of a poll, and arm_smccc_1_1_smc() takes
 * x4 to x17 to be preserved, which this firmware does not promise.
 */
static __always_inline int bf_pmc_smc(u64 function, u64 table, u64 arg2, u64 arg3, u64 *result)
{
	register u64 x0 asm("x0") = function;
	register u64 x1 asm("x1") = table;
	register u64 x2 asm("x2") = arg2;
	register u64 x3 asm("x3") = arg3;

	asm volatile("smc #0" : "+r" (x0), "+r" (x1), "+r" (x2), "+r" (x3) :
		     : "x4", "x5", "x6", "x7", "x8", "x9", "x10", "x11", "x12", "x13", "x14", "x15",
		       "x16", "x17", "memory");
	*result = x1;
	return lower_32_bits(x0) ? -EIO : 0;
}

static int bf_pmc_smc_read(struct bf_pmc_io *io, u32 offset, u64 *value)
{
	u64 got;

	if (bf_pmc_smc(io->wide ? SIP_READ64 : SIP_READ32, io->table, io->base + offset, 0, &got))
		return -EIO;
	*value = io->wide ? got : lower_32_bits(got);
	return 0;
}

static int bf_pmc_smc_write(struct bf_pmc_io *io, u32 offset, u64 value)
{
	return bf_pmc_smc(io->wide ? SIP_WRITE64 : SIP_WRITE32, io->table, value, io->base + offset,
			  &value);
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

/* After a read has failed. */
int bf_pmc_io_reread(struct bf_pmc_io *io, u32 offset, u64 *value)
{
	int attempts = ATTEMPTS;

	do {
		WRITE_ONCE(io->errors, io->errors + 1);
		if (!--attempts)
			return -EIO;
	} while (io->ops->read(io, offset, value));
	return 0;
}

int bf_pmc_io_write(struct bf_pmc_io *io, u32 offset, u64 value)
{
	int attempts = ATTEMPTS;

	while (unlikely(io->ops->write(io, offset, value))) {
		WRITE_ONCE(io->errors, io->errors + 1);
		if (!--attempts)
			return -EIO;
	}
	return 0;
}

/* Writes only if something changes. */
int bf_pmc_io_modify(struct bf_pmc_io *io, u32 offset, u64 mask, u64 bits)
{
	u64 old;
	int err;

	err = bf_pmc_io_read(io, offset, &old);
	if (err || (old & mask) == bits)
		return err;
	return bf_pmc_io_write(io, offset, (old & ~mask) | bits);
}
