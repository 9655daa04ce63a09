// SPDX-License-Identifier: GPL-2.0-only
/* The report for people, of one recording or of two. */
#include <math.h>
#include <time.h>

#include "report/format/format.h"

static const char *rounded(char *buffer, const struct series *series, long double value)
{
	return isnan(value) ? "-" : value_rounded(buffer, series->row, value);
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
	const struct recorded_run *last = vec_at(&recording->runs, recording->runs.len - 1);
	char date[FIELD_SIZE] = "", spread[FIELD_SIZE];
	time_t started = recording->started;
	const char *note;
	struct tm tm;

	if (gmtime_r(&started, &tm))
		strftime(date, sizeof(date), "%F %T UTC", &tm);
	para(file, 0, "%s %s: %.3f s in %lu interval%s of %g ms", title, recording->path,
	     recording->length_ns / 1e9, recording->intervals, plural(recording->intervals),
	     recording->interval_ns / 1e6);
	para(file, 2, "%s on %s, Linux %s, %s", recording->board.chip ?: "No counter blocks",
	     recording->host, recording->kernel, date);
	if (*recording->command)
		para(file, 2, "Command: %.1000s", recording->command);
	if (analysis->replay.stretch)
		para(file, 2, "All figures are of the %.3f s from %.3f to %.3f s.%s",
		     analysis->seconds, analysis->span.start, analysis->span.end,
		     analysis->too_short ? " " NOTE_TOO_SHORT : "");
	if (analysis->run_seconds.runs > 1 && !analysis->points.len)
		para(file, 2, "Totals and means are of the mean of %u runs, which took %.3Lf s%s.",
		     analysis->run_seconds.runs, spread_mean(&analysis->run_seconds),
		     spread_text(spread, " ", spread_percent(&analysis->run_seconds)));
	if (last->status > 0)
		para(file, 2, "The command ended with status %d.", last->status);
	vec_for_each(note, &recording->notes)
		para(file, 2, "%s", note);
}

/* A region's heading says if it is too short. To be freed. */
static char *notes_of(const struct analysis *analysis, const struct series *series,
		      struct figure figure)
{
	figure.doubts &= ~BIT(DOUBT_TOO_SHORT);
	return figure_words(&figure, row_link(&analysis->recording->board, series->row).note);
}

static void add_headings(struct grid *grid, const char *const *headings)
{
	size_t i;

	for (i = 0; grid->columns[i]; i++)
		grid_add(grid, headings[i]);
}

static void add_figure(struct grid *grid, const struct analysis *analysis,
		       const struct series *series, const struct region *region)
{
	const double percentiles[] = { series->p50, series->p90, series->p99 };
	struct result result = series_result(analysis, series, region);
	const struct figure *figure = &result.mean.figure;
	const struct row *row = series->row;
	char *notes, number[FIELD_SIZE];
	size_t i;

	if (!row_is_notable(row, figure))
		return;
	notes = notes_of(analysis, series, *figure);
	grid_add(grid, row->name);
	grid_add(grid, row->block);
	grid_add(grid, row->total_unit ? rounded(number, series, figure->total) : "");
	grid_add(grid, isnan(figure->net_total) || row->per ? "" :
		       rounded(number, series, figure_shown_net(figure)));
	grid_add(grid, row->total_unit ?: "");
	grid_add(grid, rounded(number, series, result.rate));
	grid_add(grid, spread_text(number, "", spread_percent(&result.mean.value)));
	for (i = 0; i < ARRAY_SIZE(percentiles); i++)
		grid_add(grid, region || row->per ? "" : rounded(number, series, percentiles[i]));
	grid_add(grid, row->per ? "" : rounded(number, series, result.peak));
	grid_add(grid, row->rate_unit);
	if (row->per && !isnan(figure->net_total))
		grid_addf(grid, "net %s%s%s", rounded(number, series, figure->net_total),
			  *notes ? " " : "", notes);
	else
		grid_add(grid, notes);
	free(notes);
}

static void put_figures(FILE *file, const struct summary *summary, const struct region *region)
{
	static const char *const headings[] = {
		"metric", "block", "total", "net", "", "mean", "spread", "p50", "p90", "p99",
		"peak", "", "",
	};
	const struct analysis *analysis = &summary->analyses[0];
	struct grid grid = { "llrrlrrrrrrll" };
	const struct series *series;

	add_headings(&grid, headings);
	/* A port that had no error at all need not say so again for each region. */
	vec_for_each(series, &analysis->all)
		if (summary_shows(summary, series) && !(region && series->quiet))
			add_figure(&grid, analysis, series, region);
	grid_flush(&grid, file);
}

static void put_doubts(FILE *file, const struct analysis *analysis)
{
	const struct trouble *trouble;
	struct vec sentences = {};
	const char *sentence;

	describe_backgrounds(analysis, &sentences);
	vec_for_each(sentence, &sentences)
		para(file, 0, "%s", sentence);
	vec_free_items(&sentences);
	vec_for_each(trouble, &analysis->troubles) {
		const struct doubt_kind *kind = &doubt_kinds[trouble->kind];
		const struct spans *spans = &trouble->spans;
		char count[FIELD_SIZE] = "", stretches[2 * FIELD_SIZE] = "";

		if (BIT(trouble->kind) & INCIDENT_BITS & ~INCIDENT_STATES)
			snprintf(count, sizeof(count), " +%lu", trouble->count);
		if (spans->len > 1)
			snprintf(stretches, sizeof(stretches), " in %zu stretches", spans->len);
		para(file, 0, "%s: %s%s%s between %.3f and %.3f s (%s)", trouble->pmu->name,
		     trouble->kind == DOUBT_STILL ? kind->words : kind->name, count, stretches,
		     spans->items[0].start, spans->items[spans->len - 1].end, trouble->meaning);
	}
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
	if (!region->runs) {
		fputs(": only in a run that is left out\n", file);
		return;
	}
	fprintf(file, ": %.6Lf s%s, %.1Lf%% of the time, in %lu call%s%s\n",
		spread_mean(&region->seconds),
		spread_text(spread, " ", spread_percent(&region->seconds)),
		100 * spread_mean(&region->seconds) / spread_mean(&analysis->run_seconds),
		region->calls, plural(region->calls),
		analysis->run_seconds.runs > 1 ? " over all runs" : "");
	if (region->runs < region->seconds.runs)
		para(file, 2,
		     "It came in %u of the %u runs. Its time and totals are means of them all.",
		     region->runs, region->seconds.runs);
	if (region->unfinished)
		para(file, 2, "%lu of them had not ended when the process or the recording did.",
		     region->unfinished);
	if (region->too_short)
		para(file, 2, NOTE_TOO_SHORT);
	put_figures(file, summary, region);
	text_put_code(file, analysis, &region->profile);
}

static void put_findings(FILE *file, const char *title, const struct vec *findings)
{
	const struct finding *finding;

	fprintf(file, "\n%s:%s\n", title, findings->len ? "" : " none.");
	vec_for_each(finding, findings) {
		para(file, 2, "%s", finding->text);
		para(file, 4, "%s", finding->remedy);
	}
}

static void put_single(FILE *file, const struct summary *summary)
{
	const struct analysis *analysis = &summary->analyses[0];
	bool has_regions = analysis->regions.len && !analysis->points.len;
	const struct region *region;

	put_origin(file, "Recording", analysis);
	fputc('\n', file);
	if (analysis->points.len) {
		text_put_sweep(file, analysis);
		put_doubts(file, analysis);
	} else {
		put_figures(file, summary, NULL);
		put_doubts(file, analysis);
		text_put_code(file, analysis, &analysis->code.profile);
		text_put_bursts(file, analysis);
		vec_for_each(region, &analysis->regions)
			put_region(file, summary, region);
	}
	if (has_regions || analysis->recording->stack_event)
		fputc('\n', file);
	if (has_regions)
		para(file, 0, NOTE_WHOLE_CHIP);
	if (analysis->recording->stack_event)
		para(file, 0, "%s", code_caveat(analysis->recording));
	put_findings(file, "Findings", &summary->findings[0]);
}

/* The cells of a change. @series is NULL for a time. */
static void add_change(struct grid *grid, const struct series *series, const struct change *change,
		       const char *unit)
{
	char number[FIELD_SIZE];
	int side;

	for (side = 0; side < NR_SIDES; side++) {
		if (series || isnan(change->values[side]))
			grid_add(grid, rounded(number, series, change->values[side]));
		else
			grid_addf(grid, "%.6Lf", change->values[side]);
		grid_add(grid, spread_text(number, "", change->spreads[side]));
	}
	grid_add(grid, unit);
	if (isnan(change->percent))
		grid_add(grid, "-");
	else
		grid_addf(grid, "%+.1f%%", change->percent);
	if (change->noise == NOISE_UNKNOWN)
		grid_add(grid, "");
	else
		grid_addf(grid, "%s the noise", noise_names[change->noise]);
}

/* Each side's notes, or one side's if they are the same. */
static void add_pair_notes(struct grid *grid, const struct summary *summary,
			   const struct pair *pair, const struct compared_row *row)
{
	char *notes[NR_SIDES];
	const char *base, *other;
	int side;

	for (side = 0; side < NR_SIDES; side++)
		notes[side] = !row->has[side] ? NULL :
			notes_of(&summary->analyses[side], pair->series[side], row->figures[side]);
	base = notes[SIDE_BASE] ?: "";
	other = notes[SIDE_NEW] ?: "";
	if (!strcmp(base, other))
		grid_add(grid, base);
	else
		grid_addf(grid, "%s%s%s%s%s", *base ? "base " : "", base,
			  *base && *other ? " " : "", *other ? "new " : "", other);
	for (side = 0; side < NR_SIDES; side++)
		free(notes[side]);
}

static void add_total(struct grid *grid, const char *title, const struct series *series,
		      const struct change *change)
{
	grid_add(grid, title);
	grid_add(grid, "");
	add_change(grid, series, change, series->row->total_unit ?: row_unit(series->row));
	grid_add(grid, "");
}

static void add_pair(struct grid *grid, const struct summary *summary,
		     const struct compared_scope *scope, const struct pair *pair)
{
	struct compared_row compared = compare_pair(&summary->comparison, scope, pair);
	bool has_net = !isnan(compared.net_total.values[SIDE_BASE] +
			      compared.net_total.values[SIDE_NEW]);
	const struct row *row = pair->either->row;

	if (!row_is_notable(row, &compared.figures[SIDE_BASE]) &&
	    !row_is_notable(row, &compared.figures[SIDE_NEW]))
		return;
	/* The verdict stands beside the figure that it was reached by. */
	if (has_net)
		(row->is_count || row->per ? &compared.value : &compared.total)->noise =
			NOISE_UNKNOWN;
	grid_add(grid, row->name);
	grid_add(grid, row->block);
	add_change(grid, pair->either, &compared.value, row_unit(row));
	add_pair_notes(grid, summary, pair, &compared);
	if (row->total_unit && !row->is_count)
		add_total(grid, "  total", pair->either, &compared.total);
	if (has_net)
		add_total(grid, "  net", pair->either, &compared.net_total);
}

static void put_scope(FILE *file, const struct summary *summary, const struct compared_scope *scope)
{
	static const char *const headings[] = {
		"metric", "block", "base", "", "new", "", "", "change", "", "",
	};
	struct grid grid = { "llrrrrlrll" };
	const struct pair *pair;
	int side;

	if (scope->name) {
		put_region_name(file, "\nRegion ", scope->name);
		for (side = 0; side < NR_SIDES; side++)
			if (!scope->regions[side])
				fprintf(file, ", not in the %s", side_names[side]);
		fputc(':', file);
	}
	fputc('\n', file);
	if (scope->name && isnan(scope->seconds.values[SIDE_BASE]) &&
	    isnan(scope->seconds.values[SIDE_NEW])) {
		para(file, 2, "It has no figures but those of runs that are left out.");
		return;
	}
	if (scope_is_too_short(scope))
		para(file, 2, NOTE_TOO_SHORT);
	add_headings(&grid, headings);
	grid_add(&grid, "time");
	grid_add(&grid, "");
	add_change(&grid, NULL, &scope->seconds, "s");
	grid_add(&grid, "");
	vec_for_each(pair, &summary->comparison.pairs)
		if (summary_shows(summary, pair->either) && !(scope->name && pair_is_quiet(pair)))
			add_pair(&grid, summary, scope, pair);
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
		para(file, 0, "%s", note);
	if (comparison->scopes.len > 1)
		para(file, 0, NOTE_WHOLE_CHIP);
	put_findings(file, "Findings in the base", &summary->findings[SIDE_BASE]);
	put_findings(file, "Findings in the new", &summary->findings[SIDE_NEW]);
}

void write_text(struct summary *summary, FILE *file)
{
	if (summary->len == 1)
		put_single(file, summary);
	else
		put_comparison(file, summary);
	if (summary->findings[SIDE_BASE].len || summary->findings[SIDE_NEW].len)
		para(file, 0, FINDINGS_CAVEAT);
}
