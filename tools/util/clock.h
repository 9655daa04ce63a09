/* SPDX-License-Identifier: GPL-2.0-only */
/* The monotonic clock, and CPU time. */
#ifndef BFPMU_LIB_CLOCK_H
#define BFPMU_LIB_CLOCK_H

#include <stdint.h>

#define NSEC_PER_MSEC	UINT64_C(1000000)
#define NSEC_PER_SEC	UINT64_C(1000000000)

uint64_t now_ns(void);
/* Never slewed, and so at the pace of perf's times. */
uint64_t raw_ns(void);
/* The CPU time that this thread has taken, in the kernel too. */
uint64_t cpu_time_ns(void);

#endif
