// SPDX-License-Identifier: GPL-2.0-only
/* All the metrics that are known: the built-in ones, and those of the user's files. */
#include <errno.h>
#include <string.h>

#include "lib/builtin.h"
#include "lib/catalogue.h"
#include "lib/jsonfile.h"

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
		.name = "rdma_errors",
		.brief = "Transport errors of each RDMA port: their sum, then each counter",
		.details = "One fault can move several counters, so the sum is only an alarm.",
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

/* Compile the newest metric, and give it its name. */
static int admit(struct catalogue *catalogue, struct metric *metric, struct error *error)
{
	struct metric *other;
	int ret;

	ret = metric_compile(metric, catalogue->board->chip, error);
	if (ret)
		return ret;
	vec_for_each(other, &catalogue->metrics) {
		if (other == metric || !names_clash(metric, other))
			continue;
		if (!other->builtin)
			return error_input(error, EEXIST, "%s: the name is taken by %s",
					   metric->place, other->place);
		/* A new release may bring a name that a user's file has already: the file wins. */
		other->replaced = true;
	}
	return 0;
}

/* Takes over the caller's reference to @root. */
static int add_document(struct catalogue *catalogue, const char *source, bool builtin,
			struct json_object *root, struct vec *warnings, struct error *error)
{
	size_t i, count;
	int ret;

	if (!json_object_is_type(root, json_type_array)) {
		json_object_put(root);
		return error_input(error, EINVAL,
				   "%s: expected a list of metrics, in square brackets", source);
	}
	if (vec_add(&catalogue->documents, root)) {
		json_object_put(root);
		return -ENOMEM;
	}
	count = json_object_array_length(root);
	if (count > CATALOGUE_MAX_PER_FILE)
		return error_input(error, E2BIG, "%s: more than %d metrics", source,
				   CATALOGUE_MAX_PER_FILE);

	for (i = 0; i < count; i++) {
		struct metric *metric = vec_add_new(&catalogue->metrics, sizeof(*metric));

		if (!metric)
			return -ENOMEM;
		metric->builtin = builtin;
		ret = metric_read(metric, source, i, json_object_array_get_idx(root, i), warnings,
				  error);
		if (ret)
			return ret;
		ret = admit(catalogue, metric, error);
		if (ret)
			return ret;
	}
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
	ret = add_document(catalogue, name, true, root, &warnings, error);
	/* The file is part of the program, so a doubtful key in it is a bug to be found at once. */
	if (!ret && warnings.len)
		ret = error_system(error, EINVAL, "%s", (char *)warnings.items[0]);
	vec_free_items(&warnings);
	return ret;
}

static int add_module_metric(struct catalogue *catalogue, const struct metric *definition,
			     struct error *error)
{
	struct metric *metric = vec_add_new(&catalogue->metrics, sizeof(*metric));

	if (!metric)
		return -ENOMEM;
	*metric = *definition;
	metric->builtin = true;
	metric->place = strdup(metric->name);
	if (!metric->place || !vec_add_text(&metric->groups, METRIC_DEFAULT_GROUP) ||
	    !vec_add_text(&metric->groups, "%s", metric->pmu))
		return -ENOMEM;
	return admit(catalogue, metric, error);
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
	for (i = 0; !ret && i < ARRAY_SIZE(module_metrics); i++)
		ret = add_module_metric(catalogue, &module_metrics[i], error);
	return ret;
}

int catalogue_add_file(struct catalogue *catalogue, const char *path, struct vec *warnings,
		       struct error *error)
{
	struct json_object *root;
	int ret;

	ret = jsonfile_read(path, &root, error);
	if (ret)
		return ret;
	return add_document(catalogue, path, false, root, warnings, error);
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
