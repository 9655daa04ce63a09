// SPDX-License-Identifier: GPL-2.0-only
/* The report as CSV: a line for each figure, for each change, or for each sample. */
#include <math.h>

#include "report/format/format.h"

#define FIGURES_HEADER	\
	"region,name,block,value,unit,total,total_unit,mean,min,p50,p90,p99,peak," \
	"sample_unit,seconds,runs,spread,counted,incidents,missing,still,too_short,note," \
	"doubts," BACKGROUND_COLUMNS "\n"
#define CHANGES_HEADER	\
	"region,name,block,quantity,unit,base,new,change,base_spread,new_spread,noise,base_counted,base_doubts,new_counted,new_doubts,too_short\n"
#define SWEEP_HEADER	\
	"parameter,parameter_value,name,block,value,unit,total,total_unit,runs,spread,cliff," \
	"counted,incidents,missing,still,doubts," BACKGROUND_COLUMNS "\n"
#define SAMPLES_HEADER	"start,end,name,block,value,unit,counted,incidents,missing,still,doubts\n"

static void put_figure(FILE *file, const struct analysis *analysis, const struct series *series,
		       const struct region *region)
{
	const double ranks[] = { series->min, series->p50, series->p90, series->p99 };
	struct result result = series_result(analysis, series, region);
	const struct figure *figure = &result.mean.figure;
	const struct row *row = series->row;
	size_t i;

	csv_put_cell(file, region ? region->name : "");
	csv_put_cell(file, row->name);
	csv_put_cell(file, row->block);
	csv_put_number(file, figure->value);
	csv_put_cell(file, row_unit(row));
	csv_put_number(file, figure->total);
	csv_put_cell(file, row->total_unit);
	csv_put_number(file, result.rate);
	for (i = 0; i < ARRAY_SIZE(ranks); i++)
		csv_put_number(file, region ? NAN : ranks[i]);
	csv_put_number(file, result.peak);
	csv_put_cell(file, row->rate_unit);
	csv_put_number(file, figure->seconds);
	csv_put_number(file, result.mean.value.runs);
	csv_put_number(file, spread_percent(&result.mean.value));
	figure_put_csv(file, figure);
	csv_put_number(file, region ? region->too_short : NAN);
	csv_put_cell(file, figure_note(figure, row_link(&analysis->recording->board, row).note));
	figure_end_csv(file, figure);
}

static void put_figures(FILE *file, const struct summary *summary, const struct region *region)
{
	const struct series *series;

	vec_for_each(series, &summary->analyses[0].all)
		if (summary_shows(summary, series))
			put_figure(file, &summary->analyses[0], series, region);
}

/* @series is NULL for the scope's time. @row has the doubts in any case. */
static void put_change(FILE *file, const struct compared_scope *scope, const struct series *series,
		       const struct compared_row *row, const char *quantity, const char *unit,
		       const struct change *change)
{
	int side;

	csv_put_cell(file, scope->name);
	csv_put_cell(file, series ? series->row->name : "");
	csv_put_cell(file, series ? series->row->block : "");
	csv_put_cell(file, quantity);
	csv_put_cell(file, unit);
	for (side = 0; side < NR_SIDES; side++)
		csv_put_number(file, change->values[side]);
	csv_put_number(file, change->percent);
	for (side = 0; side < NR_SIDES; side++)
		csv_put_number(file, change->spreads[side]);
	csv_put_cell(file, noise_names[change->noise]);
	for (side = 0; side < NR_SIDES; side++) {
		csv_put_number(file, row->has[side] ? percent_counted(&row->figures[side]) : NAN);
		csv_put_cell(file, doubt_names(row->figures[side].doubts));
	}
	if (scope->name)
		fprintf(file, "%d", scope_is_too_short(scope));
	fputc('\n', file);
}

static void put_scope(FILE *file, const struct summary *summary, const struct compared_scope *scope)
{
	const struct comparison *comparison = &summary->comparison;
	struct compared_row row = {};
	const struct pair *pair;
	int side;

	for (side = 0; side < NR_SIDES; side++)
		if (comparison->failed[side])
			row.figures[side] = mean_of_failed_runs().figure;
	put_change(file, scope, NULL, &row, "time", "s", &scope->seconds);
	vec_for_each(pair, &comparison->pairs) {
		const struct series *series = pair->either;

		if (!summary_shows(summary, series))
			continue;
		row = compare_pair(comparison, scope, pair);
		put_change(file, scope, series, &row, "value", row_unit(series->row), &row.value);
		if (series->row->total_unit)
			put_change(file, scope, series, &row, "total", series->row->total_unit,
				   &row.total);
		if (!isnan(row.net_total.values[SIDE_BASE] + row.net_total.values[SIDE_NEW]))
			put_change(file, scope, series, &row, "net_total",
				   series->row->total_unit ?: row_unit(series->row),
				   &row.net_total);
	}
}

/* @row is NULL for the sweep's result, which has only a value. */
static void put_point(FILE *file, const struct analysis *analysis, const struct cliff *cliff,
		      const struct sweep_point *point, const struct row *row,
		      const struct mean *mean)
{
	csv_put_cell(file, analysis->recording->sweep.name);
	csv_put_cell(file, point->value);
	csv_put_cell(file, row ? row->name : "result");
	csv_put_cell(file, row ? row->block : "");
	csv_put_number(file, mean->figure.value);
	csv_put_cell(file, row ? row_unit(row) : strcmp(cliff->result, "time") ? "" : "s");
	csv_put_number(file, mean->figure.total);
	csv_put_cell(file, row ? row->total_unit : "");
	csv_put_number(file, mean->value.runs);
	csv_put_number(file, spread_percent(&mean->value));
	csv_put_number(file, point == cliff->last);
	figure_put_csv(file, &mean->figure);
	figure_end_csv(file, &mean->figure);
}

static void put_sweep(FILE *file, const struct summary *summary)
{
	const struct analysis *analysis = &summary->analyses[0];
	struct cliff cliff = find_cliff(analysis);
	const struct sweep_point *point;
	const struct series *series;

	fputs(SWEEP_HEADER, file);
	vec_for_each(point, &analysis->points) {
		struct mean result = {
			{ spread_mean(&point->result), NAN, NAN, NAN, .counted = 1 }, point->result,
		};

		put_point(file, analysis, &cliff, point, NULL, &result);
		vec_for_each(series, &analysis->all)
			if (summary_shows(summary, series))
				put_point(file, analysis, &cliff, point, series->row,
					  &point->means[series_i]);
	}
	vec_free_items(&cliff.shifts);
}

void write_csv(struct summary *summary, FILE *file)
{
	const struct compared_scope *scope;
	const struct region *region;

	if (summary->len == NR_SIDES) {
		fputs(CHANGES_HEADER, file);
		vec_for_each(scope, &summary->comparison.scopes)
			put_scope(file, summary, scope);
		return;
	}
	if (summary->analyses[0].points.len) {
		put_sweep(file, summary);
		return;
	}
	fputs(FIGURES_HEADER, file);
	put_figures(file, summary, NULL);
	vec_for_each(region, &summary->analyses[0].regions)
		put_figures(file, summary, region);
}

struct samples {
	const struct summary *summary;
	FILE *file;
};

static void put_sample(void *arg, const struct sample *sample)
{
	const struct row *row = sample->series->row;
	const struct samples *samples = arg;
	FILE *file = samples->file;

	if (!summary_shows(samples->summary, sample->series))
		return;
	fprintf(file, "%.6f,%.6f,", sample->when.start, sample->when.end);
	csv_put_cell(file, row->name);
	csv_put_cell(file, row->block);
	fprintf(file, "%.9g,", sample->value);
	csv_put_cell(file, row->rate_unit);
	figure_put_csv(file, &sample->figure);
	fprintf(file, "%s\n", doubt_names(sample->figure.doubts));
}

void stream_csv(struct summary *summary, FILE *file)
{
	struct samples samples = { summary, file };

	fputs(SAMPLES_HEADER, file);
	summary_analyse(summary, 0, summary->style->per_unit,
			&(struct listener){ put_sample, .arg = &samples });
}
