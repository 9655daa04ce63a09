// SPDX-License-Identifier: GPL-2.0-only
/*
 * Who gets a scarce counter: first the legacy slots and pinned events, and the rest are
 * multiplexed. The core sees to that among events, but knows nothing of slots. For those,
 * the unpinned events stand back: their adds fail for a moment, and the core is nudged
 * into scheduling them, so that their times stay right.
 */
#include <linux/pid.h>
#include <linux/sysfs.h>

#include "../compat/compat.h"
#include "internal.h"

/* A nudge is an event of our own that counts nothing. Opening it makes the core schedule. */
bool bf_pmc_is_nudge(const struct perf_event *event)
{
	return event->overflow_handler_context == event->pmu;
}

/* The core keeps a kernel event's context only if that comes with a handler. */
static void bf_pmc_nudge_overflow(struct perf_event *event, struct perf_sample_data *data,
				  struct pt_regs *regs)
{
}

/* Returns NULL if it fails. */
static struct perf_event *bf_pmc_open_nudge(struct bf_pmc_pmu *pmu, unsigned int cpu)
{
	struct pmu *base = &pmu->owned.pmu;
	struct perf_event_attr attr = { .type = base->type, .size = sizeof(attr) };
	struct perf_event *nudge;

	nudge = perf_event_create_kernel_counter(&attr, cpu, NULL, bf_pmc_nudge_overflow, base);
	if (!IS_ERR(nudge))
		return nudge;
	dev_warn_ratelimited(pmu->block->chip->dev, "cannot reschedule %s: error %ld\n", pmu->name,
			     PTR_ERR(nudge));
	return NULL;
}

static void bf_pmc_close_nudge(struct perf_event *nudge)
{
	if (nudge)
		perf_event_release_kernel(nudge);
}

/* Nudges each CPU that has events. */
static void bf_pmc_nudge(struct work_struct *work)
{
	struct bf_pmc_pmu *pmu = container_of(work, struct bf_pmc_pmu, nudge);
	unsigned int cpu;

	/* Events that are on their way to another CPU would be missed. */
	mutex_lock(&pmu->owned.owner->lock);
	for_each_online_cpu(cpu) {
		if (bf_pmc_owned_has_events(&pmu->owned, cpu))
			bf_pmc_close_nudge(bf_pmc_open_nudge(pmu, cpu));
	}
	mutex_unlock(&pmu->owned.owner->lock);
}

/* Linux 5.4.0 rotates for ever, unless it schedules once more while an event is running. */
static void bf_pmc_end_rotation(struct bf_pmc_owned *owned, unsigned int cpu)
{
	struct bf_pmc_pmu *pmu = to_bf_pmc_pmu(&owned->pmu);
	struct perf_event *running = bf_pmc_open_nudge(pmu, cpu);

	bf_pmc_close_nudge(bf_pmc_open_nudge(pmu, cpu));
	bf_pmc_close_nudge(running);
}

static void bf_pmc_stand_back(struct bf_pmc_guest *guest, bool back)
{
	struct bf_pmc_pmu *pmu = container_of(guest, struct bf_pmc_pmu, guest);

	atomic_add(back ? 1 : -1, &pmu->standing_back);
	/* The core wants CAP_PERFMON of whoever opens a kernel event; a script may lack it. */
	schedule_work(&pmu->nudge);
	flush_work(&pmu->nudge);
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
	pmu->guest.stand_back = bf_pmc_stand_back;
	pmu->owned.end_rotation = bf_pmc_end_rotation;
	INIT_WORK(&pmu->nudge, bf_pmc_nudge);
}
