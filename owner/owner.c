// SPDX-License-Identifier: GPL-2.0-only
/*
 * Chooses the owner CPU. Open events migrate only when their CPU goes offline.
 * Otherwise a PMU follows a new owner when it next has no events.
 */
#include <linux/cpu.h>
#include <linux/delay.h>
#include <linux/module.h>
#include <linux/sched/signal.h>

#include "../compat/compat.h"
#include "owner.h"

#define BF_PMC_BACK_OFF_MS	20

/* Higher is better. Isolated CPUs run the data plane, so they get our timers and IPIs last. */
static int bf_pmc_owner_rank(const struct bf_pmc_owner *owner, unsigned int cpu)
{
	int rank;

	if (cpu == owner->wanted)
		return 3;

	/* Cpusets can replace the housekeeping masks, and free the old ones by RCU. */
	rcu_read_lock();
	rank = housekeeping_cpu(cpu, HK_TYPE_DOMAIN) + housekeeping_cpu(cpu, HK_TYPE_TIMER);
	rcu_read_unlock();
	return rank;
}

static unsigned int bf_pmc_owner_pick(const struct bf_pmc_owner *owner, int leaving)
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

/* Sends new events to the owner on each PMU that has none, or has them on @leaving. */
static void bf_pmc_owner_set(struct bf_pmc_owner *owner, unsigned int cpu, int leaving)
{
	bool changed = cpu != owner->cpu;
	struct bf_pmc_owned *owned;

	lockdep_assert_held(&owner->lock);
	WRITE_ONCE(owner->cpu, cpu);
	list_for_each_entry(owned, &owner->pmus, node) {
		mutex_lock(&owned->lock);
		if (list_empty(&owned->events) || owned->cpu == leaving)
			WRITE_ONCE(owned->cpu, cpu);
		mutex_unlock(&owned->lock);
	}
	if (changed && owner->settled)
		owner->settled(owner);
}

static int bf_pmc_owner_online(unsigned int cpu, struct hlist_node *node)
{
	struct bf_pmc_owner *owner = hlist_entry(node, struct bf_pmc_owner, node);

	mutex_lock(&owner->lock);
	if (bf_pmc_owner_rank(owner, cpu) > bf_pmc_owner_rank(owner, owner->cpu))
		bf_pmc_owner_set(owner, cpu, BF_PMC_ANY_CPU);
	mutex_unlock(&owner->lock);
	return 0;
}

/* The kernel never takes its last CPU offline, so there is always another. */
static int bf_pmc_owner_offline(unsigned int cpu, struct hlist_node *node)
{
	struct bf_pmc_owner *owner = hlist_entry(node, struct bf_pmc_owner, node);
	struct bf_pmc_owned *owned;
	unsigned int next;

	mutex_lock(&owner->lock);
	next = cpu == owner->cpu ? bf_pmc_owner_pick(owner, cpu) : owner->cpu;
	bf_pmc_owner_set(owner, next, cpu);
	list_for_each_entry(owned, &owner->pmus, node)
		bf_pmc_owned_migrate(owned, cpu);
	list_for_each_entry(owned, &owner->pmus, node)
		bf_pmc_owned_await_rotation(owned, cpu);
	mutex_unlock(&owner->lock);
	return 0;
}

/* @wanted is a CPU or BF_PMC_ANY_CPU. Returns -EINVAL if there is no such CPU. */
int bf_pmc_owner_init(struct bf_pmc_owner *owner, const char *name, int wanted)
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
	if (owner->settled)
		owner->settled(owner);
	cpus_read_unlock();
	return 0;
}

void bf_pmc_owner_exit(struct bf_pmc_owner *owner)
{
	cpuhp_state_remove_instance_nocalls(owner->state, &owner->node);
	cpuhp_remove_multi_state(owner->state);
}

int bf_pmc_owner_register(struct bf_pmc_owner *owner, struct bf_pmc_owned *owned,
			  const char *name)
{
	int ret;

	owned->owner = owner;
	owned->leaving = BF_PMC_ANY_CPU;
	mutex_init(&owned->lock);
	mutex_init(&owned->free_lock);
	INIT_LIST_HEAD(&owned->events);
	/* Events can open at once, and must not miss a migration. */
	mutex_lock(&owner->lock);
	owned->cpu = owner->cpu;
	ret = perf_pmu_register(&owned->pmu, name, -1);
	if (!ret)
		list_add_tail(&owned->node, &owner->pmus);
	mutex_unlock(&owner->lock);
	return ret;
}

static bool bf_pmc_owned_must_stay(struct bf_pmc_owned *owned)
{
	/* During a migration the events are on no CPU, and would be overlooked. */
	lockdep_assert_held(&owned->owner->lock);
	if (!bf_pmc_core_holds_events(&owned->pmu))
		return false;

	if (!owned->awaited)
		pr_info("%s: %s stays until the software events of its groups are closed\n",
			module_name(owned->pmu.module), owned->pmu.name);
	owned->awaited = true;
	return true;
}

/* Whether bf_pmc_owner_unregister() would have to wait for any of the PMUs. */
bool bf_pmc_owner_must_stay(struct bf_pmc_owner *owner)
{
	struct bf_pmc_owned *owned;
	bool stay = false;

	mutex_lock(&owner->lock);
	list_for_each_entry(owned, &owner->pmus, node)
		stay |= bf_pmc_owned_must_stay(owned);
	mutex_unlock(&owner->lock);
	return stay;
}

/* Waits until the PMU has no events, as the core would free it under them. */
void bf_pmc_owner_unregister(struct bf_pmc_owned *owned)
{
	struct bf_pmc_owner *owner = owned->owner;

	mutex_lock(&owner->lock);
	while (bf_pmc_owned_must_stay(owned)) {
		mutex_unlock(&owner->lock);
		schedule_timeout_idle(BF_PMC_STAY_JIFFIES);
		mutex_lock(&owner->lock);
	}
	list_del_init(&owned->node);
	mutex_unlock(&owner->lock);

	bf_pmc_core_unregister(&owned->pmu);
}

static struct bf_pmc_owned *bf_pmc_dev_owned(struct device *dev)
{
	return to_bf_pmc_owned(dev_get_drvdata(dev));
}

static ssize_t cpumask_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%u\n", READ_ONCE(bf_pmc_dev_owned(dev)->cpu));
}

static ssize_t cpumask_store(struct device *dev, struct device_attribute *attr,
			     const char *buf, size_t count)
{
	struct bf_pmc_owner *owner = bf_pmc_dev_owned(dev)->owner;
	unsigned int cpu;
	ssize_t ret = 0;

	if (kstrtouint(buf, 10, &cpu) || cpu >= nr_cpu_ids)
		return -EINVAL;

	/*
	 * Removing a PMU waits for the writers of its files, and whoever holds these
	 * locks may be waiting for that removal. So a writer backs off and starts over.
	 */
	if (cpus_read_trylock()) {
		if (mutex_trylock(&owner->lock)) {
			ret = cpu_online(cpu) ? count : -EINVAL;
			if (ret > 0) {
				owner->wanted = cpu;
				bf_pmc_owner_set(owner, cpu, BF_PMC_ANY_CPU);
			}
			mutex_unlock(&owner->lock);
		}
		cpus_read_unlock();
	}
	if (ret)
		return ret;
	msleep(BF_PMC_BACK_OFF_MS);
	return restart_syscall();
}

static ssize_t owner_cpu_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%u\n", READ_ONCE(bf_pmc_dev_owned(dev)->owner->cpu));
}

static ssize_t open_events_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	struct bf_pmc_owned *owned = bf_pmc_dev_owned(dev);
	const struct list_head *node;
	unsigned int events = 0;

	mutex_lock(&owned->lock);
	list_for_each(node, &owned->events)
		events++;
	mutex_unlock(&owned->lock);
	return sysfs_emit(buf, "%u\n", events);
}

static ssize_t stranded_events_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%lu\n", READ_ONCE(bf_pmc_dev_owned(dev)->stranded));
}

static ssize_t stopped_samplers_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%lu\n", READ_ONCE(bf_pmc_dev_owned(dev)->stopped));
}

static DEVICE_ATTR_RW(cpumask);
static DEVICE_ATTR_RO(owner_cpu);
static DEVICE_ATTR_RO(open_events);
static DEVICE_ATTR_RO(stranded_events);
static DEVICE_ATTR_RO(stopped_samplers);

static struct attribute *bf_pmc_owner_attrs[] = {
	&dev_attr_cpumask.attr,
	&dev_attr_owner_cpu.attr,
	&dev_attr_open_events.attr,
	&dev_attr_stranded_events.attr,
	&dev_attr_stopped_samplers.attr,
	NULL
};

const struct attribute_group bf_pmc_owner_group = {
	.attrs = bf_pmc_owner_attrs,
};
