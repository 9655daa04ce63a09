/* SPDX-License-Identifier: GPL-2.0-only */
/* What only the files of metric/ use. */
#ifndef BFPMU_METRIC_INTERNAL_H
#define BFPMU_METRIC_INTERNAL_H

#include "metric/metric.h"

/* compat_pattern.c: a metric's Compat: the regular expression for the chips that it applies to. */

#define COMPAT_MAX_LENGTH	64
#define COMPAT_MAX_ANCHORS	6

/* Set *@matches to whether all of @chip does, which is NULL if there is none. */
__must_check int compat_match(const char *pattern, const char *chip, bool *matches,
			      struct error *error);

#endif
