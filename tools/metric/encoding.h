/* SPDX-License-Identifier: GPL-2.0-only */
/* Turning an event's terms into the config words of perf_event_attr. */
#ifndef BFPMU_LIB_ENCODING_H
#define BFPMU_LIB_ENCODING_H

#include "board/pmu.h"

struct encoding {
	uint64_t config[3];
	unsigned int cost;	/* in hardware counters */
	double scale;		/* from a count to the unit */
	char unit[32];		/* empty for a plain count */
	bool snapshot;		/* a state, not a count */
};

/* @terms is "name", "name,field=1" or "field=0x4c,...". A stand-in like no PMU takes any. */
__must_check int encode_event(const struct pmu *pmu, const char *terms, struct encoding *encoding,
			      struct error *error);

#endif
