/* SPDX-License-Identifier: GPL-2.0-only */
/* What the commands share: the board and its metrics, loaded when they are first needed. */
#ifndef BFPMU_CMD_CONTEXT_H
#define BFPMU_CMD_CONTEXT_H

#include "count/measurement.h"

/* All zeroes is one in which nothing is loaded yet. */
struct context {
	struct board board;
	struct catalogue catalogue;
	bool loaded;
};

/* These show the library's warnings, and exit on its errors. */
const struct catalogue *context_load(struct context *context);
/* The same with the PMUs' clocks, which the driver reads from the chip. */
const struct catalogue *context_catalogue(struct context *context);
void context_add_metrics(struct context *context, const char *path);
void context_set_dram_peak(struct context *context, const char *text);
/* Initialise @measurement with the rows that the arguments of -M and -e ask for. */
void context_select(struct context *context, const struct vec *metrics, const struct vec *events,
		    struct measurement *measurement);

void context_free(struct context *context);

#endif
