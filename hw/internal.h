/* SPDX-License-Identifier: GPL-2.0-only */
/* What the files of the hardware layer share. */
#ifndef BLUEFIELD_PMU_HW_INTERNAL_H
#define BLUEFIELD_PMU_HW_INTERNAL_H

#include <linux/errno.h>

#include "hw.h"
#include "regs.h"

/* io.c */
int bf_pmc_io_read(struct bf_pmc_block *block, u32 offset, u64 *value);
int bf_pmc_io_write(struct bf_pmc_block *block, u32 offset, u64 value);
int bf_pmc_io_modify(struct bf_pmc_block *block, u32 offset, u64 mask, u64 bits);

/* bluefield_pmu_hw.c */
int bf_pmc_perfmon_set(struct bf_pmc_block *block, unsigned int i, u32 inner, u64 data);
int bf_pmc_perfmon_get_once(struct bf_pmc_block *block, unsigned int i, u32 inner, u64 *data);
int bf_pmc_perfmon_get(struct bf_pmc_block *block, unsigned int i, u32 inner, u64 *data);

/* chain.c */
u32 bf_pmc_chain_bit(unsigned int stride, unsigned int i);
void bf_pmc_chain_probe(struct bf_pmc_block *block);

#endif
