// SPDX-License-Identifier: GPL-2.0-only
/* Another agent at the same registers. It may cost counts, but must not add any. */
#include "rig.h"

/* The incident is counted, little is lost, and what follows is exact. */
static void check_recovery(struct client *client, u64 lost_ns)
{
	CHECK(client_error(client), LE, 0);
	CHECK(-client_error(client), LE, client_gain(client, lost_ns));
	CHECK(bf_rig.block->interference, GE, 1);
	client_restart(client);
	rig_run(3 * SECOND);
	CHECK_EXACT(client);
}

static void check_clear(enum fake_model model, unsigned long quirks, u16 config, u64 after)
{
	struct fake *hw = rig_start(model, 4, quirks);
	struct client client;

	rig_step("config %#x, cleared after %llu ms", config, after / MS);
	client_open(&client, config);
	rig_run(after);
	fake_clear(hw);
	rig_run(11 * SECOND);
	CHECK(bf_rig.block->interference, EQ, 1);
	check_recovery(&client, client.config & BF_PMC_CHAIN || model != FAKE_CRSPACE ?
			       after : SECOND / 2);
}

/* Whatever the 32-bit counter held, even if a wrap would explain it. */
static void the_sentinel_tells_a_clear_from_a_wrap(struct kunit *test)
{
	u64 after;

	for (after = 600 * MS; after < 3 * SECOND; after += 170 * MS)
		check_clear(FAKE_CRSPACE, 0, 0xaa, after);
}

static void a_clear_of_a_wide_counter_is_no_wrap(struct kunit *test)
{
	check_clear(FAKE_L3, 0, 0x3f, 35 * SECOND);
	check_clear(FAKE_PCIE, 0, 0x60, 35 * SECOND);
	check_clear(FAKE_CRSPACE, ODD_LOW, BF_PMC_CHAIN | 0xaa, 35 * SECOND);
}

static void a_clear_is_no_wrap_if_there_was_no_time_for_one(struct kunit *test)
{
	check_clear(FAKE_PERFMON, ONLY_32_BITS, 0x40, 2100 * MS);
	check_clear(FAKE_CRSPACE, NO_CHAIN, 0x01, 2100 * MS);
	check_clear(FAKE_CRSPACE, NO_CHAIN, BF_PMC_CLOCK, 1100 * MS);
}

/* Whatever the moment, the counter has no time to pass its last reading again. */
static void an_early_clear_is_seen(struct kunit *test)
{
	u64 after;

	for (after = 2 * MS; after < 20 * SECOND; after += after / 5) {
		check_clear(FAKE_L3, 0, 0x3f, after);
		check_clear(FAKE_CRSPACE, 0, BF_PMC_CHAIN | 0xaa, after);
		if (after > SECOND / 2)
			continue;
		check_clear(FAKE_CRSPACE, 0, 0xaa, after);
		check_clear(FAKE_PERFMON, 0, 0x40, after);
	}
}

static void the_checks_for_an_early_clear_die_away(struct kunit *test)
{
	const struct variant *v;
	struct client client;

	for (v = rig_variants; v->n; v++) {
		rig_start_variant(v);
		client_open(&client, rig_event(0));
		rig_run(60 * SECOND);
		CHECK(bf_rig.checks, LE, 30);
		bf_rig.checks = 0;
		rig_run(3600 * SECOND);
		CHECK(bf_rig.checks, LE, 12);
	}
}

/* Counts 20 million a second, and is cleared when it is @margin short of wrapping. */
static void check_clear_near_wrap(enum fake_model model, unsigned long quirks, u64 margin)
{
	struct fake *hw = rig_start(model, 4, quirks);
	struct client client;

	rig_step("%llu short of the wrap", margin);
	fake_set_rate(hw, 1, PER_NS / 50);
	client_open(&client, 1);
	rig_run((BIT_ULL(32) - margin) * 50);
	fake_clear(hw);
	rig_run(SECOND);
	check_recovery(&client, SECOND / 2);
}

static void a_clear_is_no_wrap_if_that_takes_a_rate_never_seen(struct kunit *test)
{
	u64 margin;

	for (margin = 25000000; margin < BIT_ULL(32); margin *= 3) {
		check_clear_near_wrap(FAKE_PERFMON, ONLY_32_BITS, margin);
		check_clear_near_wrap(FAKE_CRSPACE, NO_CHAIN, margin);
	}
}

/* A burst of 100 times the usual traffic takes a counter to @beyond its wrap. */
static void check_burst_over_wrap(u64 beyond, bool known, bool neighbour)
{
	struct fake *hw = rig_start(FAKE_PERFMON, 4, ONLY_32_BITS);
	const u64 burst = 500000000;
	struct client client, other;

	fake_set_rate(hw, 1, PER_NS / 50);
	client_open(&client, 1);
	if (neighbour)
		client_open(&other, 2);
	rig_run(SECOND);
	if (known)
		fake_add(hw, 1, burst);
	rig_run((BIT_ULL(32) - burst - client_truth(&client)) * 50);
	CHECK_EXACT(&client);
	fake_add(hw, 1, burst + beyond);
	rig_run(SECOND);
	CHECK_EXACT(&client);
	CHECK(bf_rig.block->interference, EQ, 0);
}

static void a_burst_over_a_wrap_is_no_clear(struct kunit *test)
{
	check_burst_over_wrap(20000000, false, false);
	check_burst_over_wrap(1, true, false);
	check_burst_over_wrap(1, false, true);
}

static void a_slow_counter_betrays_the_clear_of_a_fast_one(struct kunit *test)
{
	struct fake *hw = rig_start(FAKE_CRSPACE, 4, NO_CHAIN);
	struct client fast, slow;

	client_open(&fast, 0xaa);
	client_open(&slow, 0x01);
	rig_run(1400 * MS);
	fake_clear(hw);
	rig_run(SECOND);
	check_recovery(&fast, SECOND / 2);
}

static void a_reader_can_be_the_first_to_see_a_clear(struct kunit *test)
{
	struct fake *hw = rig_start(FAKE_CRSPACE, 4, 0);
	struct client client;

	client_open(&client, 0xaa);
	rig_run(1500 * MS);
	fake_clear(hw);
	rig_run(200 * MS);
	CHECK_EXACT(&client);
	CHECK(bf_rig.block->interference, EQ, 1);
}

static void a_clear_just_after_an_exchange_is_no_wrap(struct kunit *test)
{
	struct fake *hw = rig_start(FAKE_CRSPACE, 4, 0);
	const u16 wanted[4] = { 0xab, BF_PMC_NOTHING, BF_PMC_NOTHING, BF_PMC_NOTHING };
	struct bf_pmc_counter *held[4] = {};
	struct client client;

	client_open(&client, 0xaa);
	rig_run(1000 * MS);
	CHECK(bf_pmc_pool_exchange(bf_rig.block, held, wanted), EQ, 0);
	rig_run(10 * MS);
	fake_clear(hw);
	rig_run(SECOND);
	check_recovery(&client, SECOND / 2);
}

static void a_clear_during_a_poll_is_no_wrap(struct kunit *test)
{
	struct client below, filler, above;
	unsigned int position;

	for (position = 0; ; position++) {
		struct fake *hw = rig_start(FAKE_CRSPACE, 8, 0);

		/* The sentinel gets the pair between them. */
		rig_step("access %u", position);
		client_open(&below, 0xaa);
		client_open(&filler, 0xab);
		client_open(&above, 0xac);
		rig_run(SECOND);

		fake_intrude(hw, fake_clear, position);
		rig_run(250 * MS);
		if (hw->intruder)
			break;
		rig_run(SECOND);
		CHECK(client_error(&above), LE, 0);
		check_recovery(&below, SECOND / 2);
	}
	CHECK(position, GE, 6);
}

static void check_intruder(void (*intruder)(struct fake *hw))
{
	const struct variant *v;
	struct client client;

	for (v = rig_variants; v->n; v++) {
		struct fake *hw = rig_start_variant(v);
		u64 period = v->model == FAKE_L3 ? 10 * SECOND : 250 * MS;

		if (v->model == FAKE_PCIE)
			continue;
		client_open(&client, rig_event(0));
		rig_run(5 * period + MS);
		intruder(hw);
		rig_run(period);
		CHECK(bf_rig.block->interference, EQ, 1);
		check_recovery(&client, period);
	}
}

static void a_stopped_block_is_restarted(struct kunit *test)
{
	check_intruder(fake_stop);
}

static void a_reset_block_is_programmed_again(struct kunit *test)
{
	check_intruder(fake_lose_power);
}

static void retarget_all(struct fake *hw)
{
	unsigned int i;

	for (i = 0; i < hw->n; i++)
		fake_retarget(hw, i, hw->model == FAKE_L3 ? 0x3e : 0xfe);
}

static void another_event_is_not_counted_as_ours(struct kunit *test)
{
	check_intruder(retarget_all);
}

static void check_setting(enum fake_model model, u16 config, u32 offset, u32 flip)
{
	struct fake *hw = rig_start(model, 4, 0);
	struct client client;

	rig_step("bits %#x at %#x", flip, offset);
	client_open(&client, config);
	rig_run(SECOND);
	fake_poke(hw, offset, fake_peek(hw, offset) ^ flip);
	rig_run(10 * SECOND);
	check_recovery(&client, 10 * SECOND);
}

static void changed_modes_and_filters_are_put_back(struct kunit *test)
{
	check_setting(FAKE_CRSPACE, 1, 0x08, BIT(0));
	check_setting(FAKE_CRSPACE, 1, 0x0c, BIT(0));
	check_setting(FAKE_CRSPACE, BF_PMC_CLOCK, 0x0c, BIT(0));
	check_setting(FAKE_CRSPACE, BF_PMC_CHAIN | 1, 0x08, BIT(0));
	check_setting(FAKE_L3, 1, 0x00, BIT(16));
	check_setting(FAKE_L3, 1, 0x00, BIT(31));
	check_setting(FAKE_L3, 1, 0x04, BIT(12));
	check_setting(FAKE_L3, 1, 0x08, BIT(15));
}

/* The high word then counts by itself, and each of its counts looks like 2^32. */
static void a_broken_chain_is_no_spike_for_a_reader(struct kunit *test)
{
	struct fake *hw = rig_start(FAKE_CRSPACE, 4, 0);
	struct client client;

	client_open(&client, BF_PMC_CHAIN | 1);
	rig_run(SECOND);
	fake_poke(hw, 0x08, BIT(30));
	rig_run(SECOND);
	check_recovery(&client, 2 * SECOND);
}

static void a_block_that_closes_for_a_while_is_no_spike(struct kunit *test)
{
	const struct variant *v;
	struct client client;

	for (v = rig_variants; v->n; v++) {
		struct fake *hw = rig_start_variant(v);

		/* A small PCIe count that comes back looks like traffic after a clear. */
		client_open(&client, rig_event(0));
		rig_run(v->model == FAKE_PCIE ? 3600 * SECOND : SECOND);
		CHECK_EXACT(&client);

		hw->closed = true;
		rig_run(100 * MS);
		client_read(&client);
		hw->closed = false;
		rig_run(SECOND);
		check_recovery(&client, 1100 * MS);
	}
}

/* Nothing else looks at the settings within a slow poll's ten seconds. */
static void a_restart_for_a_neighbour_does_not_hide_a_stop(struct kunit *test)
{
	struct fake *hw = rig_start(FAKE_L3, 5, 0);
	struct client client, other;

	client_open(&client, 1);
	rig_run(SECOND);
	fake_stop(hw);
	rig_run(SECOND);
	client_open(&other, 2);
	rig_run(20 * SECOND);
	check_recovery(&client, SECOND);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(the_sentinel_tells_a_clear_from_a_wrap),
	KUNIT_CASE(a_clear_of_a_wide_counter_is_no_wrap),
	KUNIT_CASE(a_clear_is_no_wrap_if_there_was_no_time_for_one),
	KUNIT_CASE(an_early_clear_is_seen),
	KUNIT_CASE(the_checks_for_an_early_clear_die_away),
	KUNIT_CASE(a_clear_is_no_wrap_if_that_takes_a_rate_never_seen),
	KUNIT_CASE(a_burst_over_a_wrap_is_no_clear),
	KUNIT_CASE(a_slow_counter_betrays_the_clear_of_a_fast_one),
	KUNIT_CASE(a_reader_can_be_the_first_to_see_a_clear),
	KUNIT_CASE(a_clear_just_after_an_exchange_is_no_wrap),
	KUNIT_CASE(a_clear_during_a_poll_is_no_wrap),
	KUNIT_CASE(a_stopped_block_is_restarted),
	KUNIT_CASE(a_reset_block_is_programmed_again),
	KUNIT_CASE(another_event_is_not_counted_as_ours),
	KUNIT_CASE(changed_modes_and_filters_are_put_back),
	KUNIT_CASE(a_broken_chain_is_no_spike_for_a_reader),
	KUNIT_CASE(a_block_that_closes_for_a_while_is_no_spike),
	KUNIT_CASE(a_restart_for_a_neighbour_does_not_hide_a_stop),
	{ }
};

RIG_SUITE(interference, cases);
