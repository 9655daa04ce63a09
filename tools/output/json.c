// SPDX-License-Identifier: GPL-2.0-only
/* JSON, with an object on a line of its own for each value. */
#include <json-c/json.h>

#include "output/fields.h"
#include "output/format.h"
#include "output/xalloc.h"

/* A double cannot hold every 64-bit count, so json-c is given the digits to write. */
static void add_number(struct json_object *object, const char *key, const char *digits)
{
	json_object_object_add(object, key, *digits ? json_object_new_double_s(0, digits) : NULL);
}

static void add_text(struct json_object *object, const char *key, const char *text)
{
	json_object_object_add(object, key, text ? json_object_new_string(text) : NULL);
}

/* Frees @names. */
static void add_names(struct json_object *object, const char *key, struct vec names)
{
	struct json_object *array = xcheck(json_object_new_array());
	const char *name;

	vec_for_each(name, &names)
		json_object_array_add(array, json_object_new_string(name));
	json_object_object_add(object, key, array);
	vec_free(&names);
}

static void put_row(FILE *file, const struct measurement *measurement, enum window window,
		    const struct window_fields *when, const struct row *row)
{
	struct reading reading = row_evaluate(measurement, row, window);
	struct link link = row_link(measurement->board, row);
	struct json_object *object = xcheck(json_object_new_object());
	struct vec incidents = {};
	char number[FIELD_SIZE];
	int kind;

	add_number(object, "timestamp", when->timestamp);
	add_number(object, "time", when->time);
	add_text(object, "window", when->name);
	snprintf(number, sizeof(number), "%.9f", reading.seconds);
	add_number(object, "seconds", number);
	add_text(object, "name", row->name);
	add_text(object, "block", row->block);
	add_number(object, "value", value_exact(number, reading.value));
	add_text(object, "unit", row_unit(row));
	add_text(object, "state", reading.state);
	add_number(object, "counted", value_exact(number, percent_counted(&reading)));
	for (kind = 0; kind < NR_INCIDENT_KINDS; kind++)
		if (reading.incidents & 1U << kind)
			xvec_add(&incidents, incident_kinds[kind].name);
	add_names(object, "incidents", incidents);
	add_names(object, "missing", marked_blocks(measurement, row, window, MARK_MISSING));
	add_names(object, "still", marked_blocks(measurement, row, window, MARK_STILL));
	add_text(object, "link", link.name);
	add_text(object, "note", link.note);

	fprintf(file, "%s\n",
		json_object_to_json_string_ext(object, JSON_C_TO_STRING_NOSLASHESCAPE));
	json_object_put(object);
}

static void json_write(const struct output *output, FILE *file, enum window window)
{
	struct window_fields when = window_fields(output->measurement, window);
	const struct row *row;

	vec_for_each(row, &output->rows)
		put_row(file, output->measurement, window, &when, row);
}

const struct format json_format = {
	.name = "json",
	.write = json_write,
};
