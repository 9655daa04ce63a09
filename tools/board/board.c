// SPDX-License-Identifier: GPL-2.0-only
/* Discovering the PMUs and cores of this machine. */
#include "board/board.h"

static int add_pmu(struct board *board, const char *name, struct error *error)
{
	struct pmu *pmu = vec_add_new(&board->pmus, sizeof(*pmu));
	int ret;

	ret = pmu_read(pmu, name, error);
	if (!board->chip)
		board->chip = pmu->chip;
	return ret;
}

/* A block that is fused off has no traffic, so a sum is whole without it. */
static bool was_left_out(const struct block_entry *entry)
{
	return !strcmp(entry->status, "skipped") || !strcmp(entry->status, "excluded");
}

static void add_stand_in(struct board *board, const struct block_entry *entry)
{
	const struct pmu *other;
	struct pmu *pmu;
	bool taken = false;

	vec_for_each(other, &board->listed) {
		/* A table may list one block twice. */
		if (other->entry && !strcmp(other->entry->name, entry->name))
			return;
		taken |= !strcmp(other->name, entry->pmu);
	}
	pmu = vec_add_new(&board->stand_ins, sizeof(*pmu));
	pmu_stand_in(pmu, entry);
	if (taken)
		pmu->block = entry->name;
	pmu->like = board_find(board, pmu->kind);
	vec_add(&board->listed, pmu);
}

static int compare_names(const void *a, const void *b)
{
	const struct pmu *const *first = a, *const *second = b;

	return strverscmp((*first)->name, (*second)->name);
}

void board_list_blocks(struct board *board)
{
	const struct block_entry *entry;
	struct pmu *pmu;

	vec_for_each(pmu, &board->pmus) {
		vec_for_each(entry, &board->table.entries)
			if (entry->pmu && !strcmp(entry->pmu, pmu->name) && !was_left_out(entry))
				pmu->entry = entry;
		vec_add(&board->listed, pmu);
	}
	vec_for_each(entry, &board->table.entries)
		if (entry->pmu && was_left_out(entry))
			add_stand_in(board, entry);
	if (board->stand_ins.len)
		qsort(board->listed.items, board->listed.len, sizeof(void *), compare_names);
}

/* A table may list one block twice, and the two then have the same name. */
static unsigned int count_blocks(const struct board *board, const char *kind)
{
	const char *previous = "";
	const struct pmu *pmu;
	unsigned int count = 0;

	vec_for_each(pmu, &board->listed) {
		count += !strcmp(pmu->kind, kind) && strcmp(pmu->name, previous);
		previous = pmu->name;
	}
	return count;
}

/*
 * Each memory subsystem has one channel of DRAM (inferred). BlueField-2 lists no block for it,
 * but does list the two halves of its L3.
 */
static unsigned int count_channels(const struct board *board)
{
	return populated_channels(&board->table, count_blocks(board, "mss") ?:
						 (count_blocks(board, "l3cache") + 1) / 2);
}

int board_discover(struct board *board, struct error *error)
{
	struct vec names = {};
	int ret = 0;
	size_t i;

	board->foreign = xzalloc(sizeof(*board->foreign));
	sysfs_list("/sys/devices/system/cpu", "cpu[0-9]*", &board->cores);
	sysfs_list(PMU_ROOT, PMU_PREFIX "*_[0-9]*", &names);
	for (i = 0; !ret && i < names.len; i++)
		ret = add_pmu(board, names.items[i], error);
	vec_free_items(&names);
	if (ret)
		return ret;
	ret = block_table_read(&board->table, error);
	if (ret)
		return ret;
	board_list_blocks(board);
	dram_peak_discover(&board->peak, count_channels(board));
	dram_reached_read(board);
	return 0;
}

int board_read_clocks(struct board *board, struct error *error)
{
	struct pmu *pmu;
	int ret;

	vec_for_each(pmu, &board->pmus) {
		ret = sysfs_read_number(pmu->dir, "caps/clock_hz", 0, &pmu->clock_hz, error);
		if (ret)
			return ret;
	}
	return 0;
}

void board_free(struct board *board)
{
	if (board->foreign)
		foreign_free(board->foreign);
	free(board->foreign);
	pmus_free(&board->pmus);
	pmus_free(&board->stand_ins);
	vec_free(&board->listed);
	block_table_free(&board->table);
	vec_free_items(&board->cores);
	json_object_put(board->saved);
	*board = (struct board){};
}

const struct pmu *board_find(const struct board *board, const char *pattern)
{
	const struct pmu *pmu;

	vec_for_each(pmu, &board->pmus)
		if (pmu_matches(pmu, pattern))
			return pmu;
	return NULL;
}

static const struct pmu *find_named(const struct vec *pmus, const char *name)
{
	const struct pmu *pmu;

	vec_for_each(pmu, pmus)
		if (!strcmp(pmu->name, name))
			break;
	return pmu;
}

const struct pmu *board_pmu(const struct board *board, const char *name)
{
	const struct vec *lists[] = {
		&board->pmus, &board->stand_ins, &board->foreign->pmus, &board->foreign->netdevs,
	};
	const struct pmu *pmu = NULL;
	size_t i;

	for (i = 0; !pmu && i < ARRAY_SIZE(lists); i++)
		pmu = find_named(lists[i], name);
	return pmu;
}

void board_find_foreign(const struct board *board, const char *pattern, struct vec *found)
{
	struct foreign *foreign = board->foreign;

	if (!strncasecmp(pattern, PMU_PREFIX, strlen(PMU_PREFIX)))
		return;
	foreign_read_pmus(foreign, &board->cores);
	pmus_match(&foreign->pmus, pattern, found);
	if (found->len)
		return;
	foreign_read_netdevs(foreign);
	pmus_match(&foreign->netdevs, pattern, found);
}
