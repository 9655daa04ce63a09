// SPDX-License-Identifier: GPL-2.0-only
/*
 * Decides when an event holds a counter.
 *
 * The core deletes all events of a PMU and adds them back whenever one is enabled,
 * at each rotation, and on a move to another CPU. If each gave up its counter, it
 * would lose what happened in between. So a deleted event is only parked: it keeps
 * its counter and baseline until that round of scheduling ends, or until another
 * event needs the room.
 */
#include <linux/smp.h>

#include "internal.h"

static void bf_pmc_evict(struct bf_pmc_event *state)
{
	struct bf_pmc_counter *counter = state->ref.counter;

	list_del_init(&state->ref.node);
	WRITE_ONCE(state->ref.counter, NULL);
	bf_pmc_counter_put(counter);
}

/*
 * Around a move two CPUs schedule the PMU at once, and neither may take what the
 * other is about to add back. Nor may anything displace a pinned event in transit.
 */
static bool bf_pmc_may_displace(const struct bf_pmc_pmu *pmu, const struct bf_pmc_event *state)
{
	return state->cpu == smp_processor_id() && !(state->pinned && READ_ONCE(pmu->owned.moving));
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

	list_for_each_entry_safe(other, next, &pmu->parked, ref.node) {
		if (bf_pmc_may_displace(pmu, other))
			list_move_tail(&other->ref.node, &spare);
	}
	counter = bf_pmc_counter_get(pmu->block, state->config, &spare, &total);
	list_splice_tail(&spare, &pmu->parked);
	if (IS_ERR(counter))
		return -EAGAIN;

	/* A sample of the group's leader can read this event as soon as it has a counter. */
	local64_set(&event->hw.prev_count, total);
	barrier();
	WRITE_ONCE(state->ref.counter, counter);
	return 0;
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

/* Gives an event the counter that it is parked on, or else a new one, or -EAGAIN. */
int bf_pmc_claim(struct perf_event *event)
{
	struct bf_pmc_pmu *pmu = to_bf_pmc_pmu(event->pmu);
	struct bf_pmc_event *state = event->pmu_private;
	int err = 0;

	raw_spin_lock(&pmu->lock);
	if (state->ref.counter)
		list_del_init(&state->ref.node);
	else
		err = bf_pmc_take_counter(pmu, event);
	state->round = pmu->round;
	/*
	 * Parked events come back to the same counters, and could keep every pair broken
	 * for ever. So once a chain has failed, the next round packs them afresh.
	 */
	pmu->repack = err && bf_pmc_group_has_chain(event);
	raw_spin_unlock(&pmu->lock);
	return err;
}

void bf_pmc_park(struct perf_event *event)
{
	struct bf_pmc_pmu *pmu = to_bf_pmc_pmu(event->pmu);
	struct bf_pmc_event *state = event->pmu_private;

	raw_spin_lock(&pmu->lock);
	state->cpu = smp_processor_id();
	state->pinned = event->group_leader->attr.pinned;
	if (pmu->repack && !state->pinned)
		bf_pmc_evict(state);
	else
		list_add_tail(&state->ref.node, &pmu->parked);
	raw_spin_unlock(&pmu->lock);
}

/* An event that is closed during a move is still parked when it is destroyed. */
void bf_pmc_release(struct perf_event *event)
{
	struct bf_pmc_pmu *pmu = to_bf_pmc_pmu(event->pmu);
	struct bf_pmc_event *state = event->pmu_private;
	unsigned long flags;

	raw_spin_lock_irqsave(&pmu->lock, flags);
	if (state->ref.counter)
		bf_pmc_evict(state);
	raw_spin_unlock_irqrestore(&pmu->lock, flags);
}

/* If a group turns out not to fit, the core deletes its members in the round that added them. */
bool bf_pmc_has_run(const struct perf_event *event)
{
	const struct bf_pmc_event *state = event->pmu_private;

	return state->round != READ_ONCE(to_bf_pmc_pmu(event->pmu)->round);
}

/* What this CPU has not added back by now is not coming back, unless it is moving. */
void bf_pmc_end_round(struct pmu *base)
{
	struct bf_pmc_pmu *pmu = to_bf_pmc_pmu(base);
	struct bf_pmc_event *state, *next;
	unsigned long flags;

	raw_spin_lock_irqsave(&pmu->lock, flags);
	WRITE_ONCE(pmu->round, pmu->round + 1);
	if (!READ_ONCE(pmu->owned.moving)) {
		list_for_each_entry_safe(state, next, &pmu->parked, ref.node) {
			if (state->cpu == smp_processor_id())
				bf_pmc_evict(state);
		}
	}
	raw_spin_unlock_irqrestore(&pmu->lock, flags);
}

static void bf_pmc_end_round_by_ipi(void *base)
{
	bf_pmc_end_round(base);
}

/* Evicts what was left parked because of a move, on the new owner and on the old. */
void bf_pmc_end_move(struct bf_pmc_owned *owned)
{
	struct bf_pmc_pmu *pmu = to_bf_pmc_pmu(&owned->pmu);
	struct bf_pmc_event *state, *next;

	/* The new owner may be in the middle of a round, which an IPI waits out. */
	smp_call_function_single(owned->owner->cpu, bf_pmc_end_round_by_ipi, &owned->pmu, true);

	raw_spin_lock_irq(&pmu->lock);
	list_for_each_entry_safe(state, next, &pmu->parked, ref.node) {
		if (state->cpu != owned->owner->cpu)
			bf_pmc_evict(state);
	}
	raw_spin_unlock_irq(&pmu->lock);
}
