// SPDX-License-Identifier: GPL-2.0-only
/* Giving the names in a metric's formula their meaning on this board. */
#include <stdlib.h>
#include <string.h>

#include "lib/resolve.h"

/* The metrics whose formulas are being written out, innermost first. */
struct chain {
	const struct metric *metric;
	const struct chain *outer;
	int depth;
};

/* "pmu@terms@", as perf writes pmu/terms/ in a formula. */
static char *find_qualified(const char *name, struct source *source)
{
	const char *first = strchr(name, '@'), *last = strchr(first + 1, '@');
	struct encoding encoding;
	const struct pmu *pmu;
	char *error = NULL, *pattern;

	if (first == name || !last || last == first + 1 || last[1])
		return format("'%s' is not of the form pmu@event@", name);
	pattern = must(strndup(name, first - name));
	source->terms = must(strndup(first + 1, last - first - 1));
	source->pmus = pmus_matching(pattern);
	if (!source->pmus.len)
		error = format("this board has no PMU '%s'", pattern);
	vec_for_each(pmu, &source->pmus)
		error = error ?: pmu_encode(pmu, source->terms, &encoding);
	free(pattern);
	return error;
}

static char *find_bare(const char *name, const char *unit, struct source *source)
{
	const struct pmu *pmu, *first;

	source->terms = name;
	vec_for_each(pmu, pmus())
		if (pmu_matches(pmu, unit ?: "*") && pmu_find_event(pmu, name))
			vec_add(&source->pmus, pmu);
	first = vec_at(&source->pmus, 0);
	if (!first)
		return format("this board has no event or metric '%s'%s%s", name,
			      unit ? " on " : "", unit ?: "");
	/* A sum over unlike blocks, of clock_cycles say, is never what was meant. */
	vec_for_each(pmu, &source->pmus)
		if (strcmp(pmu->kind, first->kind))
			return format("both %s and %s have '%s'; write " PMU_PREFIX "%s@%s@",
				      first->kind, pmu->kind, name, first->kind, name);
	return NULL;
}

static bool same_source(const struct source *a, const struct source *b)
{
	return !strcasecmp(a->terms, b->terms) && vec_equal(&a->pmus, &b->pmus);
}

static char *bind_event(struct binding *binding, const struct metric *metric,
			struct expr_step *step)
{
	struct source *source = zalloc(sizeof(*source));
	char *error = strchr(step->name, '@') ? find_qualified(step->name, source) :
						find_bare(step->name, metric->pmu, source);

	if (error)
		return error;
	for (step->operand = 0; step->operand < binding->sources.len; step->operand++) {
		if (same_source(source, binding->sources.items[step->operand])) {
			free(source->pmus.items);
			free(source);
			return NULL;
		}
	}
	vec_add(&binding->sources, source);
	return NULL;
}

static char *check_reference(const struct metric *other, const struct chain *chain)
{
	if (other->add_rows)
		return format("'%s' has no single value to use in a formula", other->name);
	if (chain->depth == EXPR_MAX_DEPTH)
		return format("metrics refer to each other more than %d deep", EXPR_MAX_DEPTH);
	for (; chain; chain = chain->outer)
		if (chain->metric == other)
			return format("'%s' is defined in terms of itself", other->name);
	return NULL;
}

static void write_out(struct binding *binding, const struct chain *chain)
{
	const struct metric *metric = chain->metric;
	size_t i;

	for (i = 0; i < metric->expr.len && !binding->error; i++) {
		struct expr_step step = metric->expr.steps[i];
		const struct metric *other = step.op == EXPR_NAME ?
					     metric_find(step.name, metric) : NULL;
		char *error = NULL;

		if (other)
			error = check_reference(other, chain);
		else if (step.name)
			error = bind_event(binding, metric, &step);

		if (error)
			binding->error = format("%s: MetricExpr, column %d: %s", metric->place,
						step.column, error);
		else if (other)
			write_out(binding, &(struct chain){ other, chain, chain->depth + 1 });
		else if (binding->expr.len < EXPR_MAX_STEPS)
			expr_append(&binding->expr, &step);
		else
			binding->error = format("%s: makes a formula of more than %d terms",
						metric->place, EXPR_MAX_STEPS);
		free(error);
	}
}

const struct binding *bind_metric(const struct metric *metric)
{
	struct binding *binding = zalloc(sizeof(*binding));

	if (!metric->add_rows)
		write_out(binding, &(struct chain){ .metric = metric });
	else if (!pmus_matching(metric->pmu).len)
		binding->error = format("%s: needs the module bluefield_pmu_%s%s", metric->name,
					metric->pmu,
					strcmp(metric->pmu, "rdma") ? "" : " and an RDMA device");
	return binding;
}
