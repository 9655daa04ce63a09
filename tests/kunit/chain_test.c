// SPDX-License-Identifier: GPL-2.0-only
/* The probe that finds out how a BlueField-3 block chains its counters. */
#include "rig.h"

static const unsigned int sizes[] = { 2, 4, 6, 16, 18, 32 };

/* With a bit for every counter, the field's 16 bits reach only eight pairs. */
static unsigned long pairs_of(const struct fake *hw)
{
	return GENMASK(hw->n - 1, 0) & (hw->quirks & BIT_2N ? 0x5555 : 0x55555555);
}

/* Counts past 2^32 on every pair at once, with no poll to help. */
static void check_every_pair(void)
{
	unsigned int i, pairs = hweight_long(bf_rig.block->chainable);
	struct client clients[16];

	for (i = 0; i < pairs; i++)
		client_open(&clients[i], BF_PMC_CHAIN | rig_event(i));
	rig_stall(600 * SECOND);
	for (i = 0; i < pairs; i++) {
		CHECK(client_truth(&clients[i]), GT, BIT_ULL(32));
		CHECK_EXACT(&clients[i]);
	}
}

static void check_found(unsigned long wiring)
{
	static const unsigned long others[] = {
		0, DIRTY | RESERVED_BITS | LATCHES, LATCH_STICKS | ENABLE_ZEROES | SELECT_SPIKE,
	};
	unsigned int i, j;

	for (i = 0; i < ARRAY_SIZE(sizes); i++) {
		for (j = 0; j < ARRAY_SIZE(others); j++) {
			struct fake *hw = rig_plug(FAKE_CRSPACE, sizes[i], wiring | others[j]);

			hw->access_ns = 700 * j;
			CHECK(bf_pmc_pool_open(bf_rig.block), EQ, 0);
			hw->access_ns = 0;
			CHECK(bf_rig.block->chainable, EQ, pairs_of(hw));
			check_every_pair();
		}
	}
}

static void even_low_with_bit_n(struct kunit *test)
{
	check_found(0);
}

static void odd_low_with_bit_n(struct kunit *test)
{
	check_found(ODD_LOW);
}

static void even_low_with_bit_2n(struct kunit *test)
{
	check_found(BIT_2N);
}

static void odd_low_with_bit_2n(struct kunit *test)
{
	check_found(ODD_LOW | BIT_2N);
}

static void check_unchained(void)
{
	struct client client;

	CHECK(bf_rig.block->chainable, EQ, 0);
	CHECK(client_try(&client, CHAINED_CLOCK), EQ, -ENOSPC);
	client_open(&client, rig_event(0));
	rig_run(5 * SECOND);
	CHECK_EXACT(&client);
}

static void no_chains_if_the_bits_do_nothing(struct kunit *test)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(sizes); i++) {
		rig_start(FAKE_CRSPACE, sizes[i], NO_CHAIN);
		check_unchained();
	}
}

static void no_chains_if_chaining_resets_the_neighbours(struct kunit *test)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(sizes); i++) {
		rig_start(FAKE_CRSPACE, sizes[i], CTL_ZEROES);
		check_unchained();
	}
}

static void no_chains_if_the_pairs_disagree(struct kunit *test)
{
	unsigned int n;

	for (n = 4; n <= 16; n += 2) {
		rig_start(FAKE_CRSPACE, n, MIXED_ORDER);
		check_unchained();
		rig_start(FAKE_CRSPACE, n, MIXED_ORDER | ODD_LOW | BIT_2N);
		check_unchained();
	}
}

static void no_chains_if_the_clock_stands_still(struct kunit *test)
{
	fake_set_rate(rig_plug(FAKE_CRSPACE, 16, 0), FAKE_CLOCK, 0);
	CHECK(bf_pmc_pool_open(bf_rig.block), EQ, 0);
	check_unchained();
}

static void a_slow_clock_is_enough(struct kunit *test)
{
	struct fake *hw = rig_plug(FAKE_CRSPACE, 16, ODD_LOW);

	fake_set_rate(hw, FAKE_CLOCK, 1);
	CHECK(bf_pmc_pool_open(bf_rig.block), EQ, 0);
	CHECK(bf_rig.block->chainable, EQ, pairs_of(hw));
}

/* Going without chains is an answer; the wrong word order or numbering is not. */
static void a_failed_access_never_misleads(struct kunit *test)
{
	static const unsigned long wirings[] = { 0, ODD_LOW, BIT_2N, ODD_LOW | BIT_2N };
	unsigned int i, position;
	struct fake *hw;

	for (i = 0; i < ARRAY_SIZE(wirings); i++) {
		position = 0;
		do {
			int err;

			hw = rig_plug(FAKE_CRSPACE, 6, wirings[i]);
			rig_step("access %u", position);
			fake_refuse(hw, FAULT_ACCESS, position++);
			err = bf_pmc_pool_open(bf_rig.block);
			fake_refuse(hw, FAULT_NONE, 0);
			if (!err)
				check_every_pair();
		} while (hw->refused);
		CHECK(bf_rig.block->chainable, EQ, pairs_of(hw));
	}
}

static struct kunit_case cases[] = {
	KUNIT_CASE(even_low_with_bit_n),
	KUNIT_CASE(odd_low_with_bit_n),
	KUNIT_CASE(even_low_with_bit_2n),
	KUNIT_CASE(odd_low_with_bit_2n),
	KUNIT_CASE(no_chains_if_the_bits_do_nothing),
	KUNIT_CASE(no_chains_if_chaining_resets_the_neighbours),
	KUNIT_CASE(no_chains_if_the_pairs_disagree),
	KUNIT_CASE(no_chains_if_the_clock_stands_still),
	KUNIT_CASE(a_slow_clock_is_enough),
	KUNIT_CASE(a_failed_access_never_misleads),
	{ }
};

RIG_SUITE(chain, cases);
