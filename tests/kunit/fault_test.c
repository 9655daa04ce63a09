// SPDX-License-Identifier: GPL-2.0-only
/* Each operation of the pool, with each of its accesses refused in turn. */
#include "rig.h"

static const struct variant variants[] = {
	{ FAKE_PERFMON, 4, VALUE_LAGS | STARTS_HIGH },
	{ FAKE_L3, 5, DIRTY | LATCHES },
	{ FAKE_PCIE, 10, DIRTY },
	{ FAKE_CRSPACE, 6, ODD_LOW | SELECT_SPIKE },
	{ }
};

/* The bystander is counting before the operation, unless that needs an idle block. */
struct scene {
	struct client bystander, subject;
	struct bf_pmc_counter *held[10];
	bool may_lose;		/* the bystander's counts, until the next poll */
};

struct operation {
	void (*prepare)(struct scene *scene);
	int (*run)(struct scene *scene);
	bool restarts_l3;
};

/* The fake's 32-bit counters have wrapped since the last poll. */
static void open_bystander(struct scene *scene)
{
	fake_set_rate(bf_rig.hw, rig_event(0), 4 * PER_NS);
	client_open(&scene->bystander, rig_event(0));
	rig_run(1200 * MS);
}

static void check_client(struct client *client, bool may_lose)
{
	if (!client->counter)
		return;
	CHECK(client_error(client), LE, 0);
	CHECK(-client_error(client), LE, may_lose ? client_gain(client, 250 * MS) : 0);
	client_restart(client);
	rig_run(300 * MS);
	CHECK_EXACT(client);
	client_close(client);
}

static void check_aftermath(struct scene *scene)
{
	struct bf_pmc_block *block = bf_rig.block;
	unsigned int i;

	rig_run(300 * MS);
	check_client(&scene->subject, scene->may_lose);
	check_client(&scene->bystander, scene->may_lose);
	for (i = 0; i < ARRAY_SIZE(scene->held); i++) {
		if (!scene->held[i])
			continue;
		client_adopt(&scene->subject, scene->held[i], rig_event(i + 1));
		check_client(&scene->subject, false);
	}

	CHECK(block->pool->layout.used, EQ, 0);
	CHECK(block->access_errors, EQ, bf_rig.hw->refused);
	CHECK(block->interference, EQ, 0);
	CHECK(block->late_polls, EQ, 0);

	/* Nothing that was left half done spoils the next use. */
	client_open(&scene->subject, rig_event(3));
	check_client(&scene->subject, false);
}

/* Returns false once @position lies beyond the operation. */
static bool try_fault(const struct operation *op, const struct variant *v, enum fake_fault fault,
		      unsigned int position)
{
	struct fake *hw = rig_start_variant(v);
	struct scene scene = {};
	int err;

	rig_step("fault %d at access %u", fault, position);
	if (op->prepare)
		op->prepare(&scene);

	fake_refuse(hw, fault, position);
	err = op->run(&scene);
	fake_refuse(hw, FAULT_NONE, 0);

	scene.may_lose |= op->restarts_l3 && v->model == FAKE_L3;
	if (fault == FAULT_ONCE || !hw->refused) {
		CHECK(err, EQ, 0);
		scene.may_lose = false;
	} else if (err) {
		CHECK(err, EQ, -EIO);
	}
	check_aftermath(&scene);
	return hw->refused;
}

static void sweep(const struct operation *op)
{
	unsigned int position, tried = 0;
	const struct variant *v;
	enum fake_fault fault;

	for (v = variants; v->n; v++) {
		for (fault = FAULT_ONCE; fault <= FAULT_ONWARDS; fault++) {
			for (position = 0; try_fault(op, v, fault, position); position++)
				tried++;
		}
	}
	CHECK(tried, GT, 0);
}

static int open_another(struct scene *scene)
{
	return client_try(&scene->subject, rig_event(1));
}

static void opening_the_first_counter(struct kunit *test)
{
	sweep(&(struct operation){ NULL, open_another });
}

static void opening_a_neighbour(struct kunit *test)
{
	sweep(&(struct operation){ open_bystander, open_another, .restarts_l3 = true });
}

static int open_chain(struct scene *scene)
{
	if (!bf_rig.block->chainable)
		return 0;
	return client_try(&scene->subject, BF_PMC_CHAIN | rig_event(1));
}

static void opening_a_chain(struct kunit *test)
{
	sweep(&(struct operation){ open_bystander, open_chain });
}

static int open_same(struct scene *scene)
{
	return client_try(&scene->subject, rig_event(0));
}

static void joining_a_counter(struct kunit *test)
{
	sweep(&(struct operation){ open_bystander, open_same });
}

/* Success must mean the true count, and failure no more than that. */
static int read_bystander(struct scene *scene)
{
	struct client *client = &scene->bystander;
	int err = client_read(client);

	CHECK(client->last - client->baseline, LE, client_truth(client));
	if (!err)
		CHECK(client->last - client->baseline, EQ, client_truth(client));
	return err;
}

static void reading(struct kunit *test)
{
	sweep(&(struct operation){ open_bystander, read_bystander });
}

static int poll_once(struct scene *scene)
{
	rig_poll(BF_PMC_NEEDS_SLOW_POLL);
	return 0;
}

static void polling(struct kunit *test)
{
	sweep(&(struct operation){ open_bystander, poll_once });
}

static int close_bystander(struct scene *scene)
{
	client_close(&scene->bystander);
	return 0;
}

static void closing_the_last_counter(struct kunit *test)
{
	sweep(&(struct operation){ open_bystander, close_bystander });
}

static int exchange(struct scene *scene)
{
	u16 wanted[ARRAY_SIZE(scene->held)];
	unsigned int i;
	int err;

	for (i = 0; i < ARRAY_SIZE(wanted); i++)
		wanted[i] = i < 2 ? rig_event(i + 1) : BF_PMC_NOTHING;
	err = bf_pmc_pool_exchange(bf_rig.block, scene->held, wanted);
	CHECK(!!scene->held[0] + !!scene->held[1], EQ, err ? 0 : 2);
	return err;
}

static void exchanging(struct kunit *test)
{
	sweep(&(struct operation){ open_bystander, exchange, .restarts_l3 = true });
}

static void open_and_poll(struct scene *scene)
{
	open_bystander(scene);
	poll_once(scene);
}

static int suspend_and_resume(struct scene *scene)
{
	bf_pmc_pool_suspend(bf_rig.block);
	fake_lose_power(bf_rig.hw);
	bf_pmc_pool_resume(bf_rig.block);
	scene->may_lose = true;
	return 0;
}

static void suspending_and_resuming(struct kunit *test)
{
	sweep(&(struct operation){ open_and_poll, suspend_and_resume });
}

static void half_fill_pcie(struct scene *scene)
{
	client_open(&scene->bystander, rig_event(0));
	rig_stall(BIT_ULL(50));
	fake_add(bf_rig.hw, rig_event(0), BIT_ULL(55));
}

static void draining_a_pcie_register(struct kunit *test)
{
	const struct variant pcie = { FAKE_PCIE, 10, SATURATES };
	const struct operation op = { half_fill_pcie, read_bystander };

	CHECK(try_fault(&op, &pcie, FAULT_ACCESS, 0), EQ, true);
	CHECK(try_fault(&op, &pcie, FAULT_ACCESS, 1), EQ, true);
}

static void a_long_outage_is_a_late_poll(struct kunit *test)
{
	struct fake *hw = rig_start(FAKE_CRSPACE, 4, 0);
	struct client client;

	client_open(&client, 1);
	rig_run(SECOND);
	fake_refuse(hw, FAULT_ONWARDS, 0);
	rig_run(3 * SECOND);
	CHECK(client_read(&client), EQ, -EIO);

	fake_refuse(hw, FAULT_NONE, 0);
	rig_run(SECOND);
	CHECK(bf_rig.block->late_polls, EQ, 1);
	CHECK_EXACT(&client);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(opening_the_first_counter),
	KUNIT_CASE(opening_a_neighbour),
	KUNIT_CASE(opening_a_chain),
	KUNIT_CASE(joining_a_counter),
	KUNIT_CASE(reading),
	KUNIT_CASE(polling),
	KUNIT_CASE(closing_the_last_counter),
	KUNIT_CASE(exchanging),
	KUNIT_CASE(suspending_and_resuming),
	KUNIT_CASE(draining_a_pcie_register),
	KUNIT_CASE(a_long_outage_is_a_late_poll),
	{ }
};

RIG_SUITE(fault, cases);
