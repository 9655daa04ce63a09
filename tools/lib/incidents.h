/* SPDX-License-Identifier: GPL-2.0-only */
/* The driver's record of trouble that may have falsified a block's counts. */
#ifndef BFPMU_INCIDENTS_H
#define BFPMU_INCIDENTS_H

#include "lib/session.h"

enum {
	INCIDENT_LATE_POLLS,
	INCIDENT_ACCESS_ERRORS,
	INCIDENT_INTERFERENCE,
	INCIDENT_DEVICE_GONE,
	NR_INCIDENT_KINDS
};

struct incident_kind {
	const char *name;
	const char *meaning;
};

extern const struct incident_kind incident_kinds[NR_INCIDENT_KINDS];

struct block_incidents {
	const struct pmu *pmu;
	uint64_t since_load[NR_INCIDENT_KINDS];
	uint64_t count[NR_WINDOWS][NR_INCIDENT_KINDS];
};

struct incidents {
	struct vec blocks;
	bool has_chip;
	int chip_fd;
	uint64_t chip_total;
};

uint64_t incidents_since_load(const struct pmu *pmu, int kind);
void incidents_watch(struct incidents *incidents, const struct pmu *pmu);
/* Start a new interval. Reading counters can reveal an incident, so do that first. */
void incidents_read(struct incidents *incidents);
/* A bit for each kind that the block had in the window. */
unsigned int incidents_mask(const struct incidents *incidents, const struct pmu *pmu,
			    enum window window);

/* The names of those kinds with a separator between them, to be freed. */
char *incidents_names(unsigned int mask, const char *separator);

#endif
