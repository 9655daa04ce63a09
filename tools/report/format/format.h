/* SPDX-License-Identifier: GPL-2.0-only */
/* The formats of bfpmu report. */
#ifndef BFPMU_REPORT_FORMAT_H
#define BFPMU_REPORT_FORMAT_H

#include "report/findings/findings.h"

#define NOTE_WHOLE_CHIP	\
	"The counters see the whole chip, not the thread: a region's figures include all else that ran meanwhile."
#define NOTE_TOO_SHORT	\
	"Too short for the interval: its figures are blended with those of the time around it."

struct report_style {
	size_t format;		/* an index of report_formats */
	const char *path;	/* "-" for standard output */
	bool per_unit;		/* show the parts */
	bool timeline;
	bool with_origin;	/* a page names the host and the command's arguments too */
};

/* All that there is to say about one recording, or about two. */
struct summary {
	const struct report_style *style;
	size_t len;		/* 1, or NR_SIDES */
	struct recording recordings[NR_SIDES];
	struct analysis analyses[NR_SIDES];
	struct vec findings[NR_SIDES];
	struct comparison comparison;	/* if there are two */
};

/* These write a summary that is complete. */
void write_text(struct summary *summary, FILE *file);
void write_csv(struct summary *summary, FILE *file);
void write_json(struct summary *summary, FILE *file);
void write_html(struct summary *summary, FILE *file);
/* These analyse the one recording themselves, and write meanwhile. */
void stream_csv(struct summary *summary, FILE *file);
void stream_trace(struct summary *summary, FILE *file);

/* json.c: the document of write_json(), as the page has it. */
void write_page_json(const struct summary *summary, FILE *file);

/* summary.c: what the formats share. */

extern const char *const noise_names[];

bool summary_shows(const struct summary *summary, const struct series *series);
/* On either side. */
bool scope_is_too_short(const struct compared_scope *scope);
/* On each side that has it. */
bool pair_is_quiet(const struct pair *pair);

#endif
