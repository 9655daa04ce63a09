// SPDX-License-Identifier: GPL-2.0-only
/* The rules about each RDMA port's errors. */
#include <math.h>

#include "report/findings/internal.h"

/* In a burst, a metric is at least this, and that many times its median. */
#define BURST_GB_S		0.5
#define BURST_FACTOR		2
/* A sample spreads errors over its length, and the driver asks a port only now and then. */
#define LEAD_SECONDS		0.1
#define LAG_SECONDS		0.25
#define IN_BURSTS_PERCENT	50
/* A steady trickle of errors falls into bursts too, but no faster than into the other times. */
#define FASTER_THAN_CHANCE	2

static const struct rule in_burst = {
	"rdma_errors_in_burst",
	"The receiver or the network may not keep up with the burst. Post more receive buffers, and sooner; or pace the sender, and check flow control. rdma.md says what each counter means.",
};

static const struct rule unexplained = {
	"rdma_errors",
	"No burst of the recorded traffic explains that. rdma.md says what each counter means, and what to look for.",
};

struct port {
	const char *name;
	const char *commonest;	/* of its error counters */
	double total;
	double *errors;		/* in each step */
	bool *chosen;		/* room for a flag for each step */
};

/* A port's counters follow its sum. One that names a cause tells more than failed completions. */
static const char *commonest(const struct analysis *analysis, const struct series *sum)
{
	const char *name = "a failed completion that was no flush";
	const struct series *series;
	size_t i = sum->index;
	double most = 0;

	while ((series = vec_at(&analysis->all, ++i)) && series->row->kind == ROW_RDMA_ERROR) {
		enum rdma_role role = row_first_counter(series->row)->role;

		if (series->whole.mean.figure.total > most &&
		    (role == RDMA_FAULT || role == RDMA_REQ_CAUSE || role == RDMA_RESP_CAUSE)) {
			most = series->whole.mean.figure.total;
			name = series->row->name;
		}
	}
	return name;
}

static void add_up(const struct analysis *analysis, const struct series *sum, struct port *port)
{
	size_t step;

	for (step = 0; step < analysis->axis.len; step++) {
		const struct point *point = &sum->points[step];

		if (analysis->left_out[step] || !(point->mean > 0))
			continue;
		port->errors[step] = (double)point->mean * point->seconds;
		port->total += port->errors[step];
	}
	port->commonest = commonest(analysis, sum);
}

/*
 * Choose the bursts of a metric that had errors, and return how many they had. *@seconds is the
 * time that all its bursts take.
 */
static double choose_bursts(const struct axis *axis, const struct series *series,
			    struct port *port, double *seconds)
{
	double level = fmax(BURST_GB_S, BURST_FACTOR * series->p50);
	size_t lag = ceil(LAG_SECONDS / axis->step), lead = ceil(LEAD_SECONDS / axis->step);
	size_t start, first, last, end = 0, step;
	double all = 0;

	memset(port->chosen, 0, axis->len * sizeof(*port->chosen));
	*seconds = 0;
	for (first = 0; first < axis->len; first++) {
		double errors = 0;

		if (first < end || !(series->points[first].mean >= level))
			continue;
		start = first > end + lead ? first - lead : end;
		for (last = first, end = start; end < axis->len && end <= last + lag; end++) {
			if (series->points[end].mean >= level)
				last = end;
			errors += port->errors[end];
		}
		for (step = first; errors && step <= last; step++)
			port->chosen[step] = series->points[step].mean >= level;
		*seconds += (end - start) * axis->step;
		all += errors;
	}
	return all;
}

/* Returns whether bursts of that metric explain the port's errors. */
static bool blame_bursts(struct finder *finder, struct port *port, const char *metric)
{
	const struct analysis *analysis = finder->analysis;
	const struct series *series = analysis_find(analysis, metric, ALL_BLOCKS);
	struct subject subject = { scope_of_steps(analysis, port->chosen), series, port->name };
	double count, within;

	if (!series)
		return false;
	count = choose_bursts(&analysis->axis, series, port, &within);
	if (100 * count < IN_BURSTS_PERCENT * port->total || !scope_seconds(&subject.scope) ||
	    count * (analysis->seconds - within) <=
	    FASTER_THAN_CHANCE * (port->total - count) * within)
		return false;
	say(finder, &in_burst, &subject,
	    "%s had %.0f of its %.0f RDMA error%s during a burst %s, when %s was %s against a median of %s. The commonest was %s.",
	    port->name, count, port->total, plural(round(port->total)),
	    where(finder, &subject.scope), metric,
	    in_unit(finder, scope_mean(&subject.scope, series), series),
	    in_unit(finder, series->p50, series), port->commonest);
	return true;
}

static void judge_port(struct finder *finder, struct port *port)
{
	static const char *const metrics[] = {
		"net_rx_bw", "net_tx_bw", "dma_bw", "dram_write_bw", "dram_read_bw",
	};
	struct subject subject = { scope_of_steps(finder->analysis, NULL), .block = port->name };
	size_t i;

	for (i = 0; i < ARRAY_SIZE(metrics); i++)
		if (blame_bursts(finder, port, metrics[i]))
			return;
	/* From the first error to the last. */
	while (!port->errors[subject.scope.first])
		subject.scope.first++;
	while (!port->errors[subject.scope.end - 1])
		subject.scope.end--;
	say(finder, &unexplained, &subject, "%s had %.0f RDMA error%s %s. The commonest was %s.",
	    port->name, port->total, plural(round(port->total)), where(finder, &subject.scope),
	    port->commonest);
}

void find_rdma_errors(struct finder *finder)
{
	const struct analysis *analysis = finder->analysis;
	const struct series *series;

	vec_for_each(series, &analysis->series) {
		struct port port = { series->row->block };

		if (series->row->kind != ROW_RDMA_ERRORS)
			continue;
		port.errors = xcalloc(analysis->axis.len, sizeof(*port.errors));
		port.chosen = xcalloc(analysis->axis.len, sizeof(*port.chosen));
		add_up(analysis, series, &port);
		if (port.total)
			judge_port(finder, &port);
		free(port.errors);
		free(port.chosen);
	}
}
