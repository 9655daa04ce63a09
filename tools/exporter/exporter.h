/* SPDX-License-Identifier: GPL-2.0-only */
/* bfpmu stat as a service: it keeps a file up to date, and follows the system as that changes. */
#ifndef BFPMU_EXPORTER_H
#define BFPMU_EXPORTER_H

#include "stat/stat.h"

/* Whether these options of stat ask for that. */
bool exporter_is_wanted(const struct choice *choice, const struct run_plan *plan,
			const struct stat_style *style);
/* Returns the exit status, once a signal has ended it. */
int exporter_run(const struct choice *choice, const struct run_plan *plan,
		 const struct stat_style *style);

#endif
