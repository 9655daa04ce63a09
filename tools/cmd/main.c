// SPDX-License-Identifier: GPL-2.0-only
/* bfpmu: the command line. */
#include <errno.h>
#include <getopt.h>
#include <json-c/json.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lib/metric.h"
#include "cmd/options.h"

#define MIN_INTERVAL_MS	10
#define MAX_INTERVAL_MS	86400000

static const struct option_info {
	int key;
	bool has_short;
	const char *name;
	const char *argument;
	const char *help;
} option_infos[] = {
	{ 'I', true, "interval", "MS", "report every MS milliseconds" },
	{ 'n', true, "count", "N", "stop after N intervals" },
	{ 'M', true, "metric", "LIST", "metrics or their groups; globs are allowed" },
	{ 'e', true, "event", "LIST", "events, as in 'bf_pmc_llt_*/gdc_*/'" },
	{ 'u', false, "per-unit", NULL, "show each block as well as the sum" },
	{ 'f', false, "format", "FORMAT", "table, csv, json or prometheus" },
	{ 'o', true, "output", "FILE", "write there instead of to standard output" },
	{ 'm', false, "metrics", "FILE", "add the metrics in a JSON file" },
	{ 'N', false, "names", "KIND", "only the names of metrics or of events, for scripts" },
	{ 'h', true, "help", NULL, "show this help" },
};

static const struct command {
	const char *name;
	int (*run)(const struct options *options);
	const char *keys;
	const char *arguments;
	const char *help;
} commands[] = {
	{ "stat", cmd_stat, "InMeufomh", " [-- COMMAND...]",
	  "measure for a second, at intervals, or while a command runs" },
	{ "top", cmd_top, "IMemh", "", "a live view, with bars for each block" },
	{ "list", cmd_list, "mNh", " [PATTERN...]", "describe the blocks, metrics and events" },
	{ "doctor", cmd_doctor, "h", "", "find out why nothing works, or check the counters" },
};

static const char *const format_names[] = {
	[FORMAT_TABLE] = "table",
	[FORMAT_CSV] = "csv",
	[FORMAT_JSON] = "json",
	[FORMAT_PROMETHEUS] = "prometheus",
};

static void print_overview(FILE *out)
{
	size_t i;

	fputs("Usage: bfpmu COMMAND [OPTION...]\n", out);
	fputs("Memory, cache and I/O traffic of an NVIDIA BlueField.\n\n", out);
	for (i = 0; i < ARRAY_SIZE(commands); i++)
		fprintf(out, "  %-8s%s\n", commands[i].name, commands[i].help);
	fputs("\nSee 'bfpmu COMMAND --help' and 'man bfpmu'.\n", out);
}

static void print_help(const struct command *command)
{
	const struct option_info *info;

	printf("Usage: bfpmu %s [OPTION...]%s\n", command->name, command->arguments);
	printf("%s\n\n", command->help);
	for (info = option_infos; info < option_infos + ARRAY_SIZE(option_infos); info++) {
		if (!strchr(command->keys, info->key))
			continue;
		printf("  %s--%s %-*s%s\n", info->has_short ? format("-%c, ", info->key) : "    ",
		       info->name, 16 - (int)strlen(info->name), info->argument ?: "", info->help);
	}
}

static uint64_t number_option(const char *what, uint64_t least, uint64_t most)
{
	uint64_t value;

	if (!parse_number(optarg, 10, &value) || value < least || value > most)
		die_usage("%s must be a whole number from %lu to %lu, not '%s'",
			  what, least, most, optarg);
	return value;
}

static void list_option(struct vec *list, int key)
{
	struct vec items = split_list(optarg, ',');
	const char *item;

	if (!items.len)
		die_usage("-%c was given an empty list", key);
	vec_for_each(item, &items)
		vec_add(list, item);
}

static enum output_format format_option(void)
{
	size_t i;

	for (i = 0; i < ARRAY_SIZE(format_names); i++)
		if (!strcasecmp(optarg, format_names[i]))
			return i;
	die_usage("the format must be table, csv, json or prometheus, not '%s'", optarg);
}

static void take_option(const struct command *command, int key, struct options *options)
{
	switch (key) {
	case 'I':
		options->interval_ns = NSEC_PER_MSEC * number_option("the interval in ms",
								     MIN_INTERVAL_MS,
								     MAX_INTERVAL_MS);
		break;
	case 'n':
		options->count = number_option("the count", 1, UINT32_MAX);
		break;
	case 'M':
		list_option(&options->metrics, key);
		break;
	case 'e':
		list_option(&options->events, key);
		break;
	case 'u':
		options->per_unit = true;
		break;
	case 'f':
		options->format = format_option();
		break;
	case 'o':
		options->output = optarg;
		break;
	case 'm':
		metrics_load(optarg);
		break;
	case 'N':
		options->names = optarg;
		break;
	case 'h':
		print_help(command);
		exit(EXIT_SUCCESS);
	default:
		die_usage("see 'bfpmu %s --help'", command->name);
	}
}

static void parse_options(const struct command *command, int argc, char **argv,
			  struct options *options)
{
	struct option longs[ARRAY_SIZE(option_infos) + 1] = {}, *next = longs;
	/* What follows the name of a command to measure belongs to that command. */
	char *shorts = format("%s", command->run == cmd_stat ? "+" : "");
	const struct option_info *info;
	int key;

	for (info = option_infos; info < option_infos + ARRAY_SIZE(option_infos); info++) {
		if (!strchr(command->keys, info->key))
			continue;
		*next++ = (struct option){ info->name, !!info->argument, NULL, info->key };
		if (info->has_short)
			append(&shorts, "", (char []){ info->key, info->argument ? ':' : 0, 0 });
	}
	/* getopt starts its messages with this. */
	argv[0] = "bfpmu";
	while ((key = getopt_long(argc, argv, shorts, longs, NULL)) != -1)
		take_option(command, key, options);
	options->arguments = argv + optind;
	if (optind < argc && !*command->arguments)
		die_usage("%s takes no argument, but was given '%s'", command->name, argv[optind]);
}

static int run(int argc, char **argv)
{
	struct options options = {};
	size_t i;

	if (argc < 2) {
		print_overview(stderr);
		return EXIT_USAGE;
	}
	if (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") || !strcmp(argv[1], "help")) {
		print_overview(stdout);
		return EXIT_SUCCESS;
	}
	if (!strcmp(argv[1], "--version")) {
		puts("bfpmu " BFPMU_VERSION);
		return EXIT_SUCCESS;
	}
	for (i = 0; i < ARRAY_SIZE(commands); i++) {
		if (!strcmp(argv[1], commands[i].name)) {
			parse_options(&commands[i], argc - 1, argv + 1, &options);
			return commands[i].run(&options);
		}
	}
	die_usage("'%s' is not a command; choose stat, top, list or doctor", argv[1]);
}

int main(int argc, char **argv)
{
	int status;

	/* Only the character set: numbers always have a decimal point. */
	setlocale(LC_CTYPE, "");
	/* The default hash waits for a random seed, which a card that has just booted may lack. */
	json_global_set_string_hash(JSON_C_STR_HASH_PERLLIKE);
	status = run(argc, argv);
	if (fflush(stdout) || ferror(stdout))
		die("cannot write the output: %s", strerror(errno));
	return status;
}
