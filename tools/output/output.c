// SPDX-License-Identifier: GPL-2.0-only
/* A report's values as a table, CSV or JSON. */
#include <json-c/json.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>

#include "output/output.h"
#include "output/terminal.h"

#define VALUE_WIDTH	16

/* What the rows of one window have in common. */
struct moment {
	const char *window;
	char timestamp[VALUE_SIZE];
	char time[VALUE_SIZE];
};

const char *output_exact(char *buffer, long double value)
{
	if (isnan(value))
		return "";
	if (value == floorl(value) && fabsl(value) < 1e24L)
		snprintf(buffer, VALUE_SIZE, "%.0Lf", value);
	else
		snprintf(buffer, VALUE_SIZE, "%.15Lg", value);
	return buffer;
}

const char *output_rounded(char *buffer, const struct row *row, const struct reading *reading)
{
	long double size = fabsl(reading->value);
	int decimals = strcmp(row_unit(row), "%") ? 3 : 1;

	if (reading->state)
		return reading->state;
	if (!row->expr || isnan(size))
		return output_exact(buffer, reading->value);
	/* A trickle must not pass for nothing. */
	if ((size && size < powl(10, -decimals)) || size >= 1e15L)
		snprintf(buffer, VALUE_SIZE, "%.2Lg", reading->value);
	else
		snprintf(buffer, VALUE_SIZE, "%.*Lf", decimals, reading->value);
	return buffer;
}

/* Rounded down, so that 100 means all of the time. */
static double percent_counted(const struct reading *reading)
{
	return floor(reading->counted * 1e4) / 100;
}

static char *table_notes(const struct reading *reading)
{
	char *notes = zalloc(1), *incidents = incidents_names(reading->incidents, ", ");
	char note[96];

	if (!reading->counted) {
		append(&notes, "", "not counted");
	} else if (reading->counted < 1) {
		snprintf(note, sizeof(note), "scaled from %.2f%% of the time",
			 percent_counted(reading));
		append(&notes, "", note);
	} else if (isnan(reading->value) && !reading->incidents) {
		append(&notes, "", "undefined");
	}
	if (*incidents) {
		snprintf(note, sizeof(note), "suspect: %s", incidents);
		append(&notes, "; ", note);
	}
	free(incidents);
	return notes;
}

static void table_row(const struct output *output, const struct row *row,
		      const struct reading *reading)
{
	char *notes = table_notes(reading), value[VALUE_SIZE];
	FILE *file = output->file;

	text_put_padded(file, row->name, output->name_width + 2);
	text_put_padded(file, row->block, output->block_width);
	fprintf(file, " %*s", VALUE_WIDTH, output_rounded(value, row, reading));
	if (*row_unit(row) || *notes)
		fputc(' ', file);
	text_put_padded(file, row_unit(row), *notes ? output->unit_width : 0);
	if (*notes)
		fprintf(file, "  (%s)", notes);
	fputc('\n', file);
	free(notes);
}

static void table_heading(const struct output *output, enum window window,
			  const struct moment *moment)
{
	if (window == WINDOW_INTERVAL)
		fprintf(output->file, "At %s s:\n", moment->time);
	else
		fprintf(output->file, "Over %s s:\n", moment->time);
}

static void table_footing(const struct output *output, enum window window)
{
	const struct block_incidents *block;
	int kind;

	vec_for_each(block, &output->report->incidents.blocks)
		for (kind = 0; kind < INCIDENT_DEVICE_GONE; kind++)
			if (block->count[window][kind])
				fprintf(output->file, "%s: %s +%lu (%s)\n", block->pmu->name,
					incident_kinds[kind].name, block->count[window][kind],
					incident_kinds[kind].meaning);
	if (window == WINDOW_INTERVAL)
		fputc('\n', output->file);
}

#define CSV_HEADER "timestamp,time,window,seconds,name,block,value,unit,state,counted,incidents\n"

static void csv_row(FILE *file, const struct moment *moment, const struct row *row,
		    const struct reading *reading)
{
	char *incidents = incidents_names(reading->incidents, " "), value[VALUE_SIZE];

	fprintf(file, "%s,%s,%s,%.9f,", moment->timestamp, moment->time, moment->window,
		reading->seconds);
	text_put_csv(file, row->name);
	fputc(',', file);
	text_put_csv(file, row->block);
	fprintf(file, ",%s,", output_exact(value, reading->value));
	text_put_csv(file, row_unit(row));
	fputc(',', file);
	text_put_csv(file, reading->state ?: "");
	fprintf(file, ",%g,%s\n", percent_counted(reading), incidents);
	free(incidents);
}

/* json-c is handed the digits, since a double cannot hold every count. */
static void add_number(struct json_object *object, const char *key, const char *digits)
{
	json_object_object_add(object, key, *digits ? json_object_new_double_s(0, digits) : NULL);
}

static void add_text(struct json_object *object, const char *key, const char *text)
{
	json_object_object_add(object, key, text ? json_object_new_string(text) : NULL);
}

static void json_row(FILE *file, const struct moment *moment, const struct row *row,
		     const struct reading *reading)
{
	struct json_object *object = must(json_object_new_object());
	struct json_object *incidents = must(json_object_new_array());
	char number[VALUE_SIZE];
	int kind;

	add_number(object, "timestamp", moment->timestamp);
	add_number(object, "time", moment->time);
	add_text(object, "window", moment->window);
	snprintf(number, sizeof(number), "%.9f", reading->seconds);
	add_number(object, "seconds", number);
	add_text(object, "name", row->name);
	add_text(object, "block", row->block);
	add_number(object, "value", output_exact(number, reading->value));
	add_text(object, "unit", row_unit(row));
	add_text(object, "state", reading->state);
	add_number(object, "counted", output_exact(number, percent_counted(reading)));
	for (kind = 0; kind < NR_INCIDENT_KINDS; kind++)
		if (reading->incidents & 1U << kind)
			json_object_array_add(incidents,
					      json_object_new_string(incident_kinds[kind].name));
	json_object_object_add(object, "incidents", incidents);

	fprintf(file, "%s\n",
		json_object_to_json_string_ext(object, JSON_C_TO_STRING_NOSLASHESCAPE));
	json_object_put(object);
}

static void include(struct output *output, const struct row *row)
{
	vec_add(&output->rows, row);
	output->name_width = MAX(output->name_width, text_width(row->name));
	output->block_width = MAX(output->block_width, text_width(row->block));
	output->unit_width = MAX(output->unit_width, text_width(row_unit(row)));
}

void output_begin(struct output *output, FILE *file, const struct options *options,
		  const struct report *report)
{
	const struct row *row, *part;

	*output = (struct output){ .file = file, .options = options, .report = report };
	vec_for_each(row, &report->rows) {
		include(output, row);
		if (options->per_unit)
			vec_for_each(part, &row->parts)
				include(output, part);
	}
	if (options->format == FORMAT_CSV)
		fputs(CSV_HEADER, file);
}

void output_window(const struct output *output, enum window window)
{
	struct moment moment = { .window = window == WINDOW_INTERVAL ? "interval" : "total" };
	enum output_format style = output->options->format;
	const struct row *row;
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	snprintf(moment.timestamp, VALUE_SIZE, "%.3f", now.tv_sec + now.tv_nsec / 1e9);
	snprintf(moment.time, VALUE_SIZE, "%.3f",
		 output->report->session.length_ns[WINDOW_TOTAL] / 1e9);

	if (style == FORMAT_TABLE)
		table_heading(output, window, &moment);
	vec_for_each(row, &output->rows) {
		struct reading reading = report_value(output->report, row, window);

		if (style == FORMAT_CSV)
			csv_row(output->file, &moment, row, &reading);
		else if (style == FORMAT_JSON)
			json_row(output->file, &moment, row, &reading);
		else if (row_is_notable(row, &reading))
			table_row(output, row, &reading);
	}
	if (style == FORMAT_TABLE)
		table_footing(output, window);
}
