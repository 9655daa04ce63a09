// SPDX-License-Identifier: GPL-2.0-only
/* The register families, under everything that their documents leave open. */
#include "rig.h"

static void every_counter_counts_its_own_event(struct kunit *test)
{
	struct client *clients = kunit_kzalloc(test, 32 * sizeof(*clients), GFP_KERNEL);
	const struct variant *v;
	unsigned int i;

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, clients);
	for (v = rig_variants; v->n; v++) {
		rig_start_variant(v);
		for (i = 0; i < v->n; i++) {
			client_open(&clients[i], rig_event(i));
			rig_run(7 * MS);
		}
		rig_run(3 * SECOND);
		for (i = 0; i < v->n; i++) {
			rig_step("client %u", i);
			CHECK_EXACT(&clients[i]);
		}
		CHECK(bf_rig.block->interference, EQ, 0);
	}
}

static void sweep_codes(enum fake_model model, unsigned int n, unsigned int codes)
{
	struct client clients[2];
	unsigned int code;

	rig_start(model, n, DIRTY);
	for (code = 0; code < codes; code++) {
		struct client *client = &clients[code % 2];

		rig_step("code %#x", code);
		if (code >= 2)
			client_close(client);
		client_open(client, code);
		rig_run(MS);
		CHECK_EXACT(client);
	}
	CHECK(bf_rig.block->caps->max_code, EQ, codes - 1);
}

static void every_selector_value_works(struct kunit *test)
{
	sweep_codes(FAKE_PERFMON, 4, 256);
	sweep_codes(FAKE_L3, 5, 64);
	sweep_codes(FAKE_CRSPACE, 4, 256);
}

static void an_unused_block_is_stopped(struct kunit *test)
{
	const struct variant *v;
	struct client client;

	for (v = rig_variants; v->n; v++) {
		struct fake *hw = rig_start_variant(v);

		if (v->model == FAKE_PCIE)
			continue;
		CHECK(fake_counting(hw), EQ, false);
		client_open(&client, rig_event(0));
		CHECK(fake_counting(hw), EQ, true);
		client_close(&client);
		CHECK(fake_counting(hw), EQ, false);
	}
}

static void a_closed_block_does_not_open(struct kunit *test)
{
	const struct variant *v;

	for (v = rig_variants; v->n; v++) {
		/* It has no setting to read back. */
		if (v->model == FAKE_PCIE)
			continue;
		rig_plug(v->model, v->n, v->quirks)->closed = true;
		CHECK(bf_pmc_pool_open(bf_rig.block), EQ, -ENXIO);
	}
}

static void perfmon_with_one_counter(struct kunit *test)
{
	struct client client, other;

	rig_start(FAKE_PERFMON, 1, VALUE_LAGS);
	client_open(&client, 0);
	CHECK(client_try(&other, 1), EQ, -ENOSPC);
	rig_run(SECOND);
	CHECK_EXACT(&client);
}

static void perfmon_counts_without_reading_its_control(struct kunit *test)
{
	struct client client;

	rig_start(FAKE_PERFMON, 4, CONTROL_HIDDEN);
	client_open(&client, 1);
	rig_run(SECOND);
	CHECK_EXACT(&client);
	CHECK(bf_rig.block->interference, EQ, 0);
}

static void l3_neighbours_miss_only_the_restart(struct kunit *test)
{
	struct fake *hw = rig_start(FAKE_L3, 5, 0);
	struct client held, other;
	u64 began, took;

	client_open(&held, 0x3f);
	rig_run(SECOND);

	hw->access_ns = NSEC_PER_USEC;
	began = fake_now;
	client_open(&other, 1);
	took = fake_now - began;
	client_close(&other);
	hw->access_ns = 0;

	rig_run(SECOND);
	CHECK(client_error(&held), LE, 0);
	CHECK(-client_error(&held), LE, client_gain(&held, took));
}

static void pcie_is_not_cleared_under_its_other_readers(struct kunit *test)
{
	struct fake *hw = rig_start(FAKE_PCIE, 10, 0);
	struct client client;
	u64 value;

	fake_add(hw, 0x38, 12345);
	CHECK(bf_pmc_pool_peek(bf_rig.block, 0x38, &value), EQ, 0);
	CHECK(value, EQ, 12345);

	client_open(&client, 0x38);
	rig_run(30 * SECOND);
	CHECK_EXACT(&client);
	client_close(&client);
	CHECK(hw->writes, EQ, 0);
}

static void crspace_counts_its_clock(struct kunit *test)
{
	struct client event, clock, chained;

	rig_start(FAKE_CRSPACE, 16, 0);
	client_open(&event, 0);
	client_open(&clock, BF_PMC_CLOCK);
	client_open(&chained, CHAINED_CLOCK);
	rig_run(5 * SECOND);
	CHECK_EXACT(&event);
	CHECK(client_count(&clock), EQ, 10000000000);
	CHECK(client_count(&chained), EQ, 10000000000);
}

static void crspace_modes_do_not_outlive_their_user(struct kunit *test)
{
	struct client keeper, first, even, odd;

	rig_start(FAKE_CRSPACE, 4, 0);
	client_open(&keeper, BF_PMC_CHAIN | 1);
	client_open(&first, CHAINED_CLOCK);
	client_close(&first);

	client_open(&even, 2);
	client_open(&odd, 3);
	rig_run(SECOND);
	CHECK_EXACT(&even);
	CHECK_EXACT(&odd);
	CHECK_EXACT(&keeper);
}

static void crspace_is_left_fit_for_another_driver(struct kunit *test)
{
	struct fake *hw = rig_start(FAKE_CRSPACE, 16, DIRTY);
	struct client client;

	CHECK(fake_peek(hw, 0x20), EQ, 0);
	CHECK(fake_peek(hw, 0x24), EQ, 0);
	client_open(&client, CHAINED_CLOCK);
	CHECK(fake_peek(hw, 0x20), EQ, 0x40000001);
	CHECK(fake_peek(hw, 0x24), EQ, 1);
	client_close(&client);
	CHECK(fake_peek(hw, 0x20), EQ, 0);
	CHECK(fake_peek(hw, 0x24), EQ, 0);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(every_counter_counts_its_own_event),
	KUNIT_CASE(every_selector_value_works),
	KUNIT_CASE(an_unused_block_is_stopped),
	KUNIT_CASE(a_closed_block_does_not_open),
	KUNIT_CASE(perfmon_with_one_counter),
	KUNIT_CASE(perfmon_counts_without_reading_its_control),
	KUNIT_CASE(l3_neighbours_miss_only_the_restart),
	KUNIT_CASE(pcie_is_not_cleared_under_its_other_readers),
	KUNIT_CASE(crspace_counts_its_clock),
	KUNIT_CASE(crspace_modes_do_not_outlive_their_user),
	KUNIT_CASE(crspace_is_left_fit_for_another_driver),
	{ }
};

RIG_SUITE(family, cases);
