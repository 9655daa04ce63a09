/* SPDX-License-Identifier: GPL-2.0-only */
/* The interface of the formats in which a measurement's windows are written. */
#ifndef BFPMU_OUTPUT_FORMAT_H
#define BFPMU_OUTPUT_FORMAT_H

#include <stdio.h>

#include "count/evaluate.h"
#include "count/spread.h"
#include "stat/ledger.h"

/* One row over repeated runs. */
struct repeats {
	struct spread value, seconds;
	double counted;		/* the least, of the runs that gave a value */
	unsigned int incidents;
};

struct output {
	const struct format *format;
	const struct measurement *measurement;
	bool per_unit;
	struct vec rows;	/* the measurement's, each followed by its parts if @per_unit */
	struct ledger *ledger;	/* for the running totals of a cumulative format */
	unsigned int runs;	/* 0 unless output_add_run() has been called */
	struct repeats *repeats;	/* then one for each of @rows */
	void *priv;		/* the format's own, in one allocation */
};

struct format {
	const char *name;
	const char *header;	/* to be written once, first; may be NULL */
	const char *repeat_header;	/* in its place, for repeated runs */
	/* Each write gives the whole state so far, and so supersedes the one before. */
	bool cumulative;
	/* Optional. Called before anything is counted, so it may refuse the rows. */
	int (*prepare)(struct output *output, struct error *error);
	void (*write)(const struct output *output, FILE *file, enum window window);
};

extern const struct format table_format;
extern const struct format csv_format;
extern const struct format json_format;
extern const struct format prometheus_format;

/* Call output_free() even if this fails. */
__must_check int output_init(struct output *output, const struct format *format,
			     const struct measurement *measurement, bool per_unit,
			     struct ledger *ledger, struct error *error);
/* Take the interval that has just been read for one run of several. */
void output_add_run(struct output *output);
/* What to show for the row at @index: the mean of the runs if there are any. */
struct reading output_reading(const struct output *output, size_t index, enum window window);
void output_free(struct output *output);

#endif
