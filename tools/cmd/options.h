/* SPDX-License-Identifier: GPL-2.0-only */
/* Parsing a subcommand's options, and its --help. */
#ifndef BFPMU_CMD_OPTIONS_H
#define BFPMU_CMD_OPTIONS_H

#include "cmd/command.h"

/* @argv starts with the subcommand. Exits after --help and on an error. */
void options_parse(struct options *options, const struct command *command,
		   struct context *context, int argc, char **argv);
void options_free(struct options *options);

#endif
