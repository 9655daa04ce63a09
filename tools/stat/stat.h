/* SPDX-License-Identifier: GPL-2.0-only */
/* bfpmu stat, and the formats of live figures. */
#ifndef BFPMU_STAT_H
#define BFPMU_STAT_H

#include "count/count.h"

/*
 * ledger.c: running totals by name, which outlive the measurements that feed them and never fall.
 */

/* All zeroes is an empty one. */
struct ledger {
	void *accounts;		/* a tree of tsearch(3) */
	unsigned long page;
};

/*
 * *@count is what the present measurement has counted, or if @absolute a number that the driver
 * keeps and may have set back to 0. Replace it with the total.
 */
void ledger_enter(struct ledger *ledger, const char *name, bool absolute,
		  long double *count);
/* The counts that follow are those of a new measurement, and start from 0. */
void ledger_turn_page(struct ledger *ledger);
void ledger_free(struct ledger *ledger);

/* format.c: the interface of the formats in which a measurement's windows are written. */

struct output {
	const struct format *format;
	const struct measurement *measurement;
	bool per_unit;
	struct vec rows;	/* the measurement's, each followed by its parts if @per_unit */
	struct ledger *ledger;	/* for the running totals of a cumulative format */
	struct mean *means;	/* NULL unless runs are repeated; then one for each of @rows */
	struct spread *backgrounds;	/* NULL, or the rates of each of @rows before this run */
	struct spread runs;	/* the seconds of those that are in the means */
	bool has_command, crashed;
	void *priv;		/* the format's own, in one allocation */
};

struct format {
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
/* Take the interval that has just been read for a slice of the next run's background. */
void output_add_background(struct output *output);
/* Take the interval that has just been read for one run of several, unless that has failed. */
void output_add_run(struct output *output, int status);
/* What to show for the row at @index: the mean of the runs if there are any. */
struct figure output_figure(const struct output *output, size_t index, enum window window);
void output_free(struct output *output);

/*
 * Write a cumulative format to a file that others may read at any time, so that each update is a
 * whole new one. On failure the old file is untouched.
 */
__must_check int output_replace(const struct output *output, const char *path, enum window window,
				struct error *error);

/* Tell of held counters on standard error. @told is as for show_new_warnings(). */
void warn_of_holders(struct vec *told, const struct health *health);

/* What the rows of one window have in common. */
struct window_fields {
	const char *name;
	char timestamp[FIELD_SIZE];	/* its end, in Unix time */
	char time[FIELD_SIZE];		/* and in seconds since the start */
};

struct window_fields window_fields(const struct measurement *measurement, enum window window);

/* stat.c: the command. */

struct stat_style {
	const struct format *format;
	const char *path;	/* "-" for standard output */
	bool per_unit;
};

/* Returns the exit status. */
int stat_run(const struct choice *choice, const struct run_plan *plan,
	     const struct stat_style *style);

#endif
