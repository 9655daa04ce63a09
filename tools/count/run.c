// SPDX-License-Identifier: GPL-2.0-only
/* The one loop that counts: runs, their intervals, and what ends them. */
#include <sys/param.h>
#include <unistd.h>

#include "count/internal.h"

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

/* Returns false if the run has ended first. */
static bool wait_for_tick(struct run *run)
{
	struct session *session = &run->measurement->session;
	uint64_t tick = next_tick(run);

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

/* Returns the run's status. */
static int run_once(struct run *run)
{
	struct workload *workload = &run->workload;
	struct error error = {};
	uint64_t intervals = 0;
	bool last = false;

	/* What went before, such as writing a file's header, is not the run's. */
	if (session_skip(&run->measurement->session, &error)) {
		run_fail(run, &error);
		return 0;
	}
	if (run->plan.command[0])
		workload_start(workload, run->plan.command);
	if (run->ops->begin)
		run->ops->begin(run);
	while (!last && !run->stopped) {
		last = !wait_for_tick(run) || !run->plan.interval_ns ||
		       ++intervals == run->plan.count;
		if (!run->stopped)
			end_interval(run, last);
	}
	while (workload->child)
		workload_wait(workload, NO_DEADLINE, -1);

	/* A program may end well when it is interrupted, but that run is not like the others. */
	if (run->plan.repeat && workload->interrupted && !workload->status)
		return EXIT_SIGNAL + SIGINT;
	return workload->status;
}

void run_loop(struct run *run)
{
	uint64_t number, runs = run->plan.repeat ?: 1;
	int status = 0;

	for (number = 1; number <= runs && !status && !run->stopped; number++) {
		status = run_once(run);
		if (!run->stopped && run->ops->end)
			run->ops->end(run, status);
		if (status && run->plan.repeat)
			warning("run %lu of %lu %s%s", number, runs,
				run->workload.interrupted ? "was interrupted" : "failed",
				number > 1 ? ", and is left out" : "");
	}
}
