// SPDX-License-Identifier: GPL-2.0-only
/* What the commands share: the board and its metrics, loaded when they are first needed. */
#include "count/count.h"

const struct catalogue *context_load(struct context *context)
{
	struct error error = {};

	if (context->loaded)
		return &context->catalogue;
	if (board_discover(&context->board, &error))
		die_error(&error);
	if (catalogue_init(&context->catalogue, &context->board, &error))
		die_error(&error);
	context->loaded = true;
	return &context->catalogue;
}

const struct catalogue *context_catalogue(struct context *context)
{
	const struct catalogue *catalogue = context_load(context);
	struct error error = {};

	if (board_read_clocks(&context->board, &error))
		die_error(&error);
	return catalogue;
}

void context_add_metrics(struct context *context, const char *path)
{
	struct vec warnings = {};
	struct error error = {};
	int ret;

	context_load(context);
	ret = catalogue_add_file(&context->catalogue, path, &warnings, &error);
	show_warnings(&warnings);
	if (ret)
		die_error(&error);
}

void context_set_dram_peak(struct context *context, const char *text)
{
	struct error error = {};

	context_load(context);
	if (dram_peak_parse(&context->board.peak, text, &error))
		die_error(&error);
}

void context_select(struct context *context, const struct vec *metrics, const struct vec *events,
		    struct measurement *measurement)
{
	struct vec warnings = {};
	struct error error = {};
	int ret;

	measurement_init(measurement, context_load(context));
	ret = select_rows(measurement, metrics, events, &warnings, &error);
	show_warnings(&warnings);
	if (ret)
		die_error(&error);
}

void context_free(struct context *context)
{
	catalogue_free(&context->catalogue);
	board_free(&context->board);
}
