// SPDX-License-Identifier: GPL-2.0-only
/* bfpmu mark: a region's begin or end, for shell scripts. */
#include "cmd/command.h"
#include "include/bfpmu.h"

static int run_mark(const struct options *options)
{
	char **words = options->arguments;

	if (!words[0] || (strcmp(words[0], "begin") && strcmp(words[0], "end")))
		die_usage("say 'bfpmu mark begin NAME' or 'bfpmu mark end NAME'");
	if (!words[1] || !*words[1])
		die_usage("'bfpmu mark %s' needs the region's name", words[0]);
	if (words[2])
		die_usage("a region has one name, so put quotes round '%s %s'", words[1], words[2]);

	bfpmu_mark(words[1], BFPMU_SLOT_SCRIPT | (strcmp(words[0], "end") ? 0 : BFPMU_SLOT_END));
	return EXIT_SUCCESS;
}

const struct command mark_command = {
	.name = "mark",
	.help = "begin or end a region of a recording, from a script",
	.keys = "h",
	.arguments = " begin|end NAME",
	/* A name may start with a dash. */
	.runs_program = true,
	.run = run_mark,
};
