// SPDX-License-Identifier: GPL-2.0-only
/* The firmware's table, as a software node. */
#include <linux/io.h>
#include <linux/property.h>

#include "rig.h"

#define MAX_ROWS	24

enum { BASE, SIZE, COUNTERS, TYPE };

struct row {
	u64 dsd[4];
	unsigned int words;
	struct fake *hw;
};

static struct table {
	const char *names[MAX_ROWS];
	struct row rows[MAX_ROWS];
	unsigned int nr_rows;
	struct property_entry properties[MAX_ROWS + 8];
	unsigned int nr_properties;
	char found[256];	/* the blocks that open, named as their PMUs would be */
	u64 clock_hz[MAX_ROWS];
	unsigned int counters[MAX_ROWS];
	const struct bf_pmc_family *family[MAX_ROWS];
} table;

#define PROPERTY(kind, ...) \
	(table.properties[table.nr_properties++] = PROPERTY_ENTRY_##kind(__VA_ARGS__))

#define CHECK_FOUND(blocks, lines)						\
	do {									\
		KUNIT_ASSERT_STREQ_MSG(bf_rig.test, &table.found[0], blocks, "%s", bf_rig.step); \
		CHECK(bf_rig.log_lines, EQ, lines);				\
	} while (0)

#define CHECK_LOGGED(text)							\
	KUNIT_ASSERT_TRUE_MSG(bf_rig.test, !!strstr(bf_rig.last_line, text), "%s", bf_rig.last_line)

static void new_table(void)
{
	memset(&table, 0, sizeof(table));
	fake_unplug_all();
	bf_rig.log_lines = 0;
}

static struct row *row(const char *name, enum fake_model model)
{
	static const u64 usual[][4] = {
		[FAKE_PERFMON] = { 0, 0x40, 4, 1 },
		[FAKE_L3] = { 0, 0x80, 5, 1 },
		[FAKE_PCIE] = { 0, 0x78, 1, 0 },
		[FAKE_CRSPACE] = { 0, 0x6c, 16, 2 },
		[FAKE_CLOCKS] = { 0, 0x70, 1, 0 },
	};
	struct row *r = &table.rows[table.nr_rows];

	table.names[table.nr_rows++] = name;
	memcpy(r->dsd, usual[model], sizeof(r->dsd));
	r->words = 4;
	r->hw = fake_plug(model, r->dsd[COUNTERS], 0);
	r->dsd[BASE] = r->hw->base;
	return r;
}

/* @expected has a bit for each row. */
static void check_touched(unsigned long expected)
{
	unsigned long touched = 0;
	unsigned int i;

	for (i = 0; i < table.nr_rows; i++)
		touched |= table.rows[i].hw->accesses ? BIT(i) : 0;
	CHECK(touched, EQ, expected);
}

/* Discovery has touched nothing. This uses every block, to show which ones a user could reach. */
static void note_blocks(struct bf_pmc_chip *chip)
{
	struct bf_pmc_block *block;
	unsigned int i = 0;
	size_t used = 0;

	check_touched(0);
	list_for_each_entry(block, &chip->blocks, node)
		CHECK(bf_pmc_pool_create(block), EQ, 0);

	list_for_each_entry(block, &chip->blocks, node) {
		if (bf_pmc_pool_open(block) || !block->type->pmu_name)
			continue;
		used += scnprintf(table.found + used, sizeof(table.found) - used, "%s%s_%u",
				  used ? " " : "", block->type->pmu_name, block->instance);
		if (block->clock_source)
			bf_pmc_pool_clock_hz(block, &table.clock_hz[i]);
		table.family[i] = block->hw->family;
		table.counters[i++] = block->nr_counters;
	}
}

/* With the rows' own properties, but neither block_num nor block_name. */
static int discover_as_is(u8 generation)
{
	struct bf_pmc_table found = { .io.ops = &fake_io_ops };
	struct bf_pmc_chip *chip = &bf_rig.chip;
	struct fwnode_handle *node;
	unsigned int i;
	int err;

	for (i = 0; i < table.nr_rows; i++) {
		const struct row *r = &table.rows[i];

		if (r->words)
			PROPERTY(U64_ARRAY_LEN, table.names[i], r->dsd, r->words);
	}
	node = fwnode_create_software_node(table.properties, NULL);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(bf_rig.test, node);

	chip->generation = generation;
	rig_new_device();
	chip->dev->fwnode = node;

	err = bf_pmc_discover(chip, &found);
	if (!err)
		note_blocks(chip);
	chip->dev->fwnode = NULL;
	fwnode_remove_software_node(node);
	return err;
}

static int discover_first(u8 generation, u32 block_num)
{
	PROPERTY(U32, "block_num", block_num);
	PROPERTY(STRING_ARRAY_LEN, "block_name", table.names, table.nr_rows);
	return discover_as_is(generation);
}

static void discover(u8 generation)
{
	CHECK(discover_first(generation, table.nr_rows), EQ, 0);
}

static void rows(enum fake_model model, const char * const *names)
{
	while (*names)
		row(*names++, model);
}

#define ROWS(model, ...) rows(model, (const char * const []){ __VA_ARGS__, NULL })

static void bluefield_1(struct kunit *test)
{
	new_table();
	PROPERTY(U32, "tile_num", 8);
	ROWS(FAKE_PERFMON, "mss1", "trio2", "triogen0", "tile7");
	ROWS(FAKE_PCIE, "pcie2");
	ROWS(FAKE_L3, "l3cache0half0", "l3cache0half1", "l3cache1half0", "l3cache1half1");
	discover(BF_PMC_BF1);
	CHECK_FOUND("mss_1 trio_2 triogen_0 tile_7 pcie_2 l3cache_0 l3cache_1 l3cache_2 l3cache_3",
		    0);
	CHECK(table.counters[0], EQ, 4);
	CHECK(table.counters[4], EQ, 10);
	CHECK(table.counters[5], EQ, 5);
}

static void bluefield_2(struct kunit *test)
{
	new_table();
	PROPERTY(U32, "tile_num", 4);
	ROWS(FAKE_PERFMON, "tilenet3", "tile3", "triogen1", "trio1", "gic0", "smmu0");
	ROWS(FAKE_L3, "l3cachehalf0", "l3cachehalf1");
	discover(BF_PMC_BF2);
	CHECK_FOUND("tilenet_3 tile_3 triogen_1 trio_1 gic_0 smmu_0 l3cache_0 l3cache_1", 0);
}

static void bluefield_3(struct kunit *test)
{
	new_table();
	PROPERTY(U8, "llt_enable", 0xff);
	PROPERTY(U8, "mss_enable", 0x03);
	PROPERTY(U8, "apt_enable", 0xff);
	ROWS(FAKE_CRSPACE, "llt_miss7", "llt7", "mss1", "apt7", "emi3", "gga12", "prnf0", "msn");
	discover(BF_PMC_BF3);
	CHECK_FOUND("lltmiss_7 llt_7 mss_1 apt_7 emi_3 gga_12 prnf_0 msn_0", 0);
	CHECK(table.counters[2], EQ, 16);
}

static void ecc_is_never_touched(struct kunit *test)
{
	u8 generation;

	for (generation = BF_PMC_BF1; generation <= BF_PMC_BF2; generation <<= 1) {
		new_table();
		ROWS(FAKE_PCIE, "ecc", "ecc0", "ecc1", "pcie0");
		discover(generation);
		CHECK_FOUND("pcie_0", 0);
		check_touched(0x8);
	}
}

static void tile_num_gates_tiles_and_tilenets(struct kunit *test)
{
	new_table();
	PROPERTY(U32, "tile_num", 2);
	ROWS(FAKE_PERFMON, "tile1", "tile2", "tilenet1", "tilenet2", "trio2");
	discover(BF_PMC_BF2);
	CHECK_FOUND("tile_1 tilenet_1 trio_2", 0);
	check_touched(0x15);
}

static void masks_gate_by_bit(struct kunit *test)
{
	new_table();
	PROPERTY(U8, "llt_enable", 0x81);
	PROPERTY(U8, "mss_enable", 0x02);
	PROPERTY(U8, "apt_enable", 0x04);
	ROWS(FAKE_CRSPACE, "llt0", "llt1", "llt8", "llt64", "llt_miss6", "llt_miss7");
	ROWS(FAKE_CRSPACE, "mss0", "mss1", "emi1", "emi2", "emi3", "emi4", "apt1", "apt2");
	discover(BF_PMC_BF3);
	CHECK_FOUND("llt_0 lltmiss_7 mss_1 emi_2 emi_3 apt_2", 0);
	check_touched(0x26a1);
}

static void a_missing_gate_closes_only_its_own_blocks(struct kunit *test)
{
	new_table();
	PROPERTY(U8, "llt_enable", 0x01);
	ROWS(FAKE_CRSPACE, "apt0", "mss0", "emi0", "llt0", "gga0");
	discover(BF_PMC_BF3);
	CHECK_FOUND("llt_0 gga_0", 0);
	check_touched(0x18);
}

static void block_num_ends_the_list(struct kunit *test)
{
	new_table();
	ROWS(FAKE_PERFMON, "trio0", "trio1", "trio2");
	CHECK(discover_first(BF_PMC_BF1, 2), EQ, 0);
	CHECK_FOUND("trio_0 trio_1", 0);

	new_table();
	ROWS(FAKE_PERFMON, "trio0", "trio1");
	CHECK(discover_first(BF_PMC_BF1, U32_MAX), EQ, 0);
	CHECK_FOUND("trio_0 trio_1", 0);
}

static void unknown_names_cost_one_line(struct kunit *test)
{
	static const char * const names[] = {
		"future0", "", "7", "trio 1", "TRIO1", "trio256", "trio4294967297", "trio1/..",
		"l3cache200half0", "xllt0", "tile", "tile_1", "%s%n", "a\nforged line",
		"trio1_of_a_name_that_is_far_too_long",
	};
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(names); i++) {
		new_table();
		rig_step("name %u", i);
		PROPERTY(U32, "tile_num", 8);
		row(names[i], FAKE_PERFMON);
		row("trio0", FAKE_PERFMON);
		discover(BF_PMC_BF1);
		CHECK_FOUND("trio_0", 1);
		CHECK_LOGGED("unknown");
		CHECK(strcspn(bf_rig.last_line, "\n") + 1, EQ, strlen(bf_rig.last_line));
		check_touched(0x2);
	}
}

static void names_that_mlxbf_pmc_takes_cost_one_line(struct kunit *test)
{
	static const struct {
		const char *name, *found;
		enum fake_model model;
	} cases[] = {
		{ "trio3x", "trio_3", FAKE_PERFMON },
		{ "trio-1", "trio_1", FAKE_PERFMON },
		{ "xtriogen1", "triogen_1", FAKE_PERFMON },
		{ "tilenet1", "tilenet_1", FAKE_PERFMON },
		{ "tile1a", "tile_1", FAKE_PERFMON },
		{ "l3cache1halfway", "l3cache_2", FAKE_L3 },
		{ "pcie_tlr", "pcie_0", FAKE_PCIE },
		{ "gga_2", "gga_2", FAKE_CRSPACE },
	};
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(cases); i++) {
		new_table();
		rig_step("name %u", i);
		PROPERTY(U32, "tile_num", 8);
		row(cases[i].name, cases[i].model);
		row("mss_ecc0", FAKE_PERFMON);
		discover(BF_PMC_BF1);
		CHECK_FOUND(cases[i].found, 1);
		CHECK_LOGGED("unexpected name");
		check_touched(0x1);
	}
}

static void odd_names_tell_blocks_apart(struct kunit *test)
{
	new_table();
	ROWS(FAKE_L3, "l3cache0_half1", "l3cache0_half0");
	ROWS(FAKE_PERFMON, "gic_rx", "gic_tx", "smmu1a", "smmu1b");
	discover(BF_PMC_BF2);
	CHECK_FOUND("l3cache_1 l3cache_0 gic_0 gic_1 smmu_1 smmu_2", 6);
}

static void odd_names_do_not_get_past_a_gate(struct kunit *test)
{
	new_table();
	PROPERTY(U8, "llt_enable", 0);
	PROPERTY(U8, "mss_enable", 0);
	ROWS(FAKE_CRSPACE, "mss_1", "ddr_mss1", "llt3_smmu", "mss1_prnf", "gga0");
	discover(BF_PMC_BF3);
	CHECK_FOUND("gga_0", 4);
	check_touched(0x10);
}

static void the_table_wins_where_that_is_safe(struct kunit *test)
{
	new_table();
	row("gga0", FAKE_PERFMON);
	row("prnf0", FAKE_CRSPACE)->dsd[SIZE] = 0x40;
	discover(BF_PMC_BF3);
	CHECK_FOUND("gga_0 prnf_0", 2);
	CHECK(table.family[0] == &bf_pmc_perfmon, EQ, true);
	CHECK(table.counters[1], EQ, 16);

	new_table();
	row("gic0", FAKE_CRSPACE);
	row("l3cachehalf0", FAKE_L3)->dsd[TYPE] = 2;
	row("l3cachehalf1", FAKE_L3)->dsd[COUNTERS] = 8;
	row("trio0", FAKE_PERFMON)->dsd[SIZE] = 0;
	row("pcie0", FAKE_PCIE)->dsd[SIZE] = 0x3c;
	discover(BF_PMC_BF2);
	CHECK_FOUND("gic_0 l3cache_0 l3cache_1 trio_0 pcie_0", 5);
	CHECK(table.family[0] == &bf_pmc_crspace, EQ, true);
	CHECK(table.family[1] == &bf_pmc_l3, EQ, true);
	CHECK(table.counters[2], EQ, 5);
}

static const struct flaw {
	const char *name;
	enum fake_model model;
	unsigned int word;
	u64 value;
	const char *why;
} flaws[] = {
	{ "trio1", FAKE_PERFMON, TYPE, 0, "type" },
	{ "trio1", FAKE_PERFMON, TYPE, BIT_ULL(32) + 1, "type" },
	{ "gga1", FAKE_CRSPACE, TYPE, 3, "type" },
	{ "pcie1", FAKE_PCIE, TYPE, 1, "type" },
	{ "trio1", FAKE_PERFMON, COUNTERS, 0, "number of counters" },
	{ "trio1", FAKE_PERFMON, COUNTERS, 33, "number of counters" },
	{ "trio1", FAKE_PERFMON, COUNTERS, BIT_ULL(32) + 4, "number of counters" },
	{ "l3cachehalf0", FAKE_L3, COUNTERS, 0, "number of counters" },
	{ "gga1", FAKE_CRSPACE, COUNTERS, 0, "number of counters" },
	{ "gga1", FAKE_CRSPACE, COUNTERS, 15, "number of counters" },
	{ "gga1", FAKE_CRSPACE, COUNTERS, 34, "number of counters" },
	{ "pcie1", FAKE_PCIE, SIZE, 7, "too small" },
	{ "trio1", FAKE_PERFMON, BASE, 0, "address" },
	{ "trio1", FAKE_PERFMON, BASE, 0xdd0000800004, "address" },
	{ "gga1", FAKE_CRSPACE, BASE, 0xdd0000800002, "address" },
	{ "trio1", FAKE_PERFMON, BASE, U64_MAX - 7, "address" },
};

static void malformed_rows_cost_one_line(struct kunit *test)
{
	const struct flaw *flaw;

	for (flaw = flaws; flaw < flaws + ARRAY_SIZE(flaws); flaw++) {
		bool bf3 = flaw->model == FAKE_CRSPACE;

		new_table();
		rig_step("flaw %td", flaw - flaws);
		row(flaw->name, flaw->model)->dsd[flaw->word] = flaw->value;
		row(bf3 ? "gga0" : "trio0", bf3 ? FAKE_CRSPACE : FAKE_PERFMON);
		discover(bf3 ? BF_PMC_BF3 : BF_PMC_BF2);
		CHECK_FOUND(bf3 ? "gga_0" : "trio_0", 1);
		CHECK_LOGGED(flaw->name);
		CHECK_LOGGED(flaw->why);
		check_touched(0x2);
	}
}

static void short_and_missing_rows_are_skipped(struct kunit *test)
{
	new_table();
	row("trio0", FAKE_PERFMON)->words = 3;
	row("trio1", FAKE_PERFMON)->words = 0;
	row("trio2", FAKE_PERFMON);
	discover(BF_PMC_BF1);
	CHECK_FOUND("trio_2", 2);
	check_touched(0x4);
}

static void ram_is_never_taken_for_registers(struct kunit *test)
{
	new_table();
	row("trio0", FAKE_PERFMON)->dsd[BASE] = virt_to_phys(bf_rig.block);
	row("trio1", FAKE_PERFMON);
	discover(BF_PMC_BF1);
	CHECK_FOUND("trio_1", 1);
	CHECK_LOGGED("RAM");
}

static void the_first_of_two_claims_wins(struct kunit *test)
{
	u64 base;

	new_table();
	base = row("trio0", FAKE_PERFMON)->dsd[BASE];
	row("trio00", FAKE_PERFMON);
	row("trio1", FAKE_PERFMON)->dsd[BASE] = base + 0x38;
	row("trio2", FAKE_PERFMON)->dsd[BASE] = base - 0x38;

	/* Touching is not overlapping. */
	row("trio3", FAKE_PERFMON)->dsd[BASE] = base + 0x40;
	table.rows[4].hw->base = base + 0x40;
	discover(BF_PMC_BF1);
	CHECK_FOUND("trio_0 trio_3", 3);
}

static void refused_and_closed_blocks_cost_one_line(struct kunit *test)
{
	new_table();
	fake_refuse(row("gic0", FAKE_PERFMON)->hw, FAULT_ONWARDS, 0);
	fake_refuse(row("pcie0", FAKE_PCIE)->hw, FAULT_ONWARDS, 0);
	row("l3cachehalf0", FAKE_L3)->hw->closed = true;
	row("smmu0", FAKE_PERFMON);
	discover(BF_PMC_BF2);
	CHECK_FOUND("smmu_0", 3);
}

static void a_table_without_a_list_fails_the_probe(struct kunit *test)
{
	new_table();
	row("trio0", FAKE_PERFMON);
	PROPERTY(STRING_ARRAY_LEN, "block_name", table.names, 1);
	CHECK(discover_as_is(BF_PMC_BF1), EQ, -EINVAL);
	CHECK_LOGGED("block_num");

	new_table();
	PROPERTY(U32, "block_num", 1);
	CHECK(discover_as_is(BF_PMC_BF1), EQ, -EINVAL);
	CHECK_LOGGED("block_name");
}

static void a_table_without_a_usable_block_fails_the_probe(struct kunit *test)
{
	new_table();
	row("trio0", FAKE_PERFMON);
	CHECK(discover_first(BF_PMC_BF1, 0), EQ, -ENODEV);

	new_table();
	row("tile0", FAKE_PERFMON);
	CHECK(discover_first(BF_PMC_BF1, 1), EQ, -ENODEV);
}

static void discover_clocks(u32 count, u32 window)
{
	struct fake *monitors;

	new_table();
	PROPERTY(U8, "llt_enable", 1);
	PROPERTY(U8, "mss_enable", 1);
	ROWS(FAKE_CRSPACE, "llt0", "llt_miss0");
	monitors = row("clock_measure", FAKE_CLOCKS)->hw;
	ROWS(FAKE_CRSPACE, "mss0", "gga0");

	monitors->reg[0x20 / 4] = count;
	monitors->reg[0x24 / 4] = window;
	monitors->reg[0x38 / 4] = 896;
	monitors->reg[0x3c / 4] = 100;
	discover(BF_PMC_BF3);
	CHECK_FOUND("llt_0 lltmiss_0 mss_0 gga_0", 0);
}

static void clocks_come_from_their_monitors(struct kunit *test)
{
	discover_clocks(4096000000, 320000000);
	CHECK(table.clock_hz[0], EQ, 2000000000);
	CHECK(table.clock_hz[1], EQ, 2000000000);
	CHECK(table.clock_hz[2], EQ, 1400000000);
	CHECK(table.clock_hz[3], EQ, 0);

	discover_clocks(1280, 0);
	CHECK(table.clock_hz[0], EQ, 0);
	CHECK(table.clock_hz[2], EQ, 1400000000);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(bluefield_1),
	KUNIT_CASE(bluefield_2),
	KUNIT_CASE(bluefield_3),
	KUNIT_CASE(ecc_is_never_touched),
	KUNIT_CASE(tile_num_gates_tiles_and_tilenets),
	KUNIT_CASE(masks_gate_by_bit),
	KUNIT_CASE(a_missing_gate_closes_only_its_own_blocks),
	KUNIT_CASE(block_num_ends_the_list),
	KUNIT_CASE(unknown_names_cost_one_line),
	KUNIT_CASE(names_that_mlxbf_pmc_takes_cost_one_line),
	KUNIT_CASE(odd_names_tell_blocks_apart),
	KUNIT_CASE(odd_names_do_not_get_past_a_gate),
	KUNIT_CASE(the_table_wins_where_that_is_safe),
	KUNIT_CASE(malformed_rows_cost_one_line),
	KUNIT_CASE(short_and_missing_rows_are_skipped),
	KUNIT_CASE(ram_is_never_taken_for_registers),
	KUNIT_CASE(the_first_of_two_claims_wins),
	KUNIT_CASE(refused_and_closed_blocks_cost_one_line),
	KUNIT_CASE(a_table_without_a_list_fails_the_probe),
	KUNIT_CASE(a_table_without_a_usable_block_fails_the_probe),
	KUNIT_CASE(clocks_come_from_their_monitors),
	{ }
};

RIG_SUITE(discovery, cases);
