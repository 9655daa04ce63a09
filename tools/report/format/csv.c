// SPDX-License-Identifier: GPL-2.0-only
/* The report as CSV: a line for each figure, for each change, or for each sample. */
#include <math.h>

#include "report/format/summary.h"

#define FIGURES_HEADER	\
	"region,name,block,value,unit,total,total_unit,mean,min,p50,p90,p99,peak,sample_unit,seconds,runs,spread,counted,incidents,missing,still,too_short,note\n"
#define CHANGES_HEADER	\
	"region,name,block,quantity,unit,base,new,change,base_spread,new_spread,noise,base_counted,base_doubts,new_counted,new_doubts,too_short\n"
#define SAMPLES_HEADER	"start,end,name,block,value,unit,counted,incidents\n"

/* Each of these writes a cell and the comma after it. */
static void put_text(FILE *file, const char *text)
{
	csv_put_text(file, text ?: "");
	fputc(',', file);
}

static void put_number(FILE *file, long double value)
{
	char number[FIELD_SIZE];

	fprintf(file, "%s,", value_exact(number, value));
}

static void put_marks(FILE *file, const struct analysis *analysis, const struct series *series,
		      const struct reading *reading)
{
	int mark;

	for (mark = 0; mark < NR_MARKS; mark++) {
		char *blocks = join_marked_blocks(&analysis->recording->measurement, series->row,
						  WINDOW_TOTAL, mark, " ");

		put_text(file, reading->marks & 1U << mark ? blocks : "");
		free(blocks);
	}
}

static void put_figure(FILE *file, const struct analysis *analysis, const struct series *series,
		       const struct region *region)
{
	const double ranks[] = { series->min, series->p50, series->p90, series->p99 };
	const struct figure *figure = series_figure(series, region);
	const struct reading *reading = &figure->reading;
	const struct row *row = series->row;
	size_t i;

	put_text(file, region ? region->name : "");
	put_text(file, row->name);
	put_text(file, row->block);
	put_number(file, reading->value);
	put_text(file, row_unit(row));
	put_number(file, figure->total);
	put_text(file, series->total_unit);
	put_number(file, figure->mean);
	for (i = 0; i < ARRAY_SIZE(ranks); i++)
		put_number(file, region ? NAN : ranks[i]);
	put_number(file, figure->peak);
	put_text(file, series->unit);
	put_number(file, reading->seconds);
	put_number(file, figure->spread.runs);
	put_number(file, spread_percent(&figure->spread));
	put_number(file, percent_counted(reading));
	put_incident_names(file, reading, " ");
	fputc(',', file);
	put_marks(file, analysis, series, reading);
	put_number(file, region ? region->too_short : NAN);
	csv_put_text(file, row->basis ?: row_link(&analysis->recording->board, row).note ?: "");
	fputc('\n', file);
}

static void put_figures(FILE *file, const struct summary *summary, const struct region *region)
{
	const struct series *series;

	vec_for_each(series, &summary->analyses[0].all)
		if (summary_shows(summary, series))
			put_figure(file, &summary->analyses[0], series, region);
}

static void put_trust(FILE *file, const struct figure *figure)
{
	const struct reading *reading = figure ? &figure->reading : &(struct reading){};
	bool any = reading->incidents;
	int mark;

	put_number(file, figure ? percent_counted(reading) : NAN);
	put_incident_names(file, reading, " ");
	for (mark = 0; mark < NR_MARKS; mark++) {
		if (reading->marks & 1U << mark) {
			fprintf(file, "%s%s", any ? " " : "", mark_names[mark]);
			any = true;
		}
	}
	fputc(',', file);
}

/* @row is NULL for the scope's time. */
static void put_change(FILE *file, const struct compared_scope *scope,
		       const struct compared_row *row, const char *quantity, const char *unit,
		       const struct change *change)
{
	int side;

	put_text(file, scope->name);
	put_text(file, row ? row->either->row->name : "");
	put_text(file, row ? row->either->row->block : "");
	put_text(file, quantity);
	put_text(file, unit);
	for (side = 0; side < NR_SIDES; side++)
		put_number(file, change->values[side]);
	put_number(file, change->percent);
	for (side = 0; side < NR_SIDES; side++)
		put_number(file, change->spreads[side]);
	put_text(file, noise_names[change->noise]);
	for (side = 0; side < NR_SIDES; side++)
		put_trust(file, row ? row->figures[side] : NULL);
	if (scope->name)
		fprintf(file, "%d", scope_is_too_short(scope));
	fputc('\n', file);
}

static void put_scope(FILE *file, const struct summary *summary, const struct compared_scope *scope)
{
	const struct compared_row *row;

	put_change(file, scope, NULL, "time", "s", &scope->seconds);
	vec_for_each(row, &scope->rows) {
		const struct series *series = row->either;

		if (!summary_shows(summary, series))
			continue;
		put_change(file, scope, row, "value", row_unit(series->row), &row->value);
		if (series->has_total)
			put_change(file, scope, row, "total", series->total_unit, &row->total);
	}
}

static void csv_write(const struct summary *summary, FILE *file)
{
	const struct compared_scope *scope;
	const struct region *region;

	if (summary->len == NR_SIDES) {
		fputs(CHANGES_HEADER, file);
		vec_for_each(scope, &summary->comparison.scopes)
			put_scope(file, summary, scope);
		return;
	}
	fputs(FIGURES_HEADER, file);
	put_figures(file, summary, NULL);
	vec_for_each(region, &summary->analyses[0].regions)
		put_figures(file, summary, region);
}

const struct summary_format summary_csv_format = {
	.name = "csv",
	.write = csv_write,
};

struct samples {
	const struct summary *summary;
	FILE *file;
};

static void put_sample(void *arg, const struct sample *sample)
{
	struct reading reading = { .counted = sample->counted, .incidents = sample->incidents };
	const struct series *series = sample->series;
	const struct samples *samples = arg;
	FILE *file = samples->file;

	if (!summary_shows(samples->summary, series))
		return;
	fprintf(file, "%.6f,%.6f,", sample->when.start, sample->when.end);
	put_text(file, series->row->name);
	put_text(file, series->row->block);
	fprintf(file, "%.9g,", sample->value);
	put_text(file, series->unit);
	fprintf(file, "%g,", percent_counted(&reading));
	put_incident_names(file, &reading, " ");
	fputc('\n', file);
}

static void samples_stream(struct summary *summary, FILE *file)
{
	struct samples samples = { summary, file };
	struct listener listener = { .sample = put_sample, .arg = &samples };
	struct error error = {};

	fputs(SAMPLES_HEADER, file);
	if (analyse(&summary->analyses[0], &summary->recordings[0], &listener, &error))
		die_error(&error);
}

const struct summary_format samples_csv_format = {
	.name = "csv",
	.stream = samples_stream,
};
