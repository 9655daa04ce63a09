// SPDX-License-Identifier: GPL-2.0-only
/*
 * Sampling by timer, as the counters have no interrupt. A sample's time and
 * weight are real, but its address is only what the event's CPU was doing.
 */
#include <linux/hrtimer.h>
#include <linux/moduleparam.h>
#include <linux/percpu.h>
#include <linux/slab.h>

#include <asm/irq_regs.h>

#include "../compat/compat.h"
#include "internal.h"

#define SAMPLE_MODE		HRTIMER_MODE_ABS_PINNED_HARD

/* Higher frequencies get fewer, heavier samples. */
#define MIN_INTERVAL_NS		(100 * NSEC_PER_USEC)
/* How often a fixed period is looked for. */
#define PERIOD_INTERVAL_NS	NSEC_PER_MSEC

/* Waking up and taking the interrupt, which a timer's callback cannot see. */
#define INTERRUPT_NS		(5 * NSEC_PER_USEC)
/* One stall of the CPU must not stop the samples for long. */
#define LONGEST_WAIT_NS		(250 * NSEC_PER_MSEC)

/* This stands in for the core's perf_cpu_time_max_percent, which modules cannot read. */
static u8 sample_cpu_percent = 25;
module_param(sample_cpu_percent, byte, 0644);
MODULE_PARM_DESC(sample_cpu_percent, "Most of a CPU that samples may take (default: 25; 0: no limit)");

/* When the samples that a CPU has taken so far will have come down to their share of it. */
static DEFINE_PER_CPU(ktime_t, bf_pmc_within_share);

struct bf_pmc_sampler {
	struct perf_event *event;
	struct hrtimer timer;
	u64 interval;
	s64 remaining;			/* of the interval, while stopped */
	ktime_t not_before;		/* to keep to sample_cpu_percent */
	bool by_frequency;
	struct bf_pmc_overflow overflow;
};

/* A sample that carries its weight can stand for any count. Others stand for one period each. */
static bool bf_pmc_is_weighted(const struct perf_event *event)
{
	return event->attr.sample_type & PERF_SAMPLE_PERIOD;
}

/*
 * A register access may be a call into firmware, of unknown cost, so each sample is timed.
 * Returns when its timer may fire again. That slows timers only if there are too many.
 */
static ktime_t bf_pmc_sample_charge(ktime_t began)
{
	ktime_t *until = this_cpu_ptr(&bf_pmc_within_share), now = ktime_get();
	s64 stretch = div_u64((now - began + INTERRUPT_NS) * 100,
			      READ_ONCE(sample_cpu_percent) ?: 100);

	*until = min_t(ktime_t, max(*until, began) + stretch, now + LONGEST_WAIT_NS);
	return *until;
}

static enum hrtimer_restart bf_pmc_sample_tick(struct hrtimer *timer)
{
	struct bf_pmc_sampler *sampler = container_of(timer, struct bf_pmc_sampler, timer);
	struct perf_event *event = sampler->event;
	struct bf_pmc_event *state = event->pmu_private;
	struct pt_regs *regs = get_irq_regs();
	ktime_t began = ktime_get();
	u64 unsampled, weight, samples;

	event->pmu->read(event);
	unsampled = local64_read(&state->unsampled);
	if (regs && unsampled >= event->hw.sample_period) {
		weight = bf_pmc_is_weighted(event) ? unsampled : event->hw.sample_period;
		samples = div64_u64(unsampled, weight);
		if (bf_pmc_overflow(event, samples, weight, regs))
			local64_sub(samples * weight, &state->unsampled);
	}

	sampler->not_before = bf_pmc_sample_charge(began);

	/* The core can stop the event from inside a sample, as newer ones do to throttle it. */
	if (event->hw.state & PERF_HES_STOPPED)
		return HRTIMER_NORESTART;
	hrtimer_forward_now(timer, ns_to_ktime(sampler->interval));
	hrtimer_set_expires(timer, max(hrtimer_get_expires(timer), sampler->not_before));
	return HRTIMER_RESTART;
}

void bf_pmc_sample_start(struct bf_pmc_sampler *sampler)
{
	const struct bf_pmc_event *state = sampler->event->pmu_private;
	ktime_t due = ktime_add_ns(ktime_get(), sampler->remaining);

	/* No other CPU may write to its ring. */
	if (sampler->event->cpu == state->open.first_cpu)
		hrtimer_start(&sampler->timer, max(due, sampler->not_before), SAMPLE_MODE);
}

/* A multiplexed event's slice can be shorter than the interval, so what is left is carried over. */
void bf_pmc_sample_stop(struct bf_pmc_sampler *sampler)
{
	sampler->remaining = max_t(s64, ktime_to_ns(hrtimer_expires_remaining(&sampler->timer)), 0);
	if (hrtimer_try_to_cancel(&sampler->timer) < 0)
		sampler->remaining = sampler->interval;
}

/*
 * bf_pmc_sample_init() hides a frequency from the core, which would then take a new
 * one for a period, and not hold it to perf_event_max_sample_rate.
 */
int bf_pmc_sample_check_period(struct perf_event *event, u64 period)
{
	const struct bf_pmc_event *state = event->pmu_private;

	return state->sampler->by_frequency ? -EINVAL : 0;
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
		/* The core never throttles these, so keep to its lowest limit: one a tick. */
		sampler->interval = TICK_NSEC;
	} else {
		sampler->interval = PERIOD_INTERVAL_NS;
	}

	sampler->event = event;
	sampler->remaining = sampler->interval;
	hrtimer_setup(&sampler->timer, bf_pmc_sample_tick, CLOCK_MONOTONIC, SAMPLE_MODE);
	bf_pmc_overflow_init(event, &sampler->overflow);
	state->sampler = sampler;
	return 0;
}

void bf_pmc_sample_free(struct bf_pmc_sampler *sampler)
{
	hrtimer_cancel(&sampler->timer);
	kfree(sampler);
}
