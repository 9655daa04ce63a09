// SPDX-License-Identifier: GPL-2.0-only
/* bfpmu record: its options. */
#include "cmd/command.h"
#include "record/record.h"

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

static int run_record(const struct options *options)
{
	const struct run_plan *plan = &options->plan;
	struct record_style style = { options->output ?: DEFAULT_RECORDING, options->force };

	parse_pids(&options->pids, style.pids);
	if (plan->count && plan->command[0])
		die_usage("-n counts intervals, and cannot cut a command short");
	if (plan->repeat && !plan->command[0])
		die_usage("-r repeats a command, and none was given");
	return record_run(&options->choice, plan, &style);
}

const struct command record_command = {
	.name = "record",
	.help = "write the counts and a program's regions to a file",
	.keys = "inRpMeOFmPh",
	.arguments = " [-- COMMAND...]",
	.runs_program = true,
	.run = run_record,
};
