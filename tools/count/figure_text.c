// SPDX-License-Identifier: GPL-2.0-only
/* A figure and its doubts, for people, CSV and JSON. */
#include <math.h>

#include "count/count.h"

const char *value_rounded(char *buffer, const struct row *row, long double value)
{
	long double size = fabsl(value);
	int decimals = size >= 1e6 ? 0 : strcmp(row_unit(row), "%") ? 3 : 1;

	if (isnan(value))
		return "";
	/* Counts are whole, but their rates and their means over runs need not be. */
	if (!row->expr)
		return value_exact(buffer,
				   size < 100 ? roundl(value * 1000) / 1000 : roundl(value));
	/* With fixed decimals a tiny value would read as none, and a huge one would not fit. */
	if ((size && size < powl(10, -decimals)) || size >= 1e15L)
		snprintf(buffer, FIELD_SIZE, "%.2Lg", value);
	else
		snprintf(buffer, FIELD_SIZE, "%.*Lf", decimals, value);
	return buffer;
}

double percent_counted(const struct figure *figure)
{
	return floor(figure->counted * 1e4) / 100;
}

const char *doubt_names(unsigned int doubts)
{
	char names[NR_DOUBTS * FIELD_SIZE], *end = names;
	int kind;

	for (kind = 0; doubts >> kind; kind++)
		if (doubts & BIT(kind))
			end = stpcpy(stpcpy(end, " "), doubt_kinds[kind].name);
	return doubts ? intern(names + 1) : "";
}

static void put_doubt(FILE *file, const struct figure *figure, int kind)
{
	const char *blocks;

	if (kind == DOUBT_ESTIMATED) {
		fprintf(file, "scaled from %.2f%% of the time", percent_counted(figure));
	} else if (kind == DOUBT_FEWER_RUNS) {
		fprintf(file, "from %u of %u runs", figure->runs, figure->all_runs);
	} else if (kind == DOUBT_MISSING || kind == DOUBT_STILL) {
		fprintf(file, "%s: ", doubt_kinds[kind].words);
		for (blocks = figure->lacking[kind - DOUBT_MISSING]; *blocks; blocks++)
			fprintf(file, *blocks == ' ' ? ",%c" : "%c", *blocks);
	} else {
		fputs(doubt_kinds[kind].words, file);
	}
}

char *figure_words(const struct figure *figure, const char *note)
{
	const char *before = "(";
	struct text text;
	int kind;

	if (!figure->doubts && !note)
		return xstrdup("");
	text_open(&text);
	for (kind = 0; kind < NR_DOUBTS; kind++) {
		if (!(figure->doubts & BIT(kind)))
			continue;
		fputs(before, text.file);
		put_doubt(text.file, figure, kind);
		before = "; ";
	}
	fprintf(text.file, "%s%s)", note ? before : "", note ?: "");
	return text_close(&text);
}

const char *figure_note(const struct figure *figure, const char *note)
{
	return figure->doubts & BIT(DOUBT_ENDED) ? doubt_kinds[DOUBT_ENDED].meaning : note;
}

void figure_put_csv(FILE *file, const struct figure *figure)
{
	int mark;

	fprintf(file, "%g,%s,", percent_counted(figure),
		doubt_names(figure->doubts & INCIDENT_BITS));
	for (mark = 0; mark < NR_MARKS; mark++)
		csv_put_cell(file, figure->lacking[mark]);
}

void figure_put_json(struct json_object *object, const struct figure *figure)
{
	int mark;

	json_put_number(object, "counted", percent_counted(figure));
	json_put_words(object, "incidents", doubt_names(figure->doubts & INCIDENT_BITS));
	for (mark = 0; mark < NR_MARKS; mark++)
		json_put_words(object, doubt_kinds[MARK_DOUBT(mark)].name,
			       figure->lacking[mark] ?: "");
	json_put_words(object, "doubts", doubt_names(figure->doubts));
}
