/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What the files of the pool share. Each calls only those listed before it.
 *
 * Three things are done to a block, all under its lock:
 *
 *   accumulate	read some counters, and add ordinary steps to their totals
 *   audit	read all counters and settings, and judge whatever is not ordinary
 *   program	make the registers count what the layout says
 *
 * To a client, whichever of them it takes to get a fresh total is an update.
 */
#ifndef BLUEFIELD_PMU_POOL_INTERNAL_H
#define BLUEFIELD_PMU_POOL_INTERNAL_H

#include <linux/mutex.h>
#include <linux/spinlock.h>
#include <linux/time64.h>

#include "../hw/hw.h"
#include "pool.h"

#define BF_PMC_POLL_NS		(250 * NSEC_PER_MSEC)
#define BF_PMC_SLOW_POLL_NS	(10 * NSEC_PER_SEC)

/* Where a count is judged by the time it took, this allows for the grain of the clock. */
#define BF_PMC_SLACK_NS		(10 * NSEC_PER_USEC)

struct bf_pmc_pool {
	struct bf_pmc_block *block;
	const struct bf_pmc_family *family;

	struct mutex open_lock;		/* for changing @state and @counters */
	enum bf_pmc_state state;
	struct bf_pmc_counter *counters;	/* an array, from the first attempt to open */
	u64 clock_hz;			/* 0 until asked for; under its clock source's lock */

	struct bf_pmc_flexible *flexible;

	raw_spinlock_t lock;		/* for the rest and the registers; a leaf */
	struct bf_pmc_layout layout;
	bool running;
	bool suspended;
	bool drops_writes;		/* it was open, but the last start did not read back */
	bool disturbed;			/* by another agent, and not yet started again */
	struct bf_pmc_counter *sentinel;
	s64 audited;			/* when the settings were last verified */
	s64 zeroed;			/* when a counter last started from zero */
	s64 checked;			/* that time, or that of the last check for a clear */
	s64 joined;			/* when the newest user began to count */
	s64 late_at;			/* when a late poll was last recorded */
};

/* What a block needs from the timers, in rising order. */
enum bf_pmc_need {
	BF_PMC_NEEDS_NOTHING,
	BF_PMC_NEEDS_SLOW_POLL,
	BF_PMC_NEEDS_POLL,
	BF_PMC_AUDIT_NONE,		/* more than any block needs */
};

/* lock.c */
unsigned long bf_pmc_lock(struct bf_pmc_pool *pool) __acquires(&pool->lock);
void bf_pmc_unlock(struct bf_pmc_pool *pool, unsigned long flags) __releases(&pool->lock);
bool bf_pmc_lock_held_here(void);

/* totals.c */
unsigned long bf_pmc_narrow(const struct bf_pmc_pool *pool);
int bf_pmc_read_raw(struct bf_pmc_pool *pool, unsigned int i, u64 *raw);
u64 bf_pmc_gain(const struct bf_pmc_counter *counter, u64 raw);
bool bf_pmc_could_gain(const struct bf_pmc_counter *counter, u64 gain);
bool bf_pmc_is_ordinary(const struct bf_pmc_counter *counter, u64 raw);
void bf_pmc_advance(struct bf_pmc_counter *counter, u64 gain, u64 raw, s64 now);
int bf_pmc_accumulate(struct bf_pmc_pool *pool, unsigned long which, s64 now);

/* interference.c */
void bf_pmc_invalidate(struct bf_pmc_pool *pool);
int bf_pmc_verify(struct bf_pmc_pool *pool, unsigned long which, unsigned long *retargeted);
void bf_pmc_note_interference(struct bf_pmc_pool *pool);
int bf_pmc_audit(struct bf_pmc_pool *pool);
void bf_pmc_post_sentinel(struct bf_pmc_pool *pool);
void bf_pmc_drop_sentinel(struct bf_pmc_pool *pool);

/* program.c */
int bf_pmc_program(struct bf_pmc_pool *pool);
void bf_pmc_stop(struct bf_pmc_pool *pool);

/* poll.c */
enum bf_pmc_need bf_pmc_need(const struct bf_pmc_pool *pool);
s64 bf_pmc_check_due(const struct bf_pmc_pool *pool);
enum bf_pmc_need bf_pmc_poll_block(struct bf_pmc_pool *pool, enum bf_pmc_need least,
				   s64 *check_due);

/* timers.c */
void bf_pmc_timers_arm(struct bf_pmc_chip *chip, enum bf_pmc_need need);
void bf_pmc_timers_arm_check(struct bf_pmc_chip *chip, s64 due);

#endif
