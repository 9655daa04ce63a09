/* SPDX-License-Identifier: GPL-2.0-only */
/* The insides of bluefield_pmu_rdma. */
#ifndef BLUEFIELD_PMU_RDMA_H
#define BLUEFIELD_PMU_RDMA_H

#include <linux/atomic.h>
#include <linux/completion.h>
#include <linux/list.h>
#include <linux/workqueue.h>

#include "rdma_ib.h"

struct bf_rdma_pmu;

struct bf_rdma_incidents {
	atomic_long_t access_errors;
	atomic_long_t interference;
};

/* The counters that one query fetches: a port's, or a whole device's. */
struct bf_rdma_set {
	const struct bf_rdma_source *source;
	struct ib_device *ibdev;
	u32 port;
	struct workqueue_struct *wq;
	struct rdma_hw_stats *stats;
	unsigned int size;

	/* The rest is rdma_poll.c's. */
	struct delayed_work poll;
	struct list_head users;
	struct bf_rdma_incidents *incidents;	/* valid while there are users */
	u64 *last;			/* as the device reported them */
	bool primed;			/* @last is recent */
	u64 queries;			/* how many have begun */
	/* Times, which are 0 if there is no such thing. */
	u64 busy_since;			/* the query in progress began */
	u64 wanted_since;		/* the first request that it is too old for was made */
	u64 stale_since;		/* the first request that has no answer was made */
};

/* One event's share in a set. It outlives the set, and then keeps its total. */
struct bf_rdma_user {
	unsigned int index;		/* of its counter */
	unsigned long period;		/* in jiffies */
	const void *group;		/* users of one group start from the same query */
	bool is_member;			/* of @group, and not its leader */
	atomic64_t total;

	/* The rest is rdma_poll.c's. */
	struct bf_rdma_set *set;	/* NULL once that has gone */
	struct list_head node;
	u64 joined;			/* when */
	u64 first_query;		/* the earliest that it may start from */
	bool counting;			/* it has started */
	int error;			/* of @first_query */
	struct completion answered;	/* @first_query has ended */
};

struct bf_rdma_port {
	struct bf_rdma_set of_port;
	struct bf_rdma_set of_device;	/* empty but for the first port */
};

/* rdma_poll.c */
int bf_rdma_set_init(struct bf_rdma_set *set);
void bf_rdma_set_destroy(struct bf_rdma_set *set);
void bf_rdma_set_refresh(struct bf_rdma_set *set);
void bf_rdma_set_evict(struct bf_rdma_set *set);
u64 bf_rdma_set_stale_ms(struct bf_rdma_set *set);
void bf_rdma_join(struct bf_rdma_user *user, struct bf_rdma_set *set,
		  struct bf_rdma_incidents *incidents);
int bf_rdma_await(struct bf_rdma_user *user);
void bf_rdma_leave(struct bf_rdma_user *user);

/* rdma.c */
int bf_rdma_pmus_init(void);
void bf_rdma_pmus_exit(void);
struct bf_rdma_pmu *bf_rdma_pmu_get(struct bf_rdma_port *port);
void bf_rdma_pmu_put(struct bf_rdma_pmu *rdma);

/* rdma_device.c */
extern const struct bf_rdma_listener bf_rdma_devices;

#endif
