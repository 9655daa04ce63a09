/* SPDX-License-Identifier: GPL-2.0-only */
/* The fields that several formats have, as text. */
#ifndef BFPMU_OUTPUT_FIELDS_H
#define BFPMU_OUTPUT_FIELDS_H

#include <stdio.h>

#include "count/evaluate.h"
#include "count/links.h"

/* Of the buffers that numbers are written to. */
#define FIELD_SIZE	32

/* What the rows of one window have in common. */
struct window_fields {
	const char *name;
	char timestamp[FIELD_SIZE];	/* its end, in Unix time */
	char time[FIELD_SIZE];		/* and in seconds since the start */
};

struct window_fields window_fields(const struct measurement *measurement, enum window window);

/* A value in full, for programs, or rounded, for people. Both are empty if there is none. */
const char *value_exact(char *buffer, long double value);
const char *value_rounded(char *buffer, const struct row *row, const struct reading *reading);

/* Rounded down, so that 100 means all of the time. */
double percent_counted(const struct reading *reading);
void put_incident_names(FILE *file, const struct reading *reading, const char *separator);

/* What each mark is called for people. */
extern const char *const mark_words[NR_MARKS];
/* The names of the row's blocks that have the mark. The caller frees the vec, not its items. */
struct vec marked_blocks(const struct measurement *measurement, const struct row *row,
			 enum window window, enum mark mark);
/* The same as one string, to be freed. */
char *join_marked_blocks(const struct measurement *measurement, const struct row *row,
			 enum window window, enum mark mark, const char *separator);

/* Who holds a block's counters, in words that lead up to their remedy, if any. To be freed. */
char *describe_holders(const struct holders *holders);
/* Tell of them on standard error. @told keeps what has been said, as in show_new_warnings(). */
void warn_of_holders(struct vec *told, const struct health *health);

/* A cell of CSV, which a spreadsheet will take for text. */
void csv_put_text(FILE *file, const char *text);
/* What the table says after a value that needs it, in brackets. */
void put_row_notes(FILE *file, const struct measurement *measurement, enum window window,
		   const struct row *row, const struct reading *reading);

#endif
