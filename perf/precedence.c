// SPDX-License-Identifier: GPL-2.0-only
/*
 * Who gets a scarce counter: first the legacy slots and pinned events, and the rest are
 * multiplexed. The core sees to that among events, but knows nothing of slots. For those,
 * the flexible events yield: their adds fail for a moment, and the core is made to
 * schedule them, so that their times stay right.
 */
#include <linux/pid.h>
#include <linux/sysfs.h>

#include "../compat/compat.h"
#include "internal.h"

/* A dummy is an event of our own that counts nothing. Opening it makes the core schedule. */
bool bf_pmc_is_dummy(const struct perf_event *event)
{
	return event->overflow_handler_context == event->pmu;
}

/* The core keeps a kernel event's context only if that comes with a handler. */
static void bf_pmc_dummy_overflow(struct perf_event *event, struct perf_sample_data *data,
				  struct pt_regs *regs)
{
}

/* Returns NULL if it fails. */
static struct perf_event *bf_pmc_open_dummy(struct bf_pmc_pmu *pmu, unsigned int cpu)
{
	struct pmu *base = &pmu->owned.pmu;
	struct perf_event_attr attr = { .type = base->type, .size = sizeof(attr) };
	struct perf_event *dummy;

	dummy = perf_event_create_kernel_counter(&attr, cpu, NULL, bf_pmc_dummy_overflow, base);
	if (!IS_ERR(dummy))
		return dummy;
	dev_warn_ratelimited(pmu->block->chip->dev, "cannot reschedule %s: error %ld\n", pmu->name,
			     PTR_ERR(dummy));
	return NULL;
}

static void bf_pmc_close_dummy(struct perf_event *dummy)
{
	if (dummy)
		perf_event_release_kernel(dummy);
}

/* Makes the core schedule on each CPU that has events. */
static void bf_pmc_reschedule(struct work_struct *work)
{
	struct bf_pmc_pmu *pmu = container_of(work, struct bf_pmc_pmu, reschedule);
	unsigned int cpu;

	/* Events that are on their way to another CPU would be missed. */
	mutex_lock(&pmu->owned.owner->lock);
	for_each_online_cpu(cpu) {
		if (bf_pmc_owned_has_events(&pmu->owned, cpu))
			bf_pmc_close_dummy(bf_pmc_open_dummy(pmu, cpu));
	}
	mutex_unlock(&pmu->owned.owner->lock);
}

/* Linux 5.4.0 rotates for ever, unless it schedules once more while an event is running. */
static void bf_pmc_end_rotation(struct bf_pmc_owned *owned, unsigned int cpu)
{
	struct bf_pmc_pmu *pmu = to_bf_pmc_pmu(&owned->pmu);
	struct perf_event *running = bf_pmc_open_dummy(pmu, cpu);

	bf_pmc_close_dummy(bf_pmc_open_dummy(pmu, cpu));
	bf_pmc_close_dummy(running);
}

static void bf_pmc_yield(struct bf_pmc_flexible *flexible, bool begin)
{
	struct bf_pmc_pmu *pmu = container_of(flexible, struct bf_pmc_pmu, flexible);

	atomic_add(begin ? 1 : -1, &pmu->yielding);
	/* The core wants CAP_PERFMON of whoever opens a kernel event; a script may lack it. */
	schedule_work(&pmu->reschedule);
	flush_work(&pmu->reschedule);
}

/* The first of @process's events that holds a counter as a pinned one, or NULL. */
static struct bf_pmc_event *bf_pmc_first_pinned(struct bf_pmc_pmu *pmu, struct pid *process)
{
	struct bf_pmc_event *state;

	list_for_each_entry(state, &pmu->owned.events, open.node) {
		if (state->open.process == process && READ_ONCE(state->pinned) &&
		    READ_ONCE(state->ref.counter))
			return state;
	}
	return NULL;
}

/* Lists who opened the pinned events, so that an operator can find out whom to ask. */
ssize_t bf_pmc_show_pinned(struct bf_pmc_pmu *pmu, char *buf)
{
	struct bf_pmc_event *state;
	int len = 0;

	mutex_lock(&pmu->owned.lock);
	list_for_each_entry(state, &pmu->owned.events, open.node) {
		/* Leaves room for one more number, and for the newline. */
		if (len < PAGE_SIZE - 16 && READ_ONCE(state->pinned) &&
		    state == bf_pmc_first_pinned(pmu, state->open.process))
			len += sysfs_emit_at(buf, len, "%s%d", len ? " " : "",
					     pid_vnr(state->open.process));
	}
	mutex_unlock(&pmu->owned.lock);
	return len + sysfs_emit_at(buf, len, "\n");
}

void bf_pmc_precedence_init(struct bf_pmc_pmu *pmu)
{
	pmu->flexible.yield = bf_pmc_yield;
	pmu->owned.end_rotation = bf_pmc_end_rotation;
	INIT_WORK(&pmu->reschedule, bf_pmc_reschedule);
}
