// SPDX-License-Identifier: GPL-2.0-only
/*
 * The chip's two timers. The poll catches wraps. The patrol looks after blocks
 * whose counters are too wide to need the poll, and never wakes an idle CPU.
 * Each is armed by the first user and retires itself after the last.
 */
#include <linux/delay.h>
#include <linux/smp.h>

#include "../bluefield_pmu.h"

/* In softirq context, so that interrupts are off for one block at a time. */
#define POLL_MODE	HRTIMER_MODE_ABS_PINNED_SOFT

/* Here, since the pool also runs where printk could deadlock. */
static void bf_pmc_poll_report(struct bf_pmc_block *block)
{
	struct device *dev = block->chip->dev;

	if (unlikely(READ_ONCE(block->late_polls)))
		dev_warn_once(dev, "%s went unread for so long that counts may be short; see late_polls of each PMU\n",
			      block->name);
	if (unlikely(READ_ONCE(block->interference)))
		dev_warn_once(dev, "%s was changed by another agent, so counts may be wrong; see interference of each PMU\n",
			      block->name);
	if (unlikely(READ_ONCE(block->io.errors)))
		dev_warn_once(dev, "firmware refused an access to %s; see access_errors of each PMU\n",
			      block->name);
}

/* Returns the needs that remain, as bits. */
static unsigned long bf_pmc_poll_blocks(struct bf_pmc_chip *chip, enum bf_pmc_need least)
{
	struct bf_pmc_block *block;
	unsigned long needs = 0;

	list_for_each_entry(block, &chip->blocks, node) {
		needs |= BIT(bf_pmc_pool_tend(block, least));
		bf_pmc_poll_report(block);
	}
	return needs;
}

static void bf_pmc_poll_rearm(struct bf_pmc_chip *chip, unsigned long needs)
{
	if (needs & BIT(BF_PMC_NEEDS_POLL))
		bf_pmc_poll_arm(chip, BF_PMC_NEEDS_POLL);
	if (needs & BIT(BF_PMC_NEEDS_PATROL))
		bf_pmc_poll_arm(chip, BF_PMC_NEEDS_PATROL);
}

static enum hrtimer_restart bf_pmc_poll(struct hrtimer *timer)
{
	struct bf_pmc_chip *chip = container_of(timer, struct bf_pmc_chip, poll);
	unsigned long needs = bf_pmc_poll_blocks(chip, BF_PMC_NEEDS_POLL);

	/* A timer cannot be moved just as it fires. The patrol will try again. */
	if (needs & BIT(BF_PMC_NEEDS_POLL) && raw_smp_processor_id() != READ_ONCE(chip->owner.cpu))
		needs |= BIT(BF_PMC_NEEDS_PATROL);
	/* Not HRTIMER_RESTART: a new user may arm the timer while this runs. */
	bf_pmc_poll_rearm(chip, needs);
	return HRTIMER_NORESTART;
}

static void bf_pmc_patrol(struct work_struct *work)
{
	struct bf_pmc_chip *chip = container_of(work, struct bf_pmc_chip, patrol.work);
	unsigned long needs = bf_pmc_poll_blocks(chip, BF_PMC_NEEDS_PATROL);

	bf_pmc_poll_rearm(chip, needs);
	if (needs & BIT(BF_PMC_NEEDS_POLL))
		bf_pmc_poll_follow_owner(chip);
}

static void bf_pmc_patrol_queue(struct bf_pmc_chip *chip, unsigned long delay)
{
	/* Keeps the owner online. */
	preempt_disable();
	queue_delayed_work_on(READ_ONCE(chip->owner.cpu), system_freezable_wq, &chip->patrol,
			      delay);
	preempt_enable();
}

/* Leaves an armed timer alone, or frequent callers could put it off for ever. */
void bf_pmc_poll_arm(struct bf_pmc_chip *chip, enum bf_pmc_need need)
{
	if (need == BF_PMC_NEEDS_POLL && !hrtimer_is_queued(&chip->poll))
		hrtimer_start(&chip->poll, ktime_add_ns(ktime_get(), BF_PMC_POLL_NS), POLL_MODE);

	if (need == BF_PMC_NEEDS_PATROL)
		bf_pmc_patrol_queue(chip, BF_PMC_PATROL_NS / NSEC_PER_SEC * HZ);
}

struct bf_pmc_fetch {
	struct hrtimer *timer;
	bool again;
};

/* The timer is never cancelled meanwhile, so no delay here can hold up the poll. */
static void bf_pmc_poll_fetch(void *data)
{
	struct bf_pmc_fetch *fetch = data;

	/* If it is active all the same, it is running, and will rearm where it is. */
	fetch->again = !hrtimer_is_queued(fetch->timer);
	if (!fetch->again)
		hrtimer_start_expires(fetch->timer, POLL_MODE);
}

/* The poll starts on the CPU that armed it, which may be an isolated one. May sleep. */
void bf_pmc_poll_follow_owner(struct bf_pmc_chip *chip)
{
	struct bf_pmc_fetch fetch = { .timer = &chip->poll };

	/* If the owner has just gone offline, its successor will fetch the timer. */
	while (hrtimer_active(&chip->poll) &&
	       !smp_call_function_single(READ_ONCE(chip->owner.cpu), bf_pmc_poll_fetch, &fetch,
					 true) && fetch.again)
		usleep_range(100, 1000);
}

/* The patrol would wait for the old owner to wake, and then run there. May sleep. */
void bf_pmc_poll_owner_moved(struct bf_pmc_chip *chip)
{
	if (cancel_delayed_work(&chip->patrol)) {
		long left = READ_ONCE(chip->patrol.timer.expires) - jiffies;

		bf_pmc_patrol_queue(chip, max(left, 1L));
	}
	bf_pmc_poll_follow_owner(chip);
}

void bf_pmc_poll_init(struct bf_pmc_chip *chip)
{
	hrtimer_setup(&chip->poll, bf_pmc_poll, CLOCK_MONOTONIC, POLL_MODE);
	INIT_DEFERRABLE_WORK(&chip->patrol, bf_pmc_patrol);
}

/* All counters have been put, so only a run that began before that can arm the other timer. */
void bf_pmc_poll_exit(struct bf_pmc_chip *chip)
{
	hrtimer_cancel(&chip->poll);
	cancel_delayed_work_sync(&chip->patrol);
	hrtimer_cancel(&chip->poll);
}
