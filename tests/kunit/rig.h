/* SPDX-License-Identifier: GPL-2.0-only */
/* One block of the driver on one fake, with timers that follow the fake's time. */
#ifndef BLUEFIELD_PMU_KUNIT_RIG_H
#define BLUEFIELD_PMU_KUNIT_RIG_H

#include <kunit/test.h>
#include <linux/device.h>

#include "fake.h"

#define MS		((u64)NSEC_PER_MSEC)
#define SECOND		((u64)NSEC_PER_SEC)
#define CHAINED_CLOCK	(BF_PMC_CLOCK | BF_PMC_CHAIN)

struct rig {
	struct kunit *test;
	struct fake *hw;
	struct bf_pmc_block *block;
	struct bf_pmc_hw registers;
	struct bf_pmc_chip chip;
	struct device dev;
	u64 poll_at, slow_poll_at, check_at;	/* 0 unless armed */
	unsigned int polls, checks;
	unsigned int log_lines;
	char last_line[160];
	char hardware[48], step[64];	/* for failure messages */
};

extern struct rig bf_rig;

/*
 * Ends the case, so that a sweep fails once, and says how far it had come.
 * Linux 5.10 wants both sides to be of one type.
 */
#define CHECK(left, relation, right)						\
	KUNIT_ASSERT_##relation##_MSG(bf_rig.test, (s64)(left), (s64)(right), "%s%s",	\
				      bf_rig.hardware, bf_rig.step)

#define CHECK_EXACT(client)	CHECK(client_error(client), EQ, 0)

#define rig_step(...)	snprintf(bf_rig.step, sizeof(bf_rig.step), ", " __VA_ARGS__)

#define RIG_SUITE(what, cases)							\
	struct kunit_suite bf_##what##_suite = {				\
		.name = "bluefield_pmu_" #what,					\
		.init = rig_init,						\
		.exit = rig_exit,						\
		.test_cases = cases,						\
	}

extern struct kunit_suite bf_pairing_suite, bf_family_suite, bf_chain_suite, bf_pool_suite,
			  bf_wrap_suite, bf_interference_suite, bf_torn_suite, bf_fault_suite,
			  bf_discovery_suite, bf_random_suite;

struct variant {
	enum fake_model model;
	unsigned int n;			/* counters for clients; 0 ends the list */
	unsigned long quirks;
};

/* Every family, and between them every quirk. */
extern const struct variant rig_variants[];

int rig_init(struct kunit *test);
void rig_exit(struct kunit *test);
__printf(3, 4) int rig_log(const struct device *dev, int err, const char *format, ...);

void rig_new_device(void);
struct fake *rig_plug(enum fake_model model, unsigned int n, unsigned long quirks);
struct fake *rig_start(enum fake_model model, unsigned int n, unsigned long quirks);
struct fake *rig_start_variant(const struct variant *variant);
u16 rig_event(unsigned int k);
void rig_poll(enum bf_pmc_need least);
void rig_run(u64 ns);
void rig_stall(u64 ns);

/* What a client of the pool keeps, and the truth to hold it against. */
struct client {
	struct bf_pmc_counter *counter;
	u16 config;
	u64 baseline, last;
	u64 true_baseline;
};

int client_try(struct client *client, u16 config);
void client_open(struct client *client, u16 config);
void client_adopt(struct client *client, struct bf_pmc_counter *counter, u16 config);
void client_close(struct client *client);
int client_read(struct client *client);
u64 client_count(struct client *client);
u64 client_truth(const struct client *client);
s64 client_error(struct client *client);
void client_restart(struct client *client);
u64 client_gain(const struct client *client, u64 ns);

static inline int client_source(const struct client *client)
{
	return client->config & BF_PMC_CLOCK ? FAKE_CLOCK : client->config & BF_PMC_EVENT;
}

#endif
