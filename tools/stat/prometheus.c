// SPDX-License-Identifier: GPL-2.0-only
/*
 * Prometheus's text format. A scrape sees only the latest values, so whatever can be is written
 * as a counter, which loses nothing in between. Counters are in base units, one for each block.
 */
#include <math.h>

#include "stat/stat.h"

/* A metric's name, with room for "bfpmu_" and the suffixes. */
#define NAME_SIZE	(METRIC_MAX_NAME + 32)

struct family {
	char name[NAME_SIZE];
	const char *help;
	bool counter;
	double factor;		/* to the base unit */
	const struct row *row;	/* NULL for the fixed ones */
};

/* In a base unit a name changes too: dram_read_bw in GB/s becomes dram_read_bytes. */
static const struct base_unit {
	const char *unit;
	bool counter;
	double factor;
	const char *old_suffix;
	const char *suffix;
} base_units[] = {
	{ "B/s",	true,	1,		"_bw",		"_bytes" },
	{ "kB/s",	true,	1e3,		"_bw",		"_bytes" },
	{ "MB/s",	true,	1e6,		"_bw",		"_bytes" },
	{ "GB/s",	true,	1e9,		"_bw",		"_bytes" },
	{ "KiB/s",	true,	1 << 10,	"_bw",		"_bytes" },
	{ "MiB/s",	true,	1 << 20,	"_bw",		"_bytes" },
	{ "GiB/s",	true,	1 << 30,	"_bw",		"_bytes" },
	{ "Hz",		true,	1,		"",		"_cycles" },
	{ "MHz",	true,	1e6,		"",		"_cycles" },
	{ "GHz",	true,	1e9,		"",		"_cycles" },
	{ "%",		false,	0.01,		"_rate",	"_ratio" },
};

enum {
	INFO, EVENTS, EVENT_BYTES, COUNTED, INCIDENTS, MISSING, STILL, LINKS, IDLE_SECONDS,
	IDLE_STATE, IDLE_TIME, RDMA_ERRORS, RDMA_FAULTS, RDMA_STALE, DRAM_PEAK, DRAM_REACHED, DOUBTS
};

static const struct family fixed[] = {
	[INFO] = { "bfpmu_info", "The card, and the versions of bfpmu and of the loaded driver" },
	[EVENTS] = { "bfpmu_events_total", "Hardware events, scaled if multiplexed", true },
	[EVENT_BYTES] = { "bfpmu_event_bytes_total",
			  "Hardware events in bytes, scaled if multiplexed", true },
	[COUNTED] = { "bfpmu_counted_ratio",
		      "Least share of the last interval in which an event had a counter" },
	[INCIDENTS] = { "bfpmu_incidents_total",
			"Incidents that may have falsified counts, since the driver was loaded",
			true },
	[MISSING] = { "bfpmu_block_missing",
		      "1 if the block is listed but cannot be counted, so that sums lack it" },
	[STILL] = { "bfpmu_block_still",
		    "1 if the block gave no count or other sign of life in the last interval" },
	[LINKS] = { "bfpmu_pcie_link_info",
		    "What a PCIe link faces, inferred; a sum counts twice what crosses two" },
	[IDLE_SECONDS] = { "bfpmu_idle_seconds_total", "Time in any idle state", true },
	[IDLE_STATE] = { "bfpmu_idle_state", "0 running, N + 1 in idle state N, 255 offline" },
	[IDLE_TIME] = { "bfpmu_idle_time_seconds_total", "Time in one idle state", true },
	[RDMA_ERRORS] = { "bfpmu_rdma_errors_total", "RDMA transport errors", true },
	[RDMA_FAULTS] = { "bfpmu_rdma_faults_total",
			  "A port's errors, each once, without flushes and Ethernet drops", true },
	[RDMA_STALE] = { "bfpmu_rdma_stale",
			 "1 if the port's firmware has not answered, so that it has no counts" },
	[DRAM_PEAK] = { "bfpmu_dram_peak_bytes_per_second",
			"The most that the DRAM can carry, by SMBIOS or by --dram-peak" },
	[DRAM_REACHED] = { "bfpmu_dram_reached_bytes_per_second",
			   "The most DRAM traffic that all cores reached in bfpmu doctor" },
	[DOUBTS] = { "bfpmu_doubt", "1 for each doubt about a figure of the last interval" },
};

/* Prometheus's names have no dots, and by convention no capitals. */
static void make_stem(char *stem, const char *name)
{
	for (; *name; name++, stem++) {
		if (*name == '.')
			*stem = '_';
		else if (*name >= 'A' && *name <= 'Z')
			*stem = *name - 'A' + 'a';
		else
			*stem = *name;
	}
	*stem = '\0';
}

static void describe_family(struct family *family, const struct row *row)
{
	char stem[METRIC_MAX_NAME + 1];
	const struct base_unit *base;
	const char *suffix = "";

	*family = (struct family){ .counter = expr_is_rate(row->expr), .factor = 1, .row = row };
	make_stem(stem, row->name);
	for (base = base_units; base < base_units + ARRAY_SIZE(base_units); base++) {
		size_t cut = strlen(base->old_suffix), len = strlen(stem);

		if (base->counter != family->counter || strcmp(base->unit, row_unit(row)))
			continue;
		if (len > cut && !strcmp(stem + len - cut, base->old_suffix))
			stem[len - cut] = '\0';
		family->factor = base->factor;
		suffix = base->suffix;
	}
	snprintf(family->name, sizeof(family->name), "bfpmu_%s%s%s", stem, suffix,
		 family->counter ? "_total" : "");
	family->help = row->metric->brief ?: row->name;
}

static const struct family *find_name(const struct family *families, size_t len, const char *name)
{
	while (len--)
		if (!strcmp(families[len].name, name))
			return &families[len];
	return NULL;
}

/* Make an array with a family for each formula, which ends with one that has no row. */
static int prometheus_prepare(struct output *output, struct error *error)
{
	const struct vec *rows = &output->measurement->rows;
	struct family *families = xzalloc((rows->len + 1) * sizeof(*families)), *family = families;
	const struct family *other;
	const struct row *row;

	output->priv = families;
	vec_for_each(row, rows) {
		if (row->kind != ROW_METRIC)
			continue;
		describe_family(family, row);
		other = find_name(fixed, ARRAY_SIZE(fixed), family->name) ?:
			find_name(families, family - families, family->name);
		/* A metric may have a row for each PCIe link. */
		if (other && !(other->row && other->row->metric == row->metric))
			return error_input(error, EEXIST,
					   "%s: its Prometheus name, %s, is taken by %s",
					   row->metric->place, family->name,
					   other->row ? other->row->name : "bfpmu itself");
		family++;
	}
	return 0;
}

struct writer {
	FILE *file;
	const struct measurement *measurement;
	struct ledger *ledger;
	bool final;			/* it gives the totals of a run that is over */
	const struct family *open;	/* whose heading came last */
};

static void put_heading(FILE *file, const struct family *family)
{
	const char *c;

	fprintf(file, "# HELP %s ", family->name);
	for (c = family->help; *c; c++) {
		if (*c == '\\')
			fputc('\\', file);
		fputc((unsigned char)*c < ' ' ? ' ' : *c, file);
	}
	fprintf(file, "\n# TYPE %s %s\n", family->name, family->counter ? "counter" : "gauge");
}

/* @labels has names and their texts in turn, and ends with NULL. Returns a string to be freed. */
static char *series_name(const struct family *family, const char *const *labels)
{
	char before = '{';
	struct text series;
	const char *c;

	fputs(family->name, text_open(&series));
	for (; labels[0]; labels += 2, before = ',') {
		fprintf(series.file, "%c%s=\"", before, labels[0]);
		for (c = labels[1]; *c; c++) {
			if (strchr("\"\\\n", *c))
				fputc('\\', series.file);
			fputc(*c == '\n' ? 'n' : *c, series.file);
		}
		fputc('"', series.file);
	}
	fputc('}', series.file);
	return text_close(&series);
}

/*
 * What was not measured has no sample. Nor has a counter that is not @live, as it would pass for
 * one with no traffic. But its last counts go into the ledger, to be there when it returns.
 */
static void put_series(struct writer *writer, const struct family *family, long double value,
		       bool live, const char *const *labels)
{
	char digits[FIELD_SIZE], *series;

	if (!isfinite(value))
		return;
	series = series_name(family, labels);
	if (family->counter)
		ledger_enter(writer->ledger, series, family == &fixed[INCIDENTS], &value);
	if (live || writer->final) {
		if (!writer->open || strcmp(writer->open->name, family->name))
			put_heading(writer->file, family);
		writer->open = family;
		fprintf(writer->file, "%s %s\n", series, value_exact(digits, value));
	}
	free(series);
}

#define put_count(writer, family, value, live, ...) \
	put_series(writer, family, value, live, (const char *[]){ __VA_ARGS__, NULL })
#define put_sample(writer, family, value, ...) put_count(writer, family, value, true, __VA_ARGS__)

static void put_formula(struct writer *writer, const struct family *family, const struct row *row)
{
	const struct measurement *measurement = writer->measurement;

	if (family->counter)
		put_count(writer, family, row_accrued(row) * family->factor,
			  row_is_live(row), "block", row->block);
	else
		put_sample(writer, family,
			   row_evaluate(measurement, row, WINDOW_INTERVAL).value * family->factor,
			   "block", row->block);
}

static void put_formulas(struct writer *writer, const struct output *output)
{
	const struct family *family;
	const struct row *part;

	for (family = output->priv; family->row; family++) {
		/*
		 * A query can add up the blocks of a counter, and would count a sum beside them
		 * twice. It cannot add up ratios, so a gauge always has the whole chip's value.
		 */
		if (!family->counter || !family->row->parts.len)
			put_formula(writer, family, family->row);
		if (family->counter || output->per_unit)
			vec_for_each(part, &family->row->parts)
				put_formula(writer, family, part);
	}
}

static bool is_in_rows(const struct vec *rows, const struct counter *counter)
{
	const struct row *row;

	vec_for_each(row, rows)
		if (vec_has(row->operands.items[0], counter))
			return true;
	return false;
}

static void put_events(struct writer *writer, const struct measurement *measurement, bool bytes)
{
	const struct counter *counter;
	const struct row *row;
	struct vec named = {};

	/* Hundreds of ports make thousands of rows, too many to search for each counter. */
	vec_for_each(row, &measurement->rows)
		if (row->kind == ROW_EVENT)
			vec_add(&named, row);
	vec_for_each(counter, &measurement->session.counters) {
		const struct group *group = counter->group;
		bool in_bytes = counter->encoding.scale != 1;

		if (!group->running[WINDOW_ACCRUED] || group->lifeless[WINDOW_ACCRUED] ||
		    counter->encoding.snapshot || in_bytes != bytes)
			continue;
		/* Idle and RDMA counts have families of their own, so they come only from -e. */
		if (counter->pmu->chip || is_in_rows(&named, counter))
			put_count(writer, &fixed[bytes ? EVENT_BYTES : EVENTS],
				  counter_count(counter, WINDOW_ACCRUED),
				  counter_is_live(counter),
				  "block", pmu_label(counter->pmu), "event", counter->name);
	}
	vec_free(&named);
}

static void put_blocks(struct writer *writer, const struct measurement *measurement)
{
	const struct block_health *block;
	int mark;

	for (mark = 0; mark < NR_MARKS; mark++)
		vec_for_each(block, &measurement->health.blocks)
			put_sample(writer, &fixed[mark == MARK_MISSING ? MISSING : STILL],
				   !!block->marks[WINDOW_INTERVAL][mark],
				   "block", block->pmu->block);
	vec_for_each(block, &measurement->health.blocks)
		if (pmu_is_pcie(block->pmu))
			put_sample(writer, &fixed[LINKS], 1, "block", block->pmu->block, "link",
				   pmu_link(measurement->board, block->pmu).name ?: "unknown");
}

static void put_health(struct writer *writer, const struct measurement *measurement)
{
	const struct block_incidents *block;
	const struct group *group;
	int kind;

	vec_for_each(block, &measurement->incidents.blocks) {
		double counted = NAN;

		vec_for_each(group, &measurement->session.groups)
			if (group->pmu == block->pmu && !group->closed)
				counted = fmin(counted, group_counted(group, WINDOW_INTERVAL));
		if (block->pmu->chip)
			put_sample(writer, &fixed[COUNTED], counted, "block", block->pmu->block);
	}
	vec_for_each(block, &measurement->incidents.blocks)
		for (kind = 0; kind < DOUBT_STALE; kind++)
			if (incident_applies(block->pmu, kind))
				put_sample(writer, &fixed[INCIDENTS], block->since_load[kind],
					   "block", pmu_label(block->pmu),
					   "kind", doubt_kinds[kind].name);
	vec_for_each(block, &measurement->incidents.blocks)
		if (block->pmu->port && !block->since_load[DOUBT_DEVICE_GONE])
			put_sample(writer, &fixed[RDMA_STALE], block->since_load[DOUBT_STALE],
				   "port", block->pmu->port);
}

/* An offline core gains no idle time, and would pass for a busy one. */
static void put_idle_time(struct writer *writer, const struct family *family,
			  const struct row *row, const char *core, const char *state)
{
	put_count(writer, family, row_accrued(row) / row->metric->scale, core_is_online(core),
		  "cpu", core + strlen("cpu"), state ? "state" : NULL, state);
}

/* A family's samples must not be split up. They are not, as the rows of a kind are together. */
static void put_cores_and_ports(struct writer *writer, const struct measurement *measurement)
{
	const struct row *row, *part;

	vec_for_each(row, &measurement->rows) {
		if (row->kind == ROW_IDLE_RESIDENCY)
			put_idle_time(writer, &fixed[IDLE_SECONDS], row, row->block, NULL);
		else if (row->kind == ROW_IDLE_TIME)
			vec_for_each(part, &row->parts)
				put_idle_time(writer, &fixed[IDLE_TIME], part,
					      measurement->board->cores.items[part_i], row->block);
		else if (row->kind == ROW_IDLE_STATE)
			put_sample(writer, &fixed[IDLE_STATE], row_accrued(row),
				   "cpu", row->block + strlen("cpu"));
		else if (row->kind == ROW_RDMA_ERROR)
			put_count(writer, &fixed[RDMA_ERRORS], row_accrued(row),
				  row_is_live(row),
				  "port", row->block, "error", row->name);
	}
	vec_for_each(row, &measurement->rows)
		if (row->kind == ROW_RDMA_ERRORS)
			put_count(writer, &fixed[RDMA_FAULTS], row_accrued(row), row_is_live(row),
				  "port", row->block);
}

/* The other formats give its source in the note of each row that rests on it. */
static void put_peak(struct writer *writer, const struct family *family,
		     const struct dram_peak *peak)
{
	const struct row *row;

	vec_for_each(row, &writer->measurement->rows)
		if (row->basis == peak->basis)
			break;
	if (row)
		put_sample(writer, family, peak->bytes_per_s, "source", peak->origin);
}

static void put_info(struct writer *writer)
{
	struct machine machine;

	machine_read(&machine);
	put_sample(writer, &fixed[INFO], 1, "chip", writer->measurement->board->chip ?: "",
		   "version", BFPMU_VERSION, "product", utf8_repair(machine.product),
		   "firmware", utf8_repair(machine.firmware), "driver", machine.driver);
}

/* A port's error counters have the doubts of their sum. */
static void put_doubts(struct writer *writer, const struct output *output)
{
	const struct row *row;
	int kind;

	vec_for_each(row, &output->rows) {
		unsigned int doubts = row->kind == ROW_RDMA_ERROR ? 0 :
				      output_figure(output, row_i, WINDOW_INTERVAL).doubts;

		for (kind = 0; doubts >> kind; kind++)
			if (doubts & BIT(kind))
				put_sample(writer, &fixed[DOUBTS], 1, "name", row->name,
					   "block", row->block, "kind", doubt_kinds[kind].name);
	}
}

static void prometheus_write(const struct output *output, FILE *file, enum window window)
{
	const struct measurement *measurement = output->measurement;
	struct writer writer = {
		.file = file,
		.measurement = measurement,
		.ledger = output->ledger,
		.final = window == WINDOW_TOTAL,
	};

	put_info(&writer);
	put_peak(&writer, &fixed[DRAM_PEAK], &measurement->board->peak);
	put_peak(&writer, &fixed[DRAM_REACHED], &measurement->board->reached);
	put_formulas(&writer, output);
	put_events(&writer, measurement, false);
	put_events(&writer, measurement, true);
	put_cores_and_ports(&writer, measurement);
	put_health(&writer, measurement);
	put_blocks(&writer, measurement);
	put_doubts(&writer, output);
}

const struct format prometheus_format = {
	.cumulative = true,
	.prepare = prometheus_prepare,
	.write = prometheus_write,
};
