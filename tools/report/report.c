// SPDX-License-Identifier: GPL-2.0-only
/* bfpmu report: from one recording or two to a format. */
#include "report/report.h"

#define EXIT_GATE	3

#define IS_SWEEP	\
	"%s is a sweep, whose runs differ on purpose, so it has no one figure to compare or to check"

typedef void write_fn(struct summary *summary, FILE *file);

const char *const report_formats[] = { "text", "csv", "json", "html", "trace", "folded", NULL };
static write_fn *const writers[] = {
	write_text, write_csv, write_json, write_html, stream_trace, write_folded,
};

static bool streams(write_fn *write)
{
	return write == stream_csv || write == stream_trace;
}

static write_fn *choose_writer(const struct report_style *style, size_t recordings)
{
	write_fn *write = writers[style->format];

	if (style->timeline && write == write_text)
		die_usage("--timeline needs --format csv or json");
	if (style->timeline && write == write_csv)
		write = stream_csv;
	if ((streams(write) || write == write_folded) && recordings > 1)
		die_usage("%s shows one recording, and cannot compare two",
			  write == stream_trace ? "a trace" :
			  write == write_folded ? "the format folded" : "a time line in CSV");
	return write;
}

static void open_recording(struct recording *recording, const char *path,
			   const struct choice *choice)
{
	struct vec warnings = {};
	struct error error = {};
	int ret;

	ret = recording_open(recording, path, choice, &warnings, &error);
	show_warnings(&warnings);
	if (ret)
		die_error(&error);
}

static void check_fits(const struct summary *summary, const struct recording *recording,
		       write_fn *write, const struct choice *choice)
{
	if (write == write_folded && !recording->stack_event)
		die_usage("%s has no stacks; record with -g", recording->path);
	if (recording->sweep.name && !summary->style->time.end &&
	    (summary->len > 1 || choice->conditions.len))
		die_usage(IS_SWEEP, recording->path);
}

static void summarise(struct summary *summary, bool parts)
{
	struct analysis *analyses = summary->analyses;
	size_t i;

	for (i = 0; i < summary->len; i++)
		summary_analyse(summary, i, parts, NULL);
	if (summary->len == NR_SIDES)
		compare_analyses(&summary->comparison, &analyses[SIDE_BASE], &analyses[SIDE_NEW],
				 parts);
	for (i = 0; i < summary->len; i++)
		find_findings(&analyses[i], summary->comparison.failed[i] ||
			      status_is_crash(summary->recordings[i].status),
			      &summary->findings[i]);
}

/* Only the text is sure to be read by somebody, and CSV has no place for notes at all. */
static void show_notes(const struct summary *summary)
{
	const char *note;
	size_t i;

	for (i = 0; i < summary->len; i++)
		vec_for_each(note, &summary->recordings[i].notes)
			warning("%s: %s", summary->recordings[i].path, note);
	vec_for_each(note, &summary->comparison.notes)
		warning("%s", note);
}

int report_run(const struct choice *choice, char *const *paths, const struct report_style *style)
{
	struct summary summary = { style, paths[1] ? NR_SIDES : 1 };
	write_fn *write = choose_writer(style, summary.len);
	struct error error = {};
	struct outfile out;
	bool passes;
	size_t i;

	gate_check_conditions(&choice->conditions, summary.len);
	for (i = 0; i < summary.len; i++) {
		open_recording(&summary.recordings[i], paths[i], choice);
		check_fits(&summary, &summary.recordings[i], write, choice);
	}
	if (outfile_open(&out, style->path, 0, &error))
		die_error(&error);
	if (!streams(write))
		summarise(&summary, style->per_unit || write == write_html);
	write(&summary, out.file);
	if (outfile_finish(&out, &error))
		die_error(&error);
	if (write != write_text)
		show_notes(&summary);
	passes = gate_passes(&choice->conditions, &summary.analyses[summary.len - 1],
			     summary.len > 1 ? &summary.comparison : NULL);

	comparison_free(&summary.comparison);
	for (i = 0; i < summary.len; i++) {
		vec_free_items(&summary.findings[i]);
		analysis_free(&summary.analyses[i]);
		recording_close(&summary.recordings[i]);
	}
	return passes ? EXIT_SUCCESS : EXIT_GATE;
}
