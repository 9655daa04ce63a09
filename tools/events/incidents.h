/* SPDX-License-Identifier: GPL-2.0-only */
/* The driver's record of trouble that may have falsified a block's counts. */
#ifndef BFPMU_LIB_INCIDENTS_H
#define BFPMU_LIB_INCIDENTS_H

#include "events/session.h"

enum {
	INCIDENT_LATE_POLLS,
	INCIDENT_ACCESS_ERRORS,
	INCIDENT_INTERFERENCE,
	INCIDENT_STRANDED_EVENTS,
	/* The rest are states: 1 while they last, and otherwise 0. */
	INCIDENT_DEVICE_GONE,
	INCIDENT_STALE,
	NR_INCIDENT_KINDS
};

#define INCIDENT_STATES	(1U << INCIDENT_DEVICE_GONE | 1U << INCIDENT_STALE)

struct incident_kind {
	const char *name;
	const char *meaning;
};

extern const struct incident_kind incident_kinds[NR_INCIDENT_KINDS];

struct block_incidents {
	const struct pmu *pmu;
	uint64_t since_load[NR_INCIDENT_KINDS];
	uint64_t count[NR_WINDOWS][NR_INCIDENT_KINDS];
	/* A bit for each kind that was noticed at another time, and reaches into the window. */
	unsigned int reaching[NR_WINDOWS];
};

/* All zeroes is an empty one. */
struct incidents {
	struct vec blocks;	/* of struct block_incidents */
	bool has_chip;		/* whether the two files are open */
	int chip_fd, audit_fd;
	uint64_t chip_total;
	/*
	 * Interference shows only when the driver audits a block, and may date from any time since
	 * the audit before. So each interval ends with one, unless the caller sets a period, and
	 * sees to it that interference also covers the @unaudited_ns before its interval.
	 */
	uint64_t audit_period_ns, unaudited_ns;
	uint64_t audited_ns, read_ns;	/* the ends of the last audited interval, and of the last */
	uint64_t lag_ns;	/* from the latter until the incidents had been read */
};

/* Whether the PMU can have that kind of incident. */
bool incident_applies(const struct pmu *pmu, int kind);
/* Read a PMU's incidents of each kind since the driver was loaded. */
__must_check int incidents_since_load(const struct pmu *pmu, uint64_t counts[NR_INCIDENT_KINDS],
				      struct error *error);

/* Follow a PMU's incidents from now on, if it is one that records any. */
__must_check int incidents_watch(struct incidents *incidents, const struct pmu *pmu,
				 struct error *error);
/* End the interval that @session has just read. The @last of a run is always audited. */
__must_check int incidents_read(struct incidents *incidents, const struct session *session,
				bool last, struct error *error);
void incidents_free(struct incidents *incidents);

/* A bit for each kind that puts the block in doubt in the window. */
unsigned int incidents_mask(const struct incidents *incidents, const struct pmu *pmu,
			    enum window window);

#endif
