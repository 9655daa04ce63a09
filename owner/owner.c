/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The CPU that hosts all events of a set of system-wide PMUs.
 *
 * The code is inline so that each of the three modules loads without the others.
 */
#ifndef BLUEFIELD_PMU_OWNER_H
#define BLUEFIELD_PMU_OWNER_H

#include <linux/cpu.h>
#include <linux/cpuhotplug.h>
#include <linux/delay.h>
#include <linux/device.h>
#include <linux/list.h>
#include <linux/mutex.h>
#include <linux/perf_event.h>
#include <linux/sched/signal.h>

#include "../compat/compat.h"

#define BF_PMC_ANY_CPU		(-1)
#define BF_PMC_STAY_JIFFIES	(HZ / 10)

struct bf_pmc_owner {
	struct mutex lock;		/* for @pmus, @wanted, and changing @cpu */
	struct list_head pmus;
	unsigned int cpu;
	int wanted;			/* the operator's choice, which may be offline */
	enum cpuhp_state state;
	struct hlist_node node;
};

struct bf_pmc_owned {
	struct pmu pmu;
	struct bf_pmc_owner *owner;
	struct list_head node;
	/* Set while the core deletes the events on one CPU and adds them on the next. */
	bool moving;
	bool awaited;	/* the log has said that it is waited for */
	/* Optional. Called after a move, with CPU hotplug held off. */
	void (*moved)(struct bf_pmc_owned *owned);
};

static inline struct bf_pmc_owned *to_bf_pmc_owned(struct pmu *pmu)
{
	return container_of(pmu, struct bf_pmc_owned, pmu);
}

/* Isolated CPUs run the data plane, so they get our timers and IPIs last. */
static inline int bf_pmc_owner_rank(const struct bf_pmc_owner *owner, unsigned int cpu)
{
	int rank;

	if (cpu == owner->wanted)
		return 3;

	/* Cpusets can replace the masks. */
	rcu_read_lock();
	rank = housekeeping_cpu(cpu, HK_TYPE_DOMAIN) + housekeeping_cpu(cpu, HK_TYPE_TIMER);
	rcu_read_unlock();
	return rank;
}

static inline unsigned int bf_pmc_owner_pick(const struct bf_pmc_owner *owner, int leaving)
{
	unsigned int cpu, best = nr_cpu_ids;

	for_each_online_cpu(cpu) {
		if (cpu == leaving)
			continue;
		if (best == nr_cpu_ids ||
		    bf_pmc_owner_rank(owner, cpu) > bf_pmc_owner_rank(owner, best))
			best = cpu;
	}
	return best;
}

static inline void bf_pmc_owner_move(struct bf_pmc_owner *owner, unsigned int to)
{
	unsigned int from = owner->cpu;
	struct bf_pmc_owned *owned;

	lockdep_assert_held(&owner->lock);
	if (to == from || to >= nr_cpu_ids)
		return;

	WRITE_ONCE(owner->cpu, to);
	list_for_each_entry(owned, &owner->pmus, node) {
		WRITE_ONCE(owned->moving, true);
		perf_pmu_migrate_context(&owned->pmu, from, to);
		WRITE_ONCE(owned->moving, false);
		if (owned->moved)
			owned->moved(owned);
	}
}

static inline int bf_pmc_owner_online(unsigned int cpu, struct hlist_node *node)
{
	struct bf_pmc_owner *owner = hlist_entry(node, struct bf_pmc_owner, node);

	mutex_lock(&owner->lock);
	if (bf_pmc_owner_rank(owner, cpu) > bf_pmc_owner_rank(owner, owner->cpu))
		bf_pmc_owner_move(owner, cpu);
	mutex_unlock(&owner->lock);
	return 0;
}

static inline int bf_pmc_owner_offline(unsigned int cpu, struct hlist_node *node)
{
	struct bf_pmc_owner *owner = hlist_entry(node, struct bf_pmc_owner, node);

	mutex_lock(&owner->lock);
	if (cpu == owner->cpu)
		bf_pmc_owner_move(owner, bf_pmc_owner_pick(owner, cpu));
	mutex_unlock(&owner->lock);
	return 0;
}

/* @wanted is a CPU or BF_PMC_ANY_CPU. Returns -EINVAL if there is no such CPU. */
static inline int bf_pmc_owner_init(struct bf_pmc_owner *owner, const char *name, int wanted)
{
	int ret;

	if (wanted != BF_PMC_ANY_CPU &&
	    (wanted < 0 || wanted >= nr_cpu_ids || !cpu_present(wanted)))
		return -EINVAL;

	mutex_init(&owner->lock);
	INIT_LIST_HEAD(&owner->pmus);
	owner->cpu = 0;
	owner->wanted = wanted;

	ret = cpuhp_setup_state_multi(CPUHP_AP_ONLINE_DYN, name, bf_pmc_owner_online,
				      bf_pmc_owner_offline);
	if (ret < 0)
		return ret;
	owner->state = ret;
	/* With no callback to run, this only links the node and cannot fail. */
	cpuhp_state_add_instance_nocalls(owner->state, &owner->node);

	cpus_read_lock();
	owner->cpu = bf_pmc_owner_pick(owner, BF_PMC_ANY_CPU);
	cpus_read_unlock();
	return 0;
}

static inline void bf_pmc_owner_exit(struct bf_pmc_owner *owner)
{
	cpuhp_state_remove_instance_nocalls(owner->state, &owner->node);
	cpuhp_remove_multi_state(owner->state);
}

static inline int bf_pmc_owner_register(struct bf_pmc_owner *owner, struct bf_pmc_owned *owned,
					const char *name)
{
	int ret;

	owned->owner = owner;
	/* Events can open at once, and must not miss a move. */
	mutex_lock(&owner->lock);
	ret = perf_pmu_register(&owned->pmu, name, -1);
	if (!ret)
		list_add_tail(&owned->node, &owner->pmus);
	mutex_unlock(&owner->lock);
	return ret;
}

/*
 * A software event stays in our PMU when the rest of its group has closed. It does
 * not pin the module, and the core would free the PMU under it.
 */
static inline bool bf_pmc_owned_must_stay(struct bf_pmc_owned *owned)
{
	unsigned int cpu;

	/* During a move the events are on no CPU. */
	lockdep_assert_held(&owned->owner->lock);
	for_each_possible_cpu(cpu) {
		if (!bf_pmc_context_in_use(bf_pmc_context(&owned->pmu, cpu)))
			continue;
		if (!owned->awaited)
			pr_info("%s: %s stays until the software events of its groups are closed\n",
				KBUILD_MODNAME, owned->pmu.name);
		owned->awaited = true;
		return true;
	}
	return false;
}

static inline bool bf_pmc_owner_must_stay(struct bf_pmc_owner *owner)
{
	struct bf_pmc_owned *owned;
	bool stay = false;

	mutex_lock(&owner->lock);
	list_for_each_entry(owned, &owner->pmus, node)
		stay |= bf_pmc_owned_must_stay(owned);
	mutex_unlock(&owner->lock);
	return stay;
}

static inline void bf_pmc_owner_unregister(struct bf_pmc_owned *owned)
{
	struct bf_pmc_owner *owner = owned->owner;
	unsigned int cpu;

	mutex_lock(&owner->lock);
	while (bf_pmc_owned_must_stay(owned)) {
		mutex_unlock(&owner->lock);
		schedule_timeout_idle(BF_PMC_STAY_JIFFIES);
		mutex_lock(&owner->lock);
	}
	list_del(&owned->node);
	mutex_unlock(&owner->lock);

	/* The core frees its rotation timers without stopping them. */
	for_each_possible_cpu(cpu)
		hrtimer_cancel(&bf_pmc_context(&owned->pmu, cpu)->hrtimer);
	perf_pmu_unregister(&owned->pmu);
}

/*
 * A move makes a software leader forget that its group is in a hardware PMU. Up to Linux
 * 6.1 the core would then move it there again, and take one context's mutex twice.
 */
static inline int bf_pmc_owner_join(struct perf_event *event)
{
	struct perf_event *leader = event->group_leader;

	if (leader == event)
		return 0;
	/* The core holds the leader's mutex only for now, so a move must not be under way. */
	if (leader->cpu != event->cpu)
		return -EINVAL;
	if (is_software_event(leader) && !in_software_context(leader))
		leader->group_caps &= ~PERF_EV_CAP_SOFTWARE;
	return 0;
}

/* What every event_init starts with. Sends the event to the owner CPU. */
static inline int bf_pmc_owner_event_init(struct perf_event *event)
{
	const struct perf_event_attr *attr = &event->attr;

	if (attr->type != event->pmu->type)
		return -ENOENT;
	if (event->cpu < 0 || event->attach_state & PERF_ATTACH_TASK)
		return -EINVAL;
	if (has_branch_stack(event) || attr->precise_ip)
		return -EOPNOTSUPP;
	/*
	 * Not PERF_PMU_CAP_NO_EXCLUDE: perf sets exclude_guest unasked, and
	 * gives up several recording features before it tries without.
	 */
	if (attr->exclude_user || attr->exclude_kernel || attr->exclude_hv ||
	    attr->exclude_idle || attr->exclude_host)
		return -EINVAL;
	if (bf_pmc_has_extra_config(attr))
		return -EINVAL;

	event->cpu = READ_ONCE(to_bf_pmc_owned(event->pmu)->owner->cpu);
	return bf_pmc_owner_join(event);
}

/* With the next function, what DEVICE_ATTR_RW(cpumask) needs. */
static inline ssize_t cpumask_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	struct bf_pmc_owner *owner = to_bf_pmc_owned(dev_get_drvdata(dev))->owner;

	return sysfs_emit(buf, "%u\n", READ_ONCE(owner->cpu));
}

static inline ssize_t cpumask_store(struct device *dev, struct device_attribute *attr,
				    const char *buf, size_t count)
{
	struct bf_pmc_owner *owner = to_bf_pmc_owned(dev_get_drvdata(dev))->owner;
	unsigned int cpu;
	ssize_t ret = 0;

	if (kstrtouint(buf, 10, &cpu) || cpu >= nr_cpu_ids)
		return -EINVAL;

	/* Whoever holds these may be waiting for this file to go away, as of Linux 6.1. */
	if (cpus_read_trylock()) {
		if (mutex_trylock(&owner->lock)) {
			ret = cpu_online(cpu) ? count : -EINVAL;
			if (ret > 0) {
				owner->wanted = cpu;
				bf_pmc_owner_move(owner, cpu);
			}
			mutex_unlock(&owner->lock);
		}
		cpus_read_unlock();
	}
	if (ret)
		return ret;
	msleep(20);
	return restart_syscall();
}

#endif
