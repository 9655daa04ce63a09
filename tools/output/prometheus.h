/* SPDX-License-Identifier: GPL-2.0-only */
/* A report in Prometheus's text format. */
#ifndef BFPMU_PROMETHEUS_H
#define BFPMU_PROMETHEUS_H

#include <stdio.h>

#include "lib/measurement.h"

struct prometheus {
	const struct report *report;
	bool per_unit;
	struct vec families;	/* one for each formula */
};

/* Exits if two metrics would get the same name. */
void prometheus_init(struct prometheus *prometheus, const struct report *report, bool per_unit);
void prometheus_write(const struct prometheus *prometheus, FILE *file);

#endif
