/* SPDX-License-Identifier: GPL-2.0-only */
/* The perf client: a PMU for each block that has counters. */
#ifndef BLUEFIELD_PMU_PERF_H
#define BLUEFIELD_PMU_PERF_H

struct bf_pmc_chip;
struct bf_pmc_owner;

int bf_pmc_perf_register(struct bf_pmc_chip *chip, struct bf_pmc_owner *owner);

#endif
