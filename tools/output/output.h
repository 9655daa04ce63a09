/* SPDX-License-Identifier: GPL-2.0-only */
/* A report's values as a table, CSV or JSON. */
#ifndef BFPMU_OUTPUT_H
#define BFPMU_OUTPUT_H

#include <stdio.h>

#include "cmd/options.h"
#include "lib/measurement.h"

#define VALUE_SIZE	32

struct output {
	FILE *file;
	const struct options *options;
	const struct report *report;
	struct vec rows;	/* with their parts, if those were asked for */
	int name_width, block_width, unit_width;
};

void output_begin(struct output *output, FILE *file, const struct options *options,
		  const struct report *report);
void output_window(const struct output *output, enum window window);

/* A value rounded for people, in a buffer of VALUE_SIZE; empty if there is none. */
const char *output_rounded(char *buffer, const struct row *row, const struct reading *reading);
/* And in full, for programs. */
const char *output_exact(char *buffer, long double value);

#endif
