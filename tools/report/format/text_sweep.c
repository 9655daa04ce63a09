// SPDX-License-Identifier: GPL-2.0-only
/* A sweep for people: a line for each value, and a column for the result and for each metric. */
#include <math.h>

#include "report/format/format.h"

/* A line must fit a screen, so what is zero throughout gets no column, and nor does each core. */
static bool is_shown(const struct series *series)
{
	return series->whole.mean.figure.value && series->row->kind != ROW_IDLE_RESIDENCY &&
	       series->row->kind != ROW_RDMA_ERROR;
}

static const char *doubt_sign(unsigned int doubts)
{
	return !doubts ? "" : doubts == BIT(DOUBT_ESTIMATED) ? "~" : "!";
}

static void add_headings(struct grid *grid, const struct analysis *analysis, const char *result)
{
	const struct series *series;

	grid_add(grid, analysis->recording->sweep.name);
	grid_add(grid, result);
	grid_add(grid, "spread");
	vec_for_each(series, &analysis->series) {
		bool is_whole = !strcmp(series->row->block, ALL_BLOCKS);

		if (is_shown(series))
			grid_addf(grid, "%s%s%s", series->row->name, is_whole ? "" : " ",
				  is_whole ? "" : series->row->block);
	}
	grid_add(grid, "");

	grid_add(grid, "");
	grid_add(grid, strcmp(result, "time") ? "" : "s");
	grid_add(grid, "");
	vec_for_each(series, &analysis->series)
		if (is_shown(series))
			grid_add(grid, series->row->rate_unit);
	grid_add(grid, "");
}

/* Returns the doubts of its figures. */
static unsigned int add_point(struct grid *grid, const struct analysis *analysis,
			      const struct sweep_point *point)
{
	const struct series *series;
	unsigned int doubts = 0;
	char number[FIELD_SIZE];

	grid_add(grid, point->value);
	grid_addf(grid, point->result.runs ? "%.6Lg" : "-", point->result.mean);
	grid_addf(grid, point->result.runs > 1 ? "+-%.1f%%" : "", spread_percent(&point->result));
	vec_for_each(series, &analysis->series) {
		const struct figure *figure = &point->means[series->index].figure;

		if (!is_shown(series))
			continue;
		doubts |= figure->doubts;
		grid_addf(grid, "%s%s", doubt_sign(figure->doubts), !figure->runs ? "-" :
			  value_rounded(number, series->row, figure_rate(figure, series->row)));
	}
	return doubts;
}

void text_put_sweep(FILE *file, const struct analysis *analysis)
{
	char *columns = xzalloc(analysis->series.len + 5), *column = stpcpy(columns, "lrr");
	struct cliff cliff = find_cliff(analysis);
	const struct sweep_point *point;
	struct grid grid = { columns };
	const struct series *series;
	unsigned int doubts = 0;
	size_t results = 0;
	int kind;

	vec_for_each(series, &analysis->series)
		if (is_shown(series))
			*column++ = 'r';
	*column = 'l';
	add_headings(&grid, analysis, cliff.result);
	vec_for_each(point, &analysis->points) {
		results += !!point->result.runs;
		doubts |= add_point(&grid, analysis, point);
		grid_add(&grid, point == cliff.last ? "<- cliff" : "");
	}
	grid_flush(&grid, file);
	for (kind = 0; doubts >> kind; kind++)
		if (doubts & BIT(kind))
			para(file, 0, "%s %s: %s.", doubt_sign(BIT(kind)), doubt_kinds[kind].words,
			     doubt_kinds[kind].meaning);
	if (results > 1 && !cliff.last)
		para(file, 0,
		     "No cliff: after its best, at %s, the %s never gets worse by more than %d%% and the noise.",
		     cliff.best->value, cliff.result, CLIFF_PERCENT);
	if (cliff.best && cliff.best->result.runs < 2)
		para(file, 0, "One run of each value shows no noise. Record with -r 3 to tell.");
	vec_free_items(&cliff.shifts);
	free(columns);
}
