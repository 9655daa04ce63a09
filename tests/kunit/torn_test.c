// SPDX-License-Identifier: GPL-2.0-only
/* Counts that move while they are being read. */
#include "rig.h"

#define EVENT		0x2a
#define ACCESS_NS	100

static const unsigned long latches[] = { 0, LATCHES, LATCH_STICKS };

/* A count a nanosecond, with @margin of them to go until the low word carries. */
static void near_a_carry(struct client *client, u64 margin)
{
	struct fake *hw = bf_rig.hw;
	u64 to_go = lower_32_bits(-margin - client_truth(client));

	rig_run(to_go);
	rig_step("%llu counts before a carry", margin);
	hw->access_ns = ACCESS_NS;
}

static void carry_at_every_access(enum fake_model model, unsigned long quirks, u16 flags)
{
	struct fake *hw = rig_start(model, 4, quirks);
	struct client client;
	u64 margin, before;

	fake_set_rate(hw, EVENT, PER_NS);
	client_open(&client, EVENT | flags);
	for (margin = 0; margin <= 12 * ACCESS_NS; margin += ACCESS_NS / 2) {
		near_a_carry(&client, margin);
		before = client_truth(&client);
		CHECK(client_count(&client), GE, before);
		CHECK(client.last - client.baseline, LE, client_truth(&client));
		hw->access_ns = 0;
		rig_run(MS);
		CHECK_EXACT(&client);

		/* The timers read by another path. */
		near_a_carry(&client, margin);
		rig_poll(BF_PMC_NEEDS_SLOW_POLL);
		hw->access_ns = 0;
		rig_run(MS);
		CHECK_EXACT(&client);
	}
	CHECK(bf_rig.block->interference, EQ, 0);
}

static void l3_carries_between_its_words(struct kunit *test)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(latches); i++)
		carry_at_every_access(FAKE_L3, latches[i] | HIGH_JUNK, 0);
}

static void a_chain_carries_between_its_words(struct kunit *test)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(latches); i++) {
		carry_at_every_access(FAKE_CRSPACE, latches[i], BF_PMC_CHAIN);
		carry_at_every_access(FAKE_CRSPACE, latches[i] | ODD_LOW, BF_PMC_CHAIN);
	}
}

static void a_narrow_counter_wraps_during_the_read(struct kunit *test)
{
	carry_at_every_access(FAKE_CRSPACE, 0, 0);
	carry_at_every_access(FAKE_PERFMON, ONLY_32_BITS | VALUE_LAGS, 0);
}

/* A free pair counts on, so it can carry while it is being set up. */
static void a_chain_starts_at_a_carry(struct kunit *test)
{
	struct client keeper, client;
	unsigned int i;
	u64 margin;

	for (i = 0; i < 2 * ARRAY_SIZE(latches); i++) {
		unsigned long order = i % 2 ? ODD_LOW : 0;
		struct fake *hw = rig_start(FAKE_CRSPACE, 4, latches[i / 2] | order);

		fake_set_rate(hw, EVENT, PER_NS);
		client_open(&keeper, CHAINED_CLOCK);
		for (margin = 0; margin <= 12 * ACCESS_NS; margin += ACCESS_NS) {
			client_open(&client, BF_PMC_CHAIN | EVENT);
			client_close(&client);
			near_a_carry(&client, margin);
			client_open(&client, BF_PMC_CHAIN | EVENT);
			hw->access_ns = 0;
			rig_run(SECOND);
			/* Its baseline is the low word, read one access before it was open. */
			CHECK(client_error(&client), EQ, ACCESS_NS);
			client_close(&client);
		}
		CHECK_EXACT(&keeper);
	}
}

static struct kunit_case cases[] = {
	KUNIT_CASE(l3_carries_between_its_words),
	KUNIT_CASE(a_chain_carries_between_its_words),
	KUNIT_CASE(a_narrow_counter_wraps_during_the_read),
	KUNIT_CASE(a_chain_starts_at_a_carry),
	{ }
};

RIG_SUITE(torn, cases);
