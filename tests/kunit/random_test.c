// SPDX-License-Identifier: GPL-2.0-only
/*
 * Seeded random operations against a reference, which knows the true totals and
 * which counters the clients hold, and nothing of the pool's own state.
 */
#include <linux/prandom.h>

#include "rig.h"

#define CLIENTS		40
#define STEPS		400
#define SEEDS		4	/* for each variant; half of them with refused accesses */

struct world {
	struct rnd_state random;
	unsigned int n;
	bool faulty;		/* the present operation may meet a refusal */
	/* The clients that get and put, and then one for each slot of an exchange. */
	struct client client[CLIENTS + 32];
	unsigned int clients;
	struct bf_pmc_counter *held[32];
};

/* The first client from @c on that holds a counter, or NULL. */
static struct client *holder(struct world *w, struct client *c)
{
	for (; c < w->client + ARRAY_SIZE(w->client); c++) {
		if (c->counter)
			return c;
	}
	return NULL;
}

static u32 below(struct world *w, u32 limit)
{
	return prandom_u32_state(&w->random) % limit;
}

/* Few enough to be shared often, and enough to fill the block. */
static u16 any_config(struct world *w, bool may_chain)
{
	u16 config = rig_event(below(w, w->n + 2));

	if (bf_rig.hw->model != FAKE_CRSPACE)
		return config;
	if (!below(w, 8))
		config = BF_PMC_CLOCK;
	return may_chain && !below(w, 4) ? config | BF_PMC_CHAIN : config;
}

static unsigned long footprint(const struct client *c)
{
	return (c->config & BF_PMC_CHAIN ? 3UL : 1UL) << c->counter->index;
}

/* The counters that clients hold. Equal requests must coincide, and no others overlap. */
static unsigned long occupied(struct world *w)
{
	const struct client *owner[32] = {};
	unsigned long taken = 0;
	struct client *c;
	unsigned int i;

	for (c = holder(w, w->client); c; c = holder(w, c + 1)) {
		if (owner[c->counter->index]) {
			CHECK(c->config, EQ, owner[c->counter->index]->config);
			continue;
		}
		for_each_counter(i, taken)
			CHECK(owner[i] && owner[i]->config == c->config, EQ, false);
		CHECK(taken & footprint(c), EQ, 0);
		taken |= footprint(c);
		owner[c->counter->index] = c;
	}
	CHECK(taken >> w->n, EQ, 0);
	return taken;
}

static bool fits(struct world *w, u16 config)
{
	unsigned long taken = occupied(w);
	struct client *c;
	unsigned int i;

	for (c = holder(w, w->client); c; c = holder(w, c + 1)) {
		if (c->config == config)
			return true;
	}
	if (!(config & BF_PMC_CHAIN))
		return hweight_long(taken) < w->n;
	for_each_counter(i, bf_rig.block->chainable) {
		if (!(taken & 3UL << i))
			return true;
	}
	return false;
}

static void open_or_close(struct world *w)
{
	struct client *c = &w->client[below(w, w->clients)];
	u16 config = any_config(w, true);
	int expected, err;

	if (c->counter) {
		client_close(c);
		return;
	}
	expected = fits(w, config) ? 0 : -ENOSPC;
	err = client_try(c, config);
	if (!(w->faulty && err == -EIO))
		CHECK(err, EQ, expected);
}

static void read_one(struct world *w)
{
	struct client *c = &w->client[below(w, w->clients)];

	if (!c->counter)
		return;
	if (!w->faulty)
		CHECK_EXACT(c);
	else if (!client_read(c))
		CHECK(c->last - c->baseline, EQ, client_truth(c));
}

/* Counters needed by the other clients and by @wanted together. */
static unsigned int demand(struct world *w, const u16 *wanted)
{
	DECLARE_BITMAP(seen, 1024) = {};
	unsigned int i, sum = 0;

	for (i = 0; i < w->clients; i++) {
		if (w->client[i].counter && !__test_and_set_bit(w->client[i].config, seen))
			sum += w->client[i].config & BF_PMC_CHAIN ? 2 : 1;
	}
	for (i = 0; i < w->n; i++)
		sum += wanted[i] != BF_PMC_NOTHING && !__test_and_set_bit(wanted[i], seen);
	return sum;
}

static void exchange(struct world *w)
{
	struct client *slot = &w->client[CLIENTS];
	unsigned int i, share = below(w, 4);
	u16 wanted[32];
	int err;

	for (i = 0; i < w->n; i++) {
		if (below(w, 4) >= share)
			wanted[i] = BF_PMC_NOTHING;
		else
			wanted[i] = slot[i].counter && below(w, 2) ? slot[i].config :
								     any_config(w, false);
	}
	err = bf_pmc_pool_exchange(bf_rig.block, w->held, wanted);
	if (!(w->faulty && err == -EIO))
		CHECK(err, EQ, demand(w, wanted) <= w->n ? 0 : -ENOSPC);

	fake_refuse(bf_rig.hw, FAULT_NONE, 0);
	for (i = 0; i < w->n; i++) {
		if (err || (slot[i].counter && slot[i].config == wanted[i]))
			CHECK(w->held[i] == slot[i].counter, EQ, true);
		else if (wanted[i] != BF_PMC_NOTHING)
			client_adopt(&slot[i], w->held[i], wanted[i]);
		else
			slot[i].counter = NULL;
		CHECK(!w->held[i], EQ, !slot[i].counter);
	}
}

static void suspend(struct world *w)
{
	struct client *c;

	/* A refused last read would lose counts by design. */
	fake_refuse(bf_rig.hw, FAULT_NONE, 0);
	bf_pmc_pool_suspend(bf_rig.block);
	for (c = holder(w, w->client); c; c = holder(w, c + 1))
		c->true_baseline -= fake_truth(bf_rig.hw, client_source(c));
	rig_run(below(w, 20000) * MS);
	if (below(w, 2))
		fake_lose_power(bf_rig.hw);
	for (c = holder(w, w->client); c; c = holder(w, c + 1))
		c->true_baseline += fake_truth(bf_rig.hw, client_source(c));
	bf_pmc_pool_resume(bf_rig.block);
}

static void step(struct world *w)
{
	u32 dice = below(w, 100);

	if (dice < 45)
		open_or_close(w);
	else if (dice < 65)
		read_one(w);
	else if (dice < 88)
		rig_run(below(w, 400 * MS));
	else if (dice < 93)
		fake_set_rate(bf_rig.hw, rig_event(below(w, w->n)), below(w, 4 * PER_NS));
	else if (dice < 98)
		exchange(w);
	else
		suspend(w);
}

static void finish(struct world *w)
{
	struct client *c;

	occupied(w);
	for (c = holder(w, w->client); c; c = holder(w, c + 1))
		CHECK_EXACT(c);
	for (c = holder(w, w->client); c; c = holder(w, c + 1))
		client_close(c);
	CHECK(bf_rig.block->pool->layout.used, EQ, 0);
	CHECK(bf_rig.block->interference, EQ, 0);
	CHECK(bf_rig.block->late_polls, EQ, 0);
	CHECK(bf_rig.block->access_errors, EQ, bf_rig.hw->refused);
}

static void play(struct world *w, const struct variant *v, unsigned int seed, bool faults)
{
	struct fake *hw = rig_start_variant(v);
	unsigned int i;

	memset(w, 0, sizeof(*w));
	prandom_seed_state(&w->random, 0x9e3779b97f4a7c15 * seed);
	w->n = v->n;
	/* From a block that is often idle to one that is mostly full. */
	w->clients = seed % 2 ? min_t(unsigned int, 3 * v->n, CLIENTS) : 3;

	for (i = 0; i < STEPS; i++) {
		rig_step("seed %u, step %u", seed, i);
		w->faulty = faults && !below(w, 4);
		if (w->faulty)
			fake_refuse(hw, FAULT_ONCE + below(w, 3), below(w, 16));
		step(w);
		fake_refuse(hw, FAULT_NONE, 0);
		/* Before any time passes, so that even a restart loses nothing. */
		if (w->faulty)
			rig_poll(BF_PMC_NEEDS_POLL);
	}
	finish(w);
}

static void play_all(struct kunit *test, enum fake_model model)
{
	struct world *w = kunit_kzalloc(test, sizeof(*w), GFP_KERNEL);
	const struct variant *v;
	unsigned int i;

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, w);
	for (v = rig_variants; v->n; v++) {
		for (i = 0; i < SEEDS && v->model == model; i++)
			play(w, v, SEEDS * (v - rig_variants) + i + 1, i >= SEEDS / 2);
	}
}

static void perfmon(struct kunit *test)
{
	play_all(test, FAKE_PERFMON);
}

static void l3(struct kunit *test)
{
	play_all(test, FAKE_L3);
}

static void pcie(struct kunit *test)
{
	play_all(test, FAKE_PCIE);
}

static void crspace(struct kunit *test)
{
	play_all(test, FAKE_CRSPACE);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(perfmon),
	KUNIT_CASE(l3),
	KUNIT_CASE(pcie),
	KUNIT_CASE(crspace),
	{ }
};

RIG_SUITE(random, cases);
