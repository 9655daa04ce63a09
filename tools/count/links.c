// SPDX-License-Identifier: GPL-2.0-only
/* Which PCIe link a block counts, and the note that a reader of a row needs. */
#include "count/count.h"

#define SUM_OF_BOTH	"both links: host-to-Arm traffic counts twice"
#define SUM_OF_SEVERAL	"several links: what crosses two counts twice"
#define WITH_FLUSHES	"includes flushes, which are not in the sum"
#define FLUSHES		"normal at teardown, so not in the sum"
#define HOSTS_PORT	"its vport_ counters are the host's; the uplink's port reads 0"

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

static const char *const rdma_notes[NR_RDMA_ROLES] = {
	[RDMA_SHARED] = "includes Ethernet drops, so not in the sum",
	[RDMA_REQ_FAILED] = WITH_FLUSHES, [RDMA_RESP_FAILED] = WITH_FLUSHES,
	[RDMA_REQ_FLUSHED] = FLUSHES, [RDMA_RESP_FLUSHED] = FLUSHES, [RDMA_FLUSHED] = FLUSHES,
};

/* On a DPU, the first port of the representors' device stands for the host's physical function. */
static const char *port_note(const struct row *row)
{
	const struct counter *counter;

	if (glob_matches("*/1", row->block))
		vec_for_each(counter, row->operands.items[0])
			if (glob_matches(RDMA_REPRESENTED "*", counter->name))
				return HOSTS_PORT;
	return NULL;
}

struct link row_link(const struct board *board, const struct row *row)
{
	const struct counter *counter;
	const struct pmu *only = NULL;
	const struct vec *operand;
	bool several = false;

	if (row->kind == ROW_RDMA_ERRORS)
		return (struct link){ .note = port_note(row) };
	if (row->kind == ROW_RDMA_ERROR)
		return (struct link){ .note = rdma_notes[row_first_counter(row)->role] };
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
