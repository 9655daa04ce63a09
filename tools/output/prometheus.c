// SPDX-License-Identifier: GPL-2.0-only
/*
 * A report in Prometheus's text format. Whatever can be is a counter in base units, one for
 * each block, so that nothing between two scrapes is lost.
 */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cmd/options.h"
#include "output/output.h"
#include "output/prometheus.h"
#include "output/terminal.h"

struct family {
	const char *name;
	const char *help;
	bool counter;
	double factor;		/* to the base unit */
	const struct row *row;
};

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

enum { INFO, EVENTS, COUNTED, INCIDENTS, IDLE_SECONDS, IDLE_STATE, RDMA_ERRORS };

static const struct family fixed[] = {
	[INFO] = { "bfpmu_info", "The chip, and the version of bfpmu" },
	[EVENTS] = { "bfpmu_events_total", "Hardware events, scaled if multiplexed", true },
	[COUNTED] = { "bfpmu_counted_ratio",
		      "Least share of the last interval in which an event had a counter" },
	[INCIDENTS] = { "bfpmu_incidents_total",
			"Incidents that may have falsified counts, since the driver was loaded",
			true },
	[IDLE_SECONDS] = { "bfpmu_idle_seconds_total", "Time in any idle state", true },
	[IDLE_STATE] = { "bfpmu_idle_state", "0 running, N + 1 in idle state N, 255 offline" },
	[RDMA_ERRORS] = { "bfpmu_rdma_errors_total", "RDMA transport errors", true },
};

static struct family *family_of(const struct row *row)
{
	struct family *family = zalloc(sizeof(*family));
	char *stem = format("%s", row->name), *c;
	const struct base_unit *base;
	const char *suffix = "";

	*family = (struct family){ .counter = expr_is_rate(row->expr), .factor = 1, .row = row };
	for (c = stem; *c; c++)
		*c = *c == '.' ? '_' : *c >= 'A' && *c <= 'Z' ? *c - 'A' + 'a' : *c;
	for (base = base_units; base < base_units + ARRAY_SIZE(base_units); base++) {
		size_t cut = strlen(base->old_suffix), len = strlen(stem);

		if (base->counter != family->counter || strcmp(base->unit, row_unit(row)))
			continue;
		if (len > cut && !strcmp(stem + len - cut, base->old_suffix))
			stem[len - cut] = '\0';
		family->factor = base->factor;
		suffix = base->suffix;
	}
	family->name = format("bfpmu_%s%s%s", stem, suffix, family->counter ? "_total" : "");
	family->help = row->metric->brief ?: row->name;
	free(stem);
	return family;
}

static void check_unique(const struct family *family, const struct family *other)
{
	if (!strcmp(family->name, other->name))
		die_usage("%s: its Prometheus name, %s, is taken by %s", family->row->metric->place,
			  family->name, other->row ? other->row->name : "bfpmu itself");
}

void prometheus_init(struct prometheus *prometheus, const struct report *report, bool per_unit)
{
	const struct family *family, *other;
	const struct row *row;

	*prometheus = (struct prometheus){ .report = report, .per_unit = per_unit };
	vec_for_each(row, &report->rows) {
		if (row->kind != ROW_METRIC)
			continue;
		family = family_of(row);
		for (other = fixed; other < fixed + ARRAY_SIZE(fixed); other++)
			check_unique(family, other);
		vec_for_each(other, &prometheus->families)
			check_unique(family, other);
		vec_add(&prometheus->families, family);
	}
}

struct writer {
	FILE *file;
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

/* The second label may be NULL. What was not measured has no sample. */
static void put_sample(struct writer *writer, const struct family *family, long double value,
		       const char *label, const char *text, const char *label2, const char *text2)
{
	char digits[VALUE_SIZE];
	FILE *file = writer->file;

	if (!isfinite(value))
		return;
	if (writer->open != family)
		put_heading(file, family);
	writer->open = family;
	fprintf(file, "%s{%s=", family->name, label);
	text_put_label(file, text);
	if (label2) {
		fprintf(file, ",%s=", label2);
		text_put_label(file, text2);
	}
	fprintf(file, "} %s\n", output_exact(digits, value));
}

static void put_formula(struct writer *writer, const struct report *report,
			const struct family *family, const struct row *row)
{
	long double value = family->counter ? report_accrued(row) :
					      report_value(report, row, WINDOW_INTERVAL).value;

	put_sample(writer, family, value * family->factor, "block", row->block, NULL, NULL);
}

static void put_formulas(struct writer *writer, const struct prometheus *prometheus)
{
	const struct family *family;
	const struct row *part;

	vec_for_each(family, &prometheus->families) {
		/* A counter's sum is for the query to take; a ratio's cannot be. */
		if (!family->counter || !family->row->parts.len)
			put_formula(writer, prometheus->report, family, family->row);
		if (family->counter || prometheus->per_unit)
			vec_for_each(part, &family->row->parts)
				put_formula(writer, prometheus->report, family, part);
	}
}

static bool was_named(const struct report *report, const struct counter *counter)
{
	const struct row *row;

	vec_for_each(row, &report->rows)
		if (row->kind == ROW_EVENT && vec_has(row->operands.items[0], counter))
			return true;
	return false;
}

static void put_events(struct writer *writer, const struct report *report)
{
	const struct counter *counter;

	/* Idle and RDMA counts have families of their own. */
	vec_for_each(counter, &report->session.counters)
		if (counter->group->running[WINDOW_ACCRUED] && !counter->encoding.snapshot &&
		    (counter->pmu->chip || was_named(report, counter)))
			put_sample(writer, &fixed[EVENTS], counter->count[WINDOW_ACCRUED],
				   "block", counter->pmu->port ?: counter->pmu->block,
				   "event", counter->name);
}

static void put_health(struct writer *writer, const struct report *report)
{
	const struct block_incidents *block;
	const struct group *group;
	int kind;

	vec_for_each(block, &report->incidents.blocks) {
		double counted = 1;

		vec_for_each(group, &report->session.groups)
			if (group->pmu == block->pmu)
				counted = fmin(counted, group_counted(group, WINDOW_INTERVAL));
		if (block->pmu->chip)
			put_sample(writer, &fixed[COUNTED], counted, "block", block->pmu->block,
				   NULL, NULL);
	}
	vec_for_each(block, &report->incidents.blocks)
		for (kind = 0; kind < NR_INCIDENT_KINDS; kind++)
			if (kind != (block->pmu->port ? INCIDENT_LATE_POLLS : INCIDENT_DEVICE_GONE))
				put_sample(writer, &fixed[INCIDENTS], block->since_load[kind],
					   "block", block->pmu->port ?: block->pmu->block,
					   "kind", incident_kinds[kind].name);
}

/* The rows of a kind follow one another, as the samples of a family must. */
static void put_system(struct writer *writer, const struct report *report)
{
	const struct row *row;

	vec_for_each(row, &report->rows) {
		if (row->kind == ROW_IDLE_RESIDENCY)
			put_sample(writer, &fixed[IDLE_SECONDS],
				   report_accrued(row) / row->metric->scale,
				   "cpu", row->block + strlen("cpu"), NULL, NULL);
		else if (row->kind == ROW_IDLE_STATE)
			put_sample(writer, &fixed[IDLE_STATE], report_accrued(row),
				   "cpu", row->block + strlen("cpu"), NULL, NULL);
		else if (row->kind == ROW_RDMA_ERROR)
			put_sample(writer, &fixed[RDMA_ERRORS], report_accrued(row),
				   "port", row->block, "error", row->name);
	}
}

void prometheus_write(const struct prometheus *prometheus, FILE *file)
{
	struct writer writer = { .file = file };

	put_sample(&writer, &fixed[INFO], 1, "chip", pmus_chip() ?: "", "version", BFPMU_VERSION);
	put_formulas(&writer, prometheus);
	put_events(&writer, prometheus->report);
	put_system(&writer, prometheus->report);
	put_health(&writer, prometheus->report);
}
