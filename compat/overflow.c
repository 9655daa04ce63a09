// SPDX-License-Identifier: GPL-2.0-only
/*
 * Stands in for perf_event_overflow(), which no kernel up to 7.3 exports.
 *
 * perf_tp_event() is exported. It leads to the same place for any event on the list
 * that it is given, and so to the core's throttling, refresh limits, signals and BPF.
 */
#include <linux/perf_event.h>
#include <linux/trace_events.h>

#include "compat.h"

/* Without event tracing there is no perf_tp_event(), and so no throttling but this. */
#define MOST_WITHOUT_TRACING	10

/* What the core sets hw.interrupts to while it throttles an event. */
#define THROTTLED		(~0ULL)

static struct bf_pmc_overflow *to_bf_pmc_overflow(struct perf_event *event)
{
	return container_of(event->hlist_entry.pprev, struct bf_pmc_overflow, list.first);
}

/*
 * perf_tp_event() would add a sample's weight to the event's count, which holds it
 * already. So it is given none, and the weight is put in here.
 */
static void bf_pmc_overflow_output(struct perf_event *event, struct perf_sample_data *data,
				   struct pt_regs *regs)
{
	struct bf_pmc_overflow *overflow = to_bf_pmc_overflow(event);

	data->period = overflow->weight;
	overflow->output(event, data, regs);
}

/* From event_init. @overflow must last as long as the event. */
void bf_pmc_overflow_init(struct perf_event *event, struct bf_pmc_overflow *overflow)
{
	INIT_HLIST_HEAD(&overflow->list);
	hlist_add_head(&event->hlist_entry, &overflow->list);
	overflow->jiffy = jiffies;
	overflow->output = event->overflow_handler;
	event->overflow_handler = bf_pmc_overflow_output;
}

/*
 * Emits @samples of @weight each, or fewer if throttled. The core may call the PMU's
 * read and stop from inside. Returns false if it must be tried again later.
 */
bool bf_pmc_overflow(struct perf_event *event, u64 samples, u64 weight, struct pt_regs *regs)
{
	struct bf_pmc_overflow *overflow = to_bf_pmc_overflow(event);
	struct hw_perf_event *hw = &event->hw;
	struct trace_entry record = {};
	struct perf_sample_data data;
	int context;

	overflow->weight = weight;
	if (!IS_ENABLED(CONFIG_EVENT_TRACING)) {
		for (samples = min_t(u64, samples, MOST_WITHOUT_TRACING); samples; samples--) {
			perf_sample_data_init(&data, 0, weight);
			event->overflow_handler(event, &data, regs);
		}
		return true;
	}

	context = perf_swevent_get_recursion_context();
	if (context < 0)
		return false;

	/*
	 * The core allows so many samples for each tick, and restarts the tally in
	 * hw.interrupts from the tick. An idle CPU has none, so it is restarted here.
	 */
	if (time_is_before_jiffies(overflow->jiffy) && hw->interrupts != THROTTLED)
		hw->interrupts = 0;
	overflow->jiffy = jiffies;

	/* The core emits one sample, and another for each whole period in period_left. */
	hw->last_period = weight;
	local64_set(&hw->period_left, (samples - 1) * weight);
	perf_tp_event(0, 0, &record, sizeof(record), regs, &overflow->list, context, NULL);
	return true;
}
