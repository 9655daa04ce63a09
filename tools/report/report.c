// SPDX-License-Identifier: GPL-2.0-only
/* bfpmu report: from one recording or two to a format. It needs nothing of a card. */
#include "report/findings/advice.h"
#include "report/format/html.h"
#include "report/format/summary.h"
#include "report/report.h"

const char *const report_formats[] = { "text", "csv", "json", "html", "trace", NULL };

static const struct summary_format *const formats[] = {
	&summary_text_format, &summary_csv_format, &summary_json_format, &html_format,
	&trace_format,
};

static const struct summary_format *choose_format(const struct report_style *style,
						  size_t recordings)
{
	const struct summary_format *format = formats[style->format];

	if (style->timeline && format == &summary_text_format)
		die_usage("--timeline needs --format csv or json");
	if (style->timeline && format == &summary_csv_format)
		format = &samples_csv_format;
	if (format->stream && recordings > 1)
		die_usage("%s shows one recording, and cannot compare two",
			  format == &trace_format ? "a trace" : "a time line in CSV");
	return format;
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
	struct error error = {};
	size_t i;

	for (i = 0; i < summary->len; i++)
		if (analyse(&analyses[i], &summary->recordings[i], NULL, &error) ||
		    advise(&analyses[i], &summary->advice[i], &error))
			die_error(&error);
	if (summary->len == NR_SIDES &&
	    compare_analyses(&summary->comparison, &analyses[SIDE_BASE], &analyses[SIDE_NEW]))
		xcheck(NULL);
}

static void write_report(struct summary *summary, const struct summary_format *format, FILE *file)
{
	if (format->stream) {
		format->stream(summary, file);
	} else {
		summarise(summary);
		format->write(summary, file);
	}
}

/* Only the text is sure to be read by somebody, and CSV has no place for notes at all. */
static void show_notes(const struct summary *summary)
{
	const char *note;
	size_t i;

	for (i = 0; i < summary->len; i++)
		vec_for_each(note, &summary->recordings[i].notes)
			warning("%s: %s", summary->recordings[i].path, note);
}

static void summary_free(struct summary *summary)
{
	size_t i;

	comparison_free(&summary->comparison);
	for (i = 0; i < summary->len; i++) {
		advice_free(&summary->advice[i]);
		analysis_free(&summary->analyses[i]);
		recording_close(&summary->recordings[i]);
	}
}

void report_run(const struct choice *choice, char *const *paths, const struct report_style *style)
{
	struct summary summary = { .per_unit = style->per_unit, .timeline = style->timeline };
	const struct summary_format *format;
	struct error error = {};
	struct outfile out;
	size_t i;

	summary.len = paths[1] ? NR_SIDES : 1;
	format = choose_format(style, summary.len);
	for (i = 0; i < summary.len; i++)
		open_recording(&summary.recordings[i], paths[i], choice);
	if (outfile_open(&out, style->path, 0, &error))
		die_error(&error);
	write_report(&summary, format, out.file);
	if (outfile_finish(&out, &error))
		die_error(&error);
	if (format != &summary_text_format)
		show_notes(&summary);
	summary_free(&summary);
}
