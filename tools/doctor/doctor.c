// SPDX-License-Identifier: GPL-2.0-only
/* bfpmu doctor: a report on the system, to act on or to paste into a bug. */

#include "doctor/internal.h"

#define LOG_LINES	20
#define EXIT_UNCLEAR	3

struct doctor {
	struct machine machine;
	struct findings findings;
	size_t checks_shown;
	bool can_count;
	const char *report;	/* its path, or NULL */
};

static void print_machine(const struct machine *machine)
{
	printf("bfpmu     " BFPMU_VERSION "\n");
	printf("kernel    %s %s, %ld KiB pages, %ld CPUs online\n", machine->system.release,
	       machine->system.machine, machine->page_size / 1024, machine->cpus);
	printf("board     %s, firmware %s\n", *machine->product ? machine->product : "unknown",
	       *machine->firmware ? machine->firmware : "unknown");
}

static void print_rights(void)
{
	struct rights rights = rights_find();

	if (rights.need != NEED_UNKNOWN)
		printf("rights    perf_event_paranoid is %d, at which %s\n", rights.paranoid,
		       need_text(rights.need));
}

static void print_driver(const struct machine *machine, const struct board *board)
{
	if (board->chip)
		printf("chip      %s\nDRAM      %s\n", board->chip, board->peak.basis);
	if (board->reached.bytes_per_s)
		printf("          %s\n", board->reached.basis);
	if (*machine->driver) {
		printf("driver    %s%s", machine->driver, *machine->skip ? ", skip=" : "");
		terminal_put_padded(stdout, machine->skip, 0);
		putchar('\n');
	}
	putchar('\n');
}

static void print_log(void)
{
	struct vec lines = {};
	const char *line;

	kernel_log_find("*" DRIVER_MODULE "*", &lines);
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

static void print_problems(const struct vec *problems)
{
	const struct setup_problem *problem;

	vec_for_each(problem, problems) {
		puts("Problem:");
		terminal_put_wrapped(stdout, problem->cause, 2);
		terminal_put_wrapped(stdout, problem->log_line ?: "", 2);
		puts("Remedy:");
		terminal_put_wrapped(stdout, problem->remedy, 2);
		putchar('\n');
	}
}

/* Returns a string to be freed. */
static char *describe(const struct pmu *pmu)
{
	uint64_t incidents[NR_INCIDENT_KINDS];
	char chaining[SYSFS_TEXT_SIZE];
	struct error error = {};
	struct text facts;
	FILE *out;
	int kind;

	if (incidents_since_load(pmu, incidents, &error))
		die_error(&error);
	out = text_open(&facts);
	fprintf(out, "cpu %d", pmu->cpu);
	if (pmu->chip)
		fprintf(out, ", %u x %u bits", pmu->counters, pmu->width);
	if (sysfs_read(chaining, "%s/chaining", pmu->dir) && strcmp(chaining, "untested"))
		fputs(strcmp(chaining, "no") ? ", chains" : ", does not chain", out);
	if (pmu->port) {
		fputs(", ", out);
		terminal_put_padded(out, pmu->port, 0);
	}
	for (kind = 0; kind < DOUBT_DEVICE_GONE; kind++)
		if (incidents[kind])
			fprintf(out, ", %s %lu", doubt_kinds[kind].name, incidents[kind]);
	return text_close(&facts);
}

/* Instances that are alike share a line, as "llt_0,1,2". */
static void print_blocks(const struct board *board)
{
	struct vec facts = {}, names = {};
	const struct pmu *pmu;

	puts("Blocks, with any incidents since the driver was loaded:");
	vec_for_each(pmu, &board->pmus)
		vec_add(&facts, describe(pmu));
	vec_for_each(pmu, &board->pmus) {
		const struct pmu *next = vec_at(&board->pmus, pmu_i + 1);
		const char *own = facts.items[pmu_i];
		char *joined;

		vec_add(&names, names.len ? strrchr(pmu->name, '_') + 1 : pmu->block);
		if (next && !strcmp(next->kind, pmu->kind) && !strcmp(facts.items[pmu_i + 1], own))
			continue;
		joined = vec_join(&names, ",");
		printf("  %-24s %s\n", joined, own);
		free(joined);
		vec_free(&names);
	}
	putchar('\n');
	vec_free_items(&facts);
}

static void print_left_out(const struct block_table *table)
{
	const struct block_entry *entry;
	bool any = false;

	vec_for_each(entry, &table->entries) {
		if (!why_left_out(entry))
			continue;
		if (!any)
			puts("Blocks that the driver leaves out:");
		any = true;
		fputs("  ", stdout);
		terminal_put_padded(stdout, entry->name, 24);
		printf(" %s\n", why_left_out(entry));
	}
	if (any)
		putchar('\n');
}

/* The report must be written whatever happens, so an error is one more failed check. */
static void run_checks(struct doctor *doctor, const char *subject,
		       int (*run)(struct findings *findings, struct error *error))
{
	struct findings *findings = &doctor->findings;
	struct error error = {};
	const struct check *check;

	if (run(findings, &error))
		findings_add(findings, VERDICT_FAILED, subject, "could not be checked: %s",
			     error.message);
	error_clear(&error);
	for (; (check = vec_at(&findings->checks, doctor->checks_shown)); doctor->checks_shown++) {
		printf("  %-8s%-11s ", verdict_names[check->verdict], check->subject);
		/* It may have the name of another user's process. */
		terminal_put_padded(stdout, check->text, 0);
		putchar('\n');
	}
}

static const char *before_retrying(const struct findings *findings)
{
	const struct patient *patient;

	vec_for_each(patient, &findings->patients)
		if (patient->held)
			return "Run it again when the counters are free.";
	return "Run it again when the board is quieter and nothing else is counting.";
}

/* Returns the exit status. */
static int conclude(const struct findings *findings)
{
	int tally[NR_VERDICTS] = {};
	const struct check *check;

	vec_for_each(check, &findings->checks)
		tally[check->verdict]++;
	printf("\n%d passed, %d failed, %d unclear. ", tally[VERDICT_PASSED],
	       tally[VERDICT_FAILED], tally[VERDICT_UNCLEAR]);
	if (tally[VERDICT_FAILED]) {
		puts("Do not trust these counters. Please send in the file of --report.");
		return EXIT_FAILURE;
	}
	if (tally[VERDICT_UNCLEAR]) {
		puts(before_retrying(findings));
		return EXIT_UNCLEAR;
	}
	puts("The counters agree with the references.");
	return EXIT_SUCCESS;
}

static void save_report(const struct doctor *doctor, unsigned int flags)
{
	char *text = report_text(&doctor->machine, &doctor->findings);
	struct error error = {};
	struct outfile out;

	if (outfile_open(&out, doctor->report, OUT_PRIVATE | OUT_PLAIN | flags, &error))
		die_usage("%s", error.message);
	fputs(text, out.file);
	free(text);
	if (outfile_finish(&out, &error))
		die_error(&error);
}

static void finish_report(struct doctor *doctor)
{
	struct findings *findings = &doctor->findings;
	struct error error = {};

	if (doctor->can_count) {
		printf("Surveying one block of each type, for up to %d s.\n", SURVEY_SECONDS);
		survey_patients(findings);
		read_clock_monitors(findings);
	}
	if (findings_read_table(findings, &error))
		die_error(&error);
	findings->complete = true;
	save_report(doctor, 0);
	fputs("The report is in ", stdout);
	terminal_put_padded(stdout, doctor->report, 0);
	puts(".");
	para(stdout, 0,
	     "Please attach it to an issue wherever you got bfpmu. It has the card's versions, its blocks and these checks, and no serial number, address or host name.");
}

/* Returns the exit status. */
static int examine(struct doctor *doctor)
{
	struct findings *findings = &doctor->findings;
	const struct patient *first = vec_at(&findings->patients, 0);
	const struct board *board = findings->catalogue->board;
	int status;

	if (!board->chip)
		setup_problems_of_driver(&doctor->machine, &findings->problems);
	if (first)
		setup_problems_of_user(first->pmu, &findings->problems);
	/* A fault of the RDMA modules leaves the blocks to be checked. */
	doctor->can_count = !findings->problems.len;
	ofed_problems(&doctor->machine, &findings->problems);
	print_problems(&findings->problems);
	if (!doctor->can_count)
		return EXIT_FAILURE;

	print_blocks(board);
	print_left_out(&findings->table);
	printf("Cycles and events, over %d s:\n", CHECK_CLOCK_SECONDS);
	run_checks(doctor, "blocks", check_blocks);
	printf("Sampling, over %d ms:\n", CHECK_SAMPLES_MS);
	run_checks(doctor, "samples", check_samples);
	printf("Memory traffic, with %d MiB:\n", CHECK_BUFFER_MIB);
	run_checks(doctor, "memory", check_memory);
	printf("DRAM traffic with all cores streaming, for %d ms:\n", 2 * PEAK_PHASE_MS);
	run_checks(doctor, "peak", measure_peak);
	status = conclude(findings);
	if (!findings->problems.len)
		return status;
	puts("RDMA cannot be counted; see the problem above.");
	return EXIT_FAILURE;
}

int doctor_run(const char *report, bool all_blocks)
{
	struct doctor doctor = { .findings.all_blocks = all_blocks, .report = report };
	struct findings *findings = &doctor.findings;
	struct context context = {};
	struct error error = {};
	int status;

	machine_read(&doctor.machine);
	context_open(&context, &(struct choice){}, false);
	findings->catalogue = &context.catalogue;
	if (board_read_clocks(&context.board, &error) || findings_read_table(findings, &error) ||
	    choose_patients(findings, &error))
		die_error(&error);
	/*
	 * A first access may hang the chip, so the table is saved before any. An earlier report may
	 * be of a card that is gone, so none is replaced.
	 */
	if (report)
		save_report(&doctor, OUT_NEW);

	/* The checks take seconds and might hang a card, so let each line out at once. */
	setvbuf(stdout, NULL, _IOLBF, 0);
	print_machine(&doctor.machine);
	print_rights();
	print_driver(&doctor.machine, findings->catalogue->board);
	print_log();
	status = examine(&doctor);
	if (doctor.report)
		finish_report(&doctor);
	findings_free(findings);
	context_free(&context);
	return status;
}
