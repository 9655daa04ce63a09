// SPDX-License-Identifier: GPL-2.0-only
/* JSON, with an object on a line of its own for each value. */
#include <math.h>

#include "stat/stat.h"

static void add_spread(struct json_object *object, const struct spread *spread)
{
	json_put_number(object, "runs", spread->runs);
	json_put_number(object, "stddev", spread_deviation(spread));
	json_put_number(object, "min", spread->runs ? spread->min : NAN);
	json_put_number(object, "max", spread->runs ? spread->max : NAN);
}

static void put_row(FILE *file, const struct output *output, enum window window,
		    const struct window_fields *when, size_t index)
{
	struct figure figure = output_figure(output, index, window);
	const struct row *row = output->rows.items[index];
	struct link link = row_link(output->measurement->board, row);
	struct json_object *object = json_new();

	json_put_verbatim(object, "timestamp", when->timestamp);
	json_put_verbatim(object, "time", when->time);
	json_put_text(object, "window", output->means ? "mean" : when->name);
	json_put_number(object, "seconds", round(figure.seconds * 1e9) / 1e9);
	json_put_text(object, "name", row->name);
	json_put_text(object, "block", row->block);
	json_put_number(object, "value", figure.value);
	json_put_text(object, "unit", row_unit(row));
	json_put_text(object, "state", figure.state);
	figure_put_json(object, &figure);
	json_put_text(object, "link", link.name);
	json_put_text(object, "note", figure_note(&figure, link.note));
	if (output->means)
		add_spread(object, &output->means[index].value);
	json_put_number(object, "total", figure.total);
	json_put_text(object, "total_unit", row->total_unit);

	fprintf(file, "%s\n", json_text(object));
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
