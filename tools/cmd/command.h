/* SPDX-License-Identifier: GPL-2.0-only */
/* The subcommands, and the options that they are run with. */
#ifndef BFPMU_CMD_H
#define BFPMU_CMD_H

#include "count/count.h"

#define DEFAULT_RECORDING	"bfpmu.rec"
#define DEFAULT_BASELINE_NS	(250 * NSEC_PER_MSEC)

struct options {
	struct choice choice;
	struct run_plan plan;	/* its command is @arguments */
	const char *output;	/* NULL if not given, as are the next four */
	const char *format;
	const char *names;
	const char *report;
	const char *time;
	struct vec pids;
	uint64_t keep_ns, max_saves;	/* 0 if not given */
	bool has_baseline;	/* the plan's was given */
	bool per_unit, timeline, with_origin, force, all_blocks, stacks;
	char **arguments;	/* what follows the options; ends with NULL */
};

struct command {
	const char *name;
	const char *help;
	const char *keys;	/* of the options that it takes, as in options.c */
	const char *arguments;	/* for the usage line; empty if it takes none */
	bool runs_program;	/* its first argument starts the command line of another program */
	/* Returns the exit status. */
	int (*run)(const struct options *options);
};

extern const struct command stat_command;
extern const struct command top_command;
extern const struct command record_command;
extern const struct command report_command;
extern const struct command list_command;
extern const struct command doctor_command;
extern const struct command mark_command;
extern const struct command discover_command;

/* options.c: parsing a subcommand's options, and its --help. */

/* @argv starts with the subcommand. Exits after --help and on an error. */
void options_parse(struct options *options, const struct command *command, int argc, char **argv);
void options_free(struct options *options);
/* Exits if the plan has an option that is about a command, and no command. */
void options_check_plan(const struct options *options);
void print_help(const struct command *command);
/*
 * The index of the format that --format names, or else the ending of -o, or else 0. @names ends
 * with NULL. Exits if there is no such format.
 */
size_t options_format(const struct options *options, const char *const *names);

#endif
