/* SPDX-License-Identifier: GPL-2.0-only */
/* The monotonic clock. */
#ifndef BFPMU_LIB_CLOCK_H
#define BFPMU_LIB_CLOCK_H

#include <stdint.h>

#define NSEC_PER_MSEC	UINT64_C(1000000)
#define NSEC_PER_SEC	UINT64_C(1000000000)

uint64_t now_ns(void);

#endif
