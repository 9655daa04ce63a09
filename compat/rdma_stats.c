// SPDX-License-Identifier: GPL-2.0-only
/*
 * An RDMA device's buffers of counters. Linux 5.14 split their allocation by port
 * and device, and 5.16 gave each counter a descriptor. OFED brings both to older ones.
 */
#include <rdma/ib_verbs.h>

#include "compat.h"

/* Port 0 is the device as a whole. Returns NULL if there are no counters. */
struct rdma_hw_stats *bf_pmc_rdma_alloc_stats(struct ib_device *ibdev, u32 port)
{
	const struct ib_device_ops *ops = &ibdev->ops;

#ifdef BF_PMC_HAVE_RDMA_PORT_STATS
	if (!port)
		return ops->alloc_hw_device_stats ? ops->alloc_hw_device_stats(ibdev) : NULL;
	return ops->alloc_hw_port_stats ? ops->alloc_hw_port_stats(ibdev, port) : NULL;
#else
	return ops->alloc_hw_stats ? ops->alloc_hw_stats(ibdev, port) : NULL;
#endif
}

/* Returns NULL for an optional counter, which hw_counters does not show either. */
const char *bf_pmc_rdma_stat_name(const struct rdma_hw_stats *stats, int i)
{
#ifdef BF_PMC_HAVE_RDMA_STAT_DESC
	return stats->descs[i].flags & IB_STAT_FLAG_OPTIONAL ? NULL : stats->descs[i].name;
#else
	return stats->names[i];
#endif
}

void bf_pmc_rdma_free_stats(struct rdma_hw_stats *stats)
{
#ifdef BF_PMC_HAVE_RDMA_STAT_DESC
	rdma_free_hw_stats_struct(stats);
#else
	kfree(stats);
#endif
}
