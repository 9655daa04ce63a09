// SPDX-License-Identifier: GPL-2.0-only
/* The monotonic clock, and CPU time. */
#include <time.h>

#include "util/util.h"

static uint64_t read_clock(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * NSEC_PER_SEC + now.tv_nsec;
}

uint64_t now_ns(void)
{
	return read_clock(CLOCK_MONOTONIC);
}

uint64_t raw_ns(void)
{
	return read_clock(CLOCK_MONOTONIC_RAW);
}

uint64_t cpu_time_ns(void)
{
	return read_clock(CLOCK_THREAD_CPUTIME_ID);
}
