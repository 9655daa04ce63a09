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

/* A difference of two like figures has digits far below those that either is known to. */
long double figure_shown_net(const struct figure *figure)
{
	return fabsl(figure->net_total) < figure->total / 100000 ? 0 : figure->net_total;
}

static const char *const background_names[] = { "", "unsteady", "most", "unsteady most" };

void figure_end_csv(FILE *file, const struct figure *figure)
{
	fprintf(file, "%s,", doubt_names(figure->doubts));
	csv_put_number(file, figure->net_total);
	csv_put_number(file, figure->background);
	fprintf(file, "%s\n", background_names[figure->background_doubts]);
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
	json_put_number(object, "net_total", figure->net_total);
	json_put_number(object, "background", figure->background);
	json_put_words(object, "background_doubts", background_names[figure->background_doubts]);
}

void background_doubts_add(struct background_doubts *doubts, const struct row *row,
			   const struct figure *figure)
{
	if (row->per)
		return;
	if (figure->background_doubts & BACKGROUND_UNSTEADY &&
	    !vec_has(&doubts->unsteady, row->name))
		vec_add(&doubts->unsteady, row->name);
	if (figure->background_doubts & BACKGROUND_MOST && !vec_has(&doubts->most, row->name))
		vec_add(&doubts->most, row->name);
}

void background_doubts_flush(struct background_doubts *doubts, struct vec *sentences)
{
	char *unsteady = vec_name_some(&doubts->unsteady), *most = vec_name_some(&doubts->most);

	if (*most)
		vec_add_text(sentences,
			     "The background is most of the total of %s, so go by the net total.",
			     most);
	if (*unsteady)
		vec_add_text(sentences,
			     "The background of %s was unsteady, so the net total is rough; a longer --baseline may help.",
			     unsteady);
	free(unsteady);
	free(most);
	vec_free(&doubts->unsteady);
	vec_free(&doubts->most);
}
