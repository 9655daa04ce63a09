// SPDX-License-Identifier: GPL-2.0-only
/* bfpmu: choosing the subcommand. */
#include <fcntl.h>
#include <locale.h>
#include <unistd.h>

#include "cmd/command.h"

static const struct command *const commands[] = {
	&stat_command, &top_command, &record_command, &mark_command, &report_command,
	&discover_command, &list_command, &doctor_command,
};

static void print_overview(FILE *out)
{
	size_t i;

	fputs("Usage: bfpmu COMMAND [OPTION...]\n", out);
	fputs("Memory, cache and I/O traffic of an NVIDIA BlueField.\n\n", out);
	for (i = 0; i < ARRAY_SIZE(commands); i++)
		fprintf(out, "  %-10s%s\n", commands[i]->name, commands[i]->help);
	fputs("\nSee 'bfpmu COMMAND --help' and 'man bfpmu'.\n", out);
}

static const struct command *find_command(const char *name)
{
	size_t i;

	for (i = 0; i < ARRAY_SIZE(commands); i++)
		if (!strcmp(name, commands[i]->name))
			return commands[i];
	die_usage("'%s' is not a command; see 'bfpmu --help'", name);
}

static int run(int argc, char **argv)
{
	const struct command *command;
	struct options options;
	int status;

	if (argc < 2) {
		print_overview(stderr);
		return EXIT_USAGE;
	}
	if (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") || !strcmp(argv[1], "help")) {
		if (argv[2] && strcmp(argv[2], "help"))
			print_help(find_command(argv[2]));
		else
			print_overview(stdout);
		return EXIT_SUCCESS;
	}
	if (!strcmp(argv[1], "--version")) {
		puts("bfpmu " BFPMU_VERSION);
		return EXIT_SUCCESS;
	}
	command = find_command(argv[1]);
	options_parse(&options, command, argc - 1, argv + 1);
	status = command->run(&options);
	options_free(&options);
	return status;
}

/*
 * A file that we open would take the number of a closed standard stream, and then get our messages.
 * What takes it instead is open the wrong way round, so it still fails when it is used.
 */
static void fill_closed_streams(void)
{
	int fd;

	for (fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0 &&
		    open("/dev/null", (fd == STDIN_FILENO ? O_WRONLY : O_RDONLY) | O_CLOEXEC) < 0)
			die("cannot open /dev/null: %m");
}

int main(int argc, char **argv)
{
	int status;

	fill_closed_streams();
	/* Programs read our numbers, so take only the character set and keep the decimal point. */
	setlocale(LC_CTYPE, "");
	/* json-c's default hash waits for a random seed, which a card may lack just after boot. */
	json_global_set_string_hash(JSON_C_STR_HASH_PERLLIKE);
	status = run(argc, argv);
	if (fflush(stdout) || ferror(stdout))
		die("cannot write the output: %s", strerror(errno));
	return status;
}
