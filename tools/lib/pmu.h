/* SPDX-License-Identifier: GPL-2.0-only */
/* The BlueField PMUs that sysfs describes, and how their events are encoded. */
#ifndef BFPMU_PMU_H
#define BFPMU_PMU_H

#include "lib/util.h"

#define PMU_PREFIX	"bf_pmc_"

struct pmu {
	const char *name;	/* bf_pmc_llt_3 */
	const char *block;	/* llt_3 */
	const char *kind;	/* llt */
	const char *dir;
	const char *chip;	/* bf1, bf2 or bf3; NULL for idle and rdma */
	const char *port;	/* mlx5_0/1; NULL but for rdma */
	uint32_t type;
	int cpu;
	unsigned int counters;	/* 0 if there is no limit */
	unsigned int width;
	uint64_t clock_hz;	/* 0 if unknown */
	struct vec events;	/* names */
};

struct encoding {
	uint64_t config[3];
	unsigned int cost;	/* in hardware counters */
	const char *unit;	/* NULL for a plain count */
	bool snapshot;		/* a state, not a count */
};

/* Every PMU, in natural order. */
const struct vec *pmus(void);
/* The chip's identifier, or NULL if no counter block is registered. */
const char *pmus_chip(void);
struct vec pmus_matching(const char *pattern);

/* As in perf, the number may be left out; here the prefix may too. */
bool pmu_matches(const struct pmu *pmu, const char *pattern);
const char *pmu_find_event(const struct pmu *pmu, const char *name);
bool pmu_has_field(const struct pmu *pmu, const char *field);

/* Encode "name", "name,field=1" or "field=0x4c,...". Returns NULL, or else why not. */
char *pmu_encode(const struct pmu *pmu, const char *terms, struct encoding *encoding);

#endif
