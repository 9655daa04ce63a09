// SPDX-License-Identifier: GPL-2.0-only
/* bfpmu doctor: its options. */
#include "cmd/command.h"
#include "doctor/doctor.h"

static int run_doctor(const struct options *options)
{
	const char *path = options->report;

	if (path && (!*path || *path == '-'))
		die_usage("--report needs the name of a new file, not '%s'", path);
	return doctor_run(path, options->all_blocks);
}

const struct command doctor_command = {
	.name = "doctor",
	.help = "find out why nothing works, or check the counters",
	.keys = "rah",
	.arguments = "",
	.run = run_doctor,
};
