/* SPDX-License-Identifier: GPL-2.0-only */
/* bfpmu record: counts and regions, into a file. */
#ifndef BFPMU_RECORD_H
#define BFPMU_RECORD_H

#include "count/count.h"

/* Returns the exit status. With @force, a file of that name is replaced. */
int record_run(const struct choice *choice, const struct run_plan *plan, const char *path,
	       bool force);

#endif
