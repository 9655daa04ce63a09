// SPDX-License-Identifier: GPL-2.0-only
/* All the metrics that are known: the built-in ones, and those of the user's files. */
#include "metric/metric.h"

/* A recording may hold the metrics of several files. */
#define MAX_RECORDED	(4 * CATALOGUE_MAX_PER_FILE)

/* Any more is likely to be in bytes or cycles, and not in GB or MHz. */
#define MAX_SCALED_NUMBER	10000

/* What is the same for all the metrics of a JSON list. */
struct document {
	const char *source;
	bool builtin, recorded;
};

/* The metrics of the idle and RDMA modules. */
static const struct metric module_metrics[] = {
	{
		.name = "idle_residency",
		.brief = "Share of the time that each core spent in any idle state",
		.details = "An offline core is not idle.",
		.formula = "idle_residency / 1e9 / duration_time",
		.pmu = "idle",
		.unit = "%",
		.scale = 100,
		.kind = METRIC_IDLE_RESIDENCY,
	}, {
		.name = "idle_state",
		.brief = "What each core was doing at the end of the window",
		.details = "The state that Linux requested. The core that reads is running.",
		.formula = "idle_state",
		.pmu = "idle",
		.unit = "",
		.scale = 1,
		.kind = METRIC_IDLE_STATE,
	}, {
		.name = "idle_time",
		.brief = "Share of the cores' time that they spent in each idle state",
		.details = "The states that Linux requested. An offline core is not idle.",
		.formula = "idle_residency / source_count(idle_residency) / 1e9 / duration_time",
		.pmu = "idle",
		.unit = "%",
		.scale = 100,
		.kind = METRIC_IDLE_TIME,
	}, {
		.name = "rdma_errors",
		.brief = "Transport errors of each RDMA port: their sum, then each counter",
		.details = "The sum has no error twice, no flush and no Ethernet drop.",
		.formula = "errors",
		.pmu = "rdma",
		.unit = "errors",
		.scale = 1,
		.kind = METRIC_RDMA_ERRORS,
	},
};

/* Each chip has its own dram_read_bw, so a name is taken only for the same chips. */
static bool names_clash(const struct metric *a, const struct metric *b)
{
	if (strcasecmp(a->name, b->name))
		return false;
	if (a->on_this_chip && b->on_this_chip)
		return true;
	return !strcmp(a->compat ?: "", b->compat ?: "");
}

/* The newest metric is a recorded one that was built in. It gets the place of today's. */
static int take_place(struct catalogue *catalogue, size_t index, struct error *error)
{
	void **items = catalogue->metrics.items, **newest = &items[catalogue->metrics.len - 1];
	struct metric *today = items[index];

	if (today->kind != METRIC_FORMULA)
		return error_input(error, EEXIST, "the recorded metrics redefine %s", today->name);
	items[index] = *newest;
	*newest = today;
	today->on_this_chip = false;
	return 0;
}

/* Compile the newest metric, and give it its name. */
static int admit(struct catalogue *catalogue, struct metric *metric, struct vec *warnings,
		 struct error *error)
{
	struct metric *other;
	int ret;

	ret = metric_compile(metric, catalogue->board->chip, error);
	if (ret)
		return ret;
	vec_for_each(other, &catalogue->metrics) {
		if (other == metric || !names_clash(metric, other))
			continue;
		if (!other->builtin && other->recorded == metric->recorded) {
			vec_add_text(warnings, "leaving out %s: the name is taken by %s",
				     metric->place, other->place);
			metric->replaced = true;
			return 0;
		}
		/* A new release may bring a name that a user's file has already: the file wins. */
		other->replaced = true;
		if (metric->builtin && metric->on_this_chip && other->on_this_chip)
			return take_place(catalogue, other_i, error);
	}
	return 0;
}

/* Takes over the caller's reference to @root. */
static int add_document(struct catalogue *catalogue, const struct document *document,
			struct json_object *root, struct vec *warnings, struct error *error)
{
	size_t i, count, most = document->recorded ? MAX_RECORDED : CATALOGUE_MAX_PER_FILE;
	const char *source = document->source;
	size_t events = 0;
	int ret;

	if (!json_object_is_type(root, json_type_array)) {
		json_object_put(root);
		return error_input(error, EINVAL,
				   "%s: expected a list of metrics, in square brackets", source);
	}
	vec_add(&catalogue->documents, root);
	count = json_object_array_length(root);
	if (count > most)
		return error_input(error, E2BIG, "%s: more than %zu metrics", source, most);

	for (i = 0; i < count; i++) {
		struct json_object *entry = json_object_array_get_idx(root, i);
		struct metric *metric;

		if (entry_is_event(entry)) {
			events++;
			continue;
		}
		metric = vec_add_new(&catalogue->metrics, sizeof(*metric));
		metric->builtin = document->builtin;
		metric->recorded = document->recorded;
		ret = metric_read(metric, source, i, entry, warnings, error) ?:
		      admit(catalogue, metric, warnings, error);
		if (ret)
			return ret;
	}
	if (events)
		vec_add_text(warnings,
			     "%s: passing over %zu event%s, as the kernel names the events",
			     source, events, plural(events));
	return 0;
}

static int add_builtin_file(struct catalogue *catalogue, const char *name, const char *text,
			    struct error *error)
{
	struct json_object *root;
	struct vec warnings = {};
	int ret;

	ret = jsonfile_parse(name, text, &root, error);
	if (ret)
		return ret;
	ret = add_document(catalogue, &(struct document){ name, true }, root, &warnings, error);
	/* The file is part of the program, so a doubtful key in it is a bug to be found at once. */
	if (!ret && warnings.len)
		ret = error_system(error, EINVAL, "%s", (char *)warnings.items[0]);
	vec_free_items(&warnings);
	return ret;
}

static int add_module_metric(struct catalogue *catalogue, const struct metric *definition,
			     struct error *error)
{
	const char *group = definition->kind == METRIC_IDLE_TIME ? "cpu" : METRIC_DEFAULT_GROUP;
	struct metric *metric = vec_add_new(&catalogue->metrics, sizeof(*metric));

	*metric = *definition;
	metric->builtin = true;
	metric->place = xstrdup(metric->name);
	vec_add_text(&metric->groups, "%s", group);
	vec_add_text(&metric->groups, "%s", metric->pmu);
	return admit(catalogue, metric, NULL, error);
}

int catalogue_init(struct catalogue *catalogue, const struct board *board, struct error *error)
{
	size_t i;
	int ret;

	*catalogue = (struct catalogue){ .board = board };
	ret = add_builtin_file(catalogue, "bf3.json", builtin_bf3, error);
	if (ret)
		return ret;
	ret = add_builtin_file(catalogue, "bf2.json", builtin_bf2, error);
	if (ret)
		return ret;
	ret = add_builtin_file(catalogue, "system.json", builtin_system, error);
	for (i = 0; !ret && i < ARRAY_SIZE(module_metrics); i++)
		ret = add_module_metric(catalogue, &module_metrics[i], error);
	return ret;
}

/*
 * Count a formula's terms with the metrics that it names written out, and those names too. One
 * that is too long or too deep gets its error when it is used, so the count may stop there.
 */
static size_t count_terms(const struct catalogue *catalogue, const struct metric **chain, int depth)
{
	const struct metric *metric = chain[depth], *other;
	size_t i, terms = 0;
	int outer;

	for (outer = 0; outer < depth; outer++)
		if (chain[outer] == metric)
			return 0;
	for (i = 0; i < metric->expr.len && terms <= CATALOGUE_MAX_TERMS; i++) {
		other = catalogue_follow(catalogue, metric, &metric->expr.steps[i]);
		terms++;
		if (other && depth < EXPR_MAX_DEPTH) {
			chain[depth + 1] = other;
			terms += count_terms(catalogue, chain, depth + 1);
		}
	}
	return terms;
}

/* Each formula has a limit, but a thousand short ones may all name one that is at its limit. */
static int check_terms(const struct catalogue *catalogue, struct error *error)
{
	const struct metric *chain[EXPR_MAX_DEPTH + 1], *metric;
	size_t terms = 0;

	vec_for_each(metric, &catalogue->metrics) {
		if ((metric->builtin && !metric->recorded) || !metric->on_this_chip)
			continue;
		chain[0] = metric;
		terms += count_terms(catalogue, chain, 0);
		if (terms > CATALOGUE_MAX_TERMS)
			return error_input(error, E2BIG,
					   "%s: the formulas up to here have more than %d terms, with the metrics that they name written out",
					   metric->place, CATALOGUE_MAX_TERMS);
	}
	return 0;
}

/*
 * As in perf, a formula sees another metric before its scale. A number beside that metric which
 * suits only the scaled value, as in "100 - llc_hit_rate" or "dram_bw > 40", is surely a mistake.
 */
static void check_scales(const struct catalogue *catalogue, const struct metric *metric,
			 struct vec *warnings)
{
	const struct expr_step *step = metric->expr.steps;
	const struct metric *other;
	double number;
	size_t i;

	for (i = 2; i < metric->expr.len; i++) {
		bool number_first = step[i - 2].op == EXPR_NUMBER;
		enum expr_op op = step[i].op;

		if (op != EXPR_ADD && op != EXPR_SUBTRACT && op != EXPR_LESS &&
		    op != EXPR_GREATER && op != EXPR_MIN && op != EXPR_MAX)
			continue;
		other = catalogue_follow(catalogue, metric, &step[i - 2 + number_first]);
		number = step[i - 1 - number_first].number;
		if (other && (other->scale > 1 ? number > 1 :
			      other->scale < 1 && number && number <= MAX_SCALED_NUMBER)) {
			vec_add_text(warnings,
				     "%s: a formula sees %s before its ScaleUnit, so %g there stands for %g %s",
				     metric->place, other->name, number, number * other->scale,
				     other->unit);
			return;
		}
	}
}

int catalogue_add_file(struct catalogue *catalogue, const char *path, struct vec *warnings,
		       struct error *error)
{
	size_t i, first = catalogue->metrics.len;
	const char *chip = catalogue->board->chip;
	const struct metric *metric = NULL;
	struct json_object *root;
	bool any = false;
	int ret;

	ret = jsonfile_read(path, &root, error) ?:
	      add_document(catalogue, &(struct document){ path }, root, warnings, error) ?:
	      check_terms(catalogue, error);
	for (i = first; !ret && i < catalogue->metrics.len; i++) {
		metric = catalogue->metrics.items[i];
		any |= metric->on_this_chip;
		if (metric->on_this_chip)
			check_scales(catalogue, metric, warnings);
	}
	if (metric && chip && !any)
		vec_add_text(warnings,
			     "leaving out %s: by their Compat, none of its metrics is for a %s",
			     path, chip);
	return ret;
}

void catalogue_save(const struct catalogue *catalogue, struct json_object *saved)
{
	struct json_object *builtin = json_put_array(saved, "builtin");
	struct json_object *own = json_put_array(saved, "own");
	const struct metric *metric;

	/* A built-in metric that the user has replaced still serves in other built-in formulas. */
	vec_for_each(metric, &catalogue->metrics)
		if (metric->entry && metric->on_this_chip && !metric->problem &&
		    (metric->builtin || !metric->replaced))
			json_put(metric->builtin ? builtin : own, NULL,
				 json_object_get(metric->entry));
}

static int add_recorded(struct catalogue *catalogue, struct json_object *saved, bool builtin,
			struct error *error)
{
	struct json_object *list = json_object_object_get(saved, builtin ? "builtin" : "own");
	struct document document = { "the recorded metrics", builtin, true };
	struct vec warnings = {};
	int ret;

	/* Unknown keys were pointed out when it was recorded, or else are of a later release. */
	ret = add_document(catalogue, &document, json_object_get(list), &warnings, error);
	vec_free_items(&warnings);
	return ret;
}

int catalogue_restore(struct catalogue *catalogue, const struct board *board,
		      struct json_object *saved, struct error *error)
{
	int ret;

	ret = catalogue_init(catalogue, board, error);
	if (!ret)
		ret = add_recorded(catalogue, saved, true, error);
	if (!ret)
		ret = add_recorded(catalogue, saved, false, error);
	return ret ?: check_terms(catalogue, error);
}

void catalogue_free(struct catalogue *catalogue)
{
	struct json_object *document;
	struct metric *metric;

	vec_for_each(metric, &catalogue->metrics)
		metric_free(metric);
	vec_free_items(&catalogue->metrics);
	vec_for_each(document, &catalogue->documents)
		json_object_put(document);
	vec_free(&catalogue->documents);
}

const struct metric *catalogue_find(const struct catalogue *catalogue, const char *name)
{
	const struct metric *metric;

	vec_for_each(metric, &catalogue->metrics)
		if (metric->on_this_chip && !metric->replaced && !strcasecmp(metric->name, name))
			return metric;
	return NULL;
}

const struct metric *catalogue_find_builtin(const struct catalogue *catalogue, const char *name)
{
	const struct metric *metric;

	vec_for_each(metric, &catalogue->metrics)
		if (metric->on_this_chip && metric->builtin && !strcasecmp(metric->name, name))
			return metric;
	return NULL;
}

const struct metric *catalogue_follow(const struct catalogue *catalogue, const struct metric *from,
				      const struct expr_step *step)
{
	if (step->op != EXPR_NAME)
		return NULL;
	/* A user's file may replace dram_read_bw, which must not change the built-in dram_bw. */
	if (from->builtin)
		return catalogue_find_builtin(catalogue, step->name);
	return catalogue_find(catalogue, step->name);
}
