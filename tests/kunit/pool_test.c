// SPDX-License-Identifier: GPL-2.0-only
/* Sharing, exchanges, the sentinel and suspend. */
#include "rig.h"

#define NONE	BF_PMC_NOTHING

static void sharers_keep_their_own_baselines(struct kunit *test)
{
	struct client early, late;
	const struct variant *v;

	for (v = rig_variants; v->n; v++) {
		rig_start_variant(v);
		client_open(&early, rig_event(0));
		rig_run(100 * MS);
		client_open(&late, rig_event(0));
		KUNIT_ASSERT_PTR_EQ(test, early.counter, late.counter);

		rig_run(100 * MS);
		CHECK_EXACT(&early);
		client_close(&early);
		rig_run(100 * MS);
		CHECK_EXACT(&late);
	}
}

static void a_full_block_still_shares(struct kunit *test)
{
	struct client first, client;
	const struct variant *v;
	unsigned int i;

	for (v = rig_variants; v->n; v++) {
		rig_start_variant(v);
		client_open(&first, rig_event(0));
		for (i = 1; i < v->n; i++)
			client_open(&client, rig_event(i));
		CHECK(client_try(&client, rig_event(v->n)), EQ, -ENOSPC);

		client_open(&client, rig_event(0));
		client_close(&first);
		CHECK(client_try(&first, rig_event(v->n)), EQ, -ENOSPC);
		client_close(&client);
		client_open(&client, rig_event(v->n));
		rig_run(MS);
		CHECK_EXACT(&client);
	}
}

static void neighbours_come_and_go_unnoticed(struct kunit *test)
{
	struct client held, other;
	const struct variant *v;
	unsigned int i;

	for (v = rig_variants; v->n; v++) {
		rig_start_variant(v);
		client_open(&held, rig_event(0));
		for (i = 1; i < 10; i++) {
			bool chain = bf_rig.block->chainable && i % 2;

			client_open(&other, rig_event(i) | (chain ? BF_PMC_CHAIN : 0));
			rig_run(90 * MS);
			CHECK_EXACT(&other);
			client_close(&other);
			rig_run(90 * MS);
		}
		CHECK_EXACT(&held);
		CHECK(bf_rig.block->interference, EQ, 0);
	}
}

static void spares_go_from_the_end_and_only_as_needed(struct kunit *test)
{
	struct fake *hw = rig_start(FAKE_PERFMON, 4, 0);
	struct client clients[4], fresh;
	struct bf_pmc_counter *counter;
	struct bf_pmc_ref refs[4];
	LIST_HEAD(spare);
	unsigned int i;
	u64 total, earned;

	for (i = 0; i < 4; i++) {
		client_open(&clients[i], i + 1);
		refs[i].counter = clients[i].counter;
		list_add_tail(&refs[i].node, &spare);
	}
	rig_run(100 * MS);
	earned = fake_truth(hw, 4) - clients[3].true_baseline;

	/* Sharing takes no room. */
	counter = bf_pmc_counter_get(bf_rig.block, 3, &spare, &total);
	KUNIT_ASSERT_PTR_EQ(test, counter, refs[2].counter);
	CHECK(!!refs[3].counter, EQ, true);
	bf_pmc_counter_put(counter);

	counter = bf_pmc_counter_get(bf_rig.block, 9, &spare, &total);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, counter);
	CHECK(bf_pmc_pool_start(bf_rig.block, BIT(counter->index)), EQ, 0);
	client_adopt(&fresh, counter, 9);
	CHECK(!!refs[3].counter, EQ, false);
	CHECK(!!refs[2].counter, EQ, true);
	CHECK(refs[3].total - clients[3].baseline, EQ, earned);

	rig_run(SECOND);
	CHECK_EXACT(&fresh);
	client_close(&fresh);
	for (i = 0; i < 3; i++) {
		CHECK_EXACT(&clients[i]);
		client_close(&clients[i]);
	}
	CHECK(fake_counting(hw), EQ, false);
}

static struct client *interrupted;
static int interrupted_err;
static u64 interrupted_total;

static void read_from_an_nmi(struct fake *hw)
{
	interrupted_err = bf_pmc_counter_read(interrupted->counter, &interrupted_total);
}

static void a_read_within_a_read_gets_the_last_total(struct kunit *test)
{
	struct fake *hw = rig_start(FAKE_PERFMON, 4, 0);
	struct client client;
	u64 last;

	client_open(&client, 1);
	rig_run(MS);
	CHECK_EXACT(&client);
	last = client.last;
	rig_stall(MS);

	interrupted = &client;
	fake_intrude(hw, read_from_an_nmi, 1);
	CHECK_EXACT(&client);
	CHECK(interrupted_err, EQ, -EBUSY);
	CHECK(interrupted_total, EQ, last);
}

#define EXCHANGE(held, ...) bf_pmc_pool_exchange(bf_rig.block, held, (const u16[]){ __VA_ARGS__ })

static void an_exchange_reuses_what_it_gives_up(struct kunit *test)
{
	static const enum fake_model models[] = { FAKE_PERFMON, FAKE_L3, FAKE_CRSPACE };
	struct client kept, fresh;
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(models); i++) {
		struct fake *hw = rig_start(models[i], 4, 0);
		struct bf_pmc_counter *held[4] = {};

		CHECK(EXCHANGE(held, 1, 2, 3, 4), EQ, 0);
		client_adopt(&kept, held[1], 2);
		rig_run(100 * MS);

		CHECK(EXCHANGE(held, 5, 2, 6, 7), EQ, 0);
		KUNIT_ASSERT_PTR_EQ(test, held[1], kept.counter);
		client_adopt(&fresh, held[3], 7);
		rig_run(SECOND);
		CHECK_EXACT(&kept);
		CHECK_EXACT(&fresh);

		CHECK(EXCHANGE(held, NONE, NONE, NONE, NONE), EQ, 0);
		CHECK(held[0] || held[1] || held[2] || held[3], EQ, false);
		CHECK(fake_counting(hw), EQ, false);
	}
}

static void an_exchange_that_does_not_fit_changes_nothing(struct kunit *test)
{
	struct fake *hw = rig_start(FAKE_CRSPACE, 4, 0);
	struct bf_pmc_counter *held[4] = {}, *before[4];
	struct client other, kept;
	unsigned long writes;

	client_open(&other, 9);
	CHECK(EXCHANGE(held, 1, NONE, NONE, NONE), EQ, 0);
	client_adopt(&kept, held[0], 1);
	memcpy(before, held, sizeof(held));
	writes = hw->writes;

	CHECK(EXCHANGE(held, 2, 3, 4, 5), EQ, -ENOSPC);
	CHECK(memcmp(before, held, sizeof(held)), EQ, 0);
	CHECK(hw->writes, EQ, writes);
	rig_run(SECOND);
	CHECK_EXACT(&other);
	CHECK_EXACT(&kept);

	/* Sharing makes the room. */
	CHECK(EXCHANGE(held, 2, 3, 4, 9), EQ, 0);
	KUNIT_ASSERT_PTR_EQ(test, held[3], other.counter);
	CHECK(EXCHANGE(held, NONE, NONE, NONE, NONE), EQ, 0);
	rig_run(SECOND);
	CHECK_EXACT(&other);
}

static void an_exchange_leaves_fresh_totals(struct kunit *test)
{
	struct fake *hw = rig_start(FAKE_PERFMON, 4, 0);
	struct bf_pmc_counter *held[4] = {};
	struct client other;

	client_open(&other, 9);
	rig_run(100 * MS);
	CHECK(EXCHANGE(held, 9, NONE, NONE, NONE), EQ, 0);
	fake_refuse(hw, FAULT_ONWARDS, 0);
	CHECK(client_read(&other), EQ, -EIO);
	CHECK(other.last - other.baseline, EQ, client_truth(&other));
}

static void the_sentinel_serves_only_narrow_counters(struct kunit *test)
{
	struct fake *hw = rig_start(FAKE_CRSPACE, 8, 0);
	struct client narrow, wide;

	client_open(&wide, BF_PMC_CHAIN | 1);
	CHECK(!!bf_rig.block->pool->sentinel, EQ, false);
	client_open(&narrow, 2);
	CHECK(!!bf_rig.block->pool->sentinel, EQ, true);
	client_close(&narrow);
	CHECK(!!bf_rig.block->pool->sentinel, EQ, false);
	client_close(&wide);
	CHECK(fake_counting(hw), EQ, false);
}

static void the_sentinel_gives_way_and_comes_back(struct kunit *test)
{
	struct client narrow, wide;

	rig_start(FAKE_CRSPACE, 4, 0);
	client_open(&narrow, 1);
	client_open(&wide, BF_PMC_CHAIN | 2);
	CHECK(!!bf_rig.block->pool->sentinel, EQ, false);
	rig_run(SECOND);
	CHECK_EXACT(&wide);

	client_close(&wide);
	rig_run(250 * MS);
	CHECK(!!bf_rig.block->pool->sentinel, EQ, true);
	CHECK_EXACT(&narrow);
}

static void the_sentinel_shares_with_a_client(struct kunit *test)
{
	struct client narrow, clock, other;

	rig_start(FAKE_CRSPACE, 4, 0);
	client_open(&narrow, 1);
	rig_run(100 * MS);
	client_open(&clock, CHAINED_CLOCK);
	KUNIT_ASSERT_PTR_EQ(test, clock.counter, bf_rig.block->pool->sentinel);

	CHECK(client_try(&other, BF_PMC_CHAIN | 2), EQ, -ENOSPC);
	rig_run(SECOND);
	client_close(&narrow);
	rig_run(SECOND);
	CHECK_EXACT(&clock);
	client_close(&clock);
	CHECK(fake_counting(bf_rig.hw), EQ, false);
}

static void counts_go_on_after_a_suspend(struct kunit *test)
{
	const struct variant *v;
	struct client client;

	for (v = rig_variants; v->n; v++) {
		struct fake *hw = rig_start_variant(v);
		u64 awake;

		client_open(&client, rig_event(0));
		rig_run(1100 * MS);
		bf_pmc_pool_suspend(bf_rig.block);
		awake = client_truth(&client);

		rig_run(60 * SECOND);
		fake_lose_power(hw);
		client.true_baseline += client_truth(&client) - awake;

		bf_pmc_pool_resume(bf_rig.block);
		rig_run(5 * SECOND);
		CHECK_EXACT(&client);
		CHECK(bf_rig.block->interference, EQ, 0);
		CHECK(bf_rig.block->late_polls, EQ, 0);
	}
}

static void a_suspended_block_is_not_touched(struct kunit *test)
{
	struct client client, other;
	const struct variant *v;

	for (v = rig_variants; v->n; v++) {
		struct fake *hw = rig_start_variant(v);
		unsigned long accesses;

		client_open(&client, rig_event(0));
		bf_pmc_pool_suspend(bf_rig.block);
		accesses = hw->accesses;

		rig_run(30 * SECOND);
		CHECK(bf_rig.poll_at, EQ, 0);
		CHECK(client_read(&client), LT, 0);
		CHECK(client_try(&other, rig_event(0)), LT, 0);
		CHECK(client_try(&other, rig_event(1)), LT, 0);
		client_close(&client);
		bf_pmc_pool_resume(bf_rig.block);
		CHECK(hw->accesses, EQ, accesses);
	}
}

static struct kunit_case cases[] = {
	KUNIT_CASE(sharers_keep_their_own_baselines),
	KUNIT_CASE(a_full_block_still_shares),
	KUNIT_CASE(neighbours_come_and_go_unnoticed),
	KUNIT_CASE(spares_go_from_the_end_and_only_as_needed),
	KUNIT_CASE(a_read_within_a_read_gets_the_last_total),
	KUNIT_CASE(an_exchange_reuses_what_it_gives_up),
	KUNIT_CASE(an_exchange_that_does_not_fit_changes_nothing),
	KUNIT_CASE(an_exchange_leaves_fresh_totals),
	KUNIT_CASE(the_sentinel_serves_only_narrow_counters),
	KUNIT_CASE(the_sentinel_gives_way_and_comes_back),
	KUNIT_CASE(the_sentinel_shares_with_a_client),
	KUNIT_CASE(counts_go_on_after_a_suspend),
	KUNIT_CASE(a_suspended_block_is_not_touched),
	{ }
};

RIG_SUITE(pool, cases);
