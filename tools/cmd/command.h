/* SPDX-License-Identifier: GPL-2.0-only */
/* The subcommands, and the options that they are run with. */
#ifndef BFPMU_CMD_COMMAND_H
#define BFPMU_CMD_COMMAND_H

#include "stat/stat.h"

#define DEFAULT_RECORDING	"bfpmu.rec"

struct options {
	uint64_t interval_ns;	/* 0 if not given */
	uint64_t count;		/* of intervals; 0 for no end */
	uint64_t repeat;	/* how often to run the command; 0 if not given */
	struct vec metrics;	/* patterns */
	struct vec events;
	bool per_unit;
	const char *names;	/* "metrics" or "events", to list nothing but those */
	const struct format *format;
	const char *summary_format;	/* its name */
	bool timeline;
	const char *output;
	bool force;
	struct vec metric_files;
	const char *dram_peak;
	const char *report;
	bool all_blocks;
	char **arguments;	/* what follows the options; ends with NULL */
};

struct command {
	const char *name;
	const char *help;
	const char *keys;	/* of the options that it takes, as in options.c */
	const char *arguments;	/* for the usage line; empty if it takes none */
	bool runs_program;	/* its first argument starts the command line of another program */
	bool offline;		/* it is not about this machine, so its options leave that alone */
	/* Returns the exit status. */
	int (*run)(struct context *context, const struct options *options);
};

extern const struct command stat_command;
extern const struct command top_command;
extern const struct command record_command;
extern const struct command report_command;
extern const struct command list_command;
extern const struct command doctor_command;
extern const struct command mark_command;

#endif
