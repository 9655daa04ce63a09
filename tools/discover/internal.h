/* SPDX-License-Identifier: GPL-2.0-only */
/* What only the files of discover/ use. */
#ifndef BFPMU_DISCOVER_INTERNAL_H
#define BFPMU_DISCOVER_INTERNAL_H

#include "discover/discover.h"

#define MAX_REFERENCES	4

/* A known metric, which is counted in every run. */
struct reference {
	const char *metric;
	const char *words;	/* for what one of an event's ratio is for */
};

/* An event, summed over the blocks of one type, and what a run has shown of it. */
struct candidate {
	const struct row *source;	/* from the first selection, for its name and its blocks */
	size_t run;		/* that counts it */
	const struct row *row;	/* in that run's measurement, while that lasts */
	struct spread background;
	/* Over the intervals, less the background: its squares, and products with references. */
	double squares, products[MAX_REFERENCES];

	bool is_counted;
	struct figure figure;
	bool has_moved;
	const struct reference *tracks;	/* or NULL */
	double ratio;
};

struct discovery {
	struct context context;	/* its measurement has all the candidates, and is never started */
	struct vec references;
	struct vec candidates;
	size_t runs, whole_runs;
};

/* plan.c: sharing the events out among runs, so that none is multiplexed. */

/* Fill @discovery, whose context has its board, or exit. */
void discovery_plan(struct discovery *discovery, const struct vec *patterns);
/* Start a measurement that has a row for each reference, and then the run's candidates. */
__must_check int discovery_measure(struct discovery *discovery, size_t run,
				   struct measurement *measurement, struct error *error);

/* format.c: the result as text, CSV or JSON. */

void discovery_write(const struct discovery *discovery, size_t format, FILE *file);

#endif
