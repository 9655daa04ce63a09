// SPDX-License-Identifier: GPL-2.0-only
/* The catalogue of metrics: built-in ones and the user's, in perf's pmu-events format. */
#include <ctype.h>
#include <math.h>
#include <regex.h>
#include <stdlib.h>
#include <string.h>

#include "lib/builtin.h"
#include "lib/jsonfile.h"
#include "lib/metric.h"
#include "lib/pmu.h"
#include "lib/metric_rows.h"

#define MAX_UNIT	16
#define MAX_COMPAT	64

static struct vec catalogue;

/* Any other key may be a typing error: a lost ScaleUnit would change the result. */
static const char *const known_keys[] = {
	"MetricName", "MetricExpr", "MetricGroup", "ScaleUnit", "BriefDescription",
	"PublicDescription", "Compat", "Unit", "Confidence",
	/* These mean something to perf alone. */
	"MetricConstraint", "MetricThreshold", "MetricgroupNoGroup", "DefaultMetricgroupName",
	"DefaultShowEvents", "AggregationMode", "PerPkg", "Deprecated",
};

static void check_member(const char *place, const char *key, struct json_object *value)
{
	size_t i = 0;

	while (i < ARRAY_SIZE(known_keys) && strcasecmp(key, known_keys[i]))
		i++;
	if (i == ARRAY_SIZE(known_keys))
		warning("%s: ignoring the unknown key '%.64s'", place, key);
	if (i == ARRAY_SIZE(known_keys) || !value)
		return;
	if (strcmp(key, known_keys[i]))
		die_usage("%s: '%s' must be spelled '%s'", place, key, known_keys[i]);
	if (!json_object_is_type(value, json_type_string))
		die_usage("%s: %s must be a string, in double quotes", place, key);
	if (strlen(json_object_get_string(value)) != (size_t)json_object_get_string_len(value))
		die_usage("%s: %s holds a NUL character", place, key);
}

/* An empty member counts as absent, as it does for perf. */
static const char *member(struct json_object *entry, const char *key)
{
	const char *text = jsonfile_text(entry, key);

	return text && *text ? format("%s", text) : NULL;
}

static bool is_name(const char *text)
{
	const char *end = text;

	while (*end > 0 && (isalnum(*end) || *end == '_' || *end == '.'))
		end++;
	return !*end && end - text <= METRIC_MAX_NAME && isalpha((unsigned char)*text);
}

static void parse_scale(struct metric *metric, const char *text)
{
	char *unit;

	metric->scale = strtod(text, &unit);
	if (!(metric->scale > 0 && isfinite(metric->scale)) || (*unit && strchr(",.", *unit)))
		die_usage("%s: ScaleUnit '%.64s' is not a positive number and a unit, like '%s'",
			  metric->place, text, "1e-9GB/s");
	metric->unit = unit + strspn(unit, " ");
	if (strlen(metric->unit) > MAX_UNIT)
		die_usage("%s: ScaleUnit's unit is longer than %d bytes", metric->place, MAX_UNIT);
}

static bool is_compatible(const struct metric *metric)
{
	const char *chip = pmus_chip();
	regmatch_t match;
	char cause[128];
	regex_t regex;
	bool found;
	int error;

	if (!metric->compat)
		return true;
	/* Repeat counts and back-references can take regcomp() and regexec() all but for ever. */
	if (strlen(metric->compat) > MAX_COMPAT || strpbrk(metric->compat, "{\\"))
		die_usage("%s: Compat may have %d characters, and no '{' or '\\'",
			  metric->place, MAX_COMPAT);
	error = regcomp(&regex, metric->compat, REG_EXTENDED | REG_ICASE);
	if (error) {
		regerror(error, &regex, cause, sizeof(cause));
		die_usage("%s: Compat: %s", metric->place, cause);
	}
	found = chip && !regexec(&regex, chip, 1, &match, 0) && !match.rm_so && !chip[match.rm_eo];
	regfree(&regex);
	return found;
}

static void add(struct metric *metric)
{
	struct expr_error error;
	struct metric *other;

	if (!expr_parse(metric->formula, &metric->expr, &error))
		die_usage("%s: MetricExpr, column %d: %s", metric->place, error.column,
			  error.cause);
	metric->on_this_chip = is_compatible(metric);

	vec_for_each(other, &catalogue) {
		if (strcasecmp(other->name, metric->name))
			continue;
		if (!(other->on_this_chip && metric->on_this_chip) &&
		    strcmp(other->compat ?: "", metric->compat ?: ""))
			continue;
		if (other->file)
			die_usage("%s: the name is taken by %s", metric->place, other->place);
		/* So that a new built-in metric never breaks a file that used the name first. */
		other->replaced = true;
	}
	vec_add(&catalogue, metric);
}

static void add_entry(const char *source, const char *file, size_t index,
		      struct json_object *entry)
{
	struct metric *metric = zalloc(sizeof(*metric));

	if (!json_object_is_type(entry, json_type_object))
		die_usage("%s: metric %zu: expected an object, in braces", source, index + 1);
	metric->file = file;
	metric->name = member(entry, "MetricName");
	metric->place = metric->name ?
			format("%s: metric %zu (%.64s)", source, index + 1, metric->name) :
			format("%s: metric %zu", source, index + 1);
	json_object_object_foreach(entry, key, value)
		check_member(metric->place, key, value);

	metric->formula = member(entry, "MetricExpr");
	if (!metric->name || !metric->formula)
		die_usage("%s: no %s", metric->place, metric->name ? "MetricExpr" : "MetricName");
	if (!is_name(metric->name))
		die_usage("%s: MetricName must be a letter, then up to %d of A-Z a-z 0-9 _ .",
			  metric->place, METRIC_MAX_NAME - 1);
	metric->brief = member(entry, "BriefDescription");
	metric->details = member(entry, "PublicDescription");
	metric->confidence = member(entry, "Confidence");
	metric->compat = member(entry, "Compat");
	metric->pmu = member(entry, "Unit");
	metric->groups = split_list(jsonfile_text(entry, "MetricGroup") ?: "", ';');
	parse_scale(metric, member(entry, "ScaleUnit") ?: "1");
	add(metric);
}

static void add_document(const char *source, const char *file, struct json_object *root)
{
	size_t i, count;

	if (!json_object_is_type(root, json_type_array))
		die_usage("%s: expected a list of metrics, in square brackets", source);
	count = json_object_array_length(root);
	if (count > METRIC_MAX_PER_FILE)
		die_usage("%s: more than %d metrics", source, METRIC_MAX_PER_FILE);
	for (i = 0; i < count; i++)
		add_entry(source, file, i, json_object_array_get_idx(root, i));
	json_object_put(root);
}

const struct vec *metrics(void)
{
	struct metric *metric;

	if (catalogue.len)
		return &catalogue;
	add_document("bf3.json", NULL, jsonfile_parse("bf3.json", builtin_bf3));
	add_document("bf2.json", NULL, jsonfile_parse("bf2.json", builtin_bf2));
	for (metric = system_metrics; metric->name; metric++) {
		metric->place = metric->name;
		vec_add(&metric->groups, METRIC_DEFAULT_GROUP);
		vec_add(&metric->groups, metric->pmu);
		add(metric);
	}
	return &catalogue;
}

void metrics_load(const char *path)
{
	metrics();
	add_document(path, path, jsonfile_read(path));
}

const struct metric *metric_find(const char *name, const struct metric *from)
{
	bool builtin_only = from && !from->file;
	const struct metric *metric;

	vec_for_each(metric, metrics())
		if (metric->on_this_chip && !strcasecmp(metric->name, name) &&
		    (builtin_only ? !metric->file : !metric->replaced))
			return metric;
	return NULL;
}

bool metric_matches(const struct metric *metric, const char *pattern)
{
	const char *group;

	vec_for_each(group, &metric->groups)
		if (matches(pattern, group))
			return true;
	return matches(pattern, metric->name);
}

bool metric_is_default(const struct metric *metric)
{
	return metric->file || metric_matches(metric, METRIC_DEFAULT_GROUP);
}
