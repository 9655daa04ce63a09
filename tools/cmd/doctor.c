// SPDX-License-Identifier: GPL-2.0-only
/* bfpmu doctor: a report on the system, to act on or to paste into a bug. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "cmd/command.h"
#include "lib/counter_checks.h"
#include "lib/kernel_log.h"
#include "lib/setup_problems.h"
#include "lib/sysfs.h"
#include "lib/version.h"
#include "output/message.h"
#include "output/terminal.h"
#include "output/xalloc.h"

#define DMI		"/sys/class/dmi/id"
#define MODULE		"/sys/module/" DRIVER_MODULE
#define LOG_LINES	20
#define EXIT_UNCLEAR	3

static const char *const verdict_names[NR_VERDICTS] = {
	[VERDICT_PASSED] = "ok",
	[VERDICT_FAILED] = "FAILED",
	[VERDICT_UNCLEAR] = "unclear",
};

static const char *read_dmi(char *text, const char *name)
{
	return sysfs_read(text, DMI "/%s", name) ? text : "unknown";
}

static void print_machine(void)
{
	char product[SYSFS_TEXT_SIZE], firmware[SYSFS_TEXT_SIZE];
	struct utsname system;

	uname(&system);
	printf("bfpmu     " BFPMU_VERSION "\n");
	printf("kernel    %s %s, %ld KiB pages, %ld CPUs online\n", system.release, system.machine,
	       sysconf(_SC_PAGESIZE) / 1024, sysconf(_SC_NPROCESSORS_ONLN));
	printf("board     %s, firmware %s\n", read_dmi(product, "product_name"),
	       read_dmi(firmware, "bios_version"));
}

static void print_driver(const struct board *board)
{
	char version[SYSFS_TEXT_SIZE];

	if (board->chip)
		printf("chip      %s\n", board->chip);
	if (sysfs_read(version, MODULE "/version") || sysfs_read(version, MODULE "/srcversion"))
		printf("driver    %s\n", version);
	putchar('\n');
}

static void print_log(void)
{
	struct vec lines = {};
	const char *line;

	if (kernel_log_find("*" DRIVER_MODULE "*", &lines))
		out_of_memory();
	if (!lines.len)
		return;
	puts("Kernel log:");
	vec_for_each(line, &lines) {
		if (lines.len - line_i > LOG_LINES)
			continue;
		fputs("  ", stdout);
		terminal_put_padded(stdout, line, 0);
		putchar('\n');
	}
	putchar('\n');
	vec_free_items(&lines);
}

/* Returns whether there are any. */
static bool print_problems(const struct board *board)
{
	const struct setup_problem *problem;
	struct vec problems = {};
	bool any;

	if (setup_problems_find(board, &problems))
		out_of_memory();
	vec_for_each(problem, &problems) {
		puts("Problem:");
		terminal_put_wrapped(stdout, problem->cause, 2);
		puts("Remedy:");
		terminal_put_wrapped(stdout, problem->remedy, 2);
		putchar('\n');
	}
	any = problems.len;
	setup_problems_free(&problems);
	return any;
}

/* Returns a string to be freed. */
static char *describe(const struct pmu *pmu)
{
	uint64_t incidents[NR_INCIDENT_KINDS];
	struct error error = {};
	char *facts = NULL;
	size_t size;
	FILE *out;
	int kind;

	if (incidents_since_load(pmu, incidents, &error))
		die_error(&error);
	out = xcheck(open_memstream(&facts, &size));
	fprintf(out, "cpu %d", pmu->cpu);
	if (pmu->chip)
		fprintf(out, ", %u x %u bits", pmu->counters, pmu->width);
	if (pmu_has_field(pmu, "clock"))
		fputs(pmu_has_field(pmu, "chain") ? ", chains" : ", does not chain", out);
	if (pmu->port) {
		fputs(", ", out);
		terminal_put_padded(out, pmu->port, 0);
	}
	for (kind = 0; kind < INCIDENT_DEVICE_GONE; kind++)
		if (incidents[kind])
			fprintf(out, ", %s %lu", incident_kinds[kind].name, incidents[kind]);
	fclose(out);
	return xcheck(facts);
}

/* Instances that are alike share a line, as "llt_0,1,2". */
static void print_blocks(const struct board *board)
{
	struct vec facts = {}, names = {};
	const struct pmu *pmu;

	puts("Blocks, with any incidents since the driver was loaded:");
	vec_for_each(pmu, &board->pmus)
		xvec_add(&facts, describe(pmu));
	vec_for_each(pmu, &board->pmus) {
		const struct pmu *next = vec_at(&board->pmus, pmu_i + 1);
		const char *own = facts.items[pmu_i];
		char *joined;

		xvec_add(&names, names.len ? strrchr(pmu->name, '_') + 1 : pmu->block);
		if (next && !strcmp(next->kind, pmu->kind) && !strcmp(facts.items[pmu_i + 1], own))
			continue;
		joined = xcheck(vec_join(&names, ","));
		printf("  %-24s %s\n", joined, own);
		free(joined);
		vec_free(&names);
	}
	putchar('\n');
	vec_free_items(&facts);
}

/* Print the checks, add their verdicts to @tally, and empty the list. */
static void print_checks(struct vec *checks, int *tally)
{
	const struct check *check;

	vec_for_each(check, checks) {
		printf("  %-8s%s\n", verdict_names[check->verdict], check->text);
		tally[check->verdict]++;
	}
	checks_free(checks);
}

/* Returns the exit status. */
static int check_counters(const struct catalogue *catalogue)
{
	int tally[NR_VERDICTS] = {};
	struct error error = {};
	struct vec checks = {};

	printf("Cycles, over %d s:\n", CHECK_CLOCK_SECONDS);
	if (check_clocks(catalogue, &checks, &error))
		die_error(&error);
	print_checks(&checks, tally);
	printf("Memory traffic, with %d MiB:\n", CHECK_BUFFER_MIB);
	if (check_memory(catalogue, &checks, &error))
		die_error(&error);
	print_checks(&checks, tally);

	printf("\n%d passed, %d failed, %d unclear. ", tally[VERDICT_PASSED],
	       tally[VERDICT_FAILED], tally[VERDICT_UNCLEAR]);
	if (tally[VERDICT_FAILED]) {
		puts("Do not trust these counters; please report this.");
		return EXIT_FAILURE;
	}
	if (tally[VERDICT_UNCLEAR]) {
		puts("Run it again when the board is quieter.");
		return EXIT_UNCLEAR;
	}
	puts("The counters agree with the references.");
	return EXIT_SUCCESS;
}

static int run_doctor(struct context *context, const struct options *options)
{
	const struct catalogue *catalogue;

	/* The checks take seconds and might hang a card, so let each line out at once. */
	setvbuf(stdout, NULL, _IOLBF, 0);
	print_machine();
	catalogue = context_catalogue(context);
	print_driver(catalogue->board);
	print_log();
	if (print_problems(catalogue->board))
		return EXIT_FAILURE;
	print_blocks(catalogue->board);
	return check_counters(catalogue);
}

const struct command doctor_command = {
	.name = "doctor",
	.help = "find out why nothing works, or check the counters",
	.keys = "h",
	.arguments = "",
	.run = run_doctor,
};
