// SPDX-License-Identifier: GPL-2.0-only
/* JSON, with an object on a line of its own for each value. */
#include <math.h>

#include "stat/stat.h"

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

static void add_spread(struct json_object *object, const struct spread *spread)
{
	char number[FIELD_SIZE];

	add_number(object, "runs", value_exact(number, spread->runs));
	add_number(object, "stddev", value_exact(number, spread_deviation(spread)));
	add_number(object, "min", value_exact(number, spread->runs ? spread->min : NAN));
	add_number(object, "max", value_exact(number, spread->runs ? spread->max : NAN));
}

static void put_row(FILE *file, const struct output *output, enum window window,
		    const struct window_fields *when, size_t index)
{
	const struct measurement *measurement = output->measurement;
	struct reading reading = output_reading(output, index, window);
	const struct row *row = output->rows.items[index];
	struct link link = row_link(measurement->board, row);
	struct json_object *object = xcheck(json_object_new_object());
	struct vec incidents = {};
	char number[FIELD_SIZE];
	int kind;

	add_number(object, "timestamp", when->timestamp);
	add_number(object, "time", when->time);
	add_text(object, "window", output->runs ? "mean" : when->name);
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
			vec_add(&incidents, incident_kinds[kind].name);
	add_names(object, "incidents", incidents);
	add_names(object, "missing", marked_blocks(measurement, row, window, MARK_MISSING));
	add_names(object, "still", marked_blocks(measurement, row, window, MARK_STILL));
	add_text(object, "link", link.name);
	add_text(object, "note", link.note);
	if (output->runs)
		add_spread(object, &output->repeats[index].value);

	fprintf(file, "%s\n",
		json_object_to_json_string_ext(object, JSON_C_TO_STRING_NOSLASHESCAPE));
	json_object_put(object);
}

static void json_write(const struct output *output, FILE *file, enum window window)
{
	struct window_fields when = window_fields(output->measurement, window);
	size_t i;

	for (i = 0; i < output->rows.len; i++)
		put_row(file, output, window, &when, i);
}

const struct format json_format = {
	.write = json_write,
};
