/* SPDX-License-Identifier: GPL-2.0-only */
/* The command line, and the commands that act on it. */
#ifndef BFPMU_OPTIONS_H
#define BFPMU_OPTIONS_H

#include "lib/util.h"

#define BFPMU_VERSION	"1.0.0"

enum output_format {
	FORMAT_TABLE,
	FORMAT_CSV,
	FORMAT_JSON,
	FORMAT_PROMETHEUS,
};

struct options {
	uint64_t interval_ns;	/* 0 if not given */
	uint64_t count;		/* of intervals; 0 for no end */
	struct vec metrics;	/* patterns */
	struct vec events;
	bool per_unit;
	const char *names;	/* "metrics" or "events", to list nothing but those */
	enum output_format format;
	const char *output;
	char **arguments;	/* what follows the options; ends with NULL */
};

/* Each returns the exit status. */
int cmd_stat(const struct options *options);
int cmd_top(const struct options *options);
int cmd_list(const struct options *options);
int cmd_doctor(const struct options *options);

#endif
