// SPDX-License-Identifier: GPL-2.0-only
/* bfpmu record: its options. */
#include "cmd/command.h"
#include "record/record.h"

#define DEFAULT_MAX_SAVES	10

static void parse_pids(const struct vec *list, pid_t *pids)
{
	const char *text;
	uint64_t pid;

	if (list->len > MARKERS_MAX_PIDS)
		die_usage("-p takes up to %d processes", MARKERS_MAX_PIDS);
	vec_for_each(text, list) {
		if (!parse_number(text, 10, &pid) || !pid || pid > INT32_MAX)
			die_usage("-p takes the ids of processes, not '%s'", text);
		pids[text_i] = pid;
	}
}

static void check_flight(const struct options *options)
{
	const struct run_plan *plan = &options->plan;

	if (!options->keep_ns && (options->choice.conditions.len || options->max_saves))
		die_usage("--when and --max-saves are for --keep, which was not given");
	if (!options->keep_ns)
		return;
	if (plan->repeat || plan->sweep.name || plan->baseline_ns || options->force)
		die_usage("--keep takes no -r, -L, --baseline or --force");
	if (options->output &&
	    (!strcmp(options->output, "-") || glob_matches("*/", options->output)))
		die_usage("--keep names its files after -o, so that must be a file's name");
}

static int run_record(const struct options *options)
{
	struct record_style style = {
		options->output ?: DEFAULT_RECORDING, options->force, .stacks = options->stacks,
		.keep_ns = options->keep_ns, .max_saves = options->max_saves ?: DEFAULT_MAX_SAVES,
	};
	struct run_plan plan = options->plan;

	parse_pids(&options->pids, style.pids);
	if (plan.count && plan.command[0])
		die_usage("-n counts intervals, and cannot cut a command short");
	if (plan.repeat && !plan.command[0])
		die_usage("-r repeats a command, and none was given");
	options_check_plan(options);
	check_flight(options);
	if (!options->has_baseline && plan.command[0] && !style.keep_ns)
		plan.baseline_ns = DEFAULT_BASELINE_NS;
	return record_run(&options->choice, &plan, &style);
}

const struct command record_command = {
	.name = "record",
	.help = "write the counts and a program's regions to a file",
	.keys = "inRDwCbLElgKcXpMeOFmPh",
	.arguments = " [-- COMMAND...]",
	.runs_program = true,
	.run = run_record,
};
