// SPDX-License-Identifier: GPL-2.0-only
/* Chooses the CPU of each new event, and keeps a list of a PMU's open ones. */
#include <linux/pid.h>
#include <linux/sched/signal.h>

#include "../compat/compat.h"
#include "owner.h"

/* What every event_init starts with. */
int bf_pmc_owner_event_init(struct perf_event *event)
{
	struct perf_event *leader = event->group_leader;
	const struct perf_event_attr *attr = &event->attr;

	if (attr->type != event->pmu->type)
		return -ENOENT;
	if (event->cpu < 0 || event->attach_state & PERF_ATTACH_TASK)
		return -EINVAL;
	if (has_branch_stack(event) || attr->precise_ip)
		return -EOPNOTSUPP;
	/*
	 * PERF_PMU_CAP_NO_EXCLUDE would also refuse exclude_guest. perf sets that
	 * unasked, and gives up several recording features before it tries without.
	 */
	if (attr->exclude_user || attr->exclude_kernel || attr->exclude_hv ||
	    attr->exclude_idle || attr->exclude_host)
		return -EINVAL;
	if (bf_pmc_has_extra_config(attr))
		return -EINVAL;

	if (leader == event)
		return 0;
	if (leader->cpu < 0)
		return -EINVAL;
	return bf_pmc_core_can_join(leader) ? 0 : -ENODEV;
}

/*
 * What every event_init ends with, once pmu_private is set. A member stays with its leader,
 * and a sampling event with its ring buffer. The others join the PMU's counting events.
 */
int bf_pmc_owner_place(struct perf_event *event)
{
	struct bf_pmc_owned *owned = to_bf_pmc_owned(event->pmu);
	struct bf_pmc_open_event *open = event->pmu_private;
	bool tied = event->group_leader != event || is_sampling_event(event);
	unsigned int cpu;

	mutex_lock(&owned->lock);
	cpu = tied ? event->group_leader->cpu : owned->cpu;
	/*
	 * The core takes events for a CPU after we have cleared it on its way down, and some
	 * kernels do so before it runs on its way up. Either event would open, and never count.
	 * The PMU's own CPU is safe, as the hotplug callbacks change it under this lock.
	 */
	if (cpu != owned->cpu && !cpu_active(cpu)) {
		mutex_unlock(&owned->lock);
		return -ENODEV;
	}
	event->cpu = cpu;
	open->event = event;
	open->first_cpu = cpu;
	open->opened = jiffies;
	open->thread = get_pid(task_pid(current));
	open->process = get_pid(task_tgid(current));
	list_add_tail(&open->node, &owned->events);
	mutex_unlock(&owned->lock);
	return 0;
}

/* What every destroy starts with. The PMU follows the owner when its last event goes. */
void bf_pmc_owner_forget(struct perf_event *event)
{
	struct bf_pmc_owned *owned = to_bf_pmc_owned(event->pmu);
	struct bf_pmc_open_event *open = event->pmu_private;

	mutex_lock(&owned->free_lock);
	mutex_lock(&owned->lock);
	list_del(&open->node);
	if (list_empty(&owned->events))
		WRITE_ONCE(owned->cpu, READ_ONCE(owned->owner->cpu));
	mutex_unlock(&owned->lock);
	mutex_unlock(&owned->free_lock);
	put_pid(open->thread);
	put_pid(open->process);
}

/*
 * From add. A ring buffer takes no lock, so only the CPU that it was made for may write to
 * it. Our own samplers see to that. A software leader is kept from it by failing its group.
 */
bool bf_pmc_owner_may_add(const struct perf_event *event)
{
	const struct bf_pmc_open_event *open = event->pmu_private;
	struct perf_event *leader = event->group_leader;

	return event->cpu == open->first_cpu || leader->pmu == event->pmu ||
	       !is_sampling_event(leader);
}

bool bf_pmc_owned_has_events(struct bf_pmc_owned *owned, unsigned int cpu)
{
	const struct bf_pmc_open_event *open;
	bool found = false;

	mutex_lock(&owned->lock);
	list_for_each_entry(open, &owned->events, node)
		found |= open->event->cpu == cpu;
	mutex_unlock(&owned->lock);
	return found;
}
