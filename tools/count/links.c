// SPDX-License-Identifier: GPL-2.0-only
/* Which PCIe link a block counts, and the note that a reader of a row needs. */
#include "count/count.h"

#define SUM_OF_BOTH	"both links: host-to-Arm traffic counts twice"
#define SUM_OF_SEVERAL	"several links: what crosses two counts twice"

/* The links were told apart by the traffic of one BlueField-2, which says nothing of others. */
static bool links_are_known(const struct board *board)
{
	return board->chip && !strcmp(board->chip, "bf2");
}

struct link pmu_link(const struct board *board, const struct pmu *pmu)
{
	if (links_are_known(board) && !strcmp(pmu->block, "pcie_0"))
		return (struct link){ "host", "faces the host, inferred" };
	if (links_are_known(board) && !strcmp(pmu->block, "pcie_1"))
		return (struct link){ "arm", "the Arm side's link, inferred" };
	return (struct link){};
}

struct link row_link(const struct board *board, const struct row *row)
{
	const struct counter *counter;
	const struct pmu *only = NULL;
	const struct vec *operand;
	bool several = false;

	vec_for_each(operand, &row->operands) {
		size_t links = 0;

		vec_for_each(counter, operand) {
			links += pmu_is_pcie(counter->pmu);
			several |= only && only != counter->pmu;
			only = counter->pmu;
		}
		if (links > 1 && links_are_known(board))
			return (struct link){ .note = SUM_OF_BOTH };
		if (links > 1)
			return (struct link){ .note = SUM_OF_SEVERAL };
	}
	if (row->basis)
		return (struct link){ .note = row->basis };
	return only && !several ? pmu_link(board, only) : (struct link){};
}
