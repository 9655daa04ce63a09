// SPDX-License-Identifier: GPL-2.0-only
/* bfpmu record: when to read the counters and the markers, and what to do if the file fails. */
#include <sys/param.h>
#include <unistd.h>

#include "cmd/command.h"
#include "record/pace.h"
#include "recording/recording.h"

#define DEFAULT_INTERVAL_NS	(10 * NSEC_PER_MSEC)
/* An audit costs about two reads. A report can mark intervals afterwards, so few will do. */
#define AUDIT_PERIOD_NS		(250 * NSEC_PER_MSEC)
#define STATUS_INTERRUPTED	(128 + SIGINT)

struct take {
	const struct options *options;
	struct measurement measurement;
	struct workload workload;
	struct markers *markers;	/* NULL if they cannot be received */
	struct new_file *file;
	struct recorder recorder;
	uint64_t interval_ns;
	uint64_t intervals;	/* that are in the file */
	struct pace pace;
	uint64_t cpu_ns;	/* that has been accounted for */
	bool warned_of_cost;
	struct vec held;	/* the blocks whose holders have been named */
	bool failed;		/* nothing more is recorded */
};

/* A program that is being measured may be hours into its work, so do not exit under it. */
static void check_written(struct take *take, int ret)
{
	if (!ret || take->failed)
		return;
	warning("cannot write %s: %s; it is cut off after %lu intervals", take->file->path,
		strerror(-ret), take->intervals);
	take->failed = true;
}

static void flush(struct take *take)
{
	check_written(take, recorder_flush(&take->recorder));
}

/* Say it now, and again in the report. */
static void add_note(struct take *take, const char *sentence)
{
	warning("%s", sentence);
	recorder_add_note(&take->recorder, sentence);
}

static void take_marker(void *arg, const struct marker *marker)
{
	recorder_add_marker(arg, marker);
}

/* Markers cost the same at any interval, so their time is no reason for a longer one. */
static void read_markers(struct take *take, bool finish)
{
	uint64_t before = cpu_time_ns();

	if (take->markers)
		(finish ? markers_finish : markers_read)(take->markers, take_marker,
							 &take->recorder);
	take->cpu_ns += cpu_time_ns() - before;
}

static void note_holders(struct take *take)
{
	const struct block_health *block;
	char *sentence;

	vec_for_each(block, &take->measurement.health.blocks) {
		if (!block->holders.who || vec_has(&take->held, block))
			continue;
		vec_add(&take->held, block);
		sentence = xasprintf("Counters of %s were held by %s.", block->pmu->block,
				     block->holders.who);
		add_note(take, sentence);
		free(sentence);
	}
}

static void add_interval(struct take *take, bool last)
{
	struct error error = {};

	if (take->failed)
		return;
	if ((last ? measurement_read_last : measurement_read)(&take->measurement, &error)) {
		warning("%s; %s is cut off after %lu intervals", error.message,
			take->file->path, take->intervals);
		error_clear(&error);
		take->failed = true;
		return;
	}
	read_markers(take, last);
	note_holders(take);
	recorder_add_interval(&take->recorder);
	flush(take);
	take->intervals += !take->failed;
}

/*
 * The owner CPU reads the counters while this thread spins, unless they are the same CPU. Either
 * way, our own CPU time is at least what recording takes from the owner.
 */
static void keep_pace(struct take *take)
{
	uint64_t now = cpu_time_ns();
	uint64_t needed = pace_update(&take->pace, now - take->cpu_ns, take->interval_ns);

	take->cpu_ns = now;
	if (needed == take->interval_ns)
		return;
	if (!take->options->interval_ns) {
		warning("lengthening the interval to %lu ms, to keep under a tenth of a CPU",
			needed / NSEC_PER_MSEC);
		take->interval_ns = needed;
		recorder_set_interval(&take->recorder, needed);
	} else if (!take->warned_of_cost) {
		warning("recording takes %lu%% of a CPU; -I %lu would keep it under a tenth",
			PACE_AIM_PERCENT * needed / take->interval_ns, needed / NSEC_PER_MSEC);
		take->warned_of_cost = true;
	}
}

/* Returns false if the run has ended first. */
static bool wait_for_tick(struct take *take)
{
	uint64_t tick = session_next_tick(&take->measurement.session, take->interval_ns);

	while (!take->failed && take->markers && tick > now_ns() + MARKERS_PERIOD_NS) {
		if (!workload_wait(&take->workload, now_ns() + MARKERS_PERIOD_NS))
			return false;
		read_markers(take, false);
		flush(take);
	}
	return workload_wait(&take->workload, tick);
}

static void record_run(struct take *take)
{
	take->cpu_ns = cpu_time_ns();
	while (wait_for_tick(take) && take->intervals + 1 != take->options->count) {
		add_interval(take, false);
		if (take->failed) {
			if (take->workload.child)
				workload_wait(&take->workload, WORKLOAD_NO_DEADLINE);
			return;
		}
		keep_pace(take);
	}
	add_interval(take, true);
	/* A program may end well when it is interrupted, but that run is not like the others. */
	if (take->options->repeat && take->workload.interrupted && !take->workload.status)
		recorder_end_run(&take->recorder, STATUS_INTERRUPTED);
	else
		recorder_end_run(&take->recorder, take->workload.status);
}

/* What went before, such as writing the header, is not the run's. */
static void start_run(struct take *take)
{
	struct session *session = &take->measurement.session;
	char **command = take->options->arguments;
	struct error error = {};

	if (session_skip(session, &error))
		die_error(&error);
	recorder_skip(&take->recorder);
	if (command[0])
		workload_start(&take->workload, command, &session->file_limit);
}

static void record_runs(struct take *take)
{
	const struct workload *workload = &take->workload;
	uint64_t run, runs = take->options->repeat ?: 1;

	for (run = 1; run <= runs; run++) {
		start_run(take);
		check_written(take, new_file_keep(take->file));
		record_run(take);
		if (take->failed)
			return;
		if (run < runs && (workload->status || workload->interrupted)) {
			warning("run %lu of %lu %s, so it is the last", run, runs,
				workload->interrupted ? "was interrupted" : "failed");
			return;
		}
	}
}

static void close_markers(int status, void *markers)
{
	markers_close(markers);
}

static void open_markers(struct take *take)
{
	struct vec warnings = {};
	struct error error = {};

	if (markers_open(&take->markers, &warnings, &error)) {
		warning("recording without regions: %s", error.message);
		error_clear(&error);
		take->markers = NULL;
	}
	show_warnings(&warnings);
	/* They have a socket to remove, however bfpmu ends. */
	if (take->markers) {
		on_exit(close_markers, take->markers);
		putenv(markers_environment(take->markers));
	}
}

static void start(struct take *take)
{
	const struct options *options = take->options;
	struct error error = {};
	sigset_t signals;
	int ret;

	workload_init(&take->workload);
	/* A limit on the file's size or a closed pipe must fail the write, and not kill us. */
	sigemptyset(&signals);
	sigaddset(&signals, SIGXFSZ);
	sigaddset(&signals, SIGPIPE);
	sigprocmask(SIG_BLOCK, &signals, NULL);

	open_markers(take);
	take->measurement.incidents.audit_period_ns = AUDIT_PERIOD_NS;
	if (measurement_start(&take->measurement, &error))
		die_error(&error);
	if (measurement_is_void(&take->measurement))
		die("nothing can be recorded, as all the blocks for it are missing");
	recorder_start(&take->recorder, take->file->fd, &take->measurement, &options->events,
		       options->arguments, take->interval_ns);
	ret = recorder_flush(&take->recorder);
	if (ret)
		die("cannot write %s: %s", take->file->path, strerror(-ret));
	if (!options->arguments[0] && !options->count && isatty(STDERR_FILENO))
		warning("recording until Ctrl-C");
}

static void finish(struct take *take)
{
	struct vec sentences = {};
	const char *sentence;

	if (take->markers)
		markers_describe_trouble(take->markers, &sentences);
	vec_for_each(sentence, &sentences)
		add_note(take, sentence);
	vec_free_items(&sentences);
	if (!take->failed) {
		recorder_end(&take->recorder);
		flush(take);
	}
	check_written(take, new_file_close(take->file));
	if (!take->failed && isatty(STDERR_FILENO))
		warning("wrote %lu intervals to %s; 'bfpmu report' reads it", take->intervals,
			take->file->path);
}

/* The command inherits our standard output, and any text within a recording would damage it. */
static void keep_text_out(const struct new_file *file)
{
	if (new_file_shares_pipe(file, STDERR_FILENO))
		die_usage("%s is also standard error, and a message would damage the recording",
			  file->path);
	if (new_file_shares_pipe(file, STDOUT_FILENO) && dup2(STDERR_FILENO, STDOUT_FILENO) < 0)
		die("cannot send the command's output to standard error: %s", strerror(errno));
}

static int run_record(struct context *context, const struct options *options)
{
	struct take take = { options, .interval_ns = options->interval_ns ?: DEFAULT_INTERVAL_NS };
	const char *path = options->output ?: DEFAULT_RECORDING;

	if (options->count && options->arguments[0])
		die_usage("-n counts intervals, and cannot cut a command short");
	if (options->repeat && !options->arguments[0])
		die_usage("-r repeats a command, and none was given");
	if (!strcmp(path, "-"))
		die_usage("-o takes a file's name; to write to a pipe, give /dev/stdout");
	context_select(context, &options->metrics, &options->events, &take.measurement);
	take.file = new_file_open(path, options->force);
	keep_text_out(take.file);
	start(&take);
	record_runs(&take);
	finish(&take);

	vec_free(&take.held);
	recorder_free(&take.recorder);
	measurement_free(&take.measurement);
	return take.workload.status ?: take.failed;
}

const struct command record_command = {
	.name = "record",
	.help = "write the counts and a program's regions to a file",
	.keys = "inRMeOFmPh",
	.arguments = " [-- COMMAND...]",
	.runs_program = true,
	.run = run_record,
};
