// SPDX-License-Identifier: GPL-2.0-only
/*
 * Polls a set of counters into the 64-bit totals of its users.
 *
 * A query is a firmware command, which may take a minute to time out. So each set
 * has a work item of its own, and that holds no lock while it asks.
 */

#include <linux/hash.h>
#include <linux/math64.h>
#include <linux/mutex.h>
#include <linux/slab.h>
#include <linux/timekeeping.h>

#include "rdma.h"

/* A query that takes longer than this is overdue. */
#define BF_RDMA_PATIENCE_MS	250

/* For all sets and users. It cannot be in the set, which may go before its users. */
static DEFINE_MUTEX(bf_rdma_poll_lock);

static bool bf_rdma_overdue(u64 since)
{
	return since && ktime_get_ns() - since > BF_RDMA_PATIENCE_MS * NSEC_PER_MSEC;
}

/*
 * Drivers pass on 32-bit counters as they are, and do not say which those are.
 * So a fall is a wrap if it could be one, and otherwise somebody's reset.
 */
static bool bf_rdma_was_reset(u64 last, u64 now)
{
	return now < last && (last > U32_MAX || (u32)(now - last) > S32_MAX);
}

static u64 bf_rdma_rise(u64 last, u64 now)
{
	if (bf_rdma_was_reset(last, now))
		return 0;
	return now < last ? (u32)(now - last) : now - last;
}

static void bf_rdma_advance(struct bf_rdma_set *set, const u64 *values)
{
	struct bf_rdma_user *user;
	bool late = false;
	unsigned int i;

	list_for_each_entry(user, &set->users, node) {
		i = user->index;
		if (user->counting) {
			atomic64_add(bf_rdma_rise(set->last[i], values[i]), &user->total);
		} else if (set->queries >= user->first_query) {
			user->counting = true;
			late |= bf_rdma_overdue(user->joined);
		}
	}
	/* What happened while a user waited for its start is lost to it. */
	if (late)
		atomic_long_inc(&set->incidents->access_errors);

	for (i = 0; i < set->size; i++) {
		if (set->primed && bf_rdma_was_reset(set->last[i], values[i]) &&
		    set->source->stat_name(set->stats, i))
			atomic_long_inc(&set->incidents->interference);
		set->last[i] = values[i];
	}
	set->primed = true;
	set->stale_since = set->wanted_since;
}

/* Leaves a poll that is pending as it is, as that is one which somebody asked for. */
static void bf_rdma_queue_poll(struct bf_rdma_set *set)
{
	unsigned long period = ULONG_MAX;
	struct bf_rdma_user *user;

	list_for_each_entry(user, &set->users, node)
		period = min(period, user->period);
	/* Each set has its own phase, so that hundreds of ports are not all asked at once. */
	queue_delayed_work(set->wq, &set->poll, period - (jiffies + hash_ptr(set, 32)) % period);
}

static bool bf_rdma_begin_query(struct bf_rdma_set *set)
{
	if (list_empty(&set->users))
		return false;

	set->queries++;
	set->busy_since = ktime_get_ns();
	set->wanted_since = 0;
	if (!set->stale_since)
		set->stale_since = set->busy_since;
	return true;
}

static void bf_rdma_end_query(struct bf_rdma_set *set, const u64 *values)
{
	struct bf_rdma_user *user;

	set->busy_since = 0;
	if (list_empty(&set->users))
		return;

	/* After a failure the totals stand, and the next query catches up. */
	if (values)
		bf_rdma_advance(set, values);
	else
		atomic_long_inc(&set->incidents->access_errors);

	list_for_each_entry(user, &set->users, node) {
		if (user->first_query != set->queries)
			continue;
		user->error = values ? 0 : -EIO;
		complete(&user->answered);
	}
	bf_rdma_queue_poll(set);
}

static void bf_rdma_poll(struct work_struct *work)
{
	struct bf_rdma_set *set = container_of(work, struct bf_rdma_set, poll.work);
	const u64 *values;

	mutex_lock(&bf_rdma_poll_lock);
	if (bf_rdma_begin_query(set)) {
		mutex_unlock(&bf_rdma_poll_lock);
		values = set->source->query(set->ibdev, set->port, set->stats);
		mutex_lock(&bf_rdma_poll_lock);
		bf_rdma_end_query(set, values);
	}
	mutex_unlock(&bf_rdma_poll_lock);
}

/* Has a query begin now, or else as soon as the present one has ended. */
static void bf_rdma_request(struct bf_rdma_set *set)
{
	lockdep_assert_held(&bf_rdma_poll_lock);

	if (!set->wanted_since)
		set->wanted_since = ktime_get_ns();
	if (!set->stale_since)
		set->stale_since = set->wanted_since;
	mod_delayed_work(set->wq, &set->poll, 0);
}

static const struct bf_rdma_user *bf_rdma_find_peer(const struct bf_rdma_user *user)
{
	const struct bf_rdma_user *peer;

	list_for_each_entry(peer, &user->set->users, node)
		if (peer->group == user->group && peer->period <= user->period)
			return peer;
	return NULL;
}

/* What happened before is not the user's to count, so it starts from the next query. */
void bf_rdma_join(struct bf_rdma_user *user, struct bf_rdma_set *set,
		  struct bf_rdma_incidents *incidents)
{
	const struct bf_rdma_user *peer;

	user->set = set;
	user->joined = ktime_get_ns();
	init_completion(&user->answered);

	mutex_lock(&bf_rdma_poll_lock);
	set->incidents = incidents;
	peer = user->is_member ? bf_rdma_find_peer(user) : NULL;
	if (peer) {
		user->first_query = peer->first_query;
		user->counting = peer->counting;
	} else {
		user->first_query = set->queries + 1;
		bf_rdma_request(set);
	}
	list_add(&user->node, &set->users);
	mutex_unlock(&bf_rdma_poll_lock);
}

/* Waits for the query that a leader starts from, until it is overdue. Fails if that does. */
int bf_rdma_await(struct bf_rdma_user *user)
{
	bool hopeless;
	long left;

	mutex_lock(&bf_rdma_poll_lock);
	hopeless = user->set && bf_rdma_overdue(user->set->busy_since);
	mutex_unlock(&bf_rdma_poll_lock);
	if (hopeless)
		return 0;

	left = wait_for_completion_killable_timeout(&user->answered,
						    msecs_to_jiffies(BF_RDMA_PATIENCE_MS));
	if (left < 0)
		return -EINTR;
	return left ? user->error : 0;
}

static void bf_rdma_remove_user(struct bf_rdma_user *user)
{
	struct bf_rdma_set *set = user->set;

	list_del(&user->node);
	user->set = NULL;
	if (!list_empty(&set->users))
		return;

	set->primed = false;
	set->wanted_since = 0;
	set->stale_since = 0;
}

void bf_rdma_leave(struct bf_rdma_user *user)
{
	mutex_lock(&bf_rdma_poll_lock);
	if (user->set)
		bf_rdma_remove_user(user);
	mutex_unlock(&bf_rdma_poll_lock);
}

/* Makes all users leave, without waiting for a query in progress. */
void bf_rdma_set_evict(struct bf_rdma_set *set)
{
	struct bf_rdma_user *user, *next;

	mutex_lock(&bf_rdma_poll_lock);
	list_for_each_entry_safe(user, next, &set->users, node)
		bf_rdma_remove_user(user);
	mutex_unlock(&bf_rdma_poll_lock);
}

/* Asks for a query if it has users, unless one is overdue already. */
void bf_rdma_set_refresh(struct bf_rdma_set *set)
{
	mutex_lock(&bf_rdma_poll_lock);
	if (!list_empty(&set->users) && !bf_rdma_overdue(set->busy_since))
		bf_rdma_request(set);
	mutex_unlock(&bf_rdma_poll_lock);
}

u64 bf_rdma_set_stale_ms(struct bf_rdma_set *set)
{
	u64 since;

	mutex_lock(&bf_rdma_poll_lock);
	since = set->stale_since;
	mutex_unlock(&bf_rdma_poll_lock);
	return since ? div_u64(ktime_get_ns() - since, NSEC_PER_MSEC) + 1 : 0;
}

/* The caller fills in the fields up to @size. Even a failure leaves the set fit to destroy. */
int bf_rdma_set_init(struct bf_rdma_set *set)
{
	INIT_DELAYED_WORK(&set->poll, bf_rdma_poll);
	INIT_LIST_HEAD(&set->users);
	set->last = kcalloc(set->size, sizeof(*set->last), GFP_KERNEL);
	return set->last ? 0 : -ENOMEM;
}

void bf_rdma_set_destroy(struct bf_rdma_set *set)
{
	cancel_delayed_work_sync(&set->poll);
	kfree(set->last);
}
