/* SPDX-License-Identifier: GPL-2.0-only */
/* All the clocks that a BlueField-3 measures, which only its hwmon files show. */
#ifndef BFPMU_LIB_CLOCK_MONITORS_H
#define BFPMU_LIB_CLOCK_MONITORS_H

#include "doctor/findings.h"

/* Fill findings->monitors, which stays empty without those files. Returns 0 or -ENOMEM. */
__must_check int read_clock_monitors(struct findings *findings);

#endif
