// SPDX-License-Identifier: GPL-2.0-only
/* CSV, with a line for each value. */
#include <math.h>

#include "stat/stat.h"

#define COLUMNS \
	"timestamp,time,window,seconds,name,block,value,unit,state,counted,incidents,missing,still,link,note"

static void put_marks(FILE *file, const struct measurement *measurement, const struct row *row,
		      enum window window)
{
	int mark;

	for (mark = 0; mark < NR_MARKS; mark++) {
		char *blocks = join_marked_blocks(measurement, row, window, mark, " ");

		fputc(',', file);
		csv_put_text(file, blocks);
		free(blocks);
	}
}

static void put_spread(FILE *file, const struct spread *spread)
{
	char digits[FIELD_SIZE];

	fprintf(file, ",%u", spread->runs);
	fprintf(file, ",%s", value_exact(digits, spread_deviation(spread)));
	fprintf(file, ",%s", value_exact(digits, spread->runs ? spread->min : NAN));
	fprintf(file, ",%s", value_exact(digits, spread->runs ? spread->max : NAN));
}

static void csv_write(const struct output *output, FILE *file, enum window window)
{
	struct window_fields when = window_fields(output->measurement, window);
	char value[FIELD_SIZE];
	const struct row *row;

	vec_for_each(row, &output->rows) {
		struct reading reading = output_reading(output, row_i, window);
		struct link link = row_link(output->measurement->board, row);

		fprintf(file, "%s,%s,%s,%.9f,", when.timestamp, when.time,
			output->runs ? "mean" : when.name, reading.seconds);
		csv_put_text(file, row->name);
		fputc(',', file);
		csv_put_text(file, row->block);
		fprintf(file, ",%s,", value_exact(value, reading.value));
		csv_put_text(file, row_unit(row));
		fputc(',', file);
		csv_put_text(file, reading.state ?: "");
		fprintf(file, ",%g,", percent_counted(&reading));
		put_incident_names(file, &reading, " ");
		put_marks(file, output->measurement, row, window);
		fprintf(file, ",%s,", link.name ?: "");
		csv_put_text(file, link.note ?: "");
		if (output->runs)
			put_spread(file, &output->repeats[row_i].value);
		fputc('\n', file);
	}
}

const struct format csv_format = {
	.header = COLUMNS "\n",
	.repeat_header = COLUMNS ",runs,stddev,min,max\n",
	.write = csv_write,
};
