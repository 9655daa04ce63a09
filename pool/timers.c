// SPDX-License-Identifier: GPL-2.0-only
/*
 * The chip's timers. The poll catches wraps. The slow poll looks after blocks whose
 * counters are too wide to need the poll, and never wakes an idle CPU. The check
 * catches the clear of a counter that is too young for either to see it.
 * Each is armed by the first user and retires itself after the last.
 */
#include <linux/delay.h>
#include <linux/device.h>
#include <linux/hrtimer.h>
#include <linux/smp.h>
#include <linux/workqueue.h>

#include "../compat/compat.h"
#include "internal.h"

/* In softirq context, so that interrupts are off for one block at a time. */
#define POLL_MODE	HRTIMER_MODE_ABS_PINNED_SOFT
/*
 * The check reads little. And early 5.4 and 5.10 can overlook a soft timer that starts on an
 * idle CPU until its next timer interrupt, which this one then brings about.
 */
#define CHECK_MODE	HRTIMER_MODE_ABS_PINNED

struct bf_pmc_timers {
	struct bf_pmc_chip *chip;
	unsigned int cpu;		/* where they should run */
	struct hrtimer poll, check;
	struct delayed_work slow_poll;
};

/* Incidents are found in places where printk could deadlock, so the timers log them. */
static void bf_pmc_log_incidents(struct bf_pmc_block *block)
{
	struct device *dev = block->chip->dev;

	if (READ_ONCE(block->late_polls))
		dev_warn_once(dev, "%s went unread for so long that counts may be short; see late_polls of each PMU\n",
			      block->name);
	if (READ_ONCE(block->interference))
		dev_warn_once(dev, "%s was changed by another agent, so counts may be wrong; see interference of each PMU\n",
			      block->name);
	if (READ_ONCE(block->access_errors))
		dev_warn_once(dev, "firmware refused an access to %s; see access_errors of each PMU\n",
			      block->name);
}

/* Rearms the timers that are still needed, and returns whether the poll is. */
static bool bf_pmc_poll_chip(struct bf_pmc_chip *chip, enum bf_pmc_need least)
{
	struct bf_pmc_block *block;
	s64 check_due = KTIME_MAX;
	unsigned long needs = 0;

	list_for_each_entry(block, &chip->blocks, node) {
		needs |= BIT(bf_pmc_poll_block(block->pool, least, &check_due));
		bf_pmc_log_incidents(block);
	}

	bf_pmc_timers_arm_check(chip, check_due);
	if (needs & BIT(BF_PMC_NEEDS_POLL))
		bf_pmc_timers_arm(chip, BF_PMC_NEEDS_POLL);
	if (needs & BIT(BF_PMC_NEEDS_SLOW_POLL))
		bf_pmc_timers_arm(chip, BF_PMC_NEEDS_SLOW_POLL);
	return needs & BIT(BF_PMC_NEEDS_POLL);
}

static enum hrtimer_restart bf_pmc_poll(struct hrtimer *timer)
{
	struct bf_pmc_timers *timers = container_of(timer, struct bf_pmc_timers, poll);

	/* A timer cannot leave its CPU while it fires. If that is wrong, the slow poll moves it. */
	if (bf_pmc_poll_chip(timers->chip, BF_PMC_NEEDS_POLL) &&
	    raw_smp_processor_id() != READ_ONCE(timers->cpu))
		bf_pmc_timers_arm(timers->chip, BF_PMC_NEEDS_SLOW_POLL);

	/* A new user may arm the timer while this runs, which HRTIMER_RESTART does not allow. */
	return HRTIMER_NORESTART;
}

static enum hrtimer_restart bf_pmc_check(struct hrtimer *timer)
{
	bf_pmc_poll_chip(container_of(timer, struct bf_pmc_timers, check)->chip, BF_PMC_AUDIT_NONE);
	return HRTIMER_NORESTART;
}

static void bf_pmc_slow_poll(struct work_struct *work)
{
	struct bf_pmc_timers *timers = container_of(work, struct bf_pmc_timers, slow_poll.work);

	if (bf_pmc_poll_chip(timers->chip, BF_PMC_NEEDS_SLOW_POLL))
		bf_pmc_timers_fetch(timers->chip);
}

static void bf_pmc_queue_slow_poll(struct bf_pmc_timers *timers, unsigned long delay)
{
	/* The CPU cannot go offline between our reading its number and queueing on it. */
	preempt_disable();
	queue_delayed_work_on(READ_ONCE(timers->cpu), system_freezable_wq, &timers->slow_poll,
			      delay);
	preempt_enable();
}

/* Leaves an armed timer alone, or frequent callers could put it off for ever. */
void bf_pmc_timers_arm(struct bf_pmc_chip *chip, enum bf_pmc_need need)
{
	struct bf_pmc_timers *timers = chip->timers;

	if (need == BF_PMC_NEEDS_POLL && !hrtimer_is_queued(&timers->poll))
		hrtimer_start(&timers->poll, ktime_add_ns(ktime_get(), BF_PMC_POLL_NS), POLL_MODE);

	if (need == BF_PMC_NEEDS_SLOW_POLL)
		bf_pmc_queue_slow_poll(timers, BF_PMC_SLOW_POLL_NS / NSEC_PER_SEC * HZ);
}

/* Has the check run by @due, which may be KTIME_MAX for never. */
void bf_pmc_timers_arm_check(struct bf_pmc_chip *chip, s64 due)
{
	struct hrtimer *check = &chip->timers->check;

	if (due < (hrtimer_is_queued(check) ? hrtimer_get_expires(check) : KTIME_MAX))
		hrtimer_start(check, due, CHECK_MODE);
}

struct bf_pmc_fetch {
	struct hrtimer *timer;
	enum hrtimer_mode mode;
	bool again;
};

/* Restarting a queued timer moves it here. It is never cancelled, so no poll can be missed. */
static void bf_pmc_restart_here(void *data)
{
	struct bf_pmc_fetch *fetch = data;

	/* An active timer that is not queued is firing, and will rearm where it is. */
	fetch->again = !hrtimer_is_queued(fetch->timer);
	if (!fetch->again && !bf_pmc_timer_is_here(fetch->timer))
		hrtimer_start_expires(fetch->timer, fetch->mode);
}

static void bf_pmc_fetch_timer(struct bf_pmc_timers *timers, struct hrtimer *timer,
			       enum hrtimer_mode mode)
{
	struct bf_pmc_fetch fetch = { .timer = timer, .mode = mode };

	while (hrtimer_active(timer)) {
		unsigned int cpu = READ_ONCE(timers->cpu);

		/* Fails if the CPU has just gone offline. The move from it fetches the timer. */
		if (smp_call_function_single(cpu, bf_pmc_restart_here, &fetch, 1))
			return;
		if (!fetch.again)
			return;
		usleep_range(100, 1000);
	}
}

/*
 * A timer starts on the CPU of the client that armed it, which may be an isolated
 * one. A client that runs on any CPU calls this to bring it back. May sleep.
 */
void bf_pmc_timers_fetch(struct bf_pmc_chip *chip)
{
	bf_pmc_fetch_timer(chip->timers, &chip->timers->poll, POLL_MODE);
	bf_pmc_fetch_timer(chip->timers, &chip->timers->check, CHECK_MODE);
}

/* Has the timers run on @cpu, without changing when they are due. May sleep. */
void bf_pmc_timers_move(struct bf_pmc_chip *chip, unsigned int cpu)
{
	struct bf_pmc_timers *timers = chip->timers;

	WRITE_ONCE(timers->cpu, cpu);
	if (cancel_delayed_work(&timers->slow_poll)) {
		long left = READ_ONCE(timers->slow_poll.timer.expires) - jiffies;

		bf_pmc_queue_slow_poll(timers, max(left, 1L));
	}
	bf_pmc_timers_fetch(chip);
}

int bf_pmc_timers_create(struct bf_pmc_chip *chip)
{
	struct bf_pmc_timers *timers = devm_kzalloc(chip->dev, sizeof(*timers), GFP_KERNEL);

	if (!timers)
		return -ENOMEM;
	timers->chip = chip;
	hrtimer_setup(&timers->poll, bf_pmc_poll, CLOCK_MONOTONIC, POLL_MODE);
	hrtimer_setup(&timers->check, bf_pmc_check, CLOCK_MONOTONIC, CHECK_MODE);
	INIT_DEFERRABLE_WORK(&timers->slow_poll, bf_pmc_slow_poll);
	chip->timers = timers;
	return 0;
}

/*
 * All counters must have been put. A timer that fired before that may still arm
 * another one, but no later run does. Hence the second cancels.
 */
void bf_pmc_timers_cancel(struct bf_pmc_chip *chip)
{
	hrtimer_cancel(&chip->timers->check);
	hrtimer_cancel(&chip->timers->poll);
	cancel_delayed_work_sync(&chip->timers->slow_poll);
	hrtimer_cancel(&chip->timers->poll);
	hrtimer_cancel(&chip->timers->check);
}
