// SPDX-License-Identifier: GPL-2.0-only
/*
 * Core idle states as perf events.
 *
 * An event bound to the core that it describes would wake that core to be read.
 * So each core keeps its own totals from the cpu_idle tracepoint, and events
 * name the core in their config and look at those from elsewhere.
 */

#include <linux/bitfield.h>
#include <linux/cpuidle.h>
#include <linux/module.h>
#include <linux/percpu.h>
#include <linux/smp.h>
#include <linux/spinlock.h>
#include <linux/stringify.h>
#include <linux/timekeeping.h>
#include <linux/wait.h>
#include <linux/workqueue.h>
#include <trace/events/power.h>

#include "../compat/compat.h"
#include "soft.h"

#define BF_IDLE_EVENT		GENMASK_ULL(7, 0)
#define BF_IDLE_STATE		GENMASK_ULL(15, 8)
#define BF_IDLE_CORE		GENMASK_ULL(31, 16)
/* perf encodes a field that is 0 and one that is left out alike. */
#define BF_IDLE_BYSTATE		BIT_ULL(32)
#define BF_IDLE_BYCORE		BIT_ULL(33)

#define BF_IDLE_ONE_STATE	(BF_IDLE_STATE | BF_IDLE_BYSTATE)
#define BF_IDLE_ONE_CORE	(BF_IDLE_CORE | BF_IDLE_BYCORE)

#define BF_IDLE_RESIDENCY	0x0
#define BF_IDLE_ENTRIES		0x1
#define BF_IDLE_SNAPSHOT	0x2

/* Values of the snapshot. Idle state N is N + 1. */
#define BF_IDLE_RUNNING		0
#define BF_IDLE_OFFLINE		255

/*
 * Written by the core's own idle task only. A residency is twice the
 * nanoseconds slept. During a sleep it is odd, and short of twice the time at
 * which that began. One load thus tells a reader everything, and it never waits
 * for a core that it may itself have interrupted.
 */
struct bf_idle_core {
	unsigned int snapshot;
	s64 residency[CPUIDLE_STATE_MAX];
	u64 entries[CPUIDLE_STATE_MAX];
};

static DEFINE_PER_CPU_ALIGNED(struct bf_idle_core, bf_idle_cores);

static struct bf_pmc_owner bf_idle_owner;
static struct bf_pmc_soft bf_idle_pmu;
static struct workqueue_struct *bf_idle_wq;

static DEFINE_SPINLOCK(bf_idle_lock);	/* for the next three */
static unsigned int bf_idle_users;
static bool bf_idle_ready;		/* the probe is attached, and will stay */
static bool bf_idle_failed;		/* it could not be, since the latest user came */
static DECLARE_WAIT_QUEUE_HEAD(bf_idle_answered);

/* What the tracepoint reports when there is no cpuidle driver. */
static const char * const bf_idle_default_states[] = { "poll", "wfi" };

/* Subtracted from a residency when a sleep begins, and added when it ends. */
static s64 bf_idle_stamp(void)
{
	/* Unlike ktime_get(), this may be called while timekeeping is suspended. */
	return 2 * ktime_get_mono_fast_ns() - 1;
}

static void bf_idle_probe(void *unused, unsigned int state, unsigned int cpu)
{
	struct bf_idle_core *core = per_cpu_ptr(&bf_idle_cores, cpu);
	s64 stamp = bf_idle_stamp();

	if (core->snapshot != BF_IDLE_RUNNING) {
		unsigned int left = core->snapshot - 1;

		WRITE_ONCE(core->residency[left], core->residency[left] + stamp);
	}

	if (state >= CPUIDLE_STATE_MAX) {	/* PWR_EVENT_EXIT */
		WRITE_ONCE(core->snapshot, BF_IDLE_RUNNING);
		return;
	}

	WRITE_ONCE(core->residency[state], core->residency[state] - stamp);
	WRITE_ONCE(core->entries[state], core->entries[state] + 1);
	WRITE_ONCE(core->snapshot, state + 1);
}

static bool bf_idle_attach(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		memset(per_cpu_ptr(&bf_idle_cores, cpu), 0, sizeof(struct bf_idle_core));

	if (register_trace_cpu_idle(bf_idle_probe, NULL))
		return false;

	/* Cores that are asleep already would pass for running until they woke. */
	wake_up_all_idle_cpus();
	return true;
}

/*
 * Keeps the probe attached while there are events. Patching a tracepoint takes
 * the CPU hotplug lock, which ranks above the context mutex that event_init
 * holds for a group's sibling. Hence a work item.
 */
static void bf_idle_follow_users(struct work_struct *work)
{
	static bool attached;
	bool wanted = READ_ONCE(bf_idle_users), keep;

	if (!attached && wanted)
		attached = bf_idle_attach();

	spin_lock(&bf_idle_lock);
	keep = attached && bf_idle_users;
	WRITE_ONCE(bf_idle_ready, keep);
	WRITE_ONCE(bf_idle_failed, wanted && !attached);
	spin_unlock(&bf_idle_lock);
	wake_up_all(&bf_idle_answered);

	if (attached && !keep) {
		unregister_trace_cpu_idle(bf_idle_probe, NULL);
		tracepoint_synchronize_unregister();
		attached = false;
	}
}

static DECLARE_WORK(bf_idle_work, bf_idle_follow_users);

static void bf_idle_count_users(int change)
{
	spin_lock(&bf_idle_lock);
	WRITE_ONCE(bf_idle_users, bf_idle_users + change);
	if (change > 0)
		WRITE_ONCE(bf_idle_failed, false);
	if (!bf_idle_users || !bf_idle_ready)
		queue_work(bf_idle_wq, &bf_idle_work);
	spin_unlock(&bf_idle_lock);
}

/*
 * The work may be waiting for hotplug, which an event_init must not do for long. The event
 * then opens all the same, and bf_idle_add() keeps it waiting.
 */
static int bf_idle_await_probe(void)
{
	wait_event_timeout(bf_idle_answered, READ_ONCE(bf_idle_ready) || READ_ONCE(bf_idle_failed),
			   HZ / 4);
	return READ_ONCE(bf_idle_failed) ? -ENOMEM : 0;
}

/* Returns false if there is no such state. */
static bool bf_idle_state_name(unsigned int state, char name[CPUIDLE_NAME_LEN])
{
	const struct cpuidle_driver *driver;
	const char *found = NULL;

	/* Keeps the driver's module from being freed. */
	rcu_read_lock();
	driver = cpuidle_get_driver();
	if (driver && state < driver->state_count)
		found = driver->states[state].name;
	else if (!driver && state < ARRAY_SIZE(bf_idle_default_states))
		found = bf_idle_default_states[state];
	if (found)
		strscpy(name, found, CPUIDLE_NAME_LEN);
	rcu_read_unlock();

	return found;
}

static u64 bf_idle_core_total(unsigned int cpu, u64 config, s64 stamp)
{
	const struct bf_idle_core *core = per_cpu_ptr(&bf_idle_cores, cpu);
	unsigned int state = FIELD_GET(BF_IDLE_STATE, config);
	unsigned int end = config & BF_IDLE_ONE_STATE ? state + 1 : CPUIDLE_STATE_MAX;
	u64 total = 0;

	for (; state < end; state++) {
		if (FIELD_GET(BF_IDLE_EVENT, config) == BF_IDLE_ENTRIES) {
			total += READ_ONCE(core->entries[state]);
		} else {
			s64 residency = READ_ONCE(core->residency[state]);

			total += (residency & 1 ? residency + stamp : residency) / 2;
		}
	}
	return total;
}

static u64 bf_idle_total(struct perf_event *event)
{
	u64 config = event->attr.config;
	s64 stamp = bf_idle_stamp();
	unsigned int cpu;
	u64 total = 0;

	if (config & BF_IDLE_ONE_CORE)
		return bf_idle_core_total(FIELD_GET(BF_IDLE_CORE, config), config, stamp);

	for_each_possible_cpu(cpu)
		total += bf_idle_core_total(cpu, config, stamp);
	return total;
}

static unsigned int bf_idle_snapshot(unsigned int cpu)
{
	if (!cpu_online(cpu))
		return BF_IDLE_OFFLINE;
	/* An interrupt may be handled before the tracepoint reports the exit. */
	if (cpu == smp_processor_id())
		return BF_IDLE_RUNNING;
	return READ_ONCE(per_cpu(bf_idle_cores, cpu).snapshot);
}

static void bf_idle_read(struct perf_event *event)
{
	u64 config = event->attr.config;

	if (FIELD_GET(BF_IDLE_EVENT, config) == BF_IDLE_SNAPSHOT)
		local64_set(&event->count, bf_idle_snapshot(FIELD_GET(BF_IDLE_CORE, config)));
	else
		bf_pmc_soft_read(event);
}

static int bf_idle_add(struct perf_event *event, int flags)
{
	/* Until the probe is attached the totals stand still. perf tries again, and scales. */
	if (!READ_ONCE(bf_idle_ready))
		return -EAGAIN;

	return bf_pmc_soft_add(event, flags);
}

static bool bf_idle_config_valid(u64 config)
{
	unsigned int cpu = FIELD_GET(BF_IDLE_CORE, config);
	char name[CPUIDLE_NAME_LEN];

	if (config & ~(BF_IDLE_EVENT | BF_IDLE_ONE_STATE | BF_IDLE_ONE_CORE))
		return false;
	if (config & BF_IDLE_ONE_CORE && (cpu >= nr_cpu_ids || !cpu_present(cpu)))
		return false;

	switch (FIELD_GET(BF_IDLE_EVENT, config)) {
	case BF_IDLE_RESIDENCY:
	case BF_IDLE_ENTRIES:
		return !(config & BF_IDLE_ONE_STATE) ||
		       bf_idle_state_name(FIELD_GET(BF_IDLE_STATE, config), name);
	case BF_IDLE_SNAPSHOT:
		return config & BF_IDLE_ONE_CORE && !(config & BF_IDLE_ONE_STATE);
	default:
		return false;
	}
}

static void bf_idle_event_free(struct perf_event *event)
{
	bf_idle_count_users(-1);
	kfree(event->pmu_private);
}

static void bf_idle_event_destroy(struct perf_event *event)
{
	bf_pmc_owner_forget(event);
	bf_idle_event_free(event);
}

static int bf_idle_event_init(struct perf_event *event)
{
	struct bf_pmc_open_event *open;
	int ret = bf_pmc_soft_event_init(event);

	if (ret)
		return ret;
	if (!bf_idle_config_valid(event->attr.config))
		return -EINVAL;
	open = kzalloc_obj(*open, GFP_KERNEL);
	if (!open)
		return -ENOMEM;
	event->pmu_private = open;

	bf_idle_count_users(1);
	/* A sibling must not wait for the probe, so bf_idle_add() holds it back. */
	if (event->group_leader == event)
		ret = bf_idle_await_probe();
	if (!ret)
		ret = bf_pmc_owner_place(event);
	if (ret)
		bf_idle_event_free(event);
	else
		event->destroy = bf_idle_event_destroy;
	return ret;
}

static ssize_t states_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	char name[CPUIDLE_NAME_LEN];
	unsigned int state;
	int len = 0;

	for (state = 0; bf_idle_state_name(state, name); state++)
		len += sysfs_emit_at(buf, len, "%s\n", name);
	return len;
}

static DEVICE_ATTR_RO(states);

static struct attribute *bf_idle_attrs[] = {
	&dev_attr_states.attr,
	NULL
};

static const struct attribute_group bf_idle_group = {
	.attrs = bf_idle_attrs,
};

static struct attribute *bf_idle_format_attrs[] = {
	BF_PMC_SOFT_FORMAT(event, BF_IDLE_EVENT),
	BF_PMC_SOFT_FORMAT(state, BF_IDLE_STATE),
	BF_PMC_SOFT_FORMAT(core, BF_IDLE_CORE),
	BF_PMC_SOFT_FORMAT(bystate, BF_IDLE_BYSTATE),
	BF_PMC_SOFT_FORMAT(bycore, BF_IDLE_BYCORE),
	NULL
};

static const struct attribute_group bf_idle_format_group = {
	.name = "format",
	.attrs = bf_idle_format_attrs,
};

#define BF_IDLE_EVENT_FILE(_name, _text)					\
	(&((struct perf_pmu_events_attr) {					\
		.attr = __ATTR(_name, 0444, perf_event_sysfs_show, NULL),	\
		.event_str = (_text),						\
	}).attr.attr)

static struct attribute *bf_idle_event_attrs[] = {
	BF_IDLE_EVENT_FILE(idle_residency, "event=" __stringify(BF_IDLE_RESIDENCY)),
	BF_IDLE_EVENT_FILE(idle_residency.unit, "ns"),
	BF_IDLE_EVENT_FILE(idle_entries, "event=" __stringify(BF_IDLE_ENTRIES)),
	BF_IDLE_EVENT_FILE(idle_state, "event=" __stringify(BF_IDLE_SNAPSHOT) ",core=?,bycore=1"),
	BF_IDLE_EVENT_FILE(idle_state.snapshot, "1"),
	NULL
};

static const struct attribute_group bf_idle_event_group = {
	.name = "events",
	.attrs = bf_idle_event_attrs,
};

static const struct attribute_group *bf_idle_groups[] = {
	&bf_pmc_owner_group,
	&bf_idle_group,
	&bf_idle_format_group,
	&bf_idle_event_group,
	NULL
};

static int __init bf_idle_init(void)
{
	struct pmu *pmu = &bf_idle_pmu.owned.pmu;
	int ret;

	bf_pmc_soft_init(&bf_idle_pmu, bf_idle_total);
	pmu->attr_groups = bf_idle_groups;
	pmu->event_init = bf_idle_event_init;
	pmu->add = bf_idle_add;
	pmu->read = bf_idle_read;

	/* Unbound, to stay off isolated CPUs. */
	bf_idle_wq = alloc_workqueue(KBUILD_MODNAME, WQ_UNBOUND, 0);
	if (!bf_idle_wq)
		return -ENOMEM;

	ret = bf_pmc_owner_init(&bf_idle_owner, "perf/bluefield/idle:online", BF_PMC_ANY_CPU);
	if (ret)
		goto destroy_wq;

	ret = bf_pmc_owner_register(&bf_idle_owner, &bf_idle_pmu.owned, "bf_pmc_idle_0");
	if (ret)
		goto exit_owner;
	return 0;

exit_owner:
	bf_pmc_owner_exit(&bf_idle_owner);
destroy_wq:
	destroy_workqueue(bf_idle_wq);
	return ret;
}
module_init(bf_idle_init);

static void __exit bf_idle_exit(void)
{
	bf_pmc_owner_unregister(&bf_idle_pmu.owned);
	bf_pmc_owner_exit(&bf_idle_owner);
	/* Waits for the probe to be detached. */
	destroy_workqueue(bf_idle_wq);
}
module_exit(bf_idle_exit);

MODULE_DESCRIPTION("Core idle states as perf events");
MODULE_LICENSE("GPL");
