// SPDX-License-Identifier: GPL-2.0-only
/* Resolving the names in a metric's formula to the events of this board. */
#include "metric/metric.h"

struct resolver {
	const struct catalogue *catalogue;
	const struct vec *pmus;
	struct binding *binding;
	struct error *error;
};

/* The metrics whose formulas are being written out, innermost first. */
struct chain {
	const struct metric *metric;
	const struct chain *outer;
	int depth;
};

static int no_such_pmu(const char *pattern, struct error *error)
{
	if (!strcasecmp(pattern, "cpu"))
		return error_input(error, ENODEV, "the kernel shows no PMU of the cores");
	if (!strcasecmp(pattern, "net"))
		return error_input(error, ENODEV, "no network interface is an uplink, such as p0");
	return error_input(error, ENODEV, "this board has no PMU '%s'", pattern);
}

/* "pmu@terms@", as perf writes pmu/terms/ in a formula. */
static int find_qualified(const struct resolver *resolver, struct source *source)
{
	const char *name = source->name, *first = strchr(name, '@'), *last = strchr(first + 1, '@');
	struct error *error = resolver->error;
	struct encoding encoding;
	char *pattern;
	int ret = 0;
	size_t i;

	if (first == name || !last || last == first + 1 || last[1])
		return error_input(error, EINVAL, "'%s' is not of the form pmu@event@", name);
	source->terms = xstrndup(first + 1, last - first - 1);
	pattern = xstrndup(name, first - name);

	pmus_match(resolver->pmus, pattern, &source->pmus);
	if (!source->pmus.len)
		board_find_foreign(resolver->catalogue->board, pattern, &source->pmus);
	if (!source->pmus.len)
		ret = no_such_pmu(pattern, error);
	for (i = 0; !ret && i < source->pmus.len; i++)
		ret = encode_event(source->pmus.items[i], source->terms, &encoding, error);
	free(pattern);
	return ret;
}

/* The events of a type that is wholly left out are unknown, so the metric's word is taken. */
static bool has_event(const struct pmu *pmu, const char *name, const char *unit)
{
	if (!pmu->like)
		return unit && !strpbrk(unit, "*?[") && pmu_matches(pmu, unit);
	return (!unit || pmu_matches(pmu, unit)) && pmu_find_event(pmu->like, name);
}

static void add_having(const struct vec *pmus, struct source *source)
{
	const struct pmu *pmu;

	vec_for_each(pmu, pmus)
		if (has_event(pmu, source->name, source->unit))
			vec_add(&source->pmus, pmu);
}

/* An event's name alone. It is looked for on our PMUs, and only then on others. */
static int find_bare(const struct resolver *resolver, struct source *source)
{
	const char *name = source->name, *unit = source->unit;
	const struct pmu *pmu, *first;
	struct vec foreign = {};

	source->terms = xstrdup(name);
	add_having(resolver->pmus, source);
	if (!source->pmus.len)
		board_find_foreign(resolver->catalogue->board, unit ?: "*", &foreign);
	add_having(&foreign, source);
	vec_free(&foreign);

	first = vec_at(&source->pmus, 0);
	if (!first)
		return error_input(resolver->error, ENOENT,
				   "this board has no event or metric '%s'%s%s", name,
				   unit ? " on " : "", unit ?: "");
	/* Several types of block have clock_cycles, say, and a sum over them means nothing. */
	vec_for_each(pmu, &source->pmus)
		if (strcmp(pmu->kind, first->kind))
			return error_input(resolver->error, EINVAL,
					   "both %s and %s have '%s'; write %s%s@%s@", first->kind,
					   pmu->kind, name, pmu_prefix(first), first->kind, name);
	return 0;
}

bool event_may_come(const char *name, int ret)
{
	size_t pmu_end = strcspn(name, "@/");

	/* A PMU that is there gains no events. But RDMA ports differ, and a glob can match more. */
	return ret == -ENODEV || (ret == -ENOENT && (!name[pmu_end] || strcasestr(name, "rdma") ||
						     strcspn(name, "*?[") < pmu_end));
}

static void source_free(struct source *source)
{
	vec_free(&source->pmus);
	free(source->terms);
	free(source);
}

/* The index of an equal source, or else the number of sources. */
static size_t find_operand(const struct binding *binding, const struct source *source)
{
	const struct source *other;

	vec_for_each(other, &binding->sources)
		if (!strcasecmp(other->terms, source->terms) &&
		    vec_equal(&other->pmus, &source->pmus))
			return other_i;
	return binding->sources.len;
}

/* Set the operand of a step that names an event. */
static int resolve_event(const struct resolver *resolver, const struct metric *metric,
			 struct expr_step *step)
{
	struct binding *binding = resolver->binding;
	struct source *source;
	int ret;

	/* A search reads sysfs, and a formula may name one event a thousand times. */
	vec_for_each(source, &binding->sources) {
		if (source->unit == metric->pmu && !strcasecmp(source->name, step->name)) {
			step->operand = source_i;
			return 0;
		}
	}
	source = xzalloc(sizeof(*source));
	*source = (struct source){ .name = step->name, .unit = metric->pmu };
	if (strchr(step->name, '@'))
		ret = find_qualified(resolver, source);
	else
		ret = find_bare(resolver, source);
	binding->may_come = event_may_come(step->name, ret);
	if (ret)
		goto unused;

	step->operand = find_operand(binding, source);
	if (step->operand < binding->sources.len)
		goto unused;
	vec_add(&binding->sources, source);
	return 0;

unused:
	source_free(source);
	return ret;
}

static int resolve_peak(const struct resolver *resolver, struct expr_step *step)
{
	const struct board *board = resolver->catalogue->board;
	const struct dram_peak *peak = step->op == EXPR_DRAM_PEAK ? &board->peak : &board->reached;

	resolver->binding->may_come = !peak->bytes_per_s;
	if (!peak->bytes_per_s)
		return error_input(resolver->error, ENODATA, "%s", peak->basis);
	step->number = peak->bytes_per_s;
	resolver->binding->peak = resolver->binding->peak ?: peak;
	return 0;
}

static int check_reference(const struct metric *other, const struct chain *chain,
			   struct error *error)
{
	if (other->kind != METRIC_FORMULA)
		return error_input(error, EINVAL, "'%s' has no single value to use in a formula",
				   other->name);
	if (chain->depth == EXPR_MAX_DEPTH)
		return error_input(error, ELOOP, "metrics refer to each other more than %d deep",
				   EXPR_MAX_DEPTH);
	for (; chain; chain = chain->outer)
		if (chain->metric == other)
			return error_input(error, ELOOP, "'%s' is defined in terms of itself",
					   other->name);
	return 0;
}

static int append_step(const struct resolver *resolver, const struct metric *metric,
		       struct expr_step *step)
{
	struct expr *expr = &resolver->binding->expr;

	if (expr->len == EXPR_MAX_STEPS)
		return error_input(resolver->error, EUNRESOLVED,
				   "%s: makes a formula of more than %d terms", metric->place,
				   EXPR_MAX_STEPS);
	/* The name belongs to the metric, and from here on the operand stands for it. */
	step->name = NULL;
	expr_append(expr, step);
	return 0;
}

static const struct metric *outermost(const struct chain *chain)
{
	while (chain->outer)
		chain = chain->outer;
	return chain->metric;
}

/* A recording's metrics were computed when it was made, so they are taken as they are. */
static int check_metric(const struct resolver *resolver, const struct metric *metric)
{
	struct vec pmus = {};
	bool has_pmu;

	if (metric->problem)
		return error_input(resolver->error, EUNRESOLVED, "%s: %s", metric->place,
				   metric->problem);
	if (!metric->pmu || metric->builtin || metric->recorded)
		return 0;
	pmus_match(resolver->pmus, metric->pmu, &pmus);
	if (!pmus.len)
		board_find_foreign(resolver->catalogue->board, metric->pmu, &pmus);
	has_pmu = pmus.len;
	vec_free(&pmus);
	if (has_pmu)
		return 0;
	resolver->binding->may_come = true;
	return error_input(resolver->error, EUNRESOLVED,
			   "%s: Unit names a PMU, and this board has no '%.64s'; the unit of a value goes in ScaleUnit",
			   metric->place, metric->pmu);
}

/* Append the innermost metric's formula, with those of the metrics that it names written out. */
static int write_out(const struct resolver *resolver, const struct chain *chain)
{
	const struct metric *metric = chain->metric;
	struct error *error = resolver->error;
	int ret = check_metric(resolver, metric);
	size_t i;

	for (i = 0; !ret && i < metric->expr.len; i++) {
		struct expr_step step = metric->expr.steps[i];
		const struct metric *other = catalogue_follow(resolver->catalogue, metric, &step);
		struct chain inner = { other, chain, chain->depth + 1 };

		if (other)
			ret = check_reference(other, chain, error);
		else if (step.name)
			ret = resolve_event(resolver, metric, &step);
		else if (step.op == EXPR_DRAM_PEAK || step.op == EXPR_DRAM_REACHED)
			ret = resolve_peak(resolver, &step);
		else if (step.op == EXPR_NUM_CPUS)
			step.number = resolver->catalogue->board->cores.len;
		/* Then the fault is not in the formula, so its place would not help. */
		if (ret && error->bad_input && metric_is_optional(metric))
			return error_input(error, EUNRESOLVED, "%s: %s", outermost(chain)->name,
					   error->message);
		if (ret && error->bad_input)
			return error_input(error, EUNRESOLVED, "%s: MetricExpr, column %d: %s",
					   metric->place, step.column, error->message);
		if (ret)
			return ret;

		if (other)
			ret = write_out(resolver, &inner);
		else
			ret = append_step(resolver, metric, &step);
	}
	return ret;
}

int resolve_metric(const struct catalogue *catalogue, const struct metric *metric,
		   struct binding *binding, struct error *error)
{
	struct resolver resolver = { catalogue, &catalogue->board->pmus, binding, error };

	if (metric->kind == METRIC_FORMULA)
		return write_out(&resolver, &(struct chain){ .metric = metric });
	if (board_find(catalogue->board, metric->pmu))
		return 0;
	return error_input(error, EUNRESOLVED, "%s: needs the module bluefield_pmu_%s%s",
			   metric->name, metric->pmu,
			   metric->kind == METRIC_RDMA_ERRORS ? " and an RDMA device" : "");
}

int resolve_with_stand_ins(const struct catalogue *catalogue, const struct metric *metric,
			   struct binding *binding, struct error *error)
{
	struct resolver resolver = { catalogue, &catalogue->board->listed, binding, error };

	if (metric->kind != METRIC_FORMULA)
		return resolve_metric(catalogue, metric, binding, error);
	return write_out(&resolver, &(struct chain){ .metric = metric });
}

void binding_free(struct binding *binding)
{
	struct source *source;

	vec_for_each(source, &binding->sources)
		source_free(source);
	vec_free(&binding->sources);
	expr_free(&binding->expr);
}
