// SPDX-License-Identifier: GPL-2.0-only
/*
 * Decides when an event holds a counter.
 *
 * The core deletes all events of a PMU and adds them back whenever one is enabled,
 * at each rotation, and to migrate to another CPU. If each gave up its counter, it
 * would lose what happened in between. So a deleted event is only parked: it keeps
 * its counter and baseline until that round of scheduling ends, or until another
 * event needs the room. Only then is the counter read for it.
 */
#include <linux/smp.h>

#include "../compat/compat.h"
#include "internal.h"

/* Moves what the event's counter has gained, up to @total, into its count. */
void bf_pmc_collect(struct perf_event *event, u64 total)
{
	struct bf_pmc_event *state = event->pmu_private;
	u64 prev;

	do {
		prev = local64_read(&event->hw.prev_count);
		/* A read from an NMI may have got further meanwhile. */
		if (total <= prev)
			return;
	} while (local64_cmpxchg(&event->hw.prev_count, prev, total) != prev);

	local64_add(total - prev, &event->count);
	if (state->sampler)
		local64_add(total - prev, &state->unsampled);
}

/* Takes the events whose counters the pool has taken back off @list, with their last counts. */
static void bf_pmc_unpark_evicted(struct list_head *list)
{
	struct bf_pmc_event *state, *next;

	list_for_each_entry_safe(state, next, list, ref.node) {
		if (state->ref.counter)
			continue;
		list_del_init(&state->ref.node);
		/* An event gets no counts for a time that the core does not take for running. */
		if (state->has_run && !state->in_transit) {
			bf_pmc_collect(state->open.event, state->ref.total);
			perf_event_update_userpage(state->open.event);
		}
	}
}

static void bf_pmc_evict(struct bf_pmc_pmu *pmu, struct list_head *list)
{
	if (list_empty(list))
		return;
	bf_pmc_pool_take_back(pmu->block, list);
	bf_pmc_unpark_evicted(list);
}

static void bf_pmc_evict_one(struct bf_pmc_pmu *pmu, struct bf_pmc_event *state)
{
	LIST_HEAD(one);

	list_move(&state->ref.node, &one);
	bf_pmc_evict(pmu, &one);
}

static int bf_pmc_take_counter(struct bf_pmc_pmu *pmu, struct perf_event *event)
{
	struct bf_pmc_event *state = event->pmu_private, *other, *next;
	struct bf_pmc_counter *counter;
	LIST_HEAD(spare);
	u64 total;

	/* Only an unprivileged user's event gets here before its block is open. */
	if (bf_pmc_pool_state(pmu->block) != BF_PMC_OPEN) {
		bf_pmc_open_block_soon(pmu);
		return -EAGAIN;
	}

	/* Another CPU may be about to add its own events back, and those in transit too. */
	list_for_each_entry_safe(other, next, &pmu->parked, ref.node) {
		if (other->cpu == smp_processor_id() && !other->in_transit)
			list_move_tail(&other->ref.node, &spare);
	}
	counter = bf_pmc_counter_get(pmu->block, state->config, &spare, &total);
	bf_pmc_unpark_evicted(&spare);
	list_splice_tail(&spare, &pmu->parked);
	if (IS_ERR(counter)) {
		pmu->crowded_until = jiffies +
				     2 * msecs_to_jiffies(event->pmu->hrtimer_interval_ms);
		return -EAGAIN;
	}

	if (!state->has_begun)
		bf_pmc_pool_new_user(pmu->block);
	state->has_begun = true;
	state->has_run = false;
	/* A sample of the group's leader can read this event as soon as it has a counter. */
	local64_set(&event->hw.prev_count, total);
	barrier();
	WRITE_ONCE(state->ref.counter, counter);
	return 1;
}

static bool bf_pmc_is_chained(struct pmu *pmu, struct perf_event *event)
{
	const struct bf_pmc_event *state = event->pmu_private;

	return event->pmu == pmu && state->config & BF_PMC_CHAIN;
}

static bool bf_pmc_group_has_chain(struct perf_event *event)
{
	struct perf_event *sibling, *leader = event->group_leader;

	for_each_sibling_event(sibling, leader) {
		if (bf_pmc_is_chained(event->pmu, sibling))
			return true;
	}
	return bf_pmc_is_chained(event->pmu, leader);
}

/*
 * Returns 0 if the event goes on with the counter that it is parked on, 1 if it has
 * got a new one, which the caller must start, or else -EAGAIN.
 */
int bf_pmc_claim(struct perf_event *event)
{
	struct bf_pmc_pmu *pmu = to_bf_pmc_pmu(event->pmu);
	struct bf_pmc_event *state = event->pmu_private;
	bool pinned = event->group_leader->attr.pinned;
	int ret = 0;

	if (!pinned && atomic_read(&pmu->yielding))
		return -EAGAIN;

	raw_spin_lock(&pmu->lock);
	WRITE_ONCE(state->pinned, pinned);
	if (state->ref.counter)
		list_del_init(&state->ref.node);
	else
		ret = bf_pmc_take_counter(pmu, event);
	/*
	 * Parked events come back to the same counters, and could keep every pair broken
	 * for ever. So once a chain has failed, the next round packs them afresh.
	 */
	pmu->repack = ret < 0 && bf_pmc_group_has_chain(event);
	raw_spin_unlock(&pmu->lock);
	return ret;
}

/*
 * The core leaves a migration, which takes an RCU grace period, out of an event's times. An
 * exact count must have what happens meanwhile all the same, so the event stays parked. But
 * a multiplexed count is scaled by those times, and is truer without.
 */
static bool bf_pmc_counts_in_transit(struct bf_pmc_pmu *pmu, struct perf_event *event)
{
	const struct bf_pmc_event *state = event->pmu_private;

	if (smp_processor_id() != READ_ONCE(pmu->owned.leaving))
		return false;
	return state->pinned || time_is_before_jiffies(pmu->crowded_until) ||
	       !bf_pmc_core_has_waited(event);
}

/* @undone: the core has only just added the event, and its group turned out not to fit. */
void bf_pmc_park(struct perf_event *event, bool undone)
{
	struct bf_pmc_pmu *pmu = to_bf_pmc_pmu(event->pmu);
	struct bf_pmc_event *state = event->pmu_private;
	u64 total;

	raw_spin_lock(&pmu->lock);
	state->has_run |= !undone;
	state->cpu = smp_processor_id();
	state->in_transit = !undone && bf_pmc_counts_in_transit(pmu, event);
	/* It stays parked for long, and what it counts meanwhile is its own only if it is back. */
	if (state->in_transit) {
		bf_pmc_counter_read(state->ref.counter, &total);
		bf_pmc_collect(event, total);
	}

	list_add_tail(&state->ref.node, &pmu->parked);
	if (pmu->repack && !state->pinned)
		bf_pmc_evict_one(pmu, state);
	raw_spin_unlock(&pmu->lock);
}

/* An event that is closed during a migration is still parked when it is destroyed. */
void bf_pmc_release(struct perf_event *event)
{
	struct bf_pmc_pmu *pmu = to_bf_pmc_pmu(event->pmu);
	struct bf_pmc_event *state = event->pmu_private;
	unsigned long flags;

	raw_spin_lock_irqsave(&pmu->lock, flags);
	if (state->ref.counter)
		bf_pmc_evict_one(pmu, state);
	raw_spin_unlock_irqrestore(&pmu->lock, flags);
}

/* Evicts what this CPU has parked, which is not coming back unless it is on its way. */
static void bf_pmc_evict_parked(struct bf_pmc_pmu *pmu, bool in_transit_too)
{
	struct bf_pmc_event *state, *next;
	LIST_HEAD(gone);

	list_for_each_entry_safe(state, next, &pmu->parked, ref.node) {
		if (state->cpu == smp_processor_id() && (in_transit_too || !state->in_transit))
			list_move_tail(&state->ref.node, &gone);
	}
	bf_pmc_evict(pmu, &gone);
}

void bf_pmc_end_round(struct bf_pmc_pmu *pmu)
{
	unsigned long flags;

	raw_spin_lock_irqsave(&pmu->lock, flags);
	bf_pmc_evict_parked(pmu, false);
	raw_spin_unlock_irqrestore(&pmu->lock, flags);
}

static void bf_pmc_end_transit(void *data)
{
	struct bf_pmc_pmu *pmu = data;

	raw_spin_lock(&pmu->lock);
	bf_pmc_evict_parked(pmu, true);
	raw_spin_unlock(&pmu->lock);
}

/* The old CPU may be in the middle of a round, which an IPI waits out. */
void bf_pmc_end_migration(struct bf_pmc_owned *owned, unsigned int from)
{
	smp_call_function_single(from, bf_pmc_end_transit, to_bf_pmc_pmu(&owned->pmu), true);
}
