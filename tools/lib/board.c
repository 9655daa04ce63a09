// SPDX-License-Identifier: GPL-2.0-only
/* Discovering the PMUs and cores of this machine. */
#include <errno.h>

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
	return ret;
}

void board_free(struct board *board)
{
	struct pmu *pmu;

	vec_for_each(pmu, &board->pmus)
		pmu_free(pmu);
	vec_free_items(&board->pmus);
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

int board_find_all(const struct board *board, const char *pattern, struct vec *found)
{
	const struct pmu *pmu;

	vec_for_each(pmu, &board->pmus)
		if (pmu_matches(pmu, pattern) && vec_add(found, pmu))
			return -ENOMEM;
	return 0;
}
