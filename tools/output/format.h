/* SPDX-License-Identifier: GPL-2.0-only */
/* The interface of the formats in which a measurement's windows are written. */
#ifndef BFPMU_OUTPUT_FORMAT_H
#define BFPMU_OUTPUT_FORMAT_H

#include <stdio.h>

#include "lib/measurement.h"

struct output {
	const struct measurement *measurement;
	bool per_unit;
	struct vec rows;	/* the measurement's, each followed by its parts if @per_unit */
	void *priv;		/* the format's own, in one allocation */
};

struct format {
	const char *name;
	const char *header;	/* to be written once, first; may be NULL */
	/* Each write gives the whole state so far, and so supersedes the one before. */
	bool cumulative;
	/* Optional. Called before anything is counted, so it may refuse the rows and exit. */
	void (*prepare)(struct output *output);
	void (*write)(const struct output *output, FILE *file, enum window window);
};

extern const struct format table_format;
extern const struct format csv_format;
extern const struct format json_format;
extern const struct format prometheus_format;

void output_init(struct output *output, const struct format *format,
		 const struct measurement *measurement, bool per_unit);
void output_free(struct output *output);

#endif
