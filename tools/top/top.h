/* SPDX-License-Identifier: GPL-2.0-only */
/* bfpmu top: a live view. */
#ifndef BFPMU_TOP_H
#define BFPMU_TOP_H

#include "count/count.h"

/* Returns the exit status. */
int top_run(const struct choice *choice, const struct run_plan *plan);

#endif
