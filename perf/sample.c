// SPDX-License-Identifier: GPL-2.0-only
/*
 * Sampling by timer, as the counters have no interrupt. A sample's time and
 * weight are real, but its address is only what the owner CPU was doing.
 */
#include <linux/slab.h>
#include <linux/trace_events.h>

#include <asm/irq_regs.h>

#include "internal.h"

#define SAMPLE_MODE		HRTIMER_MODE_REL_PINNED_HARD

/* Each tick may be a call into firmware. Higher frequencies get fewer, heavier samples. */
#define MIN_INTERVAL_NS		(100 * NSEC_PER_USEC)
/* How often a fixed period is looked for. */
#define PERIOD_INTERVAL_NS	NSEC_PER_MSEC
/* Without event tracing the core cannot throttle us. */
#define FALLBACK_PER_TICK	(PERIOD_INTERVAL_NS / MIN_INTERVAL_NS)

struct bf_pmc_sampler {
	struct perf_event *event;
	struct hrtimer timer;
	u64 interval;
	s64 remaining;			/* of the interval, while stopped */
	bool by_frequency;
	unsigned long jiffy;		/* of the last sample */
	struct hlist_head list;		/* holds only @event */
	perf_overflow_handler_t output;
	u64 weight;			/* of the samples being emitted */
};

static struct bf_pmc_sampler *bf_pmc_sampler(struct perf_event *event)
{
	return ((struct bf_pmc_event *)event->pmu_private)->sampler;
}

/* One sample can stand for any count. Otherwise each stands for one period. */
static bool bf_pmc_is_weighted(const struct perf_event *event)
{
	return event->attr.sample_type & PERF_SAMPLE_PERIOD;
}

/*
 * perf_tp_event() would add a sample's weight to the event's count, which holds it
 * already. So it is given none, and the weight is put in here.
 */
static void bf_pmc_sample_output(struct perf_event *event, struct perf_sample_data *data,
				 struct pt_regs *regs)
{
	struct bf_pmc_sampler *sampler = bf_pmc_sampler(event);

	data->period = sampler->weight;
	sampler->output(event, data, regs);
}

/*
 * Emits @samples of sampler->weight, or fewer if throttled. Returns false if it must
 * be tried again later. perf_event_overflow() is not exported; perf_tp_event() leads to
 * it for any event, and so to throttling, refresh limits, signals and BPF.
 */
static bool bf_pmc_sample_emit(struct bf_pmc_sampler *sampler, u64 samples, struct pt_regs *regs)
{
	struct perf_event *event = sampler->event;
	struct hw_perf_event *hw = &event->hw;
	struct trace_entry record = {};
	struct perf_sample_data data;
	int context;

	if (!IS_ENABLED(CONFIG_EVENT_TRACING)) {
		for (samples = min_t(u64, samples, FALLBACK_PER_TICK); samples; samples--) {
			perf_sample_data_init(&data, 0, sampler->weight);
			event->overflow_handler(event, &data, regs);
		}
		return true;
	}

	context = perf_swevent_get_recursion_context();
	if (context < 0)
		return false;

	/* The tick renews the core's allowance of samples, but an idle CPU has none. */
	if (time_is_before_jiffies(sampler->jiffy) && hw->interrupts != ~0ULL)
		hw->interrupts = 0;
	sampler->jiffy = jiffies;

	hw->last_period = sampler->weight;
	local64_set(&hw->period_left, (samples - 1) * sampler->weight);
	perf_tp_event(0, 0, &record, sizeof(record), regs, &sampler->list, context, NULL);
	return true;
}

static enum hrtimer_restart bf_pmc_sample_tick(struct hrtimer *timer)
{
	struct bf_pmc_sampler *sampler = container_of(timer, struct bf_pmc_sampler, timer);
	struct perf_event *event = sampler->event;
	struct bf_pmc_event *state = event->pmu_private;
	struct pt_regs *regs = get_irq_regs();
	u64 unsampled, samples;

	event->pmu->read(event);
	unsampled = local64_read(&state->unsampled);
	if (regs && unsampled >= event->hw.sample_period) {
		sampler->weight = bf_pmc_is_weighted(event) ? unsampled : event->hw.sample_period;
		samples = div64_u64(unsampled, sampler->weight);
		if (bf_pmc_sample_emit(sampler, samples, regs))
			local64_sub(samples * sampler->weight, &state->unsampled);
	}

	/* The core can stop the event from inside a sample. */
	if (event->hw.state & PERF_HES_STOPPED)
		return HRTIMER_NORESTART;
	hrtimer_forward_now(timer, ns_to_ktime(sampler->interval));
	return HRTIMER_RESTART;
}

void bf_pmc_sample_start(struct bf_pmc_sampler *sampler)
{
	hrtimer_start(&sampler->timer, ns_to_ktime(sampler->remaining), SAMPLE_MODE);
}

/* Starting over at each rotation would keep a multiplexed event from ever firing. */
void bf_pmc_sample_stop(struct bf_pmc_sampler *sampler)
{
	sampler->remaining = max_t(s64, ktime_to_ns(hrtimer_expires_remaining(&sampler->timer)), 0);
	if (hrtimer_try_to_cancel(&sampler->timer) < 0)
		sampler->remaining = sampler->interval;
}

/* The core no longer knows that the value would be a frequency, and would not check it. */
int bf_pmc_sample_check_period(struct perf_event *event, u64 period)
{
	return bf_pmc_sampler(event)->by_frequency ? -EINVAL : 0;
}

int bf_pmc_sample_init(struct perf_event *event)
{
	struct bf_pmc_event *state = event->pmu_private;
	struct perf_event_attr *attr = &event->attr;
	struct bf_pmc_sampler *sampler;

	/* At a fixed rate, samples without weights would say nothing. */
	if (attr->freq && !bf_pmc_is_weighted(event))
		return -EINVAL;

	sampler = kzalloc_obj(*sampler, GFP_KERNEL);
	if (!sampler)
		return -ENOMEM;

	if (attr->freq) {
		sampler->by_frequency = true;
		sampler->interval = max_t(u64, div64_u64(NSEC_PER_SEC, attr->sample_freq),
					  MIN_INTERVAL_NS);
		/* As for the clock events: the timer sets the rate, not the core's estimate. */
		attr->freq = 0;
		attr->sample_period = 1;
		event->hw.sample_period = 1;
	} else if (bf_pmc_is_weighted(event)) {
		/* Never throttled, so keep to the least that the core ever allows. */
		sampler->interval = TICK_NSEC;
	} else {
		sampler->interval = PERIOD_INTERVAL_NS;
	}

	sampler->event = event;
	sampler->jiffy = jiffies;
	sampler->remaining = sampler->interval;
	hrtimer_setup(&sampler->timer, bf_pmc_sample_tick, CLOCK_MONOTONIC, SAMPLE_MODE);
	hlist_add_head(&event->hlist_entry, &sampler->list);
	sampler->output = event->overflow_handler;
	event->overflow_handler = bf_pmc_sample_output;
	state->sampler = sampler;
	return 0;
}

void bf_pmc_sample_free(struct bf_pmc_sampler *sampler)
{
	hrtimer_cancel(&sampler->timer);
	kfree(sampler);
}
