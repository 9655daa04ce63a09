// SPDX-License-Identifier: GPL-2.0-only
/* bfpmu stat: which windows are written, and where to. */
#include "stat/stat.h"

struct stat_state {
	const struct stat_style *style;
	struct output output;
	struct ledger ledger;
	struct vec told_of_holders;
	struct outfile out;	/* not open if each write replaces the file */
	bool has_header;
};

/* Whoever reads from a pipe may well have seen enough, which is worth no message. */
static void check_written(struct run *run, int ret, struct error *error)
{
	if (ret == -EPIPE) {
		run->failure = EXIT_SIGNAL + SIGPIPE;
		run->stopped = true;
		error_clear(error);
	} else if (ret) {
		run_fail(run, error);
	}
}

static void emit(struct run *run, enum window window)
{
	struct stat_state *state = run->arg;
	const struct format *format = state->style->format;
	struct error error = {};
	int ret;

	if (state->out.file) {
		if (format->header && !state->has_header)
			fputs(run->plan.repeat ? format->repeat_header : format->header,
			      state->out.file);
		state->has_header = true;
		format->write(&state->output, state->out.file, window);
		ret = outfile_commit(&state->out, &error);
	} else {
		ret = output_replace(&state->output, state->style->path, window, &error);
	}
	check_written(run, ret, &error);
	if (!ret)
		warn_of_holders(&state->told_of_holders, &run->measurement->health);
}

static void take_interval(struct run *run, bool last)
{
	struct stat_state *state = run->arg;

	if (run->plan.interval_ns && !(last && state->style->format->cumulative))
		emit(run, WINDOW_INTERVAL);
}

static void take_background(struct run *run)
{
	struct stat_state *state = run->arg;

	output_add_background(&state->output);
}

static void take_run(struct run *run, int status)
{
	struct stat_state *state = run->arg;

	state->output.has_command = run->plan.command[0];
	state->output.crashed = status_is_crash(status);
	if (run->plan.repeat)
		output_add_run(&state->output, status);
}

static void open_output(struct stat_state *state)
{
	const struct format *format = state->style->format;
	bool replaces = format->cumulative && strcmp(state->style->path, "-");
	struct error error = {};

	if (outfile_open(&state->out, state->style->path, replaces ? OUT_PLAIN : 0, &error))
		die_error(&error);
	if (replaces)
		outfile_discard(&state->out);
}

int stat_run(const struct choice *choice, const struct run_plan *plan,
	     const struct stat_style *style)
{
	static const struct run_ops ops = {
		.background = take_background, .interval = take_interval, .end = take_run,
	};
	struct stat_state state = { style };
	struct context context = {};
	struct measurement *measurement = &context.measurement;
	struct error error = {};
	struct run run;

	context_open(&context, choice, true);
	measurement->session.accrues = style->format->cumulative;
	measurement->session.all_day = style->format->cumulative && plan->interval_ns;
	open_output(&state);
	run_init(&run, &ops, &state, plan, measurement);
	if (output_init(&state.output, style->format, measurement, style->per_unit, &state.ledger,
			&error) ||
	    measurement_start(measurement, &error))
		die_error(&error);

	run_loop(&run);
	run.stopped |= !run.begun;
	if (!run.stopped)
		emit(&run, WINDOW_TOTAL);
	if (!run.stopped && state.out.file)
		check_written(&run, outfile_finish(&state.out, &error), &error);
	if (measurement_is_void(measurement)) {
		error_system(&error, ENODEV,
			     "nothing was counted, as all the blocks for it are missing");
		run_fail(&run, &error);
	}

	outfile_discard(&state.out);
	vec_free_items(&state.told_of_holders);
	ledger_free(&state.ledger);
	output_free(&state.output);
	context_free(&context);
	return run_status(&run);
}
