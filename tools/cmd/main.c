// SPDX-License-Identifier: GPL-2.0-only
/* bfpmu: choosing the subcommand. */
#include <locale.h>

#include "cmd/options.h"

static const struct command *const commands[] = {
	&stat_command, &top_command, &record_command, &mark_command, &report_command,
	&list_command, &doctor_command,
};

static void print_overview(FILE *out)
{
	size_t i;

	fputs("Usage: bfpmu COMMAND [OPTION...]\n", out);
	fputs("Memory, cache and I/O traffic of an NVIDIA BlueField.\n\n", out);
	for (i = 0; i < ARRAY_SIZE(commands); i++)
		fprintf(out, "  %-8s%s\n", commands[i]->name, commands[i]->help);
	fputs("\nSee 'bfpmu COMMAND --help' and 'man bfpmu'.\n", out);
}

static int run_command(const struct command *command, int argc, char **argv)
{
	struct context context = {};
	struct options options;
	int status;

	options_parse(&options, command, &context, argc, argv);
	status = command->run(&context, &options);
	options_free(&options);
	context_free(&context);
	return status;
}

static int run(int argc, char **argv)
{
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
	for (i = 0; i < ARRAY_SIZE(commands); i++)
		if (!strcmp(argv[1], commands[i]->name))
			return run_command(commands[i], argc - 1, argv + 1);
	die_usage("'%s' is not a command; choose stat, top, record, mark, report, list or doctor",
		  argv[1]);
}

int main(int argc, char **argv)
{
	int status;

	/* Programs read our numbers, so take only the character set and keep the decimal point. */
	setlocale(LC_CTYPE, "");
	/* json-c's default hash waits for a random seed, which a card may lack just after boot. */
	json_global_set_string_hash(JSON_C_STR_HASH_PERLLIKE);
	status = run(argc, argv);
	if (fflush(stdout) || ferror(stdout))
		die("cannot write the output: %s", strerror(errno));
	return status;
}
