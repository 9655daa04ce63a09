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

static void put_row(FILE *file, const struct window_fields *when, const struct row *row,
		    const struct reading *reading)
{
	struct json_object *object = xcheck(json_object_new_object());
	struct json_object *incidents = xcheck(json_object_new_array());
	char number[FIELD_SIZE];
	int kind;

	add_number(object, "timestamp", when->timestamp);
	add_number(object, "time", when->time);
	add_text(object, "window", when->name);
	snprintf(number, sizeof(number), "%.9f", reading->seconds);
	add_number(object, "seconds", number);
	add_text(object, "name", row->name);
	add_text(object, "block", row->block);
	add_number(object, "value", value_exact(number, reading->value));
	add_text(object, "unit", row_unit(row));
	add_text(object, "state", reading->state);
	add_number(object, "counted", value_exact(number, percent_counted(reading)));
	for (kind = 0; kind < NR_INCIDENT_KINDS; kind++)
		if (reading->incidents & 1U << kind)
			json_object_array_add(incidents,
					      json_object_new_string(incident_kinds[kind].name));
	json_object_object_add(object, "incidents", incidents);

	fprintf(file, "%s\n",
		json_object_to_json_string_ext(object, JSON_C_TO_STRING_NOSLASHESCAPE));
	json_object_put(object);
}

static void json_write(const struct output *output, FILE *file, enum window window)
{
	struct window_fields when = window_fields(output->measurement, window);
	const struct row *row;

	vec_for_each(row, &output->rows) {
		struct reading reading = row_evaluate(output->measurement, row, window);

		put_row(file, &when, row, &reading);
	}
}

const struct format json_format = {
	.name = "json",
	.write = json_write,
};
