// SPDX-License-Identifier: GPL-2.0-only
/* The one loop that counts: runs, their intervals, and what ends them. */
#include <math.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "count/internal.h"

/* The background is read in slices, which tell how steady it is. */
#define BACKGROUND_SLICES	5
#define GRACE_S			5

#define PIPED_INPUT	\
	"standard input is a pipe, so only the first run gets what it has; redirect a file instead"

void run_init(struct run *run, const struct run_ops *ops, void *arg, const struct run_plan *plan,
	      struct measurement *measurement)
{
	*run = (struct run){ ops, arg, *plan, measurement };
	workload_init(&run->workload);
}

void run_fail(struct run *run, struct error *error)
{
	warning("%s", error->message);
	error_clear(error);
	run->failure = EXIT_FAILURE;
	run->stopped = true;
}

int run_status(const struct run *run)
{
	return run->workload.status ?: run->failure;
}

static uint64_t next_tick(const struct run *run)
{
	const struct session *session = &run->measurement->session;

	if (run->plan.interval_ns)
		return session_next_tick(session, run->plan.interval_ns);
	return run->plan.command[0] ? NO_DEADLINE : session->read_ns + NSEC_PER_SEC;
}

/* Returns false if a signal, the command's end or a caller's flag has come first. */
static bool wait_until(struct run *run, uint64_t tick)
{
	struct session *session = &run->measurement->session;

	while (!run->stopped && !run->ending) {
		uint64_t until = run->wake_ns ? MIN(tick, now_ns() + run->wake_ns) : tick;
		enum workload_event event;

		session_check(session);
		event = workload_wait(&run->workload, MIN(until, session->check_ns ?: until),
				      run->has_keys ? STDIN_FILENO : -1);
		run->hangup = event == WORKLOAD_HANGUP;
		if (event != WORKLOAD_WOKEN)
			return run->hangup && run->reloads;
		if (now_ns() >= tick)
			return true;
		if (run->ops->wake)
			run->ops->wake(run);
	}
	return false;
}

/* Returns whether another interval follows the one that this waits out. */
static bool wait_for_tick(struct run *run)
{
	uint64_t tick = next_tick(run), deadline = run->deadline_ns ?: NO_DEADLINE;

	if (!wait_until(run, MIN(tick, deadline)))
		return false;
	run->expired = now_ns() >= deadline;
	return !run->expired && run->plan.interval_ns;
}

static void end_interval(struct run *run, bool last)
{
	const struct run_ops *ops = run->ops;
	struct error error = {};

	if (!last && ops->due)
		ops->due(run);
	if (!(last ? measurement_read_last : measurement_read)(run->measurement, &error))
		ops->interval(run, last);
	else if (ops->recover && ops->recover(run, &error) && !last)
		error_clear(&error);
	else
		run_fail(run, &error);
}

static bool skip(struct run *run)
{
	struct error error = {};

	if (session_skip(&run->measurement->session, &error))
		run_fail(run, &error);
	return !run->stopped;
}

/* Each command reads a redirected file from where the first did. Frees @argv. */
static void start_command(struct run *run, struct vec *argv)
{
	if (run->input_start >= 0)
		lseek(STDIN_FILENO, run->input_start, SEEK_SET);
	workload_start(&run->workload, (char **)argv->items);
	vec_free_items(argv);
}

/* Returns the status of the command. */
static int finish_command(struct run *run)
{
	struct workload *workload = &run->workload;
	struct error error = {};

	while (workload->child)
		workload_wait(workload, NO_DEADLINE, -1);
	if (run->expired)
		workload->status = 0;
	if (workload->capture && capture_result(workload->capture, &run->result, &error) &&
	    !workload->status && !run->is_aside && !run->expired && !workload->interrupted) {
		warning("%s", error.message);
		workload->status = EXIT_FAILURE;
	}
	error_clear(&error);
	return workload->status;
}

/* Whether a signal has come while no run was being measured, which ends them all. */
static bool was_interrupted(struct run *run)
{
	if (run->workload.interrupted && !run->workload.status)
		run->workload.status = EXIT_SIGNAL + SIGINT;
	return run->workload.interrupted;
}

/* Run a command that is not measured. Returns whether the runs may go on. */
static bool run_aside(struct run *run, bool prepares)
{
	struct vec argv = {};
	int status;

	if (prepares && !run->plan.prepare)
		return true;
	(prepares ? sweep_prepare : sweep_command)(&run->plan, run->value, &argv);
	run->is_aside = true;
	start_command(run, &argv);
	wait_until(run, NO_DEADLINE);
	status = finish_command(run);
	if (run->ops->aside)
		run->ops->aside(run);
	run->is_aside = false;
	if (was_interrupted(run))
		return false;
	if (status)
		warning("%s failed with status %d", prepares ? "--prepare" : "a warm-up run",
			status);
	return !status;
}

static bool measure_background(struct run *run)
{
	uint64_t slice_ns = run->plan.baseline_ns / BACKGROUND_SLICES;
	int slice;

	for (slice = 0; slice_ns && slice < BACKGROUND_SLICES; slice++) {
		if (!wait_until(run, run->measurement->session.read_ns + slice_ns)) {
			was_interrupted(run);
			return false;
		}
		if (!skip(run))
			return false;
		run->ops->background(run);
	}
	return true;
}

/* Returns whether the run may begin. What comes before it is left out of the totals. */
static bool prepare_run(struct run *run, uint64_t warmup)
{
	if (run->ops->before)
		run->ops->before(run);
	while (warmup--)
		if (!run_aside(run, true) || !run_aside(run, false))
			return false;
	if (run->stopped || !run_aside(run, true) || !skip(run))
		return false;
	if (run->ops->prepared)
		run->ops->prepared(run);
	return measure_background(run);
}

static void end_command(struct workload *workload)
{
	uint64_t deadline = now_ns() + GRACE_S * NSEC_PER_SEC;

	kill(workload->child, SIGTERM);
	while (workload->child && now_ns() < deadline)
		workload_wait(workload, deadline, -1);
	if (!workload->child)
		return;
	warning("the command still runs %d s after SIGTERM; killing it", GRACE_S);
	kill(workload->child, SIGKILL);
}

/* Returns the run's status. */
static int run_once(struct run *run)
{
	struct workload *workload = &run->workload;
	uint64_t intervals = 0;
	struct vec argv = {};
	bool last = false;

	if (run->plan.duration_ns && !run->deadline_ns)
		run->deadline_ns = run->measurement->session.read_ns + run->plan.duration_ns;
	if (run->plan.command[0]) {
		sweep_command(&run->plan, run->value, &argv);
		start_command(run, &argv);
	}
	if (run->ops->begin)
		run->ops->begin(run);
	while (!last && !run->stopped) {
		last = !wait_for_tick(run) || ++intervals == run->plan.count;
		if (!run->stopped)
			end_interval(run, last);
	}
	if (run->expired && workload->child)
		end_command(workload);

	/* A program may end well when it is interrupted, but that run is not like the others. */
	if (!finish_command(run) && (run->plan.repeat || run->plan.sweep.name) &&
	    (workload->interrupted || run->expired))
		return EXIT_SIGNAL + SIGINT;
	return workload->status;
}

static void note_input(struct run *run, uint64_t runs)
{
	struct stat input;

	run->input_start = lseek(STDIN_FILENO, 0, SEEK_CUR);
	if (runs + run->plan.warmup > 1 && run->plan.command[0] && !fstat(STDIN_FILENO, &input) &&
	    S_ISFIFO(input.st_mode))
		warning(PIPED_INPUT);
}

void run_loop(struct run *run)
{
	size_t number, whole = 0, values = run->plan.sweep.values.len ?: 1;
	size_t runs = (run->plan.repeat ?: 1) * values;
	double *seconds = xcalloc(runs, sizeof(*seconds));
	char *outlier;
	int status = 0;

	note_input(run, runs);
	run->result = NAN;
	if (run->plan.sweep.result)
		run->workload.capture = capture_open(run->plan.sweep.result);
	/* The values alternate, so that a drift of the machine does not pass for their effect. */
	for (number = 0; number < runs && !status && !run->stopped; number++) {
		uint64_t start_ns;

		run->value = number % values;
		if (!prepare_run(run, number < values ? run->plan.warmup : 0))
			break;
		start_ns = run->measurement->session.read_ns;
		status = run_once(run);
		run->begun++;
		if (!status)
			seconds[whole++] = (run->measurement->session.read_ns - start_ns) / 1e9;
		if (!run->stopped && run->ops->end)
			run->ops->end(run, status);
		if (status && (run->plan.repeat || values > 1))
			warning("run %zu of %zu %s%s", number + 1, runs,
				run->workload.interrupted || run->expired ? "was interrupted" :
									    "failed",
				number ? ", and is left out" : "");
	}
	outlier = values == 1 ? describe_outlier(seconds, whole) : NULL;
	if (outlier)
		warning("%s", outlier);
	free(outlier);
	free(seconds);
	capture_close(run->workload.capture);
	run->workload.capture = NULL;
}
