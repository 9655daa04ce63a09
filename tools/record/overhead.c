// SPDX-License-Identifier: GPL-2.0-only
/* Finding how long an interval must be for recording to stay cheap. */
#include <sys/param.h>

#include "record/internal.h"
#include "util/util.h"

static int compare_costs(const void *a, const void *b)
{
	const uint64_t *first = a, *second = b;

	return *first < *second ? -1 : *first > *second;
}

/* An interval never gets shorter again, so go by a median, which one slow write cannot move. */
uint64_t overhead_update(struct overhead *overhead, uint64_t cost_ns, uint64_t interval_ns)
{
	uint64_t median;

	overhead->costs[overhead->len++] = cost_ns;
	if (overhead->len < ARRAY_SIZE(overhead->costs))
		return interval_ns;
	qsort(overhead->costs, overhead->len, sizeof(overhead->costs[0]), compare_costs);
	median = overhead->costs[overhead->len / 2];
	overhead->len = 0;
	if (100 * median <= OVERHEAD_MOST_PERCENT * interval_ns)
		return interval_ns;
	return roundup(100 * median / OVERHEAD_AIM_PERCENT, NSEC_PER_MSEC);
}
