// SPDX-License-Identifier: GPL-2.0-only
/*
 * What the perf core does not tell through its interface. This reads its private state,
 * and writes none, except that it cancels a PMU's rotation timers before they are freed.
 */
#include <linux/perf_event.h>
#include <linux/pid.h>
#include <linux/sched/task.h>

#include "compat.h"

/* The core's state for one PMU on one CPU, and whether any event refers to it. */
#if defined(BF_PMC_HAVE_CPU_PMU_CONTEXT_POINTER)

/* From Linux 6.15 on, it is allocated apart, and the PMU itself holds a reference. */
static struct perf_cpu_pmu_context *bf_pmc_context(struct pmu *pmu, unsigned int cpu)
{
	/* Some kernels have the annotation on the wrong pointer. */
	void __percpu *contexts = (__force void __percpu *)pmu->cpu_pmu_context;
	struct perf_cpu_pmu_context **context = per_cpu_ptr(contexts, cpu);

	return *context;
}

static bool bf_pmc_context_in_use(struct pmu *pmu, unsigned int cpu)
{
	return atomic_read(&bf_pmc_context(pmu, cpu)->epc.refcount) > 1;
}

#elif defined(BF_PMC_HAVE_CPU_PMU_CONTEXT)

/* From 6.2 to 6.14, it is linked to the CPU's one context while it has events. */
static struct perf_cpu_pmu_context *bf_pmc_context(struct pmu *pmu, unsigned int cpu)
{
	return per_cpu_ptr(pmu->cpu_pmu_context, cpu);
}

static bool bf_pmc_context_in_use(struct pmu *pmu, unsigned int cpu)
{
	return READ_ONCE(bf_pmc_context(pmu, cpu)->epc.ctx);
}

#else

/* Up to 6.1, it is a whole context, to which the PMU and each event hold a reference. */
static struct perf_cpu_context *bf_pmc_context(struct pmu *pmu, unsigned int cpu)
{
	return per_cpu_ptr(pmu->pmu_cpu_context, cpu);
}

static bool bf_pmc_context_in_use(struct pmu *pmu, unsigned int cpu)
{
	return refcount_read(&bf_pmc_context(pmu, cpu)->ctx.refcount) > 1;
}

#endif

/*
 * All kernels. A software event that has been in a group with one of a PMU's events
 * stays in that PMU's context when the others have closed. It does not pin the PMU's
 * module, and perf_pmu_unregister() would free the context under it.
 */
bool bf_pmc_core_holds_events(struct pmu *pmu)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		if (bf_pmc_context_in_use(pmu, cpu))
			return true;
	}
	return false;
}

/*
 * All kernels. A rotation timer stays queued for one more period after the last
 * event has gone, and perf_pmu_unregister() frees it without stopping it.
 */
void bf_pmc_core_unregister(struct pmu *pmu)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		hrtimer_cancel(&bf_pmc_context(pmu, cpu)->hrtimer);
	perf_pmu_unregister(pmu);
}

bool bf_pmc_core_is_rotating(struct pmu *pmu, unsigned int cpu)
{
	return hrtimer_active(&bf_pmc_context(pmu, cpu)->hrtimer);
}

/*
 * CPU hotplug leaves two kinds of leader that the core must not give another member:
 *
 * - One that went offline with its CPU is detached. The core would free it under them.
 * - A software one that has migrated forgets that its group is in a hardware PMU. The
 *   core would move the group there again, which up to Linux 6.1 takes one mutex twice.
 */
bool bf_pmc_core_can_join(struct perf_event *leader)
{
	return leader->attach_state & PERF_ATTACH_GROUP &&
	       (!(leader->group_caps & PERF_EV_CAP_SOFTWARE) || in_software_context(leader));
}

bool bf_pmc_core_is_active(const struct perf_event *event)
{
	return READ_ONCE(event->state) == PERF_EVENT_STATE_ACTIVE;
}

bool bf_pmc_core_is_off(const struct perf_event *event)
{
	return READ_ONCE(event->state) == PERF_EVENT_STATE_OFF;
}

bool bf_pmc_core_is_closed(const struct perf_event *event)
{
	return READ_ONCE(event->state) < PERF_EVENT_STATE_ERROR;
}

/* A software leader is kept only by RCU, and only while the event is still in its group. */
bool bf_pmc_core_is_leader_off(const struct perf_event *event)
{
	bool off;

	rcu_read_lock();
	off = !bf_pmc_core_is_closed(event) && bf_pmc_core_is_off(READ_ONCE(event->group_leader));
	rcu_read_unlock();
	return off;
}

/* Whether the event is yet to be put on its CPU, or to be enabled for the first time. */
bool bf_pmc_core_is_new(const struct perf_event *event)
{
	return !(READ_ONCE(event->attach_state) & PERF_ATTACH_CONTEXT) ||
	       (bf_pmc_core_is_off(event) && !READ_ONCE(event->total_time_enabled));
}

/* Whether perf would scale the event's count. */
bool bf_pmc_core_has_waited(const struct perf_event *event)
{
	return event->total_time_running < event->total_time_enabled;
}

/*
 * The software events of @event's group have migrated with it, and would now describe the
 * wrong CPU. This disables them, except for a leader that only counts, unless @leader_too.
 * Returns how many have stopped sampling, or may go on counting.
 *
 * No PMU is told when another's event is freed. So they are found as prctl(2) finds them,
 * among the events that @thread has opened, whose mutex keeps them from closing.
 */
unsigned int bf_pmc_core_disable_software(struct perf_event *event, struct pid *thread,
					  bool leader_too)
{
	struct perf_event *other, *leader;
	struct task_struct *task;
	unsigned int upset = 0;
	bool needless;

	/* A leader of our own sees to its whole group. */
	rcu_read_lock();
	leader = READ_ONCE(event->group_leader);
	needless = bf_pmc_core_is_closed(event) ||
		   (leader == event ? !event->nr_siblings : leader->pmu == event->pmu);
	rcu_read_unlock();
	task = needless ? NULL : get_pid_task(thread, PIDTYPE_PID);
	if (!task)
		return !needless && leader != event;

	mutex_lock(&task->perf_event_mutex);
	list_for_each_entry(other, &task->perf_event_list, owner_entry) {
		if (READ_ONCE(other->group_leader) != leader || !is_software_event(other) ||
		    bf_pmc_core_is_off(other))
			continue;
		if (other != leader || leader_too || is_sampling_event(other))
			perf_event_disable(other);
		upset += is_sampling_event(other) || (other == leader && !leader_too);
	}
	mutex_unlock(&task->perf_event_mutex);
	put_task_struct(task);
	return upset;
}
