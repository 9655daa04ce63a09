// SPDX-License-Identifier: GPL-2.0-only
/* bfpmu top: its options. */
#include "cmd/command.h"
#include "top/top.h"

static int run_top(const struct options *options)
{
	return top_run(&options->choice, &options->plan);
}

const struct command top_command = {
	.name = "top",
	.help = "a live view, with bars for each block",
	.keys = "IMemPh",
	.arguments = "",
	.run = run_top,
};
