// SPDX-License-Identifier: GPL-2.0-only
/* bfpmu mark: regions and counts of work, for shell scripts. */
#include "cmd/command.h"
#include "regions/regions.h"

#define FORMS	"begin NAME | end NAME | work UNIT N | NAME -- COMMAND..."

static int mark_work(char **words)
{
	uint64_t amount;

	if (!words[0] || !*words[0] || !words[1] || words[2])
		die_usage("say 'bfpmu mark work UNIT N', as in 'bfpmu mark work packets 1000'");
	if (!parse_number(words[1], 10, &amount) || amount > INT64_MAX)
		die_usage("an amount of work must be a whole number, not '%s'", words[1]);
	script_work(words[0], amount);
	return EXIT_SUCCESS;
}

static int run_mark(const struct options *options)
{
	char **words = options->arguments;

	if (words[0] && *words[0] && words[1] && !strcmp(words[1], "--") && words[2])
		return script_run(words[0], words + 2);
	if (words[0] && !strcmp(words[0], "work"))
		return mark_work(words + 1);
	if (!words[0] || (strcmp(words[0], "begin") && strcmp(words[0], "end")))
		die_usage("say bfpmu mark " FORMS);
	if (!words[1] || !*words[1])
		die_usage("'bfpmu mark %s' needs the region's name", words[0]);
	if (words[2])
		die_usage("a region has one name, so put quotes round '%s %s'", words[1], words[2]);
	(strcmp(words[0], "end") ? script_begin : script_end)(words[1]);
	return EXIT_SUCCESS;
}

const struct command mark_command = {
	.name = "mark",
	.help = "mark a region of a recording or count work, from a script",
	.keys = "h",
	.arguments = " " FORMS,
	/* A name may start with a dash. */
	.runs_program = true,
	.run = run_mark,
};
