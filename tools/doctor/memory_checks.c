// SPDX-License-Identifier: GPL-2.0-only
/* Checking the DRAM metrics against known amounts of memory traffic. */
#include <math.h>
#include <sys/mman.h>
#include <unistd.h>

#include "doctor/internal.h"

#define BUFFER_SIZE	(CHECK_BUFFER_MIB << 20)
#define STIR_SIZE	(BUFFER_SIZE / 4)
#define LINE_SIZE	64
#define QUIET_US	250000
#define TOLERANCE	0.2

#define UNIT		"write unit"
/* Built-in formulas keep to built-in metrics, so those that rest on this one are replaced too. */
#define CORRECTION	"[{\"MetricName\": \"dram_write_bw\", \"MetricExpr\": \"%u * " \
			"(total_emem_wr_req_bank0 + total_emem_wr_req_bank1) / duration_time\", " \
			"\"ScaleUnit\": \"1e-9GB/s\", \"MetricGroup\": \"summary;dram\"}, " \
			"{\"MetricName\": \"dram_bw\", " \
			"\"MetricExpr\": \"dram_read_bw + dram_write_bw\", " \
			"\"ScaleUnit\": \"1e-9GB/s\", \"MetricGroup\": \"dram\"}, " \
			"{\"MetricName\": \"dram_utilization\", " \
			"\"MetricExpr\": \"dram_bw / #dram_peak\", " \
			"\"ScaleUnit\": \"100%%\", \"MetricGroup\": \"summary;dram\"}]"

/* The rows of the two measurements. A name that is no metric's is that of an L3 event's banks. */
enum { DRAM_READ, DRAM_WRITE };
static const char *const copy_rows[] = { "dram_read_bw", "dram_write_bw", NULL };
enum { UNIT_BYTES, UNIT_REQUESTS, UNIT_EVICTIONS, MAX_ROWS };
static const char *const unit_rows[] = { "dram_write_bw", "total_emem_wr_req", "evictions", NULL };

/*
 * The counters see the whole chip, so each piece of work has a quiet phase on either side,
 * which tells how much traffic there would have been without it.
 */
enum work { WORK_NONE, WORK_READ, WORK_COPY, WORK_MODIFY };
static const enum work copy_work[] = { WORK_NONE, WORK_READ, WORK_NONE, WORK_COPY, WORK_NONE };
static const enum work unit_work[] = { WORK_NONE, WORK_MODIFY, WORK_NONE };

struct phase {
	double rate[MAX_ROWS];	/* bytes or events a second */
	double seconds;
};

/* What a piece of work added to a row, and by how much that may be off. */
struct excess {
	double amount, doubt;
};

static const struct expectation {
	const char *work;
	int phase, row;
	int most;		/* the work should add from 1 to this many buffers of traffic */
} expectations[] = {
	{ "read:", 1, DRAM_READ, 1 },
	/* A cache may fetch the lines that are to be overwritten, and so read both buffers. */
	{ "copy:", 3, DRAM_READ, 2 },
	{ "copy:", 3, DRAM_WRITE, 1 },
};

void touch(const void *memory)
{
	asm volatile("" : : "r"(memory) : "memory");
}

void read_through(const char *buffer, size_t size)
{
	unsigned long sum = 0;
	size_t i;

	touch(buffer);
	for (i = 0; i < size; i += LINE_SIZE)
		sum += buffer[i];
	touch(&sum);
}

/* Stores of whole lines may pass a cache by. A line that is changed in part must be evicted. */
static void modify(char *buffer)
{
	size_t i;

	for (i = 0; i < BUFFER_SIZE; i += LINE_SIZE)
		buffer[i]++;
	touch(buffer);
}

void stir_memory(void)
{
	char *buffer = xzalloc(STIR_SIZE);

	read_through(memset(buffer, 1, STIR_SIZE), STIR_SIZE);
	free(buffer);
}

static int add_bank_row(struct measurement *measurement, const char *name, struct error *error)
{
	struct row *row = rows_add(&measurement->rows, ROW_EVENT, name, ALL_BLOCKS);
	const struct counter *counter;
	const struct pmu *pmu;
	int bank, ret = 0;
	char event[64];

	vec_for_each(pmu, &measurement->board->pmus) {
		for (bank = 0; !ret && bank < 2 && pmu_matches(pmu, "l3cache"); bank++) {
			snprintf(event, sizeof(event), "%s_bank%d", name, bank);
			ret = session_counter(&measurement->session, pmu, event, &counter, error);
			row_add_counter(row, 0, counter);
		}
	}
	return ret;
}

static int start(struct measurement *measurement, const char *const *rows, struct error *error)
{
	int ret = 0;

	for (; !ret && *rows; rows++) {
		const struct metric *metric = catalogue_find(measurement->catalogue, *rows);

		ret = metric ? add_metric_rows(measurement, metric, error) :
			       add_bank_row(measurement, *rows, error);
	}
	return ret ?: measurement_start(measurement, error);
}

static void take_phase(const struct measurement *measurement, struct phase *phase)
{
	const struct row *row;

	vec_for_each(row, &measurement->rows) {
		struct figure figure = row_evaluate(measurement, row, WINDOW_INTERVAL);
		double rate = figure.value / (row->metric ? row->metric->scale : figure.seconds);

		/* Multiplexed events give only an estimate, which is no basis for a verdict. */
		phase->rate[row_i] = figure.counted < 1 ? NAN : rate;
		phase->seconds = figure.seconds;
	}
}

/* @memory is two buffers. Fills one of @phases for each piece of @work. */
static int measure(struct findings *findings, const char *const *rows, char *memory,
		   const enum work *work, size_t count, struct phase *phases, struct error *error)
{
	struct measurement measurement;
	size_t i;
	int ret;

	measurement_init(&measurement, findings->catalogue);
	ret = start(&measurement, rows, error);
	for (i = 0; !ret && i < count; i++) {
		if (work[i] == WORK_READ)
			read_through(memory, BUFFER_SIZE);
		else if (work[i] == WORK_COPY)
			touch(memcpy(memory + BUFFER_SIZE, memory, BUFFER_SIZE));
		else if (work[i] == WORK_MODIFY)
			modify(memory);
		else
			usleep(QUIET_US);
		ret = measurement_read(&measurement, error);
		if (!ret)
			take_phase(&measurement, &phases[i]);
	}
	findings_add_incidents(findings, &measurement);
	measurement_free(&measurement);
	return ret;
}

static struct excess excess_of(const struct phase *work, int row)
{
	double before = work[-1].rate[row], after = work[1].rate[row];

	return (struct excess){ (work->rate[row] - (before + after) / 2) * work->seconds,
				fabs(before - after) * work->seconds };
}

static void judge_work(struct findings *findings, const struct expectation *expected,
		       const struct phase *phases)
{
	const struct phase *work = &phases[expected->phase];
	struct excess bytes = excess_of(work, expected->row);
	double ratio = bytes.amount / BUFFER_SIZE, doubt = bytes.doubt / BUFFER_SIZE;
	double miss = fmax(1 - ratio, ratio - expected->most);
	const char *metric = copy_rows[expected->row];
	enum verdict verdict = VERDICT_PASSED;

	if (isnan(ratio)) {
		findings_add(findings, VERDICT_UNCLEAR, expected->work,
			     "%s had to share its counters", metric);
		return;
	}
	if (miss > TOLERANCE + doubt)
		verdict = VERDICT_FAILED;
	else if (miss > TOLERANCE || doubt > TOLERANCE)
		verdict = VERDICT_UNCLEAR;
	findings_add(findings, verdict, expected->work,
		     "%s saw %.2f of it, expected %s (background %.2f, then %.2f GB/s)",
		     metric, ratio, expected->most > 1 ? "1 to 2" : "1",
		     work[-1].rate[expected->row] / 1e9, work[1].rate[expected->row] / 1e9);
}

/* The unit that @bytes is near to, or 0 for neither. */
static unsigned int unit_near(double bytes)
{
	if (fabs(bytes / 32 - 1) <= TOLERANCE)
		return 32;
	return fabs(bytes / 64 - 1) <= TOLERANCE ? 64 : 0;
}

/*
 * No document gives the size of a write request. The amount written and the lines evicted each
 * give one. A lost block or other traffic would mislead only the first, so both must agree.
 */
static void judge_unit(struct findings *findings, const struct phase *work)
{
	struct excess requests = excess_of(work, UNIT_REQUESTS);
	double by_amount = BUFFER_SIZE / requests.amount;
	double by_evictions = LINE_SIZE * excess_of(work, UNIT_EVICTIONS).amount / requests.amount;
	unsigned int unit = unit_near(by_amount);
	char evidence[128];

	snprintf(evidence, sizeof(evidence), "%.1f by the amount written, %.1f by the evictions",
		 by_amount, by_evictions);
	if (isnan(by_amount)) {
		findings_add(findings, VERDICT_UNCLEAR, UNIT,
			     "not settled: the events had to share their counters");
	} else if (requests.amount < TOLERANCE * BUFFER_SIZE / LINE_SIZE ||
		   requests.doubt > TOLERANCE * requests.amount) {
		findings_add(findings, VERDICT_UNCLEAR, UNIT,
			     "not settled: the writes did not stand out from the background");
	} else if (!unit || unit != unit_near(by_evictions)) {
		findings_add(findings, VERDICT_UNCLEAR, UNIT,
			     "not settled: the bytes in a TOTAL_EMEM_WR_REQ are %s", evidence);
	} else if (unit == unit_near(work->rate[UNIT_BYTES] / work->rate[UNIT_REQUESTS])) {
		findings->write_unit = unit;
		findings_add(findings, VERDICT_PASSED, UNIT,
			     "TOTAL_EMEM_WR_REQ counts %u bytes, as dram_write_bw assumes (%s)",
			     unit, evidence);
	} else {
		findings->write_unit = unit;
		findings_add(findings, VERDICT_FAILED, UNIT,
			     "TOTAL_EMEM_WR_REQ counts %u bytes, so dram_write_bw shows %s the truth (%s)",
			     unit, unit == 64 ? "half" : "twice", evidence);
		findings_add(findings, VERDICT_NOTE, UNIT,
			     "to correct it, give --metrics a file that holds: " CORRECTION, unit);
	}
}

static int run_checks(struct findings *findings, char *memory, struct error *error)
{
	struct phase phases[ARRAY_SIZE(copy_work)];
	size_t i;
	int ret;

	/*
	 * Page faults cause traffic too, so fill both buffers before counting. Filling the source
	 * first lets the destination push it out of the cache.
	 */
	touch(memset(memory, 1, BUFFER_SIZE));
	touch(memset(memory + BUFFER_SIZE, 2, BUFFER_SIZE));

	ret = measure(findings, copy_rows, memory, copy_work, ARRAY_SIZE(copy_work), phases, error);
	for (i = 0; !ret && i < ARRAY_SIZE(expectations); i++)
		judge_work(findings, &expectations[i], phases);
	if (ret || !board_find(findings->catalogue->board, "l3cache"))
		return ret;

	ret = measure(findings, unit_rows, memory, unit_work, ARRAY_SIZE(unit_work), phases, error);
	if (!ret)
		judge_unit(findings, &phases[1]);
	return ret;
}

int check_memory(struct findings *findings, struct error *error)
{
	char *memory;
	int ret;

	findings->first_of_memory = findings->checks.len;
	if (!catalogue_find(findings->catalogue, copy_rows[DRAM_READ]))
		return error_system(error, EUNRESOLVED, "this chip is newer than bfpmu");
	/* A card may not have this much to spare, which should cost only this check. */
	memory = mmap(NULL, 2 * BUFFER_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
		      -1, 0);
	if (memory == MAP_FAILED)
		return error_system(error, ENOMEM, "it takes %d MiB: %m", 2 * CHECK_BUFFER_MIB);
	ret = run_checks(findings, memory, error);
	munmap(memory, 2 * BUFFER_SIZE);
	return ret;
}
