// SPDX-License-Identifier: GPL-2.0-only
/* bfpmu report: from one recording or two to a format. */
#include "report/report.h"

typedef void write_fn(struct summary *summary, FILE *file);

const char *const report_formats[] = { "text", "csv", "json", "html", "trace", NULL };
static write_fn *const writers[] = { write_text, write_csv, write_json, write_html, stream_trace };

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
	if (streams(write) && recordings > 1)
		die_usage("%s shows one recording, and cannot compare two",
			  write == stream_trace ? "a trace" : "a time line in CSV");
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

static void summarise(struct summary *summary)
{
	struct analysis *analyses = summary->analyses;
	size_t i;

	for (i = 0; i < summary->len; i++)
		analyse(&analyses[i], &summary->recordings[i], NULL);
	if (summary->len == NR_SIDES)
		compare_analyses(&summary->comparison, &analyses[SIDE_BASE], &analyses[SIDE_NEW]);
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

void report_run(const struct choice *choice, char *const *paths, const struct report_style *style)
{
	struct summary summary = { style, paths[1] ? NR_SIDES : 1 };
	write_fn *write = choose_writer(style, summary.len);
	struct error error = {};
	struct outfile out;
	size_t i;

	for (i = 0; i < summary.len; i++)
		open_recording(&summary.recordings[i], paths[i], choice);
	if (outfile_open(&out, style->path, 0, &error))
		die_error(&error);
	if (!streams(write))
		summarise(&summary);
	write(&summary, out.file);
	if (outfile_finish(&out, &error))
		die_error(&error);
	if (write != write_text)
		show_notes(&summary);

	comparison_free(&summary.comparison);
	for (i = 0; i < summary.len; i++) {
		vec_free_items(&summary.findings[i]);
		analysis_free(&summary.analyses[i]);
		recording_close(&summary.recordings[i]);
	}
}
