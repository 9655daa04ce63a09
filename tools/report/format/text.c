// SPDX-License-Identifier: GPL-2.0-only
/* The report for people, of one recording or of two. */
#include <math.h>
#include <time.h>

#include "report/findings/advice.h"
#include "report/format/summary.h"

/* A paragraph, wrapped and escaped. */
static __printf(3, 4) void say(FILE *file, int indent, const char *fmt, ...)
{
	va_list args;
	char *text;

	va_start(args, fmt);
	text = xvasprintf(fmt, args);
	va_end(args);
	terminal_put_wrapped(file, text, indent);
	free(text);
}

static const char *plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}

static const char *rounded(char *buffer, const struct series *series, long double value)
{
	if (isnan(value))
		return "-";
	if (series->row->expr)
		return value_rounded(buffer, series->row, &(struct reading){ .value = value });
	/* Counts are whole, but their rates and their means over runs need not be. */
	if (fabsl(value) >= 100)
		return value_exact(buffer, roundl(value));
	snprintf(buffer, FIELD_SIZE, "%.3Lg", value);
	return buffer;
}

/* Empty without one. */
static const char *spread_text(char *buffer, const char *before, double percent)
{
	*buffer = '\0';
	if (!isnan(percent))
		snprintf(buffer, FIELD_SIZE, "%s+-%.1f%%", before, percent);
	return buffer;
}

static void put_origin(FILE *file, const char *title, const struct analysis *analysis)
{
	const struct recording *recording = analysis->recording;
	const struct recorded_run *last = analysis->runs.items[analysis->runs.len - 1];
	char date[FIELD_SIZE] = "", spread[FIELD_SIZE];
	time_t started = recording->started;
	const char *note;
	struct tm tm;

	if (gmtime_r(&started, &tm))
		strftime(date, sizeof(date), "%F %T UTC", &tm);
	say(file, 0, "%s %s: %.3f s in %lu interval%s of %g ms", title, recording->path,
	    analysis->seconds, recording->intervals, plural(recording->intervals),
	    recording->interval_ns / 1e6);
	say(file, 2, "%s on %s, Linux %s, %s", recording->board.chip ?: "No counter blocks",
	    recording->host, recording->kernel, date);
	if (*recording->command)
		say(file, 2, "Command: %.1000s", recording->command);
	if (analysis->run_seconds.runs > 1)
		say(file, 2, "Totals and means are of the mean of %u runs, which took %.3Lf s%s.",
		    analysis->run_seconds.runs, spread_mean(&analysis->run_seconds),
		    spread_text(spread, " ", spread_percent(&analysis->run_seconds)));
	if (last->status > 0)
		say(file, 2, "The command ended with status %d.", last->status);
	vec_for_each(note, &recording->notes)
		say(file, 2, "%s", note);
}

/* To be freed. */
static char *notes_of(const struct analysis *analysis, const struct series *series,
		      const struct figure *figure)
{
	char *text;
	size_t size;
	FILE *file = xcheck(open_memstream(&text, &size));

	put_row_notes(file, &analysis->recording->measurement, WINDOW_TOTAL, series->row,
		      &figure->reading);
	if (fclose(file))
		xcheck(NULL);
	return memmove(text, text + strspn(text, " "), size - strspn(text, " ") + 1);
}

static void add_headings(struct grid *grid, const char *const *headings)
{
	size_t i;

	for (i = 0; grid->columns[i]; i++)
		grid_add(grid, "%s", headings[i]);
}

static void add_figure(struct grid *grid, const struct analysis *analysis,
		       const struct series *series, const struct region *region)
{
	const double percentiles[] = { series->p50, series->p90, series->p99 };
	const struct figure *figure = series_figure(series, region);
	char *notes = notes_of(analysis, series, figure), number[FIELD_SIZE];
	size_t i;

	grid_add(grid, "%s", series->row->name);
	grid_add(grid, "%s", series->row->block);
	grid_add(grid, "%s", series->has_total ? rounded(number, series, figure->total) : "");
	grid_add(grid, "%s", series->total_unit);
	grid_add(grid, "%s", rounded(number, series, figure->mean));
	grid_add(grid, "%s", spread_text(number, "", spread_percent(&figure->spread)));
	for (i = 0; i < ARRAY_SIZE(percentiles); i++)
		grid_add(grid, "%s", region ? "" : rounded(number, series, percentiles[i]));
	grid_add(grid, "%s", rounded(number, series, figure->peak));
	grid_add(grid, "%s", series->unit);
	grid_add(grid, "%s", notes);
	free(notes);
}

static void put_figures(FILE *file, const struct summary *summary, const struct region *region)
{
	static const char *const headings[] = {
		"metric", "block", "total", "", "mean", "spread", "p50", "p90", "p99", "peak",
		"", "",
	};
	const struct analysis *analysis = &summary->analyses[0];
	struct grid grid = { "llrlrrrrrrll" };
	const struct series *series;

	add_headings(&grid, headings);
	vec_for_each(series, &analysis->all)
		if (summary_shows(summary, series) &&
		    row_is_notable(series->row, &series_figure(series, region)->reading))
			add_figure(&grid, analysis, series, region);
	grid_flush(&grid, file);
}

static void put_doubts(FILE *file, const struct analysis *analysis)
{
	const struct block_health *block;
	const struct trouble *trouble;
	int mark;

	vec_for_each(trouble, &analysis->troubles) {
		const struct incident_kind *kind = &incident_kinds[trouble->kind];
		const struct spans *spans = &trouble->spans;
		char count[FIELD_SIZE] = "";

		if (!(INCIDENT_STATES & 1U << trouble->kind))
			snprintf(count, sizeof(count), " +%lu", trouble->count);
		say(file, 0, "%s: %s%s between %.3f and %.3f s (%s)", trouble->pmu->name,
		    kind->name, count, spans->items[0].start, spans->items[spans->len - 1].end,
		    kind->meaning);
	}
	vec_for_each(block, &analysis->recording->measurement.health.blocks)
		for (mark = 0; mark < NR_MARKS; mark++)
			if (block->marks[WINDOW_TOTAL][mark])
				say(file, 0, PMU_PREFIX "%s: %s (%s)", block->pmu->block,
				    mark_words[mark], block->marks[WINDOW_TOTAL][mark]);
}

/* On one line, so that its spaces stay as they are. */
static void put_region_name(FILE *file, const char *before, const char *name)
{
	fputs(before, file);
	terminal_put_padded(file, name, 0);
}

static void put_region(FILE *file, const struct summary *summary, const struct region *region)
{
	const struct analysis *analysis = &summary->analyses[0];
	char spread[FIELD_SIZE];

	put_region_name(file, "\nRegion ", region->name);
	if (region->parent)
		put_region_name(file, ", within ", region->parent->name);
	if (!region->seconds.runs) {
		fputs(": only in a run that is left out\n", file);
		return;
	}
	fprintf(file, ": %.6Lf s%s, %.1Lf%% of the time, in %lu call%s%s\n",
		spread_mean(&region->seconds),
		spread_text(spread, " ", spread_percent(&region->seconds)),
		100 * spread_mean(&region->seconds) / spread_mean(&analysis->run_seconds),
		region->calls, plural(region->calls),
		analysis->runs.len > 1 ? " over all runs" : "");
	if (region->unfinished)
		say(file, 2, "%lu of them had not ended when the process or the recording did.",
		    region->unfinished);
	if (region->too_short)
		say(file, 2, NOTE_TOO_SHORT);
	put_figures(file, summary, region);
}

static void put_findings(FILE *file, const char *title, const struct vec *findings)
{
	const struct advice *advice;

	fprintf(file, "\n%s:%s\n", title, findings->len ? "" : " none.");
	vec_for_each(advice, findings) {
		say(file, 2, "%s", advice->text);
		say(file, 4, "%s", advice->remedy);
	}
}

static void put_single(FILE *file, const struct summary *summary)
{
	const struct analysis *analysis = &summary->analyses[0];
	const struct region *region;

	put_origin(file, "Recording", analysis);
	fputc('\n', file);
	put_figures(file, summary, NULL);
	put_doubts(file, analysis);
	vec_for_each(region, &analysis->regions)
		put_region(file, summary, region);
	if (analysis->regions.len) {
		fputc('\n', file);
		say(file, 0, NOTE_WHOLE_CHIP);
	}
	put_findings(file, "Findings", &summary->advice[0]);
}

/* The cells of a change. @series is NULL for a time. */
static void add_change(struct grid *grid, const struct series *series, const struct change *change,
		       const char *unit)
{
	char number[FIELD_SIZE];
	int side;

	for (side = 0; side < NR_SIDES; side++) {
		if (series || isnan(change->values[side]))
			grid_add(grid, "%s", rounded(number, series, change->values[side]));
		else
			grid_add(grid, "%.6Lf", change->values[side]);
		grid_add(grid, "%s", spread_text(number, "", change->spreads[side]));
	}
	grid_add(grid, "%s", unit);
	if (isnan(change->percent))
		grid_add(grid, "-");
	else
		grid_add(grid, "%+.1f%%", change->percent);
	if (change->noise == NOISE_UNKNOWN)
		grid_add(grid, "%s", "");
	else
		grid_add(grid, "%s the noise", noise_names[change->noise]);
}

/* Each side's notes, or one side's if they are the same. */
static void add_pair_notes(struct grid *grid, const struct summary *summary,
			   const struct compared_row *row)
{
	char *notes[NR_SIDES];
	const char *base, *other;
	int side;

	for (side = 0; side < NR_SIDES; side++)
		notes[side] = row->figures[side] ?
			notes_of(&summary->analyses[side], row->series[side], row->figures[side]) :
			NULL;
	base = notes[SIDE_BASE] ?: "";
	other = notes[SIDE_NEW] ?: "";
	if (!strcmp(base, other))
		grid_add(grid, "%s", base);
	else
		grid_add(grid, "%s%s%s%s%s", *base ? "base " : "", base, *base && *other ? " " : "",
			 *other ? "new " : "", other);
	for (side = 0; side < NR_SIDES; side++)
		free(notes[side]);
}

static bool is_notable(const struct compared_row *row)
{
	int side;

	for (side = 0; side < NR_SIDES; side++)
		if (row->figures[side] &&
		    row_is_notable(row->either->row, &row->figures[side]->reading))
			return true;
	return false;
}

static void put_scope(FILE *file, const struct summary *summary, const struct compared_scope *scope)
{
	static const char *const headings[] = {
		"metric", "block", "base", "", "new", "", "", "change", "", "",
	};
	struct grid grid = { "llrrrrlrll" };
	const struct compared_row *row;
	int side;

	if (scope->name) {
		put_region_name(file, "\nRegion ", scope->name);
		for (side = 0; side < NR_SIDES; side++)
			if (!scope->regions[side])
				fprintf(file, ", not in the %s", side_names[side]);
		fputc(':', file);
	}
	fputc('\n', file);
	if (scope_is_too_short(scope))
		say(file, 2, NOTE_TOO_SHORT);
	add_headings(&grid, headings);
	grid_add(&grid, "time");
	grid_add(&grid, "%s", "");
	add_change(&grid, NULL, &scope->seconds, "s");
	grid_add(&grid, "%s", "");
	vec_for_each(row, &scope->rows) {
		const struct series *series = row->either;

		if (!summary_shows(summary, series) || !is_notable(row))
			continue;
		grid_add(&grid, "%s", series->row->name);
		grid_add(&grid, "%s", series->row->block);
		add_change(&grid, series, &row->value, row_unit(series->row));
		add_pair_notes(&grid, summary, row);
		if (series->is_count || !series->has_total)
			continue;
		grid_add(&grid, "  total");
		grid_add(&grid, "%s", "");
		add_change(&grid, series, &row->total, series->total_unit);
		grid_add(&grid, "%s", "");
	}
	grid_flush(&grid, file);
}

static void put_comparison(FILE *file, const struct summary *summary)
{
	const struct comparison *comparison = &summary->comparison;
	const struct compared_scope *scope;
	const char *note;

	put_origin(file, "Base", &summary->analyses[SIDE_BASE]);
	put_doubts(file, &summary->analyses[SIDE_BASE]);
	put_origin(file, "New", &summary->analyses[SIDE_NEW]);
	put_doubts(file, &summary->analyses[SIDE_NEW]);
	vec_for_each(scope, &comparison->scopes)
		put_scope(file, summary, scope);
	if (comparison->notes.len || comparison->scopes.len > 1)
		fputc('\n', file);
	vec_for_each(note, &comparison->notes)
		say(file, 0, "%s", note);
	if (comparison->scopes.len > 1)
		say(file, 0, NOTE_WHOLE_CHIP);
	put_findings(file, "Findings in the base", &summary->advice[SIDE_BASE]);
	put_findings(file, "Findings in the new", &summary->advice[SIDE_NEW]);
}

static void text_write(const struct summary *summary, FILE *file)
{
	if (summary->len == 1)
		put_single(file, summary);
	else
		put_comparison(file, summary);
	if (summary->advice[SIDE_BASE].len || summary->advice[SIDE_NEW].len)
		say(file, 0, "%s", advice_caveat);
}

const struct summary_format summary_text_format = {
	.name = "text",
	.write = text_write,
};
