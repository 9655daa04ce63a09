// SPDX-License-Identifier: GPL-2.0-only
/* bfpmu top: a live view. */
#include <unistd.h>

#include "top/internal.h"

static void take_keys(struct run *run)
{
	run->stopped = !view_take_keys(run->arg);
	view_draw(run->arg);
}

static void take_interval(struct run *run, bool last)
{
	view_add_interval(run->arg);
	take_keys(run);
}

/* The error could not be seen under the view. */
static bool leave(struct run *run, const struct error *error)
{
	view_close(run->arg);
	run->arg = NULL;
	return false;
}

int top_run(const struct choice *choice, const struct run_plan *plan)
{
	static const struct run_ops ops = {
		.begin = take_keys, .interval = take_interval, .recover = leave, .wake = take_keys,
	};
	struct context context = {};
	struct error error = {};
	struct run run;

	if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
		die_usage("top needs a terminal; for a pipe or a file use 'bfpmu stat -I 1000'");
	context_open(&context, choice, true);
	run_init(&run, &ops, NULL, plan, &context.measurement);
	run.plan.interval_ns = plan->interval_ns ?: NSEC_PER_SEC;
	run.has_keys = true;
	if (measurement_start(&context.measurement, &error))
		die_error(&error);

	run.arg = view_open(&context.measurement, run.plan.interval_ns);
	run_loop(&run);
	if (run.arg)
		view_close(run.arg);
	context_free(&context);
	return run_status(&run);
}
