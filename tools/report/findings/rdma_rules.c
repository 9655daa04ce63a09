// SPDX-License-Identifier: GPL-2.0-only
/* The tests of rules about each RDMA port's errors. */
#include <math.h>

#include "report/findings/rdma_rules.h"

/* A steady trickle of errors falls into bursts too, but no faster than into the other times. */
#define FASTER_THAN_CHANCE	2

struct port {
	const char *name;
	const char *commonest;	/* of its error counters */
	double total;
	double *errors;		/* in each step */
	bool *chosen;		/* room for a flag for each step */
};

static void add_up(const struct rule *rule, struct port *port)
{
	const struct series *series;
	double most = 0;
	size_t step;

	vec_for_each(series, &rule->analysis->all) {
		const struct row *row = series->row;

		if (row->kind != ROW_RDMA_ERROR || strcmp(row->block, port->name) ||
		    rule_excepts(rule, row->name) || !(series->whole.total > 0))
			continue;
		if (series->whole.total > most) {
			most = series->whole.total;
			port->commonest = row->name;
		}
		for (step = 0; step < rule->analysis->axis.len; step++) {
			const struct point *point = &series->points[step];
			double errors = point->mean > 0 ? (double)point->mean * point->seconds : 0;

			port->errors[step] += errors;
			port->total += errors;
		}
	}
}

static struct facts port_facts(const struct rule *rule, const struct port *port)
{
	return (struct facts){
		.scope = scope_of_steps(rule->analysis, port->chosen),
		.block = port->name,
		.detail = port->commonest,
		.total = port->total,
	};
}

static int each_port(struct rule *rule, int (*test)(struct rule *, struct port *))
{
	size_t len = rule->analysis->axis.len + 1;
	const struct series *series;
	int ret = 0;

	vec_for_each(series, &rule->analysis->series) {
		struct port port = { series->row->block };

		if (ret || series->row->kind != ROW_RDMA_ERRORS)
			continue;
		port.errors = xcalloc(len, sizeof(*port.errors));
		port.chosen = xcalloc(len, sizeof(*port.chosen));
		if (port.errors && port.chosen) {
			add_up(rule, &port);
			ret = port.total ? test(rule, &port) : 0;
		} else {
			ret = -ENOMEM;
		}
		free(port.errors);
		free(port.chosen);
	}
	return ret;
}

/*
 * Choose the bursts of a metric that had errors, and return how many they had. *@seconds is the
 * time that all its bursts take. The driver asks a port only now and then, so errors show late;
 * and a sample spreads them over its length, so some show early.
 */
static double choose_bursts(const struct rule *rule, const struct series *series,
			    struct port *port, double *seconds)
{
	double level = fmax(rule_number(rule, "Floor"), rule_number(rule, "Factor") * series->p50);
	const struct axis *axis = &rule->analysis->axis;
	size_t lag = ceil(rule_number(rule, "Lag") / axis->step);
	size_t lead = ceil(rule_number(rule, "Lead") / axis->step);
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

static int errors_in_burst(struct rule *rule, struct port *port)
{
	struct facts facts = port_facts(rule, port);
	double within, outside, others;
	const char *name;
	size_t i;

	for (i = 0; (name = rule_name(rule, "Metrics", i)); i++) {
		facts.series = analysis_find(rule->analysis, name, ALL_BLOCKS);
		if (!facts.series)
			continue;
		facts.count = choose_bursts(rule, facts.series, port, &within);
		outside = rule->analysis->seconds - within;
		others = port->total - facts.count;
		if (facts.count < rule_number(rule, "Share") * port->total ||
		    facts.count * outside <= FASTER_THAN_CHANCE * others * within)
			continue;
		facts.value = scope_mean(&facts.scope, facts.series);
		facts.reference = facts.series->p50;
		return rule_say(rule, &facts);
	}
	return 0;
}

int test_errors_in_burst(struct rule *rule)
{
	return each_port(rule, errors_in_burst);
}

/* The scope is from the first error to the last. */
static int any_errors(struct rule *rule, struct port *port)
{
	struct facts facts = port_facts(rule, port);

	if (rule_has_named(rule, jsonfile_text(rule->entry, "Unless"), port->name))
		return 0;
	facts.scope.chosen = NULL;
	while (!port->errors[facts.scope.first])
		facts.scope.first++;
	while (!port->errors[facts.scope.end - 1])
		facts.scope.end--;
	return rule_say(rule, &facts);
}

int test_errors(struct rule *rule)
{
	return each_port(rule, any_errors);
}
