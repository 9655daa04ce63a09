// SPDX-License-Identifier: GPL-2.0-only
/* bfpmu report: its options. */
#include <math.h>

#include "cmd/command.h"
#include "report/report.h"

/* Either side may be left out, for the start or the end. */
static struct span parse_time(const char *text)
{
	struct span time = {};
	char *end;

	if (!text)
		return time;
	time.start = strtod(text, &end);
	if (*end == ',')
		time.end = *++end ? strtod(end, &end) : INFINITY;
	if (*end || !(time.start >= 0 && time.end > time.start))
		die_usage("--time takes a start and a later end in seconds, like 1.5,2, not '%s'",
			  text);
	return time;
}

static int run_report(const struct options *options)
{
	struct report_style style = {
		options_format(options, report_formats), options->output ?: "-", options->per_unit,
		options->timeline, options->with_origin, parse_time(options->time),
	};
	char **paths = options->arguments;

	if (paths[0] && paths[1] && paths[2])
		die_usage("report takes one recording, or two to compare, but was also given '%s'",
			  paths[2]);
	return report_run(&options->choice,
			  paths[0] ? paths : (char *[]){ DEFAULT_RECORDING, NULL }, &style);
}

const struct command report_command = {
	.name = "report",
	.help = "sum up a recording, or compare two; it needs no card",
	.keys = "MeuStGTWomPh",
	.arguments = " [FILE | BASE NEW]",
	.run = run_report,
};
