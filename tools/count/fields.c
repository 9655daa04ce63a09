// SPDX-License-Identifier: GPL-2.0-only
/* The fields that several formats have, as text. */
#include <math.h>
#include <time.h>

#include "count/count.h"

const char *const mark_words[NR_MARKS] = {
	[MARK_MISSING] = "missing",
	[MARK_STILL] = "stands still",
};

struct window_fields window_fields(const struct measurement *measurement, enum window window)
{
	struct window_fields fields = { .name = window == WINDOW_INTERVAL ? "interval" : "total" };
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	snprintf(fields.timestamp, FIELD_SIZE, "%.3f", now.tv_sec + now.tv_nsec / 1e9);
	snprintf(fields.time, FIELD_SIZE, "%.3f",
		 session_length_ns(&measurement->session, WINDOW_TOTAL) / 1e9);
	return fields;
}

const char *value_rounded(char *buffer, const struct row *row, const struct reading *reading)
{
	long double size = fabsl(reading->value);
	int decimals = strcmp(row_unit(row), "%") ? 3 : 1;

	if (reading->state)
		return reading->state;
	if (!row->expr || isnan(size))
		return value_exact(buffer, reading->value);
	/* With fixed decimals a tiny value would read as none, and a huge one would not fit. */
	if ((size && size < powl(10, -decimals)) || size >= 1e15L)
		snprintf(buffer, FIELD_SIZE, "%.2Lg", reading->value);
	else
		snprintf(buffer, FIELD_SIZE, "%.*Lf", decimals, reading->value);
	return buffer;
}

double percent_counted(const struct reading *reading)
{
	return floor(reading->counted * 1e4) / 100;
}

void put_incident_names(FILE *file, const struct reading *reading, const char *separator)
{
	const char *before = "";
	int kind;

	for (kind = 0; kind < NR_INCIDENT_KINDS; kind++) {
		if (reading->incidents & 1U << kind) {
			fprintf(file, "%s%s", before, incident_kinds[kind].name);
			before = separator;
		}
	}
}

struct vec marked_blocks(const struct measurement *measurement, const struct row *row,
			 enum window window, enum mark mark)
{
	const struct block_health *block;
	struct vec names = {};

	vec_for_each(block, &measurement->health.blocks)
		if (row_has_mark(row, block, window, mark))
			vec_add(&names, block->pmu->block);
	return names;
}

char *join_marked_blocks(const struct measurement *measurement, const struct row *row,
			 enum window window, enum mark mark, const char *separator)
{
	struct vec names = marked_blocks(measurement, row, window, mark);
	char *text = vec_join(&names, separator);

	vec_free(&names);
	return text;
}

char *describe_holders(const struct holders *holders)
{
	return xasprintf("counters are held by %s%s", holders->who,
			 holders->remedy ? "; to free them, run as root:" : "");
}

void warn_of_holders(struct vec *told, const struct health *health)
{
	const struct block_health *block;
	struct vec warnings = {};

	vec_for_each(block, &health->blocks) {
		const char *remedy = block->holders.remedy;
		char *text;

		if (!block->holders.who)
			continue;
		text = describe_holders(&block->holders);
		vec_add(&warnings, xasprintf("%s: %s%s%s", block->pmu->name, text,
					      remedy ? " " : "", remedy ?: ""));
		free(text);
	}
	show_new_warnings(told, &warnings);
}

/* Returns what goes before the next of a row's notes. */
static const char *next_note(bool *any)
{
	bool first = !*any;

	*any = true;
	return first ? "  (" : "; ";
}

void put_row_notes(FILE *file, const struct measurement *measurement, enum window window,
		   const struct row *row, const struct reading *reading)
{
	const char *link = row_link(measurement->board, row).note;
	bool any = false;
	int mark;

	if (!reading->counted)
		fprintf(file, "%snot counted", next_note(&any));
	else if (reading->counted < 1)
		fprintf(file, "%sscaled from %.2f%% of the time", next_note(&any),
			percent_counted(reading));
	else if (isnan(reading->value) && !reading->incidents && !reading->marks)
		fprintf(file, "%sundefined", next_note(&any));
	if (reading->incidents) {
		fprintf(file, "%ssuspect: ", next_note(&any));
		put_incident_names(file, reading, ", ");
	}
	for (mark = 0; mark < NR_MARKS; mark++) {
		char *blocks = join_marked_blocks(measurement, row, window, mark, ", ");

		if (reading->marks & 1U << mark)
			fprintf(file, "%s%s: %s", next_note(&any), mark_words[mark], blocks);
		free(blocks);
	}
	if (link)
		fprintf(file, "%s%s", next_note(&any), link);
	if (any)
		fputc(')', file);
}
