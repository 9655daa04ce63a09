/* SPDX-License-Identifier: GPL-2.0-only */
/* The interface of the formats of bfpmu report. */
#ifndef BFPMU_OUTPUT_SUMMARY_H
#define BFPMU_OUTPUT_SUMMARY_H

#include "report/comparison.h"

#define NOTE_WHOLE_CHIP	\
	"The counters see the whole chip, not the thread: a region's figures include all else that ran meanwhile."
#define NOTE_TOO_SHORT	\
	"Too short for the interval: its figures are blended with those of the time around it."

/* All that there is to say about one recording, or about two. */
struct summary {
	size_t len;		/* 1, or NR_SIDES */
	struct recording recordings[NR_SIDES];
	struct analysis analyses[NR_SIDES];
	struct vec advice[NR_SIDES];	/* the findings, of struct advice */
	struct comparison comparison;	/* if there are two */
	bool per_unit;		/* show the parts */
	bool timeline;
};

struct summary_format {
	const char *name;
	void (*write)(const struct summary *summary, FILE *file);
	/* In its place, for what is written while the one recording is analysed. */
	void (*stream)(struct summary *summary, FILE *file);
};

extern const struct summary_format summary_text_format;
extern const struct summary_format summary_csv_format;
extern const struct summary_format summary_json_format;
extern const struct summary_format samples_csv_format;
extern const struct summary_format trace_format;

extern const char *const noise_names[];
extern const char *const side_names[NR_SIDES];

bool summary_shows(const struct summary *summary, const struct series *series);
/* On either side. */
bool scope_is_too_short(const struct compared_scope *scope);

struct json_object;

/* The document of --format json, to be written out and released. The flags add to it. */
struct json_object *summary_json(const struct summary *summary, bool parts, bool timelines);

#endif
