// SPDX-License-Identifier: GPL-2.0-only
/* The format for people: aligned columns, with a note on each value that needs one. */
#include <math.h>
#include <sys/param.h>

#include "stat/stat.h"

#define VALUE_WIDTH	16

struct widths {
	int name, block, unit;
};

static int table_prepare(struct output *output, struct error *error)
{
	struct widths *widths = xzalloc(sizeof(*widths));
	const struct row *row;

	vec_for_each(row, &output->rows) {
		widths->name = MAX(widths->name, terminal_width(row->name));
		widths->block = MAX(widths->block, terminal_width(row->block));
		widths->unit = MAX(widths->unit, terminal_width(row_unit(row)));
	}
	output->priv = widths;
	return 0;
}

static void put_spread(FILE *file, const struct spread *spread, unsigned int runs)
{
	if (!isnan(spread_percent(spread)))
		fprintf(file, "  +- %5.2f%%", spread_percent(spread));
	if (spread->runs && spread->runs < runs)
		fprintf(file, "  from %u of the runs", spread->runs);
}

/* @spread is NULL unless the reading is a mean. */
static void put_row(FILE *file, const struct output *output, enum window window,
		    const struct row *row, const struct reading *reading,
		    const struct spread *spread)
{
	bool note = reading->counted < 1 || reading->incidents || reading->marks ||
		    isnan(reading->value) || row_link(output->measurement->board, row).note;
	bool more = note || (spread && spread->runs && output->runs > 1);
	const struct widths *widths = output->priv;
	char value[FIELD_SIZE];

	terminal_put_padded(file, row->name, widths->name + 2);
	terminal_put_padded(file, row->block, widths->block);
	fprintf(file, " %*s", VALUE_WIDTH, value_rounded(value, row, reading));
	if (*row_unit(row) || more)
		fputc(' ', file);
	terminal_put_padded(file, row_unit(row), more ? widths->unit : 0);
	if (spread)
		put_spread(file, spread, output->runs);
	if (note)
		put_row_notes(file, output->measurement, window, row, reading);
	fputc('\n', file);
}

static void put_marks(FILE *file, const struct health *health, enum window window)
{
	const struct block_health *block;
	int mark;

	vec_for_each(block, &health->blocks)
		for (mark = 0; mark < NR_MARKS; mark++)
			if (block->marks[window][mark])
				fprintf(file, PMU_PREFIX "%s: %s (%s)\n", block->pmu->block,
					mark_words[mark], block->marks[window][mark]);
}

/* A sum hides which link is which, so tell that, and how to see each. */
static void put_links(FILE *file, const struct output *output)
{
	const struct block_health *block;
	size_t known = 0;

	vec_for_each(block, &output->measurement->health.blocks)
		known += !!pmu_link(output->measurement->board, block->pmu).name;
	if (known > 1 && !output->per_unit)
		fprintf(file,
			"--per-unit shows each link: pcie_0 faces the host, pcie_1 the Arm side (inferred)\n");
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

	if (output->runs)
		fprintf(file, "Mean of %u run%s of %.3Lf s:\n", output->runs,
			output->runs == 1 ? "" : "s", spread_mean(&output->repeats->seconds));
	else
		fprintf(file, "%s %s s:\n", window == WINDOW_INTERVAL ? "At" : "Over", when.time);
	vec_for_each(row, &output->rows) {
		struct reading reading = output_reading(output, row_i, window);

		/* The mean of a count has a fraction, which matters only if the count is small. */
		if (output->runs && !row->expr)
			reading.value = reading.value < 1000 ? roundl(reading.value * 1000) / 1000 :
							       roundl(reading.value);
		if (row_is_notable(row, &reading))
			put_row(file, output, window, row, &reading,
				output->runs ? &output->repeats[row_i].value : NULL);
	}
	put_incidents(file, &output->measurement->incidents, window);
	put_marks(file, &output->measurement->health, window);
	if (window == WINDOW_INTERVAL)
		fputc('\n', file);
	else
		put_links(file, output);
}

const struct format table_format = {
	.prepare = table_prepare,
	.write = table_write,
};
