// SPDX-License-Identifier: GPL-2.0-only
/* bfpmu report: from one recording or two to a format. It needs nothing of a card. */
#include "cmd/command.h"
#include "report/findings/advice.h"
#include "report/format/html.h"

static const struct summary_format *const formats[] = {
	&summary_text_format, &summary_csv_format, &summary_json_format, &html_format,
	&trace_format,
};

static const struct summary_format *find_format(const char *name)
{
	size_t i;

	for (i = 0; i < ARRAY_SIZE(formats); i++)
		if (!strcasecmp(name, formats[i]->name))
			return formats[i];
	die_usage("the format must be text, csv, json, html or trace, not '%s'", name);
}

static const struct summary_format *choose_format(const struct options *options, size_t recordings)
{
	const struct summary_format *format = find_format(options->summary_format ?: "text");

	if (options->timeline && format == &summary_text_format)
		die_usage("--timeline needs --format csv or json");
	if (options->timeline && format == &summary_csv_format)
		format = &samples_csv_format;
	if (format->stream && recordings > 1)
		die_usage("%s shows one recording, and cannot compare two",
			  format == &trace_format ? "a trace" : "a time line in CSV");
	return format;
}

static void open_recording(struct recording *recording, const char *path,
			   const struct options *options)
{
	struct recording_choice choice = {
		&options->metric_files, &options->metrics, &options->events, options->dram_peak,
	};
	struct vec warnings = {};
	struct error error = {};
	int ret;

	ret = recording_open(recording, path, &choice, &warnings, &error);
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

/* Damage to a recording may show halfway through the report, so an older one stays until then. */
static void save_report(struct summary *summary, const struct summary_format *format,
			const char *path)
{
	struct new_file *output = new_file_overwrite(path);
	FILE *file = xcheck(fdopen(output->fd, "w"));
	int ret;

	write_report(summary, format, file);
	ret = ferror(file) | fclose(file) ? -errno : new_file_keep(output);
	if (ret)
		die("cannot write %s: %s", path, strerror(-ret));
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

static int run_report(struct context *context, const struct options *options)
{
	struct summary summary = { .per_unit = options->per_unit, .timeline = options->timeline };
	const struct summary_format *format;
	char **paths = options->arguments;
	size_t i;

	if (paths[0] && paths[1] && paths[2])
		die_usage("report takes one recording, or two to compare, but was also given '%s'",
			  paths[2]);
	summary.len = paths[0] && paths[1] ? NR_SIDES : 1;
	format = choose_format(options, summary.len);
	if (options->output && is_recording(options->output))
		die_usage("%s is a recording, and -o would write over it", options->output);
	for (i = 0; i < summary.len; i++)
		open_recording(&summary.recordings[i], paths[i] ?: DEFAULT_RECORDING, options);

	if (options->output)
		save_report(&summary, format, options->output);
	else
		write_report(&summary, format, stdout);
	if (format != &summary_text_format)
		show_notes(&summary);
	summary_free(&summary);
	return EXIT_SUCCESS;
}

const struct command report_command = {
	.name = "report",
	.help = "sum up a recording, or compare two; it needs no card",
	.keys = "MeuSTomPh",
	.arguments = " [FILE | BASE NEW]",
	.offline = true,
	.run = run_report,
};
