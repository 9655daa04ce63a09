// SPDX-License-Identifier: GPL-2.0-only
/* bfpmu stat: when to read the counters, and where the values go. */
#include "exporter/exporter.h"

struct run {
	const struct options *options;
	struct measurement measurement;
	struct workload workload;
	struct output output;
	struct ledger ledger;
	struct vec told_of_holders;
	FILE *file;		/* NULL if each write replaces the file of -o */
	bool output_failed;
};

static void open_output(struct run *run)
{
	const struct format *format = run->options->format;
	const char *path = run->options->output;

	if (path && format->cumulative) {
		check_replaceable(path);
		return;
	}
	run->file = path ? fopen(path, "we") : stdout;
	if (!run->file)
		die("cannot write %s: %s", path, strerror(errno));
	if (format->header)
		fputs(run->options->repeat ? format->repeat_header : format->header, run->file);
}

static void emit(struct run *run, enum window window)
{
	const struct options *options = run->options;
	bool ok;

	if (run->output_failed)
		return;
	if (run->file) {
		options->format->write(&run->output, run->file, window);
		ok = !fflush(run->file) && !ferror(run->file);
		/* It is reported below, and main() would report it again. */
		clearerr(run->file);
	} else {
		errno = -replace_file(options->output, &run->output, window);
		ok = !errno;
	}
	if (ok) {
		warn_of_holders(&run->told_of_holders, &run->measurement.health);
		return;
	}

	/* A program that is being measured may be hours into its work, so do not exit under it. */
	warning("cannot write %s: %s", options->output ?: "the output", strerror(errno));
	run->output_failed = true;
}

static void read_counters(struct run *run, bool last)
{
	struct error error = {};

	if ((last ? measurement_read_last : measurement_read)(&run->measurement, &error))
		die_error(&error);
}

/* Returns when the last interval is due to be read. */
static void run_intervals(struct run *run)
{
	const struct session *session = &run->measurement.session;
	const struct options *options = run->options;
	uint64_t done = 0;

	while (workload_wait(&run->workload, session_next_tick(session, options->interval_ns))) {
		if (++done == options->count)
			return;
		read_counters(run, false);
		emit(run, WINDOW_INTERVAL);
		if (run->output_failed && !run->workload.child)
			return;
	}
}

/* Wait for the last read. Returns false if a signal came first, or the program failed. */
static bool run_once(struct run *run)
{
	const struct session *session = &run->measurement.session;
	const struct options *options = run->options;
	struct workload *workload = &run->workload;

	if (options->arguments[0])
		workload_start(workload, options->arguments, &session->file_limit);
	if (options->interval_ns)
		run_intervals(run);
	else if (workload->child)
		workload_wait(workload, WORKLOAD_NO_DEADLINE);
	else
		workload_wait(workload, session->read_ns + NSEC_PER_SEC);
	return !workload->signal && !workload->status;
}

/* Each run is one interval. One that is not whole would skew the mean, unless it is all we have. */
static void run_repeatedly(struct run *run)
{
	struct output *output = &run->output;
	struct error error = {};

	while (run_once(run)) {
		read_counters(run, true);
		output_add_run(output);
		if (output->runs == run->options->repeat)
			return;
		if (session_skip(&run->measurement.session, &error))
			die_error(&error);
	}
	warning("run %u of %lu %s%s", output->runs + 1, run->options->repeat,
		run->workload.signal ? "was interrupted" : "failed",
		output->runs ? ", and is left out" : "");
	if (output->runs)
		return;
	read_counters(run, true);
	output_add_run(output);
}

static void measure(struct run *run)
{
	const struct options *options = run->options;

	if (options->repeat) {
		run_repeatedly(run);
	} else {
		run_once(run);
		read_counters(run, true);
	}
	if (options->interval_ns && !options->format->cumulative)
		emit(run, WINDOW_INTERVAL);
	emit(run, WINDOW_TOTAL);
}

static void check_options(const struct options *options)
{
	if (options->count && (!options->interval_ns || options->arguments[0]))
		die_usage("-n counts the intervals of -I, and cannot cut a command short");
	if (options->repeat && options->interval_ns)
		die_usage("-r gives the mean of whole runs; for intervals, use 'bfpmu record -r'");
	if (options->repeat && options->format->cumulative)
		die_usage("-r gives a mean, but the format %s has running totals",
			  options->format->name);
}

static int run_stat(struct context *context, const struct options *options)
{
	struct run run = { .options = options };
	struct error error = {};
	bool failed;

	check_options(options);
	if (exporter_is_wanted(options))
		return exporter_run(options);
	context_select(context, &options->metrics, &options->events, &run.measurement);
	run.measurement.session.all_day = options->format->cumulative && options->interval_ns;
	if (output_init(&run.output, options->format, &run.measurement, options->per_unit,
			&run.ledger, &error))
		die_error(&error);
	workload_init(&run.workload);
	if (measurement_start(&run.measurement, &error))
		die_error(&error);
	/* Opening the file empties it, so first make sure that there will be something to write. */
	open_output(&run);

	measure(&run);

	failed = measurement_is_void(&run.measurement);
	if (failed)
		warning("nothing was counted, as all the blocks for it are missing");
	if (run.file && run.file != stdout)
		fclose(run.file);
	vec_free_items(&run.told_of_holders);
	ledger_free(&run.ledger);
	output_free(&run.output);
	measurement_free(&run.measurement);
	return run.workload.status ?: failed || run.output_failed;
}

const struct command stat_command = {
	.name = "stat",
	.help = "measure for a second, at intervals, or while a command runs",
	.keys = "InRMeufomPh",
	.arguments = " [-- COMMAND...]",
	.runs_program = true,
	.run = run_stat,
};
