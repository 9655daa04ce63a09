// SPDX-License-Identifier: GPL-2.0-only
/* The format for people: aligned columns, with a note on each value that needs one. */
#include <math.h>
#include <sys/param.h>

#include "stat/stat.h"

#define VALUE_WIDTH	16
#define TOTAL_WIDTH	10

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

/* A command's work is its total, whatever time it took. To be freed. */
static char *total_text(const struct output *output, const struct row *row,
			const struct figure *figure)
{
	char value[FIELD_SIZE];
	struct text text;

	text_open(&text);
	if (output->has_command && !row->is_count && !isnan(figure->total))
		fprintf(text.file, "  %*s %s", TOTAL_WIDTH,
			value_rounded(value, row, figure->total), row->total_unit);
	if (!isnan(figure->net_total))
		fprintf(text.file, "  %*s net", TOTAL_WIDTH,
			value_rounded(value, row, figure_shown_net(figure)));
	return text_close(&text);
}

/* @spread is NaN unless the figure is a mean. */
static void put_row(FILE *file, const struct output *output, const struct row *row,
		    const struct figure *figure, double spread)
{
	char *words = figure_words(figure, row_link(output->measurement->board, row).note);
	char *total = total_text(output, row, figure), value[FIELD_SIZE];
	bool more = *words || *total || !isnan(spread);
	const struct widths *widths = output->priv;

	terminal_put_padded(file, row->name, widths->name + 2);
	terminal_put_padded(file, row->block, widths->block);
	fprintf(file, " %*s", VALUE_WIDTH,
		figure->state ?: value_rounded(value, row, figure->value));
	if (*row_unit(row) || more)
		fputc(' ', file);
	terminal_put_padded(file, row_unit(row), more ? widths->unit : 0);
	if (!isnan(spread))
		fprintf(file, "  +- %5.2f%%", spread);
	terminal_put_padded(file, total, 0);
	fputs(*words ? "  " : "", file);
	terminal_put_padded(file, words, 0);
	fputc('\n', file);
	free(total);
	free(words);
}

/* @doubts are those of the figures, which lack the ones of a run that is left out. */
static void put_marks(FILE *file, const struct health *health, enum window window,
		      unsigned int doubts)
{
	const struct block_health *block;
	int mark;

	vec_for_each(block, &health->blocks)
		for (mark = 0; mark < NR_MARKS; mark++)
			if (block->marks[window][mark] && doubts & BIT(MARK_DOUBT(mark)))
				fprintf(file, PMU_PREFIX "%s: %s (%s)\n", block->pmu->block,
					doubt_kinds[MARK_DOUBT(mark)].words,
					block->marks[window][mark]);
}

/* A removed device has no number of incidents to give, so only its rows' notes tell of it. */
static void put_incidents(FILE *file, const struct incidents *incidents, enum window window)
{
	const struct block_incidents *block;
	int kind;

	vec_for_each(block, &incidents->blocks)
		for (kind = 0; kind < DOUBT_DEVICE_GONE; kind++)
			if (block->count[window][kind])
				fprintf(file, "%s: %s +%lu (%s)\n", block->pmu->name,
					doubt_kinds[kind].name, block->count[window][kind],
					doubt_kinds[kind].meaning);
}

static void table_write(const struct output *output, FILE *file, enum window window)
{
	struct window_fields when = window_fields(output->measurement, window);
	unsigned int doubts = 0, runs = output->runs.runs;
	struct background_doubts background = {};
	struct vec sentences = {};
	const char *sentence;
	const struct row *row;

	if (!output->means)
		fprintf(file, "%s %s s:\n", window == WINDOW_INTERVAL ? "At" : "Over", when.time);
	else if (runs)
		fprintf(file, "Mean of %u run%s of %.3Lf s:\n", runs, plural(runs),
			spread_mean(&output->runs));
	else
		fputs("No run was whole, so there is no mean:\n", file);
	vec_for_each(row, &output->rows) {
		struct figure figure = output_figure(output, row_i, window);

		doubts |= figure.doubts;
		background_doubts_add(&background, row, &figure);
		if (row_is_notable(row, &figure))
			put_row(file, output, row, &figure,
				runs ? spread_percent(&output->means[row_i].value) : NAN);
	}
	put_incidents(file, &output->measurement->incidents, window);
	put_marks(file, &output->measurement->health, window, doubts);
	background_doubts_flush(&background, &sentences);
	vec_for_each(sentence, &sentences)
		terminal_put_wrapped(file, sentence, 0);
	vec_free_items(&sentences);
	if (window == WINDOW_INTERVAL)
		fputc('\n', file);
}

const struct format table_format = {
	.prepare = table_prepare,
	.write = table_write,
};
