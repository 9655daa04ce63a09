/* SPDX-License-Identifier: GPL-2.0-only */
/* Finding what keeps the driver's module from loading at boot. */
#ifndef BFPMU_LIB_BLACKLIST_H
#define BFPMU_LIB_BLACKLIST_H

#include "util/vec.h"

/* Add a text to @places for each setting that does. Returns 0 or -ENOMEM. */
__must_check int blacklist_find(struct vec *places);

#endif
