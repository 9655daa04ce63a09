// SPDX-License-Identifier: GPL-2.0-only
/* Discovering the PMUs and cores of this machine. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "lib/board.h"
#include "lib/sysfs.h"

static int add_pmu(struct board *board, const char *name, struct error *error)
{
	struct pmu *pmu = vec_add_new(&board->pmus, sizeof(*pmu));
	int ret;

	if (!pmu)
		return -ENOMEM;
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

static int add_stand_in(struct board *board, const struct block_entry *entry)
{
	const struct pmu *other;
	struct pmu *pmu;
	bool taken = false;

	vec_for_each(other, &board->listed) {
		/* A table may list one block twice. */
		if (other->entry && !strcmp(other->entry->name, entry->name))
			return 0;
		taken |= !strcmp(other->name, entry->pmu);
	}
	pmu = vec_add_new(&board->stand_ins, sizeof(*pmu));
	if (!pmu || pmu_stand_in(pmu, entry))
		return -ENOMEM;
	if (taken)
		pmu->block = entry->name;
	pmu->like = board_find(board, pmu->kind);
	return vec_add(&board->listed, pmu);
}

static int compare_names(const void *a, const void *b)
{
	const struct pmu *const *first = a, *const *second = b;

	return strverscmp((*first)->name, (*second)->name);
}

static int list_blocks(struct board *board)
{
	const struct block_entry *entry;
	struct pmu *pmu;

	vec_for_each(pmu, &board->pmus) {
		vec_for_each(entry, &board->table.entries)
			if (entry->pmu && !strcmp(entry->pmu, pmu->name) && !was_left_out(entry))
				pmu->entry = entry;
		if (vec_add(&board->listed, pmu))
			return -ENOMEM;
	}
	vec_for_each(entry, &board->table.entries)
		if (entry->pmu && was_left_out(entry) && add_stand_in(board, entry))
			return -ENOMEM;
	if (board->stand_ins.len)
		qsort(board->listed.items, board->listed.len, sizeof(void *), compare_names);
	return 0;
}

int board_discover(struct board *board, struct error *error)
{
	struct vec names = {};
	size_t i;
	int ret;

	ret = sysfs_list("/sys/devices/system/cpu", "cpu[0-9]*", &board->cores);
	if (ret)
		return ret;
	ret = sysfs_list(PMU_ROOT, PMU_PREFIX "*_[0-9]*", &names);
	for (i = 0; !ret && i < names.len; i++)
		ret = add_pmu(board, names.items[i], error);
	vec_free_items(&names);
	if (ret)
		return ret;
	ret = block_table_read(&board->table, error);
	if (ret)
		return ret;
	return list_blocks(board);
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
	struct pmu *pmu;

	vec_for_each(pmu, &board->pmus)
		pmu_free(pmu);
	vec_free_items(&board->pmus);
	vec_for_each(pmu, &board->stand_ins)
		pmu_free(pmu);
	vec_free_items(&board->stand_ins);
	vec_free(&board->listed);
	block_table_free(&board->table);
	vec_free_items(&board->cores);
}

const struct pmu *board_find(const struct board *board, const char *pattern)
{
	const struct pmu *pmu;

	vec_for_each(pmu, &board->pmus)
		if (pmu_matches(pmu, pattern))
			return pmu;
	return NULL;
}
