// SPDX-License-Identifier: GPL-2.0-only
/* Parsing a subcommand's options, and its --help. */
#include <getopt.h>
#include <math.h>
#include <sys/param.h>

#include "cmd/command.h"

#define MIN_INTERVAL_MS	1
#define MAX_INTERVAL_MS	86400000
#define MAX_RUNS	1000
#define MAX_BASELINE_S	60
#define MAX_KEEP_S	3600
#define MAX_DURATION_S	(366 * 86400)

static const struct option_info {
	int key;		/* by which commands name it */
	char letter;		/* of its short form; 0 if it has none */
	const char *name;
	const char *argument;
	const char *help;
} option_infos[] = {
	{ 'I', 'I', "interval", "MS", "report every MS milliseconds" },
	{ 'i', 'I', "interval", "MS", "read the counters every MS milliseconds" },
	{ 'n', 'n', "count", "N", "stop after N intervals" },
	{ 'R', 'r', "repeat", "N", "run the command N times, and give the spread" },
	{ 'D', 0, "duration", "S", "stop after S seconds, and end the command" },
	{ 'w', 'w', "warmup", "N", "first run the command N times, unmeasured" },
	{ 'C', 0, "prepare", "COMMAND", "have the shell run this before each run" },
	{ 'B', 0, "baseline", "S", "measure the background for S seconds before each run" },
	{ 'b', 0, "baseline", "S", "measure the background for S seconds (record: 0.25)" },
	{ 'L', 'L', "parameter-list", "NAME LIST", "run the command for each value, in {NAME}" },
	{ 'E', 0, "result", "PATTERN", "take a sweep's result from the command's output" },
	{ 'l', 0, "lower-is-better", NULL, "as that result is a time or a latency" },
	{ 'g', 'g', "stacks", NULL, "also sample each core's stack, with perf" },
	{ 'K', 0, "keep", "S", "hold the last S seconds, and save them on SIGUSR1" },
	{ 'c', 0, "when", "CONDITION", "save also when this comes true, as in 'dram_bw > 40'" },
	{ 'X', 0, "max-saves", "N", "save no more once there are N files (default 10)" },
	{ 'p', 'p', "pid", "LIST", "take the markers of these running processes" },
	{ 'M', 'M', "metric", "LIST", "metrics or their groups; globs are allowed" },
	{ 'e', 'e', "event", "LIST", "events, as in 'bf_pmc_llt_*/gdc_*/'" },
	{ 'v', 'e', "event", "LIST", "these blocks or events, in place of the default blocks" },
	{ 'u', 0, "per-unit", NULL, "show each block as well as the sum" },
	{ 'f', 0, "format", "FORMAT", "table, csv, json or prometheus" },
	{ 'S', 0, "format", "FORMAT", "text, csv, json, html, trace or folded" },
	{ 'd', 0, "format", "FORMAT", "text, csv or json" },
	{ 't', 0, "time", "A,B", "only the stretch from A to B, in seconds" },
	{ 'G', 0, "fail-if", "CONDITION", "exit with 3 if this holds, as in 'llc_hit_rate < 90'" },
	{ 'T', 0, "timeline", NULL, "in csv, give every sample; in json, add the time lines" },
	{ 'W', 0, "with-origin", NULL, "in html, add the host's name and the command's arguments" },
	{ 'O', 'o', "output", "FILE", "write there instead of to " DEFAULT_RECORDING },
	{ 'F', 0, "force", NULL, "replace the file if it exists" },
	{ 'o', 'o', "output", "FILE", "write there; its ending chooses the format" },
	{ 'm', 0, "metrics", "FILE", "add the metrics in a JSON file" },
	{ 'P', 0, "dram-peak", "GB/S", "the most that DRAM can carry, in place of SMBIOS's" },
	{ 'N', 0, "names", "KIND", "only the names of metrics or of events, for scripts" },
	{ 'r', 0, "report", "FILE", "also survey the card, and write all to a new file" },
	{ 'a', 0, "all-blocks", NULL, "check the untried types too; this could hang the chip" },
	{ 'h', 'h', "help", NULL, "show this help" },
};

void print_help(const struct command *command)
{
	const struct option_info *info;

	printf("Usage: bfpmu %s [OPTION...]%s\n", command->name, command->arguments);
	printf("%s\n\n", command->help);
	for (info = option_infos; info < option_infos + ARRAY_SIZE(option_infos); info++) {
		if (!strchr(command->keys, info->key))
			continue;
		if (info->letter)
			printf("  -%c, ", info->letter);
		else
			fputs("      ", stdout);
		printf("--%s %-*s  %s\n", info->name, MAX(17 - (int)strlen(info->name), 0),
		       info->argument ?: "", info->help);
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

static uint64_t seconds_option(const char *what, double least, double most)
{
	char *end;
	double seconds = strtod(optarg, &end);

	if (end == optarg || (*end && strcmp(end, "s")) || !(seconds >= least && seconds <= most))
		die_usage("%s must be a number of seconds from %g to %.0f, not '%s'", what, least,
			  most, optarg);
	return llround(seconds * 1e9);
}

static void list_option(struct vec *list, int key)
{
	size_t before = list->len;

	parse_list(optarg, ',', list);
	if (list->len == before)
		die_usage("-%c was given an empty list", key);
}

size_t options_format(const struct options *options, const char *const *names)
{
	const char *ending = strrchr(options->output ?: "", '.');
	const char *wanted = options->format ?: ending ? ending + 1 : "";
	struct text known;
	size_t i;

	if (!options->format && !strcasecmp(wanted, "prom"))
		wanted = "prometheus";
	for (i = 0; names[i]; i++)
		if (!strcasecmp(wanted, names[i]))
			return i;
	if (!options->format)
		return 0;
	text_open(&known);
	for (i = 0; names[i]; i++)
		fprintf(known.file, "%s%s", !i ? "" : names[i + 1] ? ", " : " or ", names[i]);
	text_close(&known);
	die_usage("the format must be %s, not '%s'", known.bytes, wanted);
}

/* Those that say how the command is run. Returns false for any other. */
static bool take_run_option(struct options *options, int key, char **argv)
{
	struct run_plan *plan = &options->plan;

	switch (key) {
	case 'I':
	case 'i':
		plan->interval_ns = NSEC_PER_MSEC * number_option("the interval in ms",
								  MIN_INTERVAL_MS, MAX_INTERVAL_MS);
		break;
	case 'n':
		plan->count = number_option("the count", 1, UINT32_MAX);
		break;
	case 'R':
		plan->repeat = number_option("the number of runs", 1, MAX_RUNS);
		break;
	case 'D':
		plan->duration_ns = seconds_option("--duration", 0.001, MAX_DURATION_S);
		break;
	case 'w':
		plan->warmup = number_option("the number of warm-up runs", 0, MAX_RUNS);
		break;
	case 'C':
		plan->prepare = optarg;
		break;
	case 'B':
	case 'b':
		plan->baseline_ns = seconds_option("--baseline", 0, MAX_BASELINE_S);
		options->has_baseline = true;
		break;
	case 'L':
		sweep_parse(&plan->sweep, optarg, argv[optind]);
		optind++;
		break;
	case 'E':
		plan->sweep.result = optarg;
		break;
	case 'l':
		plan->sweep.lower_is_better = true;
		break;
	default:
		return false;
	}
	return true;
}

static void take_option(struct options *options, const struct command *command, int key)
{
	switch (key) {
	case 'g':
		options->stacks = true;
		break;
	case 'K':
		options->keep_ns = seconds_option("--keep", 1, MAX_KEEP_S);
		break;
	case 'X':
		options->max_saves = number_option("--max-saves", 1, MAX_RUNS);
		break;
	case 'c':
	case 'G':
		conditions_add(&options->choice.conditions, optarg);
		break;
	case 't':
		options->time = optarg;
		break;
	case 'p':
		/* pidof puts spaces between them, and pgrep newlines. */
		while (strpbrk(optarg, "\n "))
			*strpbrk(optarg, "\n ") = ',';
		list_option(&options->pids, key);
		break;
	case 'M':
		list_option(&options->choice.metrics, key);
		break;
	case 'e':
	case 'v':
		list_option(&options->choice.events, 'e');
		break;
	case 'u':
		options->per_unit = true;
		break;
	case 'f':
	case 'S':
	case 'd':
		options->format = optarg;
		break;
	case 'W':
		options->with_origin = true;
		break;
	case 'T':
		options->timeline = true;
		break;
	case 'F':
		options->force = true;
		break;
	case 'o':
	case 'O':
		if (!*optarg)
			die_usage("-o was given an empty name");
		options->output = optarg;
		break;
	case 'm':
		vec_add(&options->choice.files, optarg);
		break;
	case 'P':
		options->choice.dram_peak = optarg;
		break;
	case 'N':
		options->names = optarg;
		break;
	case 'r':
		options->report = optarg;
		break;
	case 'a':
		options->all_blocks = true;
		break;
	case 'h':
		print_help(command);
		exit(EXIT_SUCCESS);
	default:
		die_usage("see 'bfpmu %s --help'", command->name);
	}
}

/* getopt gives a long option's key, but a short one's letter. */
static int key_of(const struct command *command, int found)
{
	const struct option_info *info;

	for (info = option_infos; info < option_infos + ARRAY_SIZE(option_infos); info++)
		if (info->letter == found && strchr(command->keys, info->key))
			return info->key;
	return found;
}

/*
 * getopt takes any unique start of a name. But "list --metric" is not --metrics, and "doctor --all"
 * is not --all-blocks, which may hang the chip. @next is the word after the option.
 */
static void refuse_abbreviation(const struct option *option, char **next)
{
	const char *word = option->has_arg && optarg == next[-1] ? next[-2] : next[-1];
	int len = strcspn(word, "=");

	if (len != (int)(strlen("--") + strlen(option->name)))
		die_usage("there is no option '%.*s'; if you mean '--%s', write that in full", len,
			  word, option->name);
}

void options_parse(struct options *options, const struct command *command, int argc, char **argv)
{
	struct option longs[ARRAY_SIZE(option_infos) + 1] = {}, *next_long = longs;
	char shorts[2 * ARRAY_SIZE(option_infos) + 2] = "", *next_short = shorts;
	const struct option_info *info;
	int key, index = -1;

	/* The options after a program's name are that program's, and "+" has getopt stop there. */
	if (command->runs_program)
		*next_short++ = '+';
	for (info = option_infos; info < option_infos + ARRAY_SIZE(option_infos); info++) {
		if (!strchr(command->keys, info->key))
			continue;
		*next_long++ = (struct option){ info->name, !!info->argument, NULL, info->key };
		if (info->letter)
			next_short += sprintf(next_short, "%c%s", info->letter,
					      info->argument ? ":" : "");
	}

	*options = (struct options){};
	/* getopt starts its messages with argv[0], which here is the subcommand. */
	argv[0] = "bfpmu";
	while ((key = getopt_long(argc, argv, shorts, longs, &index)) != -1) {
		if (index >= 0)
			refuse_abbreviation(&longs[index], argv + optind);
		index = -1;
		key = key_of(command, key);
		if (!take_run_option(options, key, argv))
			take_option(options, command, key);
	}
	options->arguments = argv + optind;
	options->plan.command = options->arguments;
	if (optind < argc && !*command->arguments)
		die_usage("%s takes no argument, but was given '%s'", command->name, argv[optind]);
}

void options_check_plan(const struct options *options)
{
	const struct run_plan *plan = &options->plan;

	if (!plan->command[0] && (plan->warmup || plan->prepare || plan->baseline_ns))
		die_usage("--warmup, --prepare and --baseline need a command");
	sweep_check(plan);
}

void options_free(struct options *options)
{
	conditions_free(&options->choice.conditions);
	vec_free_items(&options->plan.sweep.values);
	vec_free_items(&options->choice.metrics);
	vec_free_items(&options->choice.events);
	vec_free(&options->choice.files);
	vec_free_items(&options->pids);
}
