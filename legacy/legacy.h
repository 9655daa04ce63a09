/* SPDX-License-Identifier: GPL-2.0-only */
/* The legacy client: the bfperf files of mlxbf-pmc. */
#ifndef BLUEFIELD_PMU_LEGACY_H
#define BLUEFIELD_PMU_LEGACY_H

struct bf_pmc_chip;

int bf_pmc_hwmon_register(struct bf_pmc_chip *chip);

#endif
