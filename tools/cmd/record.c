// SPDX-License-Identifier: GPL-2.0-only
/* bfpmu record: its options. */
#include "cmd/command.h"
#include "record/record.h"

static int run_record(const struct options *options)
{
	const struct run_plan *plan = &options->plan;

	if (plan->count && plan->command[0])
		die_usage("-n counts intervals, and cannot cut a command short");
	if (plan->repeat && !plan->command[0])
		die_usage("-r repeats a command, and none was given");
	return record_run(&options->choice, plan, options->output ?: DEFAULT_RECORDING,
			  options->force);
}

const struct command record_command = {
	.name = "record",
	.help = "write the counts and a program's regions to a file",
	.keys = "inRMeOFmPh",
	.arguments = " [-- COMMAND...]",
	.runs_program = true,
	.run = run_record,
};
