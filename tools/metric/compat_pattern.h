/* SPDX-License-Identifier: GPL-2.0-only */
/* A metric's Compat: the regular expression for the chips that it applies to. */
#ifndef BFPMU_LIB_COMPAT_PATTERN_H
#define BFPMU_LIB_COMPAT_PATTERN_H

#include "util/error.h"

#define COMPAT_MAX_LENGTH	64
#define COMPAT_MAX_ANCHORS	6

/* Set *@matches to whether all of @chip does, which is NULL if there is none. */
__must_check int compat_match(const char *pattern, const char *chip, bool *matches,
			      struct error *error);

#endif
