// SPDX-License-Identifier: GPL-2.0-only
/* bfpmu report: its options. */
#include "cmd/command.h"
#include "report/report.h"

static int run_report(const struct options *options)
{
	struct report_style style = {
		options_format(options, report_formats), options->output ?: "-", options->per_unit,
		options->timeline, options->with_origin,
	};
	char **paths = options->arguments;

	if (paths[0] && paths[1] && paths[2])
		die_usage("report takes one recording, or two to compare, but was also given '%s'",
			  paths[2]);
	report_run(&options->choice, paths[0] ? paths : (char *[]){ DEFAULT_RECORDING, NULL },
		   &style);
	return EXIT_SUCCESS;
}

const struct command report_command = {
	.name = "report",
	.help = "sum up a recording, or compare two; it needs no card",
	.keys = "MeuSTWomPh",
	.arguments = " [FILE | BASE NEW]",
	.run = run_report,
};
