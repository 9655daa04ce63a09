// SPDX-License-Identifier: GPL-2.0-only
/* The format for people: aligned columns, with a note on each value that needs one. */
#include <math.h>
#include <sys/param.h>

#include "output/fields.h"
#include "output/format.h"
#include "output/terminal.h"
#include "output/xalloc.h"

#define VALUE_WIDTH	16

struct widths {
	int name, block, unit;
};

static void table_prepare(struct output *output)
{
	struct widths *widths = xzalloc(sizeof(*widths));
	const struct row *row;

	vec_for_each(row, &output->rows) {
		widths->name = MAX(widths->name, terminal_width(row->name));
		widths->block = MAX(widths->block, terminal_width(row->block));
		widths->unit = MAX(widths->unit, terminal_width(row_unit(row)));
	}
	output->priv = widths;
}

static bool needs_note(const struct reading *reading)
{
	return reading->counted < 1 || reading->incidents || isnan(reading->value);
}

static void put_note(FILE *file, const struct reading *reading)
{
	fputs("  (", file);
	if (!reading->counted)
		fputs("not counted", file);
	else if (reading->counted < 1)
		fprintf(file, "scaled from %.2f%% of the time", percent_counted(reading));
	else if (!reading->incidents)
		fputs("undefined", file);
	if (reading->incidents) {
		fputs(reading->counted < 1 ? "; suspect: " : "suspect: ", file);
		put_incident_names(file, reading, ", ");
	}
	fputc(')', file);
}

static void put_row(FILE *file, const struct widths *widths, const struct row *row,
		    const struct reading *reading)
{
	bool note = needs_note(reading);
	char value[FIELD_SIZE];

	terminal_put_padded(file, row->name, widths->name + 2);
	terminal_put_padded(file, row->block, widths->block);
	fprintf(file, " %*s", VALUE_WIDTH, value_rounded(value, row, reading));
	if (*row_unit(row) || note)
		fputc(' ', file);
	terminal_put_padded(file, row_unit(row), note ? widths->unit : 0);
	if (note)
		put_note(file, reading);
	fputc('\n', file);
}

/* A removed device has no number of incidents to give, so only its rows' notes tell of it. */
static void put_incidents(FILE *file, const struct incidents *incidents, enum window window)
{
	const struct block_incidents *block;
	int kind;

	vec_for_each(block, &incidents->blocks)
		for (kind = 0; kind < INCIDENT_DEVICE_GONE; kind++)
			if (block->count[window][kind])
				fprintf(file, "%s: %s +%lu (%s)\n", block->pmu->name,
					incident_kinds[kind].name, block->count[window][kind],
					incident_kinds[kind].meaning);
}

static void table_write(const struct output *output, FILE *file, enum window window)
{
	struct window_fields when = window_fields(output->measurement, window);
	const struct row *row;

	fprintf(file, "%s %s s:\n", window == WINDOW_INTERVAL ? "At" : "Over", when.time);
	vec_for_each(row, &output->rows) {
		struct reading reading = row_evaluate(output->measurement, row, window);

		if (row_is_notable(row, &reading))
			put_row(file, output->priv, row, &reading);
	}
	put_incidents(file, &output->measurement->incidents, window);
	if (window == WINDOW_INTERVAL)
		fputc('\n', file);
}

const struct format table_format = {
	.name = "table",
	.prepare = table_prepare,
	.write = table_write,
};
