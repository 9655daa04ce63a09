/* SPDX-License-Identifier: GPL-2.0-only */
/* What the files that find and set up a chip share. */
#ifndef BLUEFIELD_PMU_CHIP_INTERNAL_H
#define BLUEFIELD_PMU_CHIP_INTERNAL_H

#include "../hw/hw.h"

/* events.c. Ends with an empty row. */
extern const struct bf_pmc_type bf_pmc_types[];

/* acpi.c */
int bf_pmc_discover(struct bf_pmc_chip *chip, const struct bf_pmc_io_ops *io_ops, u32 table);
void bf_pmc_skip(struct bf_pmc_chip *chip, const char *name, const char *why);

/* blocks.c */
int bf_pmc_prepare_blocks(struct bf_pmc_chip *chip);

#endif
