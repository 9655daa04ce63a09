// SPDX-License-Identifier: GPL-2.0-only
/* Wraps, the poll that catches them, and polls that come too late. */
#include "rig.h"

static void check_no_incident(void)
{
	CHECK(bf_rig.block->late_polls, EQ, 0);
	CHECK(bf_rig.block->interference, EQ, 0);
}

static void wraps_need_no_reader(struct kunit *test)
{
	const struct variant *v;
	struct client client;

	for (v = rig_variants; v->n; v++) {
		fake_set_rate(rig_start_variant(v), rig_event(0), 4 * PER_NS);
		client_open(&client, rig_event(0));
		rig_run(10 * SECOND);
		CHECK(client_count(&client), EQ, 40000000000);
		check_no_incident();
	}
}

static void an_hour_takes_four_polls_a_second(struct kunit *test)
{
	struct client client;

	rig_start(FAKE_CRSPACE, 2, 0);
	client_open(&client, BF_PMC_CLOCK);
	rig_run(3600 * SECOND);
	CHECK(client_count(&client), EQ, 7200000000000);
	CHECK(bf_rig.polls, LE, 4 * 3600);
	check_no_incident();
}

static void crspace_follows_several_counts_a_cycle(struct kunit *test)
{
	struct client client;

	fake_set_rate(rig_start(FAKE_CRSPACE, 4, 0), 1, 16 * PER_NS);
	client_open(&client, 1);
	rig_run(20 * SECOND);
	CHECK_EXACT(&client);
	check_no_incident();
}

/* Brings the register to just below each edge, and steps over it count by count. */
static void reads_across_bits_31_and_32(struct kunit *test)
{
	const struct variant *v;
	struct client client;
	unsigned int edge, i;

	for (v = rig_variants; v->n; v++) {
		struct fake *hw = rig_start_variant(v);
		u16 event = rig_event(0);

		fake_set_rate(hw, event, 0);
		client_open(&client, event);
		for (edge = 1; edge <= 4; edge++) {
			rig_stall(900 * MS);
			fake_add(hw, event, edge * BIT_ULL(31) - 2 - client_truth(&client));
			for (i = 0; i < 4; i++) {
				rig_step("edge %u, step %u", edge, i);
				CHECK_EXACT(&client);
				fake_add(hw, event, 1);
			}
			rig_run(0);
		}
		check_no_incident();
	}
}

static void cross_bit_56(enum fake_model model, unsigned int n, unsigned long quirks, u16 flags)
{
	struct fake *hw = rig_start(model, n, quirks);
	struct client client;
	unsigned int i;

	/* A steady rate would overflow the fake's arithmetic over these years. */
	fake_set_rate(hw, FAKE_CLOCK, 0);
	fake_set_rate(hw, rig_event(0), 0);
	client_open(&client, rig_event(0) | flags);
	for (i = 0; i < 20; i++) {
		rig_stall(BIT_ULL(52));
		fake_add(hw, rig_event(0), BIT_ULL(54) - 12345);
		rig_run(0);
	}
	CHECK_EXACT(&client);
	check_no_incident();
}

static void wide_counters_pass_56_bits(struct kunit *test)
{
	cross_bit_56(FAKE_L3, 5, 0, 0);
	cross_bit_56(FAKE_L3, 5, HIGH_JUNK, 0);
	cross_bit_56(FAKE_PCIE, 10, 0, 0);
	cross_bit_56(FAKE_PCIE, 10, DIRTY, 0);
	cross_bit_56(FAKE_PCIE, 10, SATURATES, 0);
	cross_bit_56(FAKE_CRSPACE, 4, 0, BF_PMC_CHAIN);
}

static void check_never_polled(enum fake_model model, unsigned int n, u16 flags)
{
	struct client client;

	rig_start(model, n, 0);
	client_open(&client, rig_event(0) | flags);
	rig_run(60 * SECOND);
	rig_stall(3600 * SECOND);
	CHECK_EXACT(&client);
	CHECK(bf_rig.polls, EQ, 0);
	check_no_incident();
}

static void wide_counters_need_no_poll(struct kunit *test)
{
	check_never_polled(FAKE_L3, 5, 0);
	check_never_polled(FAKE_PCIE, 10, 0);
	check_never_polled(FAKE_CRSPACE, 4, BF_PMC_CHAIN);
}

static void the_timers_retire_after_their_last_user(struct kunit *test)
{
	struct client narrow, wide;

	rig_start(FAKE_CRSPACE, 8, 0);
	CHECK(bf_rig.poll_at || bf_rig.slow_poll_at, EQ, false);
	client_open(&narrow, 1);
	client_open(&wide, BF_PMC_CHAIN | 2);
	rig_run(SECOND);

	client_close(&narrow);
	rig_run(250 * MS);
	CHECK(bf_rig.poll_at, EQ, 0);
	CHECK(bf_rig.slow_poll_at, NE, 0);

	client_close(&wide);
	rig_run(10 * SECOND);
	CHECK(bf_rig.poll_at || bf_rig.slow_poll_at, EQ, false);
}

static void a_second_without_a_poll_is_in_time(struct kunit *test)
{
	struct client client;
	unsigned int i;

	fake_set_rate(rig_start(FAKE_CRSPACE, 4, 0), 1, 4 * PER_NS);
	client_open(&client, 1);
	for (i = 0; i < 20; i++) {
		rig_stall(SECOND);
		rig_run(0);
	}
	CHECK_EXACT(&client);
	check_no_incident();
}

static void each_stall_is_one_late_poll(struct kunit *test)
{
	static const enum fake_model models[] = { FAKE_PERFMON, FAKE_CRSPACE };
	struct client a, b;
	unsigned int i, stall;

	for (i = 0; i < ARRAY_SIZE(models); i++) {
		rig_start(models[i], 4, 0);
		client_open(&a, 100);
		client_open(&b, 101);
		for (stall = 1; stall <= 6; stall++) {
			rig_step("stall %u", stall);
			rig_stall(SECOND + MS);
			/* A reader may get there before the poll. */
			if (stall % 2)
				CHECK_EXACT(&b);
			rig_run(stall % 3 * 250 * MS);
			CHECK(bf_rig.block->late_polls, EQ, stall);
		}
		CHECK_EXACT(&a);
		CHECK(bf_rig.block->interference, EQ, 0);
	}
}

static void half_a_second_is_late_for_a_fast_counter(struct kunit *test)
{
	struct client client;

	fake_set_rate(rig_start(FAKE_CRSPACE, 4, 0), 1, 5 * PER_NS);
	client_open(&client, 1);
	rig_run(2 * SECOND);
	check_no_incident();
	rig_stall(SECOND / 2);
	rig_run(0);
	CHECK(bf_rig.block->late_polls, EQ, 1);
}

static void dawdle(struct fake *hw)
{
	fake_now += 10 * MS;
}

static void a_slow_access_makes_no_counter_fast(struct kunit *test)
{
	struct fake *hw = rig_start(FAKE_CRSPACE, 4, 0);
	struct client client;

	fake_set_rate(hw, 1, PER_NS);
	client_open(&client, 1);
	fake_add(hw, 1, U32_MAX - 1000);
	CHECK_EXACT(&client);
	/* The first access finds the wrap, and the second is that of the audit. */
	fake_add(hw, 1, 2000);
	fake_intrude(hw, dawdle, 1);
	CHECK_EXACT(&client);
	rig_stall(SECOND / 2);
	rig_run(0);
	check_no_incident();
}

static void a_long_stall_loses_whole_wraps_only(struct kunit *test)
{
	struct client narrow, wide;

	rig_start(FAKE_CRSPACE, 4, 0);
	client_open(&narrow, BF_PMC_CLOCK);
	client_open(&wide, CHAINED_CLOCK);
	rig_stall(5 * SECOND);
	rig_run(5 * SECOND);
	CHECK(bf_rig.block->late_polls, EQ, 1);
	CHECK(client_error(&narrow), EQ, -2 * BIT_ULL(32));
	CHECK_EXACT(&wide);
}

static void time_unused_is_not_lateness(struct kunit *test)
{
	struct client wide, narrow;

	rig_start(FAKE_CRSPACE, 8, 0);
	client_open(&wide, BF_PMC_CHAIN | 1);
	client_open(&narrow, 2);
	client_close(&narrow);
	rig_run(5 * SECOND);
	client_open(&narrow, 2);
	rig_run(SECOND);
	CHECK_EXACT(&narrow);
	check_no_incident();
}

static struct kunit_case cases[] = {
	KUNIT_CASE(wraps_need_no_reader),
	KUNIT_CASE(an_hour_takes_four_polls_a_second),
	KUNIT_CASE(crspace_follows_several_counts_a_cycle),
	KUNIT_CASE(reads_across_bits_31_and_32),
	KUNIT_CASE(wide_counters_pass_56_bits),
	KUNIT_CASE(wide_counters_need_no_poll),
	KUNIT_CASE(the_timers_retire_after_their_last_user),
	KUNIT_CASE(a_second_without_a_poll_is_in_time),
	KUNIT_CASE(each_stall_is_one_late_poll),
	KUNIT_CASE(half_a_second_is_late_for_a_fast_counter),
	KUNIT_CASE(a_slow_access_makes_no_counter_fast),
	KUNIT_CASE(a_long_stall_loses_whole_wraps_only),
	KUNIT_CASE(time_unused_is_not_lateness),
	{ }
};

RIG_SUITE(wrap, cases);
