// SPDX-License-Identifier: GPL-2.0-only
/* bfpmu doctor: a report on the system, to act on or to paste into a bug. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "doctor.h"
#include "incidents.h"
#include "options.h"

#define DMI		"/sys/class/dmi/id"
#define EXIT_UNCLEAR	3

static void print_system(void)
{
	struct utsname system;

	uname(&system);
	printf("bfpmu     " BFPMU_VERSION "\n");
	printf("kernel    %s %s, %ld KiB pages, %ld CPUs online\n", system.release, system.machine,
	       sysconf(_SC_PAGESIZE) / 1024, sysconf(_SC_NPROCESSORS_ONLN));
	printf("board     %s, firmware %s\n", read_text(DMI, "product_name") ?: "unknown",
	       read_text(DMI, "bios_version") ?: "unknown");
	if (pmus_chip())
		printf("chip      %s, driver %s\n", pmus_chip(),
		       read_text("/sys/module/bluefield_pmu", "version") ?: "of unknown version");
	putchar('\n');
}

static void print_blocks(void)
{
	const struct pmu *pmu;
	int kind;

	puts("Blocks, with their incidents since the driver was loaded:");
	vec_for_each(pmu, pmus()) {
		printf("  %-11s cpu %d", pmu->block, pmu->cpu);
		if (pmu->chip)
			printf(", %u x %u bits", pmu->counters, pmu->width);
		if (pmu->clock_hz)
			printf(", %.2f MHz", pmu->clock_hz / 1e6);
		if (pmu_has_field(pmu, "clock"))
			printf(", %s", pmu_has_field(pmu, "chain") ? "chains" : "does not chain");
		if (pmu->port)
			printf(", %s", pmu->port);
		for (kind = 0; kind < INCIDENT_DEVICE_GONE; kind++) {
			uint64_t count = incidents_since_load(pmu, kind);

			if (count)
				printf(", %s %" PRIu64, incident_kinds[kind].name, count);
		}
		putchar('\n');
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
	printf("\n%d passed, %d failed, %d unclear. %s\n", verdicts.passed, verdicts.failed,
	       verdicts.unclear, verdicts.failed ?
	       "Do not trust these counters; please report this." : verdicts.unclear ?
	       "Run it again when the board is quieter." : "The counters agree with the references.");
	return verdicts.failed ? EXIT_FAILURE : verdicts.unclear ? EXIT_UNCLEAR : EXIT_SUCCESS;
}
