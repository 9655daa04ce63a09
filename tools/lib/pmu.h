/* SPDX-License-Identifier: GPL-2.0-only */
/* One BlueField PMU, as sysfs describes it. */
#ifndef BFPMU_LIB_PMU_H
#define BFPMU_LIB_PMU_H

#include <stdint.h>

#include "lib/block_table.h"

#define PMU_ROOT	"/sys/bus/event_source/devices"
#define PMU_PREFIX	"bf_pmc_"
#define PMU_CLOSED	"the firmware keeps it closed"

struct pmu {
	char *dir;
	const char *name;	/* bf_pmc_llt_3 */
	const char *block;	/* llt_3 */
	char *kind;		/* llt */
	char *chip;		/* bf1, bf2 or bf3; NULL for idle and rdma */
	char *port;		/* mlx5_0/1; NULL but for rdma */
	uint32_t type;
	int cpu;
	unsigned int counters;	/* 0 if there is no limit */
	unsigned int width;
	uint64_t clock_hz;	/* 0 if unknown, and until board_read_clocks() */
	struct vec events;	/* names */
	struct vec scaled;	/* those of them that are another event in other units */
	struct vec idle_states;	/* names; empty but for idle */
	const struct block_entry *entry;	/* NULL if it is in no table */
	/* A block that the driver left out has a stand-in, with a name and no more. */
	char *absence;		/* why; NULL for a real PMU */
	const struct pmu *like;	/* whose events it has: itself, or a real one of its kind if any */
};

/* Fill a zeroed @pmu from its folder. Call pmu_free() even if that fails. */
__must_check int pmu_read(struct pmu *pmu, const char *name, struct error *error);
/* The same for the stand-in of an entry that names a PMU. */
__must_check int pmu_stand_in(struct pmu *pmu, const struct block_entry *entry);
void pmu_free(struct pmu *pmu);

/* Match a glob against the name, with or without the prefix and the instance's number. */
bool pmu_matches(const struct pmu *pmu, const char *pattern);
/* The event's name as sysfs spells it, or NULL if there is none. */
const char *pmu_find_event(const struct pmu *pmu, const char *name);
/* Whether its events take a term such as "chain". */
bool pmu_has_field(const struct pmu *pmu, const char *field);
bool pmu_is_pcie(const struct pmu *pmu);
/* What users know it by: an RDMA PMU's port, or any other's block. */
const char *pmu_label(const struct pmu *pmu);

#endif
