// SPDX-License-Identifier: GPL-2.0-only
/* bfpmu doctor: a report on the system, to act on or to paste into a bug. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "cmd/doctor.h"
#include "lib/incidents.h"
#include "cmd/options.h"
#include "output/terminal.h"

#define DMI		"/sys/class/dmi/id"
#define MODULE		"/sys/module/bluefield_pmu"
#define EXIT_UNCLEAR	3

static void print_system(void)
{
	const char *driver = read_text(MODULE, "version") ?: read_text(MODULE, "srcversion");
	struct utsname system;

	uname(&system);
	printf("bfpmu     " BFPMU_VERSION "\n");
	printf("kernel    %s %s, %ld KiB pages, %ld CPUs online\n", system.release, system.machine,
	       sysconf(_SC_PAGESIZE) / 1024, sysconf(_SC_NPROCESSORS_ONLN));
	printf("board     %s, firmware %s\n", read_text(DMI, "product_name") ?: "unknown",
	       read_text(DMI, "bios_version") ?: "unknown");
	if (pmus_chip())
		printf("chip      %s\n", pmus_chip());
	if (driver)
		printf("driver    %s\n", driver);
	putchar('\n');
}

static char *describe(const struct pmu *pmu)
{
	char *facts = format("cpu %d", pmu->cpu);
	int kind;

	if (pmu->chip)
		append(&facts, ", ", format("%u x %u bits", pmu->counters, pmu->width));
	if (pmu_has_field(pmu, "clock"))
		append(&facts, ", ", pmu_has_field(pmu, "chain") ? "chains" : "does not chain");
	if (pmu->port)
		append(&facts, ", ", text_printable(pmu->port));
	for (kind = 0; kind < INCIDENT_DEVICE_GONE; kind++) {
		uint64_t count = incidents_since_load(pmu, kind);

		if (count)
			append(&facts, ", ",
			       format("%s %lu", incident_kinds[kind].name, count));
	}
	return facts;
}

/* Instances that are alike share a line. */
static void print_blocks(void)
{
	const struct pmu *pmu;
	char *names = NULL;

	puts("Blocks, with any incidents since the driver was loaded:");
	vec_for_each(pmu, pmus()) {
		const struct pmu *next = vec_at(pmus(), pmu_i + 1);
		const char *facts = describe(pmu);

		if (names)
			append(&names, ",", strrchr(pmu->name, '_') + 1);
		else
			names = format("%s", pmu->block);
		if (next && !strcmp(next->kind, pmu->kind) && !strcmp(describe(next), facts))
			continue;
		printf("  %-24s %s\n", names, facts);
		names = NULL;
	}
	putchar('\n');
}

int cmd_doctor(const struct options *options)
{
	struct verdicts verdicts;

	setvbuf(stdout, NULL, _IOLBF, 0);
	print_system();
	diagnose_print_log();
	if (diagnose())
		return EXIT_FAILURE;
	print_blocks();
	verdicts = self_check();
	printf("\n%d passed, %d failed, %d unclear. ", verdicts.passed, verdicts.failed,
	       verdicts.unclear);
	if (verdicts.failed) {
		puts("Do not trust these counters; please report this.");
		return EXIT_FAILURE;
	}
	if (verdicts.unclear) {
		puts("Run it again when the board is quieter.");
		return EXIT_UNCLEAR;
	}
	puts("The counters agree with the references.");
	return EXIT_SUCCESS;
}
