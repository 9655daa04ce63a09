// SPDX-License-Identifier: GPL-2.0-only
/* Checking the counters against what is known by other means: clocks, each other, a memory copy. */
#include <errno.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "lib/clock.h"
#include "lib/counter_checks.h"
#include "lib/evaluate.h"
#include "lib/metric_rows.h"

#define CLOCK_TOLERANCE	0.01
#define CHAIN_TOLERANCE	0.001
#define SLOWEST_HZ	50e6
#define FASTEST_HZ	5e9

#define BUFFER_SIZE	(CHECK_BUFFER_MIB << 20)
#define LINE_SIZE	64
#define QUIET_US	250000
#define COPY_TOLERANCE	0.2

static __printf(3, 4) int add_check(struct vec *checks, enum verdict verdict, const char *fmt, ...)
{
	struct check *check = vec_add_new(checks, sizeof(*check));
	va_list args;
	int len;

	if (!check)
		return -ENOMEM;
	check->verdict = verdict;
	va_start(args, fmt);
	len = vasprintf(&check->text, fmt, args);
	va_end(args);
	if (len < 0) {
		check->text = NULL;
		return -ENOMEM;
	}
	return 0;
}

void checks_free(struct vec *checks)
{
	struct check *check;

	vec_for_each(check, checks)
		free(check->text);
	vec_free_items(checks);
}

static int judge_incidents(struct vec *checks, const struct measurement *measurement)
{
	const struct block_incidents *block;
	int kind, ret;

	vec_for_each(block, &measurement->incidents.blocks) {
		for (kind = 0; kind < NR_INCIDENT_KINDS; kind++) {
			if (!block->count[WINDOW_TOTAL][kind])
				continue;
			ret = add_check(checks, VERDICT_FAILED, "%-11s %s: %s", block->pmu->block,
					incident_kinds[kind].name, incident_kinds[kind].meaning);
			if (ret)
				return ret;
		}
	}
	return 0;
}

static int add_cycles(struct measurement *measurement, const struct pmu *pmu, const char *terms,
		      struct vec *counters, struct error *error)
{
	const struct counter *counter;
	int ret;

	ret = session_counter(&measurement->session, pmu, terms, &counter, error);
	if (ret)
		return ret;
	return vec_add(counters, counter);
}

/*
 * The driver gets past a counter's wrap either by polling it or by chaining it to a second one.
 * Add to @clocks a vec of counters that count the block's cycles in each way that it has.
 */
static int add_clock(struct measurement *measurement, const struct pmu *pmu, struct vec *clocks,
		     struct error *error)
{
	struct vec *counters = vec_add_new(clocks, sizeof(*counters));
	int ret;

	if (!counters)
		return -ENOMEM;
	if (!pmu_has_field(pmu, "chain"))
		return add_cycles(measurement, pmu, "clock_cycles", counters, error);

	ret = add_cycles(measurement, pmu, "clock_cycles,chain=0", counters, error);
	if (ret)
		return ret;
	ret = add_cycles(measurement, pmu, "clock_cycles,chain=1", counters, error);
	if (ret)
		return ret;
	return session_bundle(&measurement->session, measurement->board, counters);
}

static int judge_clock(struct vec *checks, const struct vec *counters)
{
	const struct counter *polled = vec_at(counters, 0), *chained = vec_at(counters, 1);
	const struct pmu *pmu = polled->pmu;
	double cycles = polled->count[WINDOW_TOTAL];
	double hz = cycles * NSEC_PER_SEC / polled->group->enabled[WINDOW_TOTAL];
	char monitor[48] = "no monitor", chain[48] = "";
	bool ok;

	if (isnan(cycles))
		return add_check(checks, VERDICT_UNCLEAR,
				 "%-11s got no counter: others are using them", pmu->block);
	if (pmu->clock_hz) {
		ok = fabs(hz / pmu->clock_hz - 1) <= CLOCK_TOLERANCE;
		snprintf(monitor, sizeof(monitor), "monitor %.2f MHz", pmu->clock_hz / 1e6);
	} else {
		ok = hz >= SLOWEST_HZ && hz <= FASTEST_HZ;
	}
	if (chained) {
		double ratio = chained->count[WINDOW_TOTAL] / cycles;

		ok &= fabs(ratio - 1) <= CHAIN_TOLERANCE;
		snprintf(chain, sizeof(chain), ", chained / polled %.6f", ratio);
	}
	return add_check(checks, ok ? VERDICT_PASSED : VERDICT_FAILED, "%-11s %7.2f MHz, %s%s",
			 pmu->block, hz / 1e6, monitor, chain);
}

static int measure_clocks(struct measurement *measurement, struct vec *clocks, struct vec *checks,
			  struct error *error)
{
	const struct vec *counters;
	const struct pmu *pmu;
	int ret;

	vec_for_each(pmu, &measurement->board->pmus) {
		if (!pmu_find_event(pmu, "clock_cycles"))
			continue;
		ret = add_clock(measurement, pmu, clocks, error);
		if (ret)
			return ret;
	}
	if (!clocks->len)
		return add_check(checks, VERDICT_FAILED, "no block can count its clock");

	ret = measurement_start(measurement, error);
	if (ret)
		return ret;
	sleep(CHECK_CLOCK_SECONDS);
	ret = measurement_read(measurement, error);
	if (ret)
		return ret;

	vec_for_each(counters, clocks) {
		ret = judge_clock(checks, counters);
		if (ret)
			return ret;
	}
	return judge_incidents(checks, measurement);
}

int check_clocks(const struct catalogue *catalogue, struct vec *checks, struct error *error)
{
	struct measurement measurement;
	struct vec clocks = {};
	int ret;

	measurement_init(&measurement, catalogue);
	ret = measure_clocks(&measurement, &clocks, checks, error);
	vec_free_vecs(&clocks);
	measurement_free(&measurement);
	return ret;
}

enum { DRAM_READ, DRAM_WRITE, DIRECTIONS };

static const char *const dram_metrics[DIRECTIONS] = { "dram_read_bw", "dram_write_bw" };

struct traffic {
	double rate[DIRECTIONS];	/* bytes a second */
	double seconds;
};

/*
 * The counters see the whole chip, so each piece of work has a quiet phase on either side,
 * which tells how much traffic there would have been without it.
 */
enum phase { PHASE_BEFORE, PHASE_READ, PHASE_BETWEEN, PHASE_COPY, PHASE_AFTER, NR_PHASES };

static const struct expectation {
	const char *work;
	enum phase phase;
	int direction;
	int most;		/* the work should add from 1 to this many buffers of traffic */
} expectations[] = {
	{ "read", PHASE_READ, DRAM_READ, 1 },
	/* A cache may fetch the lines that are to be overwritten, and so read both buffers. */
	{ "copy", PHASE_COPY, DRAM_READ, 2 },
	{ "copy", PHASE_COPY, DRAM_WRITE, 1 },
};

static struct traffic last_traffic(const struct measurement *measurement)
{
	struct traffic seen;
	int i;

	for (i = 0; i < DIRECTIONS; i++) {
		const struct row *row = measurement->rows.items[i];
		struct reading reading = row_evaluate(measurement, row, WINDOW_INTERVAL);

		/* Events that took turns give only an estimate, which is no basis for a verdict. */
		seen.rate[i] = reading.counted < 1 ? NAN : reading.value / row->metric->scale;
		seen.seconds = reading.seconds;
	}
	return seen;
}

static int judge_work(struct vec *checks, const struct expectation *expected,
		      const struct traffic *phases)
{
	const struct traffic *work = &phases[expected->phase];
	int direction = expected->direction;
	double before = work[-1].rate[direction], after = work[1].rate[direction];
	/* A rate times this is a number of buffers. */
	double to_buffers = work->seconds / BUFFER_SIZE;
	double ratio = (work->rate[direction] - (before + after) / 2) * to_buffers;
	double doubt = fabs(before - after) * to_buffers;
	double miss = fmax(1 - ratio, ratio - expected->most);
	enum verdict verdict = VERDICT_PASSED;

	if (isnan(ratio))
		return add_check(checks, VERDICT_UNCLEAR, "%s: %s had to share its counters",
				 expected->work, dram_metrics[direction]);
	if (miss > COPY_TOLERANCE + doubt)
		verdict = VERDICT_FAILED;
	else if (miss > COPY_TOLERANCE || doubt > COPY_TOLERANCE)
		verdict = VERDICT_UNCLEAR;
	return add_check(checks, verdict,
			 "%s: %s saw %.2f of it, expected %s (background %.2f, then %.2f GB/s)",
			 expected->work, dram_metrics[direction], ratio,
			 expected->most > 1 ? "1 to 2" : "1", before / 1e9, after / 1e9);
}

/* The compiler drops work whose result nobody uses, so pretend to use this memory. */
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

static int run_phases(struct measurement *measurement, char *from, char *to,
		      struct traffic *phases, struct error *error)
{
	int phase, ret;

	/*
	 * Page faults cause traffic too, so fill both buffers before counting. Filling the source
	 * first lets the destination push it out of the cache.
	 */
	touch(memset(from, 1, BUFFER_SIZE));
	touch(memset(to, 2, BUFFER_SIZE));

	ret = measurement_start(measurement, error);
	if (ret)
		return ret;
	for (phase = 0; phase < NR_PHASES; phase++) {
		if (phase == PHASE_READ)
			read_through(from);
		else if (phase == PHASE_COPY)
			touch(memcpy(to, from, BUFFER_SIZE));
		else
			usleep(QUIET_US);
		ret = measurement_read(measurement, error);
		if (ret)
			return ret;
		phases[phase] = last_traffic(measurement);
	}
	return 0;
}

static int measure_memory(struct measurement *measurement, struct vec *checks, struct error *error)
{
	char *from = malloc(BUFFER_SIZE), *to = malloc(BUFFER_SIZE);
	struct traffic phases[NR_PHASES];
	int ret = -ENOMEM;
	size_t i;

	if (from && to)
		ret = run_phases(measurement, from, to, phases, error);
	free(from);
	free(to);
	for (i = 0; !ret && i < ARRAY_SIZE(expectations); i++)
		ret = judge_work(checks, &expectations[i], phases);
	if (ret)
		return ret;
	return judge_incidents(checks, measurement);
}

static int add_dram_rows(struct measurement *measurement, struct error *error)
{
	const struct metric *metric;
	int i, ret;

	for (i = 0; i < DIRECTIONS; i++) {
		metric = catalogue_find(measurement->catalogue, dram_metrics[i]);
		if (!metric)
			return error_system(error, EUNRESOLVED, "this chip is newer than bfpmu");
		ret = add_metric_rows(measurement, metric, error);
		if (ret)
			return ret;
	}
	return 0;
}

int check_memory(const struct catalogue *catalogue, struct vec *checks, struct error *error)
{
	struct measurement measurement;
	int ret;

	measurement_init(&measurement, catalogue);
	ret = add_dram_rows(&measurement, error);
	if (!ret) {
		ret = measure_memory(&measurement, checks, error);
	} else if (ret == -EUNRESOLVED) {
		ret = add_check(checks, VERDICT_FAILED, "%s", error->message);
		error_clear(error);
	}
	measurement_free(&measurement);
	return ret;
}
