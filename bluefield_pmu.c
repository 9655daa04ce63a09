// SPDX-License-Identifier: GPL-2.0-only
/*
 * A perf PMU for each block.
 *
 * The core deletes and adds back all events of a PMU whenever one opens, at each
 * rotation, and on a move to another CPU. So that nothing is lost in between, a
 * deleted event is only parked: it keeps its counter and baseline until the round
 * of scheduling ends, or another event needs the room.
 */
#include <linux/module.h>
#include <linux/slab.h>

#include "perf/internal.h"

/* Each rotation stops an L3 block for all its events, so it rotates less often. */
#define SHARED_RESET_MUX_MS	25

/* The PMU of which this CPU is reading a group. */
static DEFINE_PER_CPU(struct pmu *, bf_pmc_txn);

static int bf_pmc_parse_config(const struct bf_pmc_block *block, u64 config)
{
	const struct bf_pmc_event_name *name;

	if (config & ~bf_pmc_config_bits(block))
		return -EINVAL;

	/* The selector is ignored, so all requests for the clock can share. */
	if (config & BF_PMC_CLOCK)
		return config & ~BF_PMC_EVENT;
	if (block->family->kind != BF_PMC_KIND_FIXED)
		return (config & BF_PMC_EVENT) <= block->family->max_code ? config : -EINVAL;

	name = bf_pmc_event_by_code(block, config);
	return name && !name->unimplemented ? config : -EINVAL;
}

static bool bf_pmc_member_fits(struct pmu *pmu, struct bf_pmc_layout *trial,
			       struct perf_event *member)
{
	const struct bf_pmc_event *state = member->pmu_private;

	if (member->pmu != pmu)
		return is_software_event(member);
	return bf_pmc_layout_get(trial, state->config) >= 0;
}

static bool bf_pmc_group_fits(struct perf_event *event)
{
	struct perf_event *sibling, *leader = event->group_leader;
	struct bf_pmc_layout trial;

	/* A new leader has no context yet, so its list of siblings must not be walked. */
	if (leader == event)
		return true;

	bf_pmc_layout_init(&trial, to_bf_pmc_pmu(event->pmu)->block);
	for_each_sibling_event(sibling, leader) {
		if (!bf_pmc_member_fits(event->pmu, &trial, sibling))
			return false;
	}
	return bf_pmc_member_fits(event->pmu, &trial, leader) &&
	       bf_pmc_member_fits(event->pmu, &trial, event);
}

static void bf_pmc_evict(struct bf_pmc_event *state)
{
	struct bf_pmc_counter *counter = state->counter;

	list_del_init(&state->parked);
	WRITE_ONCE(state->counter, NULL);
	bf_pmc_counter_put(counter);
}

static void bf_pmc_event_destroy(struct perf_event *event)
{
	struct bf_pmc_pmu *pmu = to_bf_pmc_pmu(event->pmu);
	struct bf_pmc_event *state = event->pmu_private;
	unsigned long flags;

	if (state->sampler)
		bf_pmc_sample_free(state->sampler);
	raw_spin_lock_irqsave(&pmu->lock, flags);
	if (state->counter)
		bf_pmc_evict(state);
	raw_spin_unlock_irqrestore(&pmu->lock, flags);
	kfree(state);
}

static int bf_pmc_event_init(struct perf_event *event)
{
	struct bf_pmc_event *state;
	int config, err;

	err = bf_pmc_owner_event_init(event);
	if (err)
		return err;
	config = bf_pmc_parse_config(to_bf_pmc_pmu(event->pmu)->block, event->attr.config);
	if (config < 0)
		return config;

	state = kzalloc_obj(*state, GFP_KERNEL);
	if (!state)
		return -ENOMEM;
	state->config = config;
	INIT_LIST_HEAD(&state->parked);
	event->pmu_private = state;

	if (!bf_pmc_group_fits(event))
		err = -EINVAL;
	else if (is_sampling_event(event))
		err = bf_pmc_sample_init(event);
	if (err) {
		kfree(state);
		return err;
	}
	event->destroy = bf_pmc_event_destroy;
	return 0;
}

/* Moves what the event's counter has gained into its count. */
static __always_inline void bf_pmc_event_collect(struct perf_event *event,
						 const struct bf_pmc_counter *counter)
{
	struct bf_pmc_event *state = event->pmu_private;
	u64 prev, total;

	do {
		prev = local64_read(&event->hw.prev_count);
		total = READ_ONCE(counter->total);
	} while (local64_cmpxchg(&event->hw.prev_count, prev, total) != prev);

	local64_add(total - prev, &event->count);
	if (state->sampler)
		local64_add(total - prev, &state->unsampled);
}

static unsigned long bf_pmc_counter_bit(struct pmu *pmu, struct perf_event *event)
{
	const struct bf_pmc_event *state = event->pmu_private;

	if (event->pmu != pmu || event->state != PERF_EVENT_STATE_ACTIVE)
		return 0;
	return BIT(state->counter->index);
}

/* In one go: the values are closer in time, and cost half as much. */
static noinline void bf_pmc_refresh_group(struct perf_event *event)
{
	struct perf_event *sibling, *leader = event->group_leader;
	unsigned long which = bf_pmc_counter_bit(event->pmu, leader);

	for_each_sibling_event(sibling, leader)
		which |= bf_pmc_counter_bit(event->pmu, sibling);
	bf_pmc_pool_refresh(to_bf_pmc_pmu(event->pmu)->block, which);
}

static void bf_pmc_event_read(struct perf_event *event)
{
	struct bf_pmc_event *state = event->pmu_private;
	struct bf_pmc_counter *counter = READ_ONCE(state->counter);

	/* The group's leader can take a sample while this member is being added. */
	if (unlikely(!counter))
		return;

	if (__this_cpu_read(bf_pmc_txn) != event->pmu || event->group_leader->pmu != event->pmu)
		bf_pmc_pool_refresh(counter->block, BIT(counter->index));
	else if (event == event->group_leader)
		bf_pmc_refresh_group(event);
	bf_pmc_event_collect(event, counter);
}

/* A group read starts with the leader, if that is ours. Adding a group needs no transaction. */
static void bf_pmc_start_txn(struct pmu *pmu, unsigned int flags)
{
	if (flags & PERF_PMU_TXN_READ)
		__this_cpu_write(bf_pmc_txn, pmu);
}

static void bf_pmc_cancel_txn(struct pmu *pmu)
{
	__this_cpu_write(bf_pmc_txn, NULL);
}

static int bf_pmc_commit_txn(struct pmu *pmu)
{
	bf_pmc_cancel_txn(pmu);
	return 0;
}

/*
 * The core stops a scheduled event only to throttle it or to change its period,
 * and its time runs on. So start and stop govern the samples, and not the count.
 */
static void bf_pmc_event_start(struct perf_event *event, int flags)
{
	struct bf_pmc_event *state = event->pmu_private;
	bool stopped = event->hw.state & PERF_HES_STOPPED;

	event->hw.state = 0;
	if (stopped && state->sampler)
		bf_pmc_sample_start(state->sampler);
}

static void bf_pmc_event_stop(struct perf_event *event, int flags)
{
	struct bf_pmc_event *state = event->pmu_private;

	if (!(event->hw.state & PERF_HES_STOPPED) && state->sampler)
		bf_pmc_sample_stop(state->sampler);
	event->hw.state = PERF_HES_STOPPED;
	if (flags & PERF_EF_UPDATE)
		bf_pmc_event_read(event);
}

static bool bf_pmc_is_chained(struct pmu *pmu, struct perf_event *event)
{
	return event->pmu == pmu && event->attr.config & BF_PMC_CHAIN;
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
 * Around a move two CPUs schedule the PMU at once, and neither may take what the
 * other is about to add back. Nor may anything displace a pinned event in transit.
 */
static bool bf_pmc_make_room(struct bf_pmc_pmu *pmu)
{
	struct bf_pmc_event *state;

	list_for_each_entry_reverse(state, &pmu->parked, parked) {
		if (state->cpu == smp_processor_id() &&
		    !(state->pinned && READ_ONCE(pmu->owned.moving))) {
			bf_pmc_evict(state);
			return true;
		}
	}
	return false;
}

static int bf_pmc_claim(struct bf_pmc_pmu *pmu, struct perf_event *event)
{
	struct bf_pmc_event *state = event->pmu_private;
	struct bf_pmc_counter *counter;
	u64 total;

	do {
		counter = bf_pmc_counter_get(pmu->block, state->config, &total);
	} while (counter == ERR_PTR(-ENOSPC) && bf_pmc_make_room(pmu));
	if (IS_ERR(counter))
		return -EAGAIN;

	local64_set(&event->hw.prev_count, total);
	barrier();
	WRITE_ONCE(state->counter, counter);
	return 0;
}

static int bf_pmc_event_add(struct perf_event *event, int flags)
{
	struct bf_pmc_pmu *pmu = to_bf_pmc_pmu(event->pmu);
	struct bf_pmc_event *state = event->pmu_private;
	int err = 0;

	raw_spin_lock(&pmu->lock);
	if (state->counter)
		list_del_init(&state->parked);
	else
		err = bf_pmc_claim(pmu, event);
	state->round = pmu->round;
	/* Events that stay where they are could keep every pair broken for ever. */
	pmu->repack = err && bf_pmc_group_has_chain(event);
	raw_spin_unlock(&pmu->lock);
	if (err)
		return err;

	event->hw.state = PERF_HES_STOPPED;
	if (flags & PERF_EF_START)
		bf_pmc_event_start(event, PERF_EF_RELOAD);
	perf_event_update_userpage(event);
	return 0;
}

static void bf_pmc_event_del(struct perf_event *event, int flags)
{
	struct bf_pmc_pmu *pmu = to_bf_pmc_pmu(event->pmu);
	struct bf_pmc_event *state = event->pmu_private;

	/* A member of a group that turned out not to fit has not run, and gains nothing. */
	bf_pmc_event_stop(event, state->round != READ_ONCE(pmu->round) ? PERF_EF_UPDATE : 0);

	raw_spin_lock(&pmu->lock);
	state->cpu = smp_processor_id();
	state->pinned = event->group_leader->attr.pinned;
	if (pmu->repack && !state->pinned)
		bf_pmc_evict(state);
	else
		list_add_tail(&state->parked, &pmu->parked);
	raw_spin_unlock(&pmu->lock);
	perf_event_update_userpage(event);
}

static void bf_pmc_pmu_enable(struct pmu *base)
{
	struct bf_pmc_pmu *pmu = to_bf_pmc_pmu(base);
	struct bf_pmc_event *state, *next;
	unsigned long flags;

	raw_spin_lock_irqsave(&pmu->lock, flags);
	WRITE_ONCE(pmu->round, pmu->round + 1);
	if (!READ_ONCE(pmu->owned.moving)) {
		list_for_each_entry_safe(state, next, &pmu->parked, parked) {
			if (state->cpu == smp_processor_id())
				bf_pmc_evict(state);
		}
	}
	raw_spin_unlock_irqrestore(&pmu->lock, flags);
}

/* Freezing the block would cost unrelated events their counts. */
static void bf_pmc_pmu_disable(struct pmu *base)
{
}

static void bf_pmc_pmu_clear_up(void *base)
{
	bf_pmc_pmu_enable(base);
}

static void bf_pmc_pmu_moved(struct bf_pmc_owned *owned)
{
	struct bf_pmc_pmu *pmu = to_bf_pmc_pmu(&owned->pmu);
	struct bf_pmc_event *state, *next;

	/* The new owner may be in the middle of a round, which an IPI waits out. */
	smp_call_function_single(owned->owner->cpu, bf_pmc_pmu_clear_up, &owned->pmu, true);
	raw_spin_lock_irq(&pmu->lock);
	list_for_each_entry_safe(state, next, &pmu->parked, parked) {
		if (state->cpu != owned->owner->cpu)
			bf_pmc_evict(state);
	}
	raw_spin_unlock_irq(&pmu->lock);
	bf_pmc_poll_owner_moved(pmu->block->chip);
}

static void bf_pmc_pmu_unregister(void *data)
{
	struct bf_pmc_pmu *pmu = data;

	if (pmu->registered)
		bf_pmc_owner_unregister(&pmu->owned);
}

static int bf_pmc_pmu_init(struct bf_pmc_pmu *pmu, struct bf_pmc_pmu *previous)
{
	struct bf_pmc_block *block = pmu->block;
	struct device *dev = block->chip->dev;

	snprintf(pmu->name, sizeof(pmu->name), "bf_pmc_%s_%u", block->type->pmu_name,
		 block->instance);
	raw_spin_lock_init(&pmu->lock);
	INIT_LIST_HEAD(&pmu->parked);
	pmu->owned.moved = bf_pmc_pmu_moved;
	pmu->owned.pmu = (struct pmu) {
		.module = THIS_MODULE,
		.attr_groups = pmu->groups,
		.capabilities = PERF_PMU_CAP_NO_NMI | PERF_PMU_CAP_SAMPLING,
		.task_ctx_nr = perf_invalid_context,
		.hrtimer_interval_ms = block->family->shares_reset ? SHARED_RESET_MUX_MS : 0,
		.event_init = bf_pmc_event_init,
		.pmu_enable = bf_pmc_pmu_enable,
		.pmu_disable = bf_pmc_pmu_disable,
		.add = bf_pmc_event_add,
		.del = bf_pmc_event_del,
		.start = bf_pmc_event_start,
		.stop = bf_pmc_event_stop,
		.read = bf_pmc_event_read,
		.start_txn = bf_pmc_start_txn,
		.commit_txn = bf_pmc_commit_txn,
		.cancel_txn = bf_pmc_cancel_txn,
		.check_period = bf_pmc_sample_check_period,
	};
	bf_pmc_set_parent(&pmu->owned.pmu, dev);

	return bf_pmc_sysfs_init(pmu, previous) ?: devm_add_action(dev, bf_pmc_pmu_unregister, pmu);
}

int bf_pmc_perf_register(struct bf_pmc_chip *chip)
{
	struct bf_pmc_pmu *pmu, *previous = NULL;
	struct bf_pmc_block *block;
	LIST_HEAD(pmus);
	int err;

	list_for_each_entry(block, &chip->blocks, node) {
		if (!block->type->pmu_name)
			continue;
		pmu = devm_kzalloc(chip->dev, sizeof(*pmu), GFP_KERNEL);
		if (!pmu)
			return -ENOMEM;
		pmu->block = block;
		err = bf_pmc_pmu_init(pmu, previous);
		if (err)
			return err;
		list_add_tail(&pmu->node, &pmus);
		previous = pmu;
	}

	/* The first PMU may have events at once, so from here on the probe must not fail. */
	list_for_each_entry(pmu, &pmus, node) {
		err = bf_pmc_owner_register(&chip->owner, &pmu->owned, pmu->name);
		if (err)
			dev_warn(chip->dev, "cannot register %s: error %d\n", pmu->name, err);
		pmu->registered = !err;
	}
	return 0;
}
