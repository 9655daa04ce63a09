// SPDX-License-Identifier: GPL-2.0-only
/* The layout allocator, which also judges groups. */
#include "rig.h"

#define ALL_PAIRS	0x55555555

static void start(struct bf_pmc_layout *layout, unsigned int n, unsigned long chainable)
{
	bf_rig.block->nr_counters = n;
	bf_rig.block->chainable = chainable & GENMASK(n - 1, 0);
	bf_pmc_layout_init(layout, bf_rig.block);
}

static void singles_fill_every_counter(struct kunit *test)
{
	struct bf_pmc_layout layout;
	unsigned int n, i;

	for (n = 1; n <= 32; n++) {
		unsigned long taken = 0;

		rig_step("%u counters", n);
		start(&layout, n, n % 2 ? 0 : ALL_PAIRS);
		for (i = 0; i < n; i++) {
			int index = bf_pmc_layout_get(&layout, i);

			CHECK(index, GE, 0);
			taken |= BIT(index);
		}
		CHECK(taken, EQ, GENMASK(n - 1, 0));
		CHECK(bf_pmc_layout_get(&layout, n), EQ, -ENOSPC);
	}
}

static void chains_take_both_counters_of_a_pair(struct kunit *test)
{
	struct bf_pmc_layout layout;
	unsigned int i;

	start(&layout, 32, ALL_PAIRS);
	for (i = 0; i < 16; i++)
		CHECK(bf_pmc_layout_get(&layout, BF_PMC_CHAIN | i), EQ, 2 * i);
	CHECK(bf_pmc_layout_get(&layout, BF_PMC_CHAIN | 16), EQ, -ENOSPC);
	CHECK(bf_pmc_layout_get(&layout, 0), EQ, -ENOSPC);

	bf_pmc_layout_put(&layout, 30);
	CHECK(bf_pmc_layout_get(&layout, 0), EQ, 30);
	CHECK(bf_pmc_layout_get(&layout, 1), EQ, 31);
}

static void neighbours_of_two_pairs_make_no_chain(struct kunit *test)
{
	struct bf_pmc_layout layout;
	unsigned int i;

	start(&layout, 4, ALL_PAIRS);
	for (i = 0; i < 4; i++)
		CHECK(bf_pmc_layout_get(&layout, i), EQ, i);
	bf_pmc_layout_put(&layout, 1);
	bf_pmc_layout_put(&layout, 2);
	CHECK(bf_pmc_layout_get(&layout, BF_PMC_CHAIN), EQ, -ENOSPC);
	bf_pmc_layout_put(&layout, 3);
	CHECK(bf_pmc_layout_get(&layout, BF_PMC_CHAIN), EQ, 2);
}

static void singles_spare_whole_pairs(struct kunit *test)
{
	struct bf_pmc_layout layout;
	unsigned int i;

	start(&layout, 4, ALL_PAIRS);
	for (i = 0; i < 3; i++)
		bf_pmc_layout_get(&layout, i);
	bf_pmc_layout_put(&layout, 0);
	bf_pmc_layout_put(&layout, 1);
	CHECK(bf_pmc_layout_get(&layout, 7), EQ, 3);
	CHECK(bf_pmc_layout_get(&layout, BF_PMC_CHAIN), EQ, 0);
}

/* Each bit of @order is a request: 1 for a chain and 0 for a single. */
static void try_order(unsigned long chainable, unsigned int requests, unsigned int order)
{
	unsigned int i, chains = 0;
	struct bf_pmc_layout layout;

	start(&layout, 8, chainable);
	for (i = 0; i < requests; i++) {
		u16 config = order & BIT(i) ? BF_PMC_CHAIN | i : i;
		int index = bf_pmc_layout_get(&layout, config);
		bool fits;

		chains += !!(config & BF_PMC_CHAIN);
		fits = chains <= hweight_long(chainable) && i + 1 + chains <= 8;
		CHECK(index >= 0, EQ, fits);
		if (!fits)
			return;
		if (config & BF_PMC_CHAIN)
			CHECK(chainable & BIT(index), NE, 0);
	}
}

static void what_fits_does_not_depend_on_the_order(struct kunit *test)
{
	static const unsigned long chainable[] = { 0x55, 0x05, 0x40, 0x00 };
	unsigned int i, order;

	for (i = 0; i < ARRAY_SIZE(chainable); i++) {
		for (order = 0; order < BIT(9); order++) {
			rig_step("pairs %#lx, order %#x", chainable[i], order);
			try_order(chainable[i], 9, order);
		}
	}
}

static void only_identical_requests_share(struct kunit *test)
{
	static const u16 configs[] = { 0, BF_PMC_CLOCK, BF_PMC_CHAIN, CHAINED_CLOCK };
	static const int places[] = { 0, 1, 2, 4 };
	struct bf_pmc_layout layout;
	unsigned int i;

	start(&layout, 6, ALL_PAIRS);
	for (i = 0; i < 8; i++)
		CHECK(bf_pmc_layout_get(&layout, configs[i % 4]), EQ, places[i % 4]);

	bf_pmc_layout_put(&layout, 1);
	CHECK(bf_pmc_layout_get(&layout, 9), EQ, -ENOSPC);
	bf_pmc_layout_put(&layout, 1);
	CHECK(bf_pmc_layout_get(&layout, 9), EQ, 1);
}

static void a_counter_serves_more_users_than_16_bits_hold(struct kunit *test)
{
	struct bf_pmc_layout layout;
	unsigned int i;

	start(&layout, 1, 0);
	for (i = 0; i < U16_MAX + 2; i++)
		bf_pmc_layout_get(&layout, 1);
	bf_pmc_layout_put(&layout, 0);
	CHECK(bf_pmc_layout_get(&layout, 2), EQ, -ENOSPC);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(singles_fill_every_counter),
	KUNIT_CASE(chains_take_both_counters_of_a_pair),
	KUNIT_CASE(neighbours_of_two_pairs_make_no_chain),
	KUNIT_CASE(singles_spare_whole_pairs),
	KUNIT_CASE(what_fits_does_not_depend_on_the_order),
	KUNIT_CASE(only_identical_requests_share),
	KUNIT_CASE(a_counter_serves_more_users_than_16_bits_hold),
	{ }
};

RIG_SUITE(pairing, cases);
