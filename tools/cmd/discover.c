// SPDX-License-Identifier: GPL-2.0-only
/* bfpmu discover: its options. */
#include "cmd/command.h"
#include "discover/discover.h"

static int run_discover(const struct options *options)
{
	size_t format = options_format(options, discover_formats);
	struct run_plan plan = options->plan;

	if (!plan.command[0])
		die_usage("discover needs a command, as in 'bfpmu discover -- ./app'");
	if (options->has_baseline && !plan.baseline_ns)
		die_usage("discover tells an event from its background, so --baseline cannot be 0");
	plan.baseline_ns = plan.baseline_ns ?: DEFAULT_BASELINE_NS;
	return discover_run(&options->choice, &plan, format, options->output ?: "-");
}

const struct command discover_command = {
	.name = "discover",
	.help = "run a command again and again, to find the events that it moves",
	.keys = "wCbvdoh",
	.arguments = " -- COMMAND...",
	.runs_program = true,
	.run = run_discover,
};
