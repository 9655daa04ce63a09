/* SPDX-License-Identifier: GPL-2.0-only */
/* One metric, and its entry in a file of perf's pmu-events format. */
#ifndef BFPMU_LIB_METRIC_H
#define BFPMU_LIB_METRIC_H

#include "metric/expr.h"
#include "util/error.h"
#include "util/vec.h"

#define METRIC_MAX_NAME		64
#define METRIC_DEFAULT_GROUP	"summary"

struct json_object;

/*
 * A metric in perf's format has one value for the whole chip. The other kinds have one for
 * each core, state or port, so no file can define them and no formula can use them.
 */
enum metric_kind {
	METRIC_FORMULA,
	METRIC_IDLE_RESIDENCY,
	METRIC_IDLE_STATE,
	METRIC_IDLE_TIME,
	METRIC_RDMA_ERRORS,
};

/* The constant strings point into the JSON document, which must outlive the metric. */
struct metric {
	enum metric_kind kind;
	const char *name;
	const char *brief;
	const char *details;
	const char *confidence;
	const char *formula;
	const char *compat;	/* a regular expression for the chips; NULL for any */
	const char *pmu;	/* where events without a PMU are looked for; NULL for anywhere */
	const char *unit;
	struct json_object *entry;	/* NULL unless it is a METRIC_FORMULA */
	char *place;		/* the file and the entry, for messages */
	double scale;
	struct vec groups;	/* names */
	struct expr expr;
	bool builtin;
	bool recorded;		/* it is from a recording */
	bool on_this_chip;
	bool replaced;		/* by one of the user's, or of a recording's */
};

/*
 * Fill a zeroed @metric from entry @index of the file @source, and add a message to @warnings
 * for each key that is ignored. Call metric_free() even if this fails.
 */
__must_check int metric_read(struct metric *metric, const char *source, size_t index,
			     struct json_object *entry, struct vec *warnings, struct error *error);
/* Parse the formula, and see whether the metric is for @chip, which is NULL if there is none. */
__must_check int metric_compile(struct metric *metric, const char *chip, struct error *error);
void metric_free(struct metric *metric);

/* Match a glob against its name and its groups. */
bool metric_matches(const struct metric *metric, const char *pattern);
bool metric_is_default(const struct metric *metric);
/* Whether it is built in and needs more than the chip's blocks, so that a machine may lack it. */
bool metric_is_optional(const struct metric *metric);

#endif
