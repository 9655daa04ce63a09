// SPDX-License-Identifier: GPL-2.0-only
/* bfpmu stat: its options. */
#include "cmd/command.h"
#include "exporter/exporter.h"

static int run_stat(const struct options *options)
{
	static const char *const names[] = { "table", "csv", "json", "prometheus", NULL };
	static const struct format *const formats[] = {
		&table_format, &csv_format, &json_format, &prometheus_format,
	};
	size_t format = options_format(options, names);
	struct stat_style style = { formats[format], options->output ?: "-", options->per_unit };
	const struct run_plan *plan = &options->plan;

	if (plan->count && (!plan->interval_ns || plan->command[0]))
		die_usage("-n counts the intervals of -I, and cannot cut a command short");
	if (plan->repeat && plan->interval_ns)
		die_usage("-r gives the mean of whole runs; for intervals, use 'bfpmu record -r'");
	if (plan->repeat && style.format->cumulative)
		die_usage("-r gives a mean, but the format %s has running totals", names[format]);
	if (plan->baseline_ns && style.format->cumulative)
		die_usage("the format %s has running totals, and no place for --baseline",
			  names[format]);
	options_check_plan(options);
	if (exporter_is_wanted(&options->choice, plan, &style))
		return exporter_run(&options->choice, plan, &style);
	return stat_run(&options->choice, plan, &style);
}

const struct command stat_command = {
	.name = "stat",
	.help = "measure for a second, at intervals, or while a command runs",
	.keys = "InRwCBMeufomPh",
	.arguments = " [-- COMMAND...]",
	.runs_program = true,
	.run = run_stat,
};
