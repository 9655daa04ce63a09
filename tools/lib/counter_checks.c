// SPDX-License-Identifier: GPL-2.0-only
/* The counters against what is known by other means: clocks, each other, and a memory copy. */
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cmd/doctor.h"
#include "lib/measurement.h"

/* Long enough for 32 bits to wrap at 1 GHz. */
#define CLOCK_SECONDS	5
#define CLOCK_TOLERANCE	0.01
#define CHAIN_TOLERANCE	0.001
#define SLOWEST_HZ	50e6
#define FASTEST_HZ	5e9

/* Eight times the largest last-level cache, so that little of it can stay there. */
#define BUFFER_SIZE	(128 << 20)
#define LINE_SIZE	64
#define QUIET_US	250000
#define COPY_TOLERANCE	0.2

enum verdict { PASSED, FAILED, UNCLEAR };

static __printf(3, 4) void judge(struct verdicts *verdicts, enum verdict verdict,
				 const char *fmt, ...)
{
	va_list args;

	verdicts->passed += verdict == PASSED;
	verdicts->failed += verdict == FAILED;
	verdicts->unclear += verdict == UNCLEAR;
	printf("  %-8s", verdict == PASSED ? "ok" : verdict == FAILED ? "FAILED" : "unclear");
	va_start(args, fmt);
	vprintf(fmt, args);
	va_end(args);
	putchar('\n');
}

static void judge_incidents(struct verdicts *verdicts, const struct report *report)
{
	const struct block_incidents *block;
	int kind;

	vec_for_each(block, &report->incidents.blocks)
		for (kind = 0; kind < NR_INCIDENT_KINDS; kind++)
			if (block->count[WINDOW_TOTAL][kind])
				judge(verdicts, FAILED, "%-11s %s: %s", block->pmu->block,
				      incident_kinds[kind].name, incident_kinds[kind].meaning);
}

/* A block's cycles through the wrap poll, and through a chained pair if it has those. */
static struct vec *add_clock(struct session *session, const struct pmu *pmu)
{
	struct vec *counters = zalloc(sizeof(*counters));
	bool chains = pmu_has_field(pmu, "chain");

	vec_add(counters, session_counter(session, pmu, chains ? "clock_cycles,chain=0" :
							       "clock_cycles"));
	if (chains)
		vec_add(counters, session_counter(session, pmu, "clock_cycles,chain=1"));
	session_bundle(session, counters);
	return counters;
}

static void judge_clock(struct verdicts *verdicts, const struct vec *counters)
{
	const struct counter *polled = vec_at(counters, 0), *chained = vec_at(counters, 1);
	const struct pmu *pmu = polled->pmu;
	double cycles = polled->count[WINDOW_TOTAL];
	double hz = cycles * NSEC_PER_SEC / polled->group->enabled[WINDOW_TOTAL];
	char monitor[48] = "no monitor", chain[48] = "";
	bool ok;

	if (isnan(cycles)) {
		judge(verdicts, UNCLEAR, "%-11s got no counter: others are using them", pmu->block);
		return;
	}
	ok = pmu->clock_hz ? fabs(hz / pmu->clock_hz - 1) <= CLOCK_TOLERANCE :
			     hz >= SLOWEST_HZ && hz <= FASTEST_HZ;
	if (pmu->clock_hz)
		snprintf(monitor, sizeof(monitor), "monitor %.2f MHz", pmu->clock_hz / 1e6);
	if (chained) {
		double ratio = chained->count[WINDOW_TOTAL] / cycles;

		ok &= fabs(ratio - 1) <= CHAIN_TOLERANCE;
		snprintf(chain, sizeof(chain), ", chained / polled %.6f", ratio);
	}
	judge(verdicts, ok ? PASSED : FAILED, "%-11s %7.2f MHz, %s%s", pmu->block, hz / 1e6,
	      monitor, chain);
}

static void check_clocks(struct verdicts *verdicts)
{
	const struct vec *counters;
	struct report report = {};
	struct vec clocks = {};
	const struct pmu *pmu;

	printf("Cycles, over %d s:\n", CLOCK_SECONDS);
	vec_for_each(pmu, pmus())
		if (pmu_find_event(pmu, "clock_cycles"))
			vec_add(&clocks, add_clock(&report.session, pmu));
	if (!clocks.len) {
		judge(verdicts, FAILED, "no block can count its clock");
		return;
	}
	report_start(&report);
	sleep(CLOCK_SECONDS);
	report_read(&report);
	session_close(&report.session);
	vec_for_each(counters, &clocks)
		judge_clock(verdicts, counters);
	judge_incidents(verdicts, &report);
}

enum { DRAM_READ, DRAM_WRITE, DIRECTIONS };

static const char *const dram_metrics[DIRECTIONS] = { "dram_read_bw", "dram_write_bw" };

struct traffic {
	double rate[DIRECTIONS];	/* bytes a second */
	double seconds;
};

/* Since the last call. */
static struct traffic traffic(struct report *report)
{
	struct traffic seen;
	int i;

	report_read(report);
	for (i = 0; i < DIRECTIONS; i++) {
		const struct row *row = report->rows.items[i];
		struct reading reading = report_value(report, row, WINDOW_INTERVAL);

		/* An estimate is no basis for a verdict. */
		seen.rate[i] = reading.counted < 1 ? NAN : reading.value / row->metric->scale;
		seen.seconds = reading.seconds;
	}
	return seen;
}

static struct traffic quiet_traffic(struct report *report)
{
	usleep(QUIET_US);
	return traffic(report);
}

/* The traffic that the work added should be from 1 to @most buffers. */
static void judge_work(struct verdicts *verdicts, const char *work, const struct traffic *phases,
		       int direction, int most)
{
	double before = phases[0].rate[direction], after = phases[2].rate[direction];
	double buffers = phases[1].seconds / BUFFER_SIZE;
	double ratio = (phases[1].rate[direction] - (before + after) / 2) * buffers;
	double doubt = fabs(before - after) * buffers;
	double miss = fmax(1 - ratio, ratio - most);

	if (isnan(ratio))
		judge(verdicts, UNCLEAR, "%s: %s had to share its counters", work,
		      dram_metrics[direction]);
	else
		judge(verdicts, miss > COPY_TOLERANCE + doubt ? FAILED :
				miss > COPY_TOLERANCE || doubt > COPY_TOLERANCE ? UNCLEAR : PASSED,
		      "%s: %s saw %.2f of it, expected %s (background %.2f, then %.2f GB/s)", work,
		      dram_metrics[direction], ratio, most > 1 ? "1 to 2" : "1", before / 1e9,
		      after / 1e9);
}

/* The barriers keep the compiler from dropping work whose result nobody uses. */
static void touch(const void *memory)
{
	asm volatile("" : : "r"(memory) : "memory");
}

static void read_through(const char *buffer)
{
	unsigned long sum = 0;
	size_t i;

	touch(buffer);
	for (i = 0; i < BUFFER_SIZE; i += LINE_SIZE)
		sum += buffer[i];
	touch(&sum);
}

static void check_memory(struct verdicts *verdicts)
{
	struct report report = {};
	struct traffic phases[5];
	char *from, *to;
	int i;

	printf("Memory traffic, with %d MiB:\n", BUFFER_SIZE >> 20);
	for (i = 0; i < DIRECTIONS; i++) {
		const struct metric *metric = metric_find(dram_metrics[i], NULL);
		const char *error = metric ? report_add_metric(&report, metric) :
					     "this chip is newer than bfpmu";

		if (error) {
			judge(verdicts, FAILED, "%s", error);
			return;
		}
	}
	/* Page faults have traffic of their own. The source ends up the older, so uncached. */
	from = memset(must(malloc(BUFFER_SIZE)), 1, BUFFER_SIZE);
	touch(from);
	to = memset(must(malloc(BUFFER_SIZE)), 2, BUFFER_SIZE);
	touch(to);

	report_start(&report);
	phases[0] = quiet_traffic(&report);
	read_through(from);
	phases[1] = traffic(&report);
	phases[2] = quiet_traffic(&report);
	touch(memcpy(to, from, BUFFER_SIZE));
	phases[3] = traffic(&report);
	phases[4] = quiet_traffic(&report);
	session_close(&report.session);
	free(from);
	free(to);

	judge_work(verdicts, "read", phases, DRAM_READ, 1);
	/* A cache may fetch the lines that are about to be overwritten. */
	judge_work(verdicts, "copy", phases + 2, DRAM_READ, 2);
	judge_work(verdicts, "copy", phases + 2, DRAM_WRITE, 1);
	judge_incidents(verdicts, &report);
}

struct verdicts self_check(void)
{
	struct verdicts verdicts = {};

	check_clocks(&verdicts);
	check_memory(&verdicts);
	return verdicts;
}
