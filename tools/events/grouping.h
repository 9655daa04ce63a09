/* SPDX-License-Identifier: GPL-2.0-only */
/* Sharing counters out among perf groups. */
#ifndef BFPMU_LIB_GROUPING_H
#define BFPMU_LIB_GROUPING_H

#include "util/vec.h"

/*
 * Put each of @counters into a group, and add the new groups to @groups. Each of @bundles is a
 * vec of one PMU's counters that should share a group; their order may change.
 */
__must_check int group_counters(const struct vec *counters, struct vec *bundles,
				struct vec *groups);

#endif
