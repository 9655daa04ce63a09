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
	struct span time;	/* all zeroes for the whole */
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
void write_folded(struct summary *summary, FILE *file);
/* These analyse the one recording themselves, and write meanwhile. */
void stream_csv(struct summary *summary, FILE *file);
void stream_trace(struct summary *summary, FILE *file);

/* json.c: the document of write_json(), as the page has it. */
void write_page_json(const struct summary *summary, FILE *file);

/* json_code.c, json_figure.c and json_sweep.c: its members on code, a figure and a sweep. */
void json_add_bursts(struct json_object *to, const struct analysis *analysis, bool for_page);
/* Adds nothing unless stacks were sampled. */
void json_add_code(struct json_object *to, const struct analysis *analysis,
		   const struct profile *profile);
void json_add_mean(struct json_object *object, const struct row *row, const struct mean *mean);
void json_add_sweep(struct json_object *to, const struct analysis *analysis);

/* text_code.c and text_sweep.c: the same for people. */
void text_put_bursts(FILE *file, const struct analysis *analysis);
void text_put_code(FILE *file, const struct analysis *analysis, const struct profile *profile);
void text_put_sweep(FILE *file, const struct analysis *analysis);

/* summary.c: what the formats share. */

/* Analyse one of the recordings, as the style asks. @listener may be NULL. */
void summary_analyse(struct summary *summary, size_t side, bool parts,
		     const struct listener *listener);
extern const char *const noise_names[];

bool summary_shows(const struct summary *summary, const struct series *series);
/* On either side. */
bool scope_is_too_short(const struct compared_scope *scope);
/* Add the sentences on what is doubtful about the backgrounds. */
void describe_backgrounds(const struct analysis *analysis, struct vec *sentences);
/* One line on what the stacks are worth, and what they were sampled on. */
const char *code_caveat(const struct recording *recording);

#endif
