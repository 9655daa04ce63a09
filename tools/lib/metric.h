/* SPDX-License-Identifier: GPL-2.0-only */
/* The catalogue of metrics: built-in ones and the user's, in perf's pmu-events format. */
#ifndef BFPMU_METRIC_H
#define BFPMU_METRIC_H

#include "lib/expr.h"
#include "lib/util.h"

#define METRIC_MAX_NAME		64
#define METRIC_MAX_PER_FILE	1000
#define METRIC_DEFAULT_GROUP	"summary"

struct report;

struct metric {
	const char *name;
	const char *brief;
	const char *details;
	const char *confidence;
	const char *formula;
	const char *compat;	/* a regular expression for the chips; NULL for any */
	const char *pmu;	/* where events without a PMU are looked for; NULL for anywhere */
	const char *unit;
	const char *file;	/* NULL if built in */
	const char *place;	/* for messages */
	double scale;
	struct vec groups;
	struct expr expr;
	bool on_this_chip;
	bool replaced;		/* by one of the user's */

	/* For those that are per core or per port, which perf's format cannot say. */
	void (*add_rows)(struct report *report, const struct metric *metric);
};

/* Both exit on an error in a file. */
const struct vec *metrics(void);
void metrics_load(const char *path);

/* The metric of this chip that a name means in @from's formula, or to the user if that is NULL. */
const struct metric *metric_find(const char *name, const struct metric *from);
/* By its name or by one of its groups. */
bool metric_matches(const struct metric *metric, const char *pattern);
bool metric_is_default(const struct metric *metric);

#endif
