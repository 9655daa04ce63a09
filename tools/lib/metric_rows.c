// SPDX-License-Identifier: GPL-2.0-only
/* The metrics of the idle and RDMA modules, which have a row for each core or port. */
#include <stdlib.h>
#include <string.h>

#include "lib/measurement.h"
#include "lib/metric_rows.h"

#define STATE_RUNNING	0
#define STATE_OFFLINE	255

static struct vec state_names;

/* The other hardware counters of mlx4, mlx5 and soft-RoCE count traffic or congestion control. */
static const char *const rdma_error_patterns[] = {
	"*_err", "*_error", "*_errors", "*_exceeded", "[rs]q_num_*", "num_cqovf", "out_of_*",
	"duplicate_request", "req_remote_*", "roce_adp_retrans*", "rx_icrc_*", "link_downed",
};

const char *system_state_name(unsigned int state)
{
	if (state == STATE_RUNNING)
		return "running";
	if (state == STATE_OFFLINE)
		return "offline";
	return vec_at(&state_names, state - 1) ?: "idle";
}

static struct row *core_row(struct report *report, const struct metric *metric,
			    enum row_kind kind, const char *cpu)
{
	const struct pmu *pmu = pmus_matching("idle").items[0];
	char *terms = format("%s,core=%s", metric->name, cpu + strlen("cpu"));
	struct row *row = row_new(kind, metric->name, cpu);

	row->metric = metric;
	row->expr = &metric->expr;
	row_add_counter(row, 0, session_counter(&report->session, pmu, terms));
	free(terms);
	return row;
}

/* Offline cores too, as they may return. */
static struct vec present_cores(void)
{
	return list_dir("/sys/devices/system/cpu", "cpu[0-9]*");
}

static void add_residency(struct report *report, const struct metric *metric)
{
	struct vec cores = present_cores();
	const char *cpu;

	vec_for_each(cpu, &cores)
		vec_add(&report->rows, core_row(report, metric, ROW_IDLE_RESIDENCY, cpu));
}

static void add_state(struct report *report, const struct metric *metric)
{
	const struct pmu *pmu = pmus_matching("idle").items[0];
	char *names = read_text(pmu->dir, "states");
	struct vec cores = present_cores();
	const char *cpu;

	while (names)
		vec_add(&state_names, strsep(&names, "\n"));
	vec_for_each(cpu, &cores)
		vec_add(&report->rows, core_row(report, metric, ROW_IDLE_STATE, cpu));
}

static bool is_rdma_error(const char *event)
{
	size_t i;

	for (i = 0; i < ARRAY_SIZE(rdma_error_patterns); i++)
		if (matches(rdma_error_patterns[i], event))
			return true;
	return false;
}

static void add_port(struct report *report, const struct metric *metric, const struct pmu *pmu)
{
	struct row *total = row_new(ROW_RDMA_ERRORS, metric->name, pmu->port);
	const char *event;

	total->metric = metric;
	vec_for_each(event, &pmu->events) {
		const struct counter *counter;
		struct row *row;

		if (!is_rdma_error(event))
			continue;
		if (!total->operands.len)
			vec_add(&report->rows, total);
		counter = session_counter(&report->session, pmu, event);
		row = row_new(ROW_RDMA_ERROR, event, pmu->port);
		row->metric = metric;
		row_add_counter(row, 0, counter);
		row_add_counter(total, 0, counter);
		vec_add(&report->rows, row);
	}
}

static void add_rdma_errors(struct report *report, const struct metric *metric)
{
	const struct pmu *pmu;

	vec_for_each(pmu, pmus())
		if (pmu->port)
			add_port(report, metric, pmu);
}

struct metric system_metrics[] = {
	{
		.name = "idle_residency",
		.brief = "Share of the time that each core spent in any idle state",
		.details = "An offline core is not idle.",
		.formula = "idle_residency / 1e9 / duration_time",
		.pmu = "idle",
		.unit = "%",
		.scale = 100,
		.add_rows = add_residency,
	}, {
		.name = "idle_state",
		.brief = "What each core was doing at the end of the window",
		.details = "The state that Linux requested. The core that reads is running.",
		.formula = "idle_state",
		.pmu = "idle",
		.unit = "",
		.scale = 1,
		.add_rows = add_state,
	}, {
		.name = "rdma_errors",
		.brief = "Transport errors of each RDMA port: their sum, then each counter",
		.details = "One fault can move several counters, so the sum is only an alarm.",
		.formula = "errors",
		.pmu = "rdma",
		.unit = "errors",
		.scale = 1,
		.add_rows = add_rdma_errors,
	},
	{}
};
