/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The pool hands out a block's counters as 64-bit totals that only grow. Each
 * client keeps its own baseline, so identical requests can share a counter, and
 * nobody can clear or stop another's count.
 */
#ifndef BLUEFIELD_PMU_POOL_H
#define BLUEFIELD_PMU_POOL_H

#include "../bluefield_pmu.h"

/* A client may look at @index, and with READ_ONCE() at @total. */
struct bf_pmc_counter {
	u64 total;
	unsigned int index;
	bool fast;			/* has been seen to count several times a cycle */
	u64 raw;			/* the last reading */
	s64 stamp;			/* the time just before it */
	u64 most;			/* that it has gained in one period of the poll */
	u64 period_total;		/* @total when the present period began */
	s64 period_stamp;		/* and the time then */
	struct bf_pmc_pool *pool;
};

/* A reference that can be put on a list, and so be offered back to the pool. */
struct bf_pmc_ref {
	struct bf_pmc_counter *counter;	/* NULL once the pool has taken it back */
	u64 total;			/* what it had reached by then */
	struct list_head node;
};

/* A client that uses counters only as long as no exchange needs them. */
struct bf_pmc_flexible {
	/* Gives up what it can and takes no more, or with @begin false carries on. May sleep. */
	void (*yield)(struct bf_pmc_flexible *flexible, bool begin);
};

enum bf_pmc_state {
	BF_PMC_UNUSED,			/* never touched */
	BF_PMC_OPEN,
	BF_PMC_CLOSED,			/* the firmware kept it from us when last tried */
};

/* A block has no counters to give until it has been opened. */
int bf_pmc_pool_open(struct bf_pmc_block *block);
int bf_pmc_pool_open_for_file(struct bf_pmc_block *block);
enum bf_pmc_state bf_pmc_pool_state(const struct bf_pmc_block *block);
bool bf_pmc_pool_has_closed(const struct bf_pmc_block *block);

struct bf_pmc_counter *bf_pmc_counter_get(struct bf_pmc_block *block, u16 config,
					  struct list_head *spare, u64 *total);
void bf_pmc_pool_new_user(struct bf_pmc_block *block);
int bf_pmc_pool_start(struct bf_pmc_block *block, unsigned long which);
int bf_pmc_counter_read(struct bf_pmc_counter *counter, u64 *total);
void bf_pmc_counter_put(struct bf_pmc_counter *counter);
void bf_pmc_pool_take_back(struct bf_pmc_block *block, struct list_head *refs);
void bf_pmc_pool_set_flexible(struct bf_pmc_block *block, struct bf_pmc_flexible *flexible);
int bf_pmc_pool_exchange(struct bf_pmc_block *block, struct bf_pmc_counter **held,
			 const u16 *wanted);
int bf_pmc_pool_update(struct bf_pmc_block *block, unsigned long which);
void bf_pmc_audit_chip(struct bf_pmc_chip *chip);
int bf_pmc_pool_peek(struct bf_pmc_block *block, u8 offset, u64 *value);
int bf_pmc_pool_clock_hz(struct bf_pmc_block *block, u64 *hz);

/*
 * Which counter counts what. A chained pair goes by its even counter. A layout
 * touches no hardware, so a client can fill one of its own to see what would fit.
 */
struct bf_pmc_layout {
	unsigned long present;
	unsigned long chainable;	/* even counters that can lead a pair */
	unsigned long used;
	unsigned long chained;
	unsigned long pending;		/* used, but not programmed yet */
	u16 config[BF_PMC_MAX_COUNTERS];
	u32 users[BF_PMC_MAX_COUNTERS];
};

void bf_pmc_layout_init(struct bf_pmc_layout *layout, const struct bf_pmc_block *block);
int bf_pmc_layout_get(struct bf_pmc_layout *layout, u16 config);
void bf_pmc_layout_put(struct bf_pmc_layout *layout, unsigned int index);

/* For the platform driver. */
int bf_pmc_pool_create(struct bf_pmc_block *block);
int bf_pmc_pool_survey(struct bf_pmc_block *block);
void bf_pmc_pool_suspend(struct bf_pmc_block *block);
void bf_pmc_pool_resume(struct bf_pmc_block *block);

int bf_pmc_timers_create(struct bf_pmc_chip *chip);
void bf_pmc_timers_move(struct bf_pmc_chip *chip, unsigned int cpu);
void bf_pmc_timers_fetch(struct bf_pmc_chip *chip);
void bf_pmc_timers_cancel(struct bf_pmc_chip *chip);

#endif
