// SPDX-License-Identifier: GPL-2.0-only
/* bfpmu list: its options. */
#include "cmd/command.h"
#include "list/list.h"

static int run_list(const struct options *options)
{
	const char *names = options->names;

	if (names && options->arguments[0])
		die_usage("--names takes no pattern");
	if (names && strcmp(names, "metrics") && strcmp(names, "events"))
		die_usage("--names takes metrics or events, not '%s'", names);
	if (names)
		list_names(&options->choice, !strcmp(names, "metrics"));
	else
		list_describe(&options->choice, options->arguments);
	return EXIT_SUCCESS;
}

const struct command list_command = {
	.name = "list",
	.help = "describe the blocks, metrics and events",
	.keys = "mPNh",
	.arguments = " [PATTERN...]",
	.run = run_list,
};
