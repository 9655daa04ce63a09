// SPDX-License-Identifier: GPL-2.0-only
/* From the options that say what to count to a measurement on this machine. */
#include "count/count.h"

int context_load(struct context *context, const struct choice *choice, struct vec *warnings,
		 struct error *error)
{
	const char *path;
	int ret;

	ret = board_discover(&context->board, error) ?:
	      catalogue_init(&context->catalogue, &context->board, error);
	if (!ret && choice->dram_peak)
		ret = dram_peak_parse(&context->board.peak, choice->dram_peak, error);
	vec_for_each(path, &choice->files)
		ret = ret ?: catalogue_add_file(&context->catalogue, path, warnings, error);
	measurement_init(&context->measurement, &context->catalogue);
	return ret;
}

void context_open(struct context *context, const struct choice *choice, bool rows)
{
	struct vec warnings = {};
	struct error error = {};
	int ret;

	ret = context_load(context, choice, &warnings, &error);
	if (!ret && rows)
		ret = select_rows(&context->measurement, &choice->metrics, &choice->events,
				  &warnings, &error) ?:
		      select_conditions(&context->measurement, &choice->conditions, &error);
	show_warnings(&warnings);
	if (ret)
		die_error(&error);
}

void context_free(struct context *context)
{
	measurement_free(&context->measurement);
	catalogue_free(&context->catalogue);
	board_free(&context->board);
}
