// SPDX-License-Identifier: GPL-2.0-only
/* The bursts of a report for people, and the code that ran in them and in regions. */
#include <math.h>

#include "report/format/format.h"

static void add_share(struct grid *grid, const struct share *share)
{
	const struct function *function = share->function;

	grid_add(grid, share->stands_out ? "  *" : "   ");
	grid_addf(grid, "%.1f%%", share->there);
	if (isnan(share->elsewhere))
		grid_add(grid, "");
	else
		grid_addf(grid, "%.1f%%", share->elsewhere);
	grid_add(grid, function->process);
	grid_add(grid, function->name ?: "(all its functions)");
	grid_add(grid, function->name && *function->name != '[' ? function->file : "");
}

void text_put_code(FILE *file, const struct analysis *analysis, const struct profile *profile)
{
	struct ranking ranking = rank_code(analysis, profile);
	struct grid grid = { "lrrlll" };
	size_t i;

	if (!analysis->recording->stack_event)
		return;
	para(file, 2, "What ran, by %lu sample%s%s", ranking.samples, plural(ranking.samples),
	     ranking.functions[0].stands_out ? "; * stands out:" : ":");
	grid_add(&grid, "");
	grid_add(&grid, "share");
	grid_add(&grid, "at other times");
	grid_add(&grid, "process");
	grid_add(&grid, "function");
	grid_add(&grid, "file");
	for (i = 0; i < ranking.nr_functions; i++)
		add_share(&grid, &ranking.functions[i]);
	for (i = 0; i < ranking.nr_processes; i++)
		add_share(&grid, &ranking.processes[i]);
	if (ranking.nr_functions)
		grid_flush(&grid, file);
	vec_free_items(&grid.cells);
	if (ranking.verdict)
		para(file, 2, "%s", ranking.verdict);
}

static void add_burst(struct grid *grid, const struct burst *burst)
{
	const struct row *row = burst->series->row;
	char number[FIELD_SIZE];

	grid_addf(grid, "%.3f,%.3f", burst->when.start, burst->when.end);
	grid_addf(grid, "%.3f s", burst->when.end - burst->when.start);
	grid_add(grid, row->name);
	grid_add(grid, value_rounded(number, row, burst->peak));
	grid_add(grid, value_rounded(number, row, burst->usual));
	grid_add(grid, row->rate_unit);
	if (burst->usual)
		grid_addf(grid, "%.1f times", burst->peak / burst->usual);
	else
		grid_add(grid, "-");
	grid_add(grid, burst->region ? burst->region->name : "");
}

void text_put_bursts(FILE *file, const struct analysis *analysis)
{
	static const char *const headings[] = {
		"time", "length", "metric", "peak", "usual", "", "height", "region",
	};
	struct grid grid = { "lrlrrlrl" };
	const struct burst *burst;
	size_t i;

	if (!analysis->bursts.len)
		return;
	fputs("\nBursts, the greatest first:\n", file);
	for (i = 0; i < ARRAY_SIZE(headings); i++)
		grid_add(&grid, headings[i]);
	vec_for_each(burst, &analysis->bursts)
		add_burst(&grid, burst);
	grid_flush(&grid, file);
	vec_for_each(burst, &analysis->bursts) {
		if (analysis->recording->stack_event)
			fprintf(file, "\nBurst at %.3f s:\n", burst->when.start);
		text_put_code(file, analysis, &burst->profile);
	}
}
