// SPDX-License-Identifier: GPL-2.0-only
#include <linux/sched.h>

#include "rig.h"

struct rig bf_rig;

const struct variant rig_variants[] = {
	{ FAKE_PERFMON, 4 },
	{ FAKE_PERFMON, 4, DIRTY | ONLY_32_BITS | VALUE_LAGS },
	{ FAKE_PERFMON, 4, STOP_ZEROES | STARTS_HIGH },
	{ FAKE_L3, 5 },
	{ FAKE_L3, 5, DIRTY | LATCHES | HIGH_JUNK },
	{ FAKE_L3, 5, LATCH_STICKS | ENABLE_ZEROES | SELECT_SPIKE },
	{ FAKE_PCIE, 10 },
	{ FAKE_PCIE, 10, DIRTY | SATURATES },
	{ FAKE_CRSPACE, 16 },
	{ FAKE_CRSPACE, 16, DIRTY | ODD_LOW | LATCHES | RESERVED_BITS },
	{ FAKE_CRSPACE, 32, BIT_2N | LATCH_STICKS | SELECT_SPIKE | ENABLE_ZEROES },
	{ FAKE_CRSPACE, 6, DIRTY | ODD_LOW | BIT_2N | SELECT_SPIKE },
	{ FAKE_CRSPACE, 8, NO_CHAIN },
	{ FAKE_CRSPACE, 8, DIRTY | MIXED_ORDER },
	{ FAKE_CRSPACE, 8, CTL_ZEROES },
	{ }
};

static const char * const type_names[] = {
	[FAKE_PERFMON] = "tile",
	[FAKE_L3] = "l3cache",
	[FAKE_PCIE] = "pcie",
	[FAKE_CRSPACE] = "llt",
};

/* The device is part of the rig, so there is nothing to free. */
static void release_device(struct device *dev)
{
}

/* Gives the chip a new device. Putting the old one frees all that the driver allocated. */
void rig_new_device(void)
{
	struct bf_pmc_chip *chip = &bf_rig.chip;

	put_device(chip->dev);
	chip->dev = &bf_rig.dev;
	memset(chip->dev, 0, sizeof(*chip->dev));
	device_initialize(chip->dev);
	chip->dev->release = release_device;
}

int rig_init(struct kunit *test)
{
	memset(&bf_rig, 0, sizeof(bf_rig));
	fake_unplug_all();
	fake_violation[0] = '\0';
	bf_rig.test = test;
	bf_rig.block = kunit_kzalloc(test, sizeof(*bf_rig.block), GFP_KERNEL);
	return bf_rig.block ? 0 : -ENOMEM;
}

/* The fake runs under the block's lock, and cannot fail the case itself. */
void rig_exit(struct kunit *test)
{
	put_device(bf_rig.chip.dev);
	if (fake_violation[0])
		KUNIT_FAIL(test, "forbidden access: %s", fake_violation);
}

int rig_log(const struct device *dev, int err, const char *format, ...)
{
	va_list args;

	/* Every block that is used gets this line. The tests count the complaints. */
	if (str_has_prefix(format, "first access"))
		return err;

	va_start(args, format);
	vsnprintf(bf_rig.last_line, sizeof(bf_rig.last_line), format, args);
	va_end(args);
	bf_rig.log_lines++;
	return err;
}

/* Replaces the hardware and the block, which is yet to be opened. */
struct fake *rig_plug(enum fake_model model, unsigned int n, unsigned long quirks)
{
	const struct bf_pmc_type *type = bf_pmc_types;
	struct bf_pmc_block *block = bf_rig.block;

	cond_resched();
	fake_unplug_all();
	bf_rig.hw = fake_plug(model, n, quirks);
	bf_rig.poll_at = 0;
	bf_rig.slow_poll_at = 0;
	bf_rig.check_at = 0;
	bf_rig.polls = 0;
	bf_rig.checks = 0;
	bf_rig.chip.generation = model == FAKE_CRSPACE ? BF_PMC_BF3 : BF_PMC_BF2;
	snprintf(bf_rig.hardware, sizeof(bf_rig.hardware), "%s of %u with quirks %#lx",
		 type_names[model], n, quirks);

	while (strcmp(type->name, type_names[model]))
		type++;
	rig_new_device();
	memset(block, 0, sizeof(*block));
	memset(&bf_rig.registers, 0, sizeof(bf_rig.registers));
	block->hw = &bf_rig.registers;
	block->chip = &bf_rig.chip;
	block->type = type;
	block->caps = &type->family->caps;
	block->name = type->name;
	block->nr_counters = n;
	block->max_listed_code = U8_MAX;
	block->hw->family = type->family;
	block->hw->io.ops = &fake_io_ops;
	block->hw->io.base = bf_rig.hw->base;
	block->hw->io.span = type->family->span(n);
	block->hw->io.wide = type->family->wide;
	CHECK(bf_pmc_pool_create(block), EQ, 0);
	return bf_rig.hw;
}

struct fake *rig_start(enum fake_model model, unsigned int n, unsigned long quirks)
{
	rig_plug(model, n, quirks);
	CHECK(bf_pmc_pool_open(bf_rig.block), EQ, 0);
	return bf_rig.hw;
}

struct fake *rig_start_variant(const struct variant *variant)
{
	return rig_start(variant->model, variant->n, variant->quirks);
}

/* Events that differ for each @k up to the number of counters, and a little beyond. */
u16 rig_event(unsigned int k)
{
	static const u8 pcie[] = { 0x60, 0x50, 0x48, 0x38, 0x30, 0x28, 0x20, 0x18, 0x10, 0x00,
				   0x40, 0x58 };

	if (bf_rig.hw->model == FAKE_PCIE)
		return pcie[k % ARRAY_SIZE(pcie)];
	return (0xaa + 37 * k) & (bf_rig.hw->model == FAKE_L3 ? 0x3f : 0xff);
}

/* Stands in for pool/timers.c, whose timers run on the kernel's time. */
void bf_pmc_timers_arm(struct bf_pmc_chip *chip, enum bf_pmc_need need)
{
	if (need == BF_PMC_NEEDS_POLL && !bf_rig.poll_at)
		bf_rig.poll_at = fake_now + BF_PMC_POLL_NS;
	if (need == BF_PMC_NEEDS_SLOW_POLL && !bf_rig.slow_poll_at)
		bf_rig.slow_poll_at = fake_now + BF_PMC_SLOW_POLL_NS;
}

void bf_pmc_timers_arm_check(struct bf_pmc_chip *chip, s64 due)
{
	if (due < (bf_rig.check_at ?: KTIME_MAX))
		bf_rig.check_at = due;
}

/* Does what the timer for @least does, now. */
void rig_poll(enum bf_pmc_need least)
{
	s64 check_due = KTIME_MAX;

	bf_pmc_timers_arm(&bf_rig.chip, bf_pmc_poll_block(bf_rig.block->pool, least, &check_due));
	bf_pmc_timers_arm_check(&bf_rig.chip, check_due);
}

/* Lets time pass. The timers that a stall has held up fire first. */
void rig_run(u64 ns)
{
	u64 * const timers[] = {
		[BF_PMC_NEEDS_SLOW_POLL] = &bf_rig.slow_poll_at,
		[BF_PMC_NEEDS_POLL] = &bf_rig.poll_at,
		[BF_PMC_AUDIT_NONE] = &bf_rig.check_at,
	};
	u64 end = fake_now + ns;

	for (;;) {
		enum bf_pmc_need next = BF_PMC_NEEDS_POLL, other;

		for (other = BF_PMC_NEEDS_SLOW_POLL; other <= BF_PMC_AUDIT_NONE; other++) {
			if ((*timers[other] ?: U64_MAX) < (*timers[next] ?: U64_MAX))
				next = other;
		}
		if (!*timers[next] || *timers[next] > end)
			break;
		fake_now = max(fake_now, *timers[next]);
		*timers[next] = 0;
		bf_rig.polls += next == BF_PMC_NEEDS_POLL;
		bf_rig.checks += next == BF_PMC_AUDIT_NONE;
		rig_poll(next);
	}
	fake_now = max(fake_now, end);
}

/* Lets time pass while no timer fires. */
void rig_stall(u64 ns)
{
	fake_now += ns;
}

int client_try(struct client *client, u16 config)
{
	struct bf_pmc_counter *counter;
	LIST_HEAD(none);

	bf_pmc_pool_new_user(bf_rig.block);
	counter = bf_pmc_counter_get(bf_rig.block, config, &none, &client->baseline);
	if (!IS_ERR(counter) && bf_pmc_pool_start(bf_rig.block, BIT(counter->index))) {
		bf_pmc_counter_put(counter);
		counter = ERR_PTR(-EIO);
	}
	client->counter = IS_ERR(counter) ? NULL : counter;
	client->config = config;
	client->last = client->baseline;
	client->true_baseline = fake_truth(bf_rig.hw, client_source(client));
	return PTR_ERR_OR_ZERO(counter);
}

void client_open(struct client *client, u16 config)
{
	CHECK(client_try(client, config), EQ, 0);
}

/* Follows a counter that came from an exchange. */
void client_adopt(struct client *client, struct bf_pmc_counter *counter, u16 config)
{
	*client = (struct client){ .counter = counter, .config = config };
	client_restart(client);
}

void client_close(struct client *client)
{
	bf_pmc_counter_put(client->counter);
	client->counter = NULL;
}

/* Whether or not the read succeeds, the total must not fall. */
int client_read(struct client *client)
{
	u64 total = 0;
	int err = bf_pmc_counter_read(client->counter, &total);

	CHECK(total - client->last, GE, 0);
	client->last = total;
	return err;
}

u64 client_count(struct client *client)
{
	CHECK(client_read(client), EQ, 0);
	return client->last - client->baseline;
}

u64 client_truth(const struct client *client)
{
	return fake_truth(bf_rig.hw, client_source(client)) - client->true_baseline;
}

/* By how much the count exceeds the truth. */
s64 client_error(struct client *client)
{
	u64 count = client_count(client);

	return count - client_truth(client);
}

/* Counts from now on. */
void client_restart(struct client *client)
{
	client->baseline += client_count(client);
	client->true_baseline += client_truth(client);
}

/* The most that @ns can bring. */
u64 client_gain(const struct client *client, u64 ns)
{
	return DIV_ROUND_UP(ns * bf_rig.hw->traffic[client_source(client)].rate, PER_NS);
}
