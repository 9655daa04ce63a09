// SPDX-License-Identifier: GPL-2.0-only
/* CSV, with a line for each value. */
#include <math.h>

#include "stat/stat.h"

#define COLUMNS \
	"timestamp,time,window,seconds,name,block,value,unit,state,counted,incidents,missing,still,link,note"
#define LAST_COLUMNS	",total,total_unit,doubts," BACKGROUND_COLUMNS "\n"

static void put_spread(FILE *file, const struct spread *spread)
{
	csv_put_number(file, spread->runs);
	csv_put_number(file, spread_deviation(spread));
	csv_put_number(file, spread->runs ? spread->min : NAN);
	csv_put_number(file, spread->runs ? spread->max : NAN);
}

static void csv_write(const struct output *output, FILE *file, enum window window)
{
	struct window_fields when = window_fields(output->measurement, window);
	const struct row *row;

	vec_for_each(row, &output->rows) {
		struct figure figure = output_figure(output, row_i, window);
		struct link link = row_link(output->measurement->board, row);

		fprintf(file, "%s,%s,%s,", when.timestamp, when.time,
			output->means ? "mean" : when.name);
		if (!isnan(figure.seconds))
			fprintf(file, "%.9f", figure.seconds);
		fputc(',', file);
		csv_put_cell(file, row->name);
		csv_put_cell(file, row->block);
		csv_put_number(file, figure.value);
		csv_put_cell(file, row_unit(row));
		csv_put_cell(file, figure.state);
		figure_put_csv(file, &figure);
		csv_put_cell(file, link.name);
		csv_put_cell(file, figure_note(&figure, link.note));
		if (output->means)
			put_spread(file, &output->means[row_i].value);
		csv_put_number(file, figure.total);
		csv_put_cell(file, row->total_unit);
		figure_end_csv(file, &figure);
	}
}

const struct format csv_format = {
	.header = COLUMNS LAST_COLUMNS,
	.repeat_header = COLUMNS ",runs,stddev,min,max" LAST_COLUMNS,
	.write = csv_write,
};
