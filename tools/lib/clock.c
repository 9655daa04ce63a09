// SPDX-License-Identifier: GPL-2.0-only
/* The monotonic clock. */
#include <time.h>

#include "lib/clock.h"

uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * NSEC_PER_SEC + now.tv_nsec;
}
