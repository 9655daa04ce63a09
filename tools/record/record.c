// SPDX-License-Identifier: GPL-2.0-only
/* bfpmu record: what goes into the file as the counters and the markers are read. */
#include <sys/param.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "record/internal.h"

#define DEFAULT_INTERVAL_NS	(10 * NSEC_PER_MSEC)
/* A read of ethtool's counters takes many firmware commands, under the lock of all networking. */
#define ETHTOOL_INTERVAL_NS	(100 * NSEC_PER_MSEC)
/* An audit costs about two reads. A report can mark intervals afterwards, so few will do. */
#define AUDIT_PERIOD_NS		(250 * NSEC_PER_MSEC)
#define WATCH_PERIOD_NS		(100 * NSEC_PER_MSEC)

#define NO_MARKERS	\
	"the processes of -p set no marker; if they have some, rebuild them with this bfpmu.h"

struct take {
	struct run run;
	const struct record_style *style;
	struct markers *markers;	/* NULL if they cannot be received */
	uint64_t watched_ns;	/* when the processes of -p were last seen alive */
	struct sampling *sampling;	/* NULL without -g */
	struct outfile out;	/* not open for a flight recorder */
	struct flight flight;
	struct trigger trigger;
	struct recorder recorder;
	bool has_begun;		/* a run has */
	uint64_t intervals;	/* that are in the file */
	bool fixed_interval;	/* it was given with -I */
	struct overhead overhead;
	uint64_t cpu_ns;	/* that has been accounted for */
	bool warned_of_cost;
	struct vec held;	/* the blocks whose holders have been named */
};

static void cut_off(struct take *take, struct error *error)
{
	error_system(error, EIO, "%s; it is cut off after %lu intervals", error->message,
		     take->intervals);
	run_fail(&take->run, error);
}

/* The first of these puts the file in place, so it must come after the command has started. */
static void flush(struct take *take)
{
	struct error error = {};

	if (take->run.stopped || !take->has_begun)
		return;
	if (take->style->keep_ns) {
		flight_add(&take->flight, &take->recorder);
		return;
	}
	recorder_flush(&take->recorder, take->out.file);
	if (outfile_commit(&take->out, &error))
		cut_off(take, &error);
}

/* Say it now, and again in the report. */
static void add_note(struct take *take, const char *sentence)
{
	warning("%s", sentence);
	recorder_add_note(&take->recorder, sentence);
}

static void take_marker(void *arg, const struct marker *marker)
{
	struct take *take = arg;

	if (!take->run.is_aside)
		recorder_add_marker(&take->recorder, marker);
}

/* A process that has ended stays in /proc until its parent has noticed, so this takes a read. */
static void watch_processes(struct take *take)
{
	const pid_t *pid = take->style->pids;

	if (!*pid || take->run.plan.command[0] || now_ns() < take->watched_ns + WATCH_PERIOD_NS)
		return;
	take->watched_ns = now_ns();
	while (*pid && !process_is_alive(*pid))
		pid++;
	take->run.ending = !*pid;
}

/*
 * Markers and stacks cost the same at any interval, so they are no reason for a longer one. Their
 * cost is taken by the clock, since asking for CPU time costs more than an empty ring does.
 */
static void read_markers(struct take *take, void (*read)(struct markers *, marker_fn *, void *))
{
	uint64_t before = now_ns();

	if (take->markers)
		read(take->markers, take_marker, take);
	if (take->sampling)
		sampling_read(take->sampling, &take->recorder, false);
	watch_processes(take);
	take->cpu_ns += now_ns() - before;
}

static void note_holders(struct take *take)
{
	const struct block_health *block;
	char *sentence;

	vec_for_each(block, &take->run.measurement->health.blocks) {
		if (!block->holders.who || vec_has(&take->held, block))
			continue;
		vec_add(&take->held, block);
		sentence = xasprintf("Counters of %s were held by %s.", block->pmu->block,
				     block->holders.who);
		add_note(take, sentence);
		free(sentence);
		if (block->holders.advice && take->held.len == 1)
			warning("%s", block->holders.advice);
	}
}

/*
 * The owner CPU reads the counters while this thread spins, unless they are the same CPU. Either
 * way, our own CPU time is at least what recording takes from the owner.
 */
static void limit_overhead(struct take *take)
{
	uint64_t now = cpu_time_ns(), *interval_ns = &take->run.plan.interval_ns;
	uint64_t cost_ns = now - MIN(take->cpu_ns, now);
	uint64_t needed = overhead_update(&take->overhead, cost_ns, *interval_ns);

	take->cpu_ns = now;
	if (needed == *interval_ns)
		return;
	if (!take->fixed_interval) {
		warning("lengthening the interval to %lu ms, to keep under a tenth of a CPU",
			needed / NSEC_PER_MSEC);
		*interval_ns = needed;
		/* Slow firmware makes audits dear too, and the median does not see them. */
		take->run.measurement->incidents.audit_period_ns =
			MAX(AUDIT_PERIOD_NS, AUDIT_PERIOD_NS / DEFAULT_INTERVAL_NS * needed);
		recorder_set_interval(&take->recorder, needed);
	} else if (!take->warned_of_cost) {
		warning("recording takes %lu%% of a CPU; -I %lu would keep it under a tenth",
			OVERHEAD_AIM_PERCENT * needed / *interval_ns, needed / NSEC_PER_MSEC);
		take->warned_of_cost = true;
	}
}

static void skip_gap(struct run *run)
{
	struct take *take = run->arg;

	recorder_skip(&take->recorder);
}

static void begin_run(struct run *run)
{
	struct take *take = run->arg;

	take->has_begun = true;
	/* This parts the work before the run from the work in it. */
	read_markers(take, markers_read);
	flush(take);
	take->cpu_ns = cpu_time_ns();
}

static void take_markers(struct run *run)
{
	read_markers(run->arg, markers_read);
	flush(run->arg);
}

static void drop_markers(struct run *run)
{
	read_markers(run->arg, markers_finish);
}

static void take_background(struct run *run)
{
	struct take *take = run->arg;

	recorder_add_background(&take->recorder);
}

static void describe_trouble(const struct take *take, struct vec *sentences)
{
	if (take->markers)
		markers_describe_trouble(take->markers, sentences);
	if (take->sampling)
		sampling_describe_trouble(take->sampling, sentences);
}

static void fly_on(struct take *take, bool last)
{
	bool is_due = trigger_update(&take->trigger, take->run.measurement, last);
	struct vec notes = {};

	flight_advance(&take->flight, &take->recorder, take->markers, &take->trigger,
		       take->run.plan.interval_ns);
	if (!is_due)
		return;
	read_markers(take, markers_flush);
	if (take->sampling)
		sampling_read(take->sampling, &take->recorder, true);
	describe_trouble(take, &notes);
	if (!flight_save(&take->flight, &take->recorder, &take->trigger, &notes))
		take->run.failure = EXIT_FAILURE;
	take->trigger.cause = NULL;
	vec_free_items(&notes);
}

static void take_interval(struct run *run, bool last)
{
	struct take *take = run->arg;

	read_markers(take, last ? markers_finish : markers_read);
	note_holders(take);
	recorder_add_interval(&take->recorder);
	flush(take);
	take->intervals += !run->stopped;
	if (take->style->keep_ns)
		fly_on(take, last);
	else if (trigger_take_signal())
		warning("SIGUSR1 saves only with --keep; recording on");
	if (!last)
		limit_overhead(take);
}

static void end_run(struct run *run, int status)
{
	struct take *take = run->arg;

	if (run->plan.sweep.name)
		recorder_add_step(&take->recorder, run->value, run->result);
	recorder_end_run(&take->recorder, run->workload.status,
			 run->plan.command[0] && (run->workload.interrupted || run->expired));
}

static void close_markers(int status, void *markers)
{
	markers_close(markers);
}

static void open_markers(struct take *take)
{
	const pid_t *named = take->style->pids;
	pid_t pids[MARKERS_MAX_PIDS + 2] = {};
	struct error error = {};
	size_t len = 0;

	if (take->run.plan.command[0]) {
		/* A daemon that the command starts must stay our descendant. */
		prctl(PR_SET_CHILD_SUBREAPER, 1);
		pids[len++] = getpid();
	}
	while (*named)
		pids[len++] = *named++;
	if (!len)
		return;
	if (markers_open(&take->markers, pids, &error)) {
		if (*take->style->pids)
			die_error(&error);
		warning("recording without regions: %s", error.message);
		error_clear(&error);
		return;
	}
	/* They have rings to turn off, however bfpmu ends. */
	on_exit(close_markers, take->markers);
	take->run.wake_ns = MARKERS_PERIOD_NS;
}

/* The command inherits our standard output, and any text within a recording would damage it. */
static void open_file(struct outfile *out, const char *path, bool force)
{
	struct error error = {};
	int ret = outfile_open(out, path, OUT_PRIVATE | (force ? OUT_FORCE : OUT_NEW), &error);

	if (ret == -EEXIST && !force)
		die_usage("%s exists; choose another name with -o, or replace it with --force",
			  path);
	if (ret)
		die_error(&error);
	if (isatty(fileno(out->file)))
		die_usage("%s is a terminal, and a recording is not text", out->name);
	if (outfile_shares(out, STDERR_FILENO))
		die_usage("%s is also standard error, and a message would damage the recording",
			  out->name);
	if (outfile_shares(out, STDOUT_FILENO) && dup2(STDERR_FILENO, STDOUT_FILENO) < 0)
		die("cannot send the command's output to standard error: %m");
}

static void start(struct take *take, const struct choice *choice)
{
	struct measurement *measurement = take->run.measurement;
	struct run_plan *plan = &take->run.plan;
	const struct group *group;
	struct error error = {};

	measurement->incidents.audit_period_ns = AUDIT_PERIOD_NS;
	if (measurement_start(measurement, &error))
		die_error(&error);
	if (measurement_is_void(measurement))
		die("nothing can be recorded, as all the blocks for it are missing");
	vec_for_each(group, &measurement->session.groups)
		if (group->ethtool)
			break;
	if (!plan->interval_ns)
		plan->interval_ns = group ? ETHTOOL_INTERVAL_NS : DEFAULT_INTERVAL_NS;
	recorder_start(&take->recorder, measurement, &choice->events, plan,
		       take->sampling ? sampling_event(take->sampling) : NULL);
	if (take->style->keep_ns) {
		flight_init(&take->flight, take->style, &take->recorder);
	} else {
		recorder_flush(&take->recorder, take->out.file);
		if (fflush(take->out.file) || ferror(take->out.file))
			die("cannot write %s: %m", take->out.name);
	}
	open_markers(take);
	if (take->sampling)
		take->run.wake_ns = MARKERS_PERIOD_NS;
	if (!plan->command[0] && !plan->count && !plan->duration_ns && isatty(STDERR_FILENO))
		warning("recording until Ctrl-C%s", take->markers ? " or the processes' end" : "");
}

static void finish_file(struct take *take, const struct vec *notes)
{
	struct error error = {};

	recorder_end(&take->recorder, notes);
	recorder_flush(&take->recorder, take->out.file);
	if (outfile_finish(&take->out, &error))
		cut_off(take, &error);
	else if (isatty(STDERR_FILENO))
		warning("wrote %lu intervals to %s; 'bfpmu report' reads it", take->intervals,
			take->out.name);
}

static void finish(struct take *take)
{
	struct vec notes = {};

	if (take->sampling)
		sampling_finish(take->sampling, &take->recorder);
	if (*take->style->pids && !markers_found_any(take->markers))
		warning("%s", NO_MARKERS);
	describe_trouble(take, &notes);
	if (take->style->keep_ns && !take->flight.saves)
		warning("nothing was saved");
	else if (!take->style->keep_ns && take->has_begun && !take->run.stopped)
		finish_file(take, &notes);
	show_warnings(&notes);
}

int record_run(const struct choice *choice, const struct run_plan *plan,
	       const struct record_style *style)
{
	static const struct run_ops ops = {
		.aside = drop_markers, .prepared = skip_gap, .background = take_background,
		.begin = begin_run, .interval = take_interval, .end = end_run, .wake = take_markers,
	};
	struct take take = { .style = style, .fixed_interval = plan->interval_ns };
	struct context context = {};

	trigger_catch_signal();
	context_open(&context, choice, true);
	trigger_init(&take.trigger, &choice->conditions, &context.measurement, style->keep_ns);
	if (!style->keep_ns)
		open_file(&take.out, style->path, style->force);
	run_init(&take.run, &ops, &take, plan, &context.measurement);
	if (style->stacks)
		take.sampling = sampling_start(&context.board, style->keep_ns);
	start(&take, choice);
	run_loop(&take.run);
	finish(&take);

	outfile_discard(&take.out);
	flight_free(&take.flight);
	free(take.trigger.held);
	sampling_free(take.sampling);
	vec_free(&take.held);
	recorder_free(&take.recorder);
	context_free(&context);
	return run_status(&take.run);
}
