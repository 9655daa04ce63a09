// SPDX-License-Identifier: GPL-2.0-only
/*
 * A perf PMU for each counter block of an NVIDIA BlueField DPU.
 *
 * These are the perf core's callbacks. An event borrows a 64-bit total from its
 * block's pool (pool/), and counts what that total gains. Counting events live on
 * one CPU (owner/). Nothing here touches a register, or knows what kind a block is.
 */
#include <linux/module.h>
#include <linux/slab.h>

#include "compat/compat.h"
#include "perf/internal.h"
#include "perf/perf.h"

/* What a rotation costs besides its register accesses. */
#define ROTATION_NS		(25 * NSEC_PER_USEC)
#define LONGEST_MUX_MS		250
/* Timers with the same interval fire together, so PMUs add up to this much to theirs. */
#define MUX_STAGGER_MS		16

/* What the core is doing on a CPU, with interrupts off. */
struct bf_pmc_cpu {
	struct pmu *reading;		/* a group of this PMU */
	bool adding;			/* a group */
	unsigned long taken;		/* the new counters of the group being added */
};

static DEFINE_PER_CPU(struct bf_pmc_cpu, bf_pmc_cpu);

/* Returns the config to ask the pool for, or -EINVAL. */
static int bf_pmc_parse_config(const struct bf_pmc_pmu *pmu, u64 config)
{
	const struct bf_pmc_block *block = pmu->block;
	const struct bf_pmc_event_name *name;

	if (config & ~pmu->config_bits)
		return -EINVAL;

	/* A counter on the clock ignores its selector. Without it, all such requests can share. */
	if (config & BF_PMC_CLOCK)
		return config & ~BF_PMC_EVENT;
	if (!block->caps->fixed)
		return (config & BF_PMC_EVENT) <= block->caps->max_code ? config : -EINVAL;

	/* The code is a register's offset here, so only those that are listed are safe. */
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

static void bf_pmc_event_free(struct bf_pmc_event *state)
{
	if (state->sampler)
		bf_pmc_sample_free(state->sampler);
	kfree(state);
}

static void bf_pmc_event_destroy(struct perf_event *event)
{
	bf_pmc_owner_forget(event);
	bf_pmc_release(event);
	bf_pmc_event_free(event->pmu_private);
}

/* The block is opened last, so that a request which can never be met does not touch it. */
static int bf_pmc_event_prepare(struct perf_event *event, u16 config)
{
	struct bf_pmc_pmu *pmu = to_bf_pmc_pmu(event->pmu);
	struct bf_pmc_event *state = event->pmu_private;
	int err;

	state->config = bf_pmc_usable_config(pmu->block, config);
	if (!bf_pmc_group_fits(event))
		return -EINVAL;
	if (is_sampling_event(event)) {
		err = bf_pmc_sample_init(event);
		if (err)
			return err;
	}
	err = bf_pmc_open_block(pmu);
	if (err || state->config == config)
		return err;

	/* Opening may have shown that the event can have its chain, which takes more room. */
	state->config = bf_pmc_usable_config(pmu->block, config);
	return bf_pmc_group_fits(event) ? 0 : -EINVAL;
}

static int bf_pmc_event_init(struct perf_event *event)
{
	struct bf_pmc_event *state;
	int config, err;

	if (bf_pmc_is_dummy(event))
		return 0;
	err = bf_pmc_owner_event_init(event);
	if (err)
		return err;
	config = bf_pmc_parse_config(to_bf_pmc_pmu(event->pmu), event->attr.config);
	if (config < 0)
		return config;

	state = kzalloc_obj(*state, GFP_KERNEL);
	if (!state)
		return -ENOMEM;
	INIT_LIST_HEAD(&state->ref.node);
	event->pmu_private = state;

	err = bf_pmc_event_prepare(event, config);
	if (!err)
		err = bf_pmc_owner_place(event);
	if (err) {
		bf_pmc_event_free(state);
		return err;
	}
	event->destroy = bf_pmc_event_destroy;
	return 0;
}

static unsigned long bf_pmc_counter_bit(struct pmu *pmu, struct perf_event *event)
{
	const struct bf_pmc_event *state = event->pmu_private;

	if (event->pmu != pmu || !state->ref.counter)
		return 0;
	return BIT(state->ref.counter->index);
}

/* Under one hold of the block's lock, the values are closer in time and cost less. */
static void bf_pmc_update_group(struct perf_event *event)
{
	struct perf_event *sibling, *leader = event->group_leader;
	unsigned long which = bf_pmc_counter_bit(event->pmu, leader);

	for_each_sibling_event(sibling, leader)
		which |= bf_pmc_counter_bit(event->pmu, sibling);
	bf_pmc_pool_update(to_bf_pmc_pmu(event->pmu)->block, which);
}

static void bf_pmc_event_read(struct perf_event *event)
{
	struct bf_pmc_event *state = event->pmu_private;
	struct bf_pmc_counter *counter = READ_ONCE(state->ref.counter);

	/* It may be held, or the group's leader may take a sample while it is being added. */
	if (!counter)
		return;

	/* A group is read leader first. If the leader is ours, it updates all the totals. */
	if (__this_cpu_read(bf_pmc_cpu.reading) != event->pmu ||
	    event->group_leader->pmu != event->pmu)
		bf_pmc_pool_update(to_bf_pmc_pmu(event->pmu)->block, BIT(counter->index));
	else if (event == event->group_leader)
		bf_pmc_update_group(event);
	bf_pmc_collect(event, READ_ONCE(counter->total));
}

static void bf_pmc_start_txn(struct pmu *pmu, unsigned int flags)
{
	if (flags & PERF_PMU_TXN_READ)
		__this_cpu_write(bf_pmc_cpu.reading, pmu);
	else
		__this_cpu_write(bf_pmc_cpu.adding, true);
}

static void bf_pmc_cancel_txn(struct pmu *pmu)
{
	struct bf_pmc_cpu *cpu = this_cpu_ptr(&bf_pmc_cpu);

	cpu->reading = NULL;
	cpu->adding = false;
	cpu->taken = 0;
}

/* A group's counters are programmed together, and only once all of it has found room. */
static int bf_pmc_commit_txn(struct pmu *pmu)
{
	unsigned long taken = __this_cpu_read(bf_pmc_cpu.taken);

	if (taken && bf_pmc_pool_start(to_bf_pmc_pmu(pmu)->block, taken))
		return -EAGAIN;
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

static int bf_pmc_event_add(struct perf_event *event, int flags)
{
	struct bf_pmc_event *state = event->pmu_private;
	int ret;

	if (bf_pmc_is_dummy(event))
		return 0;
	if (!bf_pmc_owner_may_add(event))
		return -EAGAIN;
	event->hw.state = PERF_HES_STOPPED;
	if (READ_ONCE(state->open.held) && !state->ref.counter)
		return 0;

	ret = bf_pmc_claim(event);
	if (ret < 0)
		return ret;
	if (ret)
		__this_cpu_or(bf_pmc_cpu.taken, BIT(state->ref.counter->index));
	if (flags & PERF_EF_START)
		bf_pmc_event_start(event, PERF_EF_RELOAD);
	perf_event_update_userpage(event);
	return 0;
}

static void bf_pmc_event_del(struct perf_event *event, int flags)
{
	const struct bf_pmc_event *state = event->pmu_private;

	if (bf_pmc_is_dummy(event))
		return;
	bf_pmc_event_stop(event, 0);
	if (state->ref.counter)
		bf_pmc_park(event, __this_cpu_read(bf_pmc_cpu.adding));
	perf_event_update_userpage(event);
}

/* The core brackets each round of scheduling with these. Freezing the block would lose counts. */
static void bf_pmc_pmu_disable(struct pmu *pmu)
{
}

static void bf_pmc_pmu_enable(struct pmu *pmu)
{
	bf_pmc_end_round(to_bf_pmc_pmu(pmu));
}

/*
 * Each access may be a call into firmware, so the interval follows what such a call takes.
 * A block's rotations then cost 1/300 of a CPU. Where they stop all its counters, and so
 * cost every event some counts, they are rarer still.
 */
static unsigned int bf_pmc_mux_interval_ms(const struct bf_pmc_block *block, unsigned int number)
{
	u64 call_ns = block->chip->firmware_call_ns;
	u64 ns = block->caps->shared_reset ? 1000 * (ROTATION_NS + 45 * call_ns) :
					     300 * (ROTATION_NS + 9 * call_ns);

	return min_t(u64, DIV_ROUND_UP(ns, NSEC_PER_MSEC), LONGEST_MUX_MS) +
	       number % MUX_STAGGER_MS;
}

static void bf_pmc_pmu_unregister(void *data)
{
	struct bf_pmc_pmu *pmu = data;

	if (pmu->registered)
		bf_pmc_owner_unregister(&pmu->owned);
	bf_pmc_pool_set_flexible(pmu->block, NULL);
	cancel_delayed_work_sync(&pmu->first_use);
}

static int bf_pmc_pmu_init(struct bf_pmc_pmu *pmu, const struct list_head *earlier)
{
	struct bf_pmc_block *block = pmu->block;
	struct device *dev = block->chip->dev;
	int err;

	snprintf(pmu->name, sizeof(pmu->name), BF_PMC_PREFIX "%s_%u", block->type->pmu_name,
		 block->instance);
	pmu->config_bits = BF_PMC_EVENT;
	if (block->caps->has_modes)
		pmu->config_bits |= BF_PMC_CLOCK | BF_PMC_CHAIN;

	bf_pmc_first_use_init(pmu);
	bf_pmc_precedence_init(pmu);
	raw_spin_lock_init(&pmu->lock);
	INIT_LIST_HEAD(&pmu->parked);
	pmu->crowded_until = jiffies;
	pmu->owned.migrated = bf_pmc_end_migration;
	pmu->owned.pmu = (struct pmu) {
		.module = THIS_MODULE,
		.attr_groups = pmu->groups,
		.capabilities = PERF_PMU_CAP_NO_NMI,
		.task_ctx_nr = perf_invalid_context,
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
	bf_pmc_set_sampling(&pmu->owned.pmu, IS_ENABLED(CONFIG_BLUEFIELD_PMU_SAMPLING));

	err = bf_pmc_events_init(pmu, earlier);
	if (err)
		return err;
	return devm_add_action(dev, bf_pmc_pmu_unregister, pmu);
}

int bf_pmc_perf_register(struct bf_pmc_chip *chip, struct bf_pmc_owner *owner)
{
	struct bf_pmc_block *block;
	unsigned int number = 0;
	struct bf_pmc_pmu *pmu;
	LIST_HEAD(pmus);
	int err;

	list_for_each_entry(block, &chip->blocks, node) {
		if (!block->type->pmu_name)
			continue;
		pmu = devm_kzalloc(chip->dev, sizeof(*pmu), GFP_KERNEL);
		if (!pmu)
			return -ENOMEM;
		pmu->block = block;
		err = bf_pmc_pmu_init(pmu, &pmus);
		if (err)
			return err;
		list_add_tail(&pmu->node, &pmus);
	}

	/* The first PMU may have events at once, so from here on the probe must not fail. */
	list_for_each_entry(pmu, &pmus, node) {
		bf_pmc_sysfs_init(pmu);
		pmu->owned.pmu.hrtimer_interval_ms = bf_pmc_mux_interval_ms(pmu->block, number++);
		err = bf_pmc_owner_register(owner, &pmu->owned, pmu->name);
		if (err) {
			dev_warn(chip->dev, "cannot register %s: error %d\n", pmu->name, err);
			continue;
		}
		pmu->registered = true;
		bf_pmc_events_registered(pmu);
		bf_pmc_pool_set_flexible(pmu->block, &pmu->flexible);
	}
	return 0;
}
