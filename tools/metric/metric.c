// SPDX-License-Identifier: GPL-2.0-only
/* One metric, and its entry in a file of perf's pmu-events format. */
#include <ctype.h>
#include <math.h>

#include "metric/internal.h"

#define MAX_UNIT	16

static const char *const known_keys[] = {
	"MetricName", "MetricExpr", "MetricGroup", "ScaleUnit", "BriefDescription",
	"PublicDescription", "Compat", "Unit", "Confidence",
	/* These mean something to perf alone. */
	"MetricConstraint", "MetricThreshold", "MetricgroupNoGroup", "DefaultMetricgroupName",
	"DefaultShowEvents", "AggregationMode", "PerPkg", "Deprecated",
};

static const char *known_key(const char *key)
{
	size_t i;

	for (i = 0; i < ARRAY_SIZE(known_keys); i++)
		if (!strcasecmp(key, known_keys[i]))
			return known_keys[i];
	return NULL;
}

static int check_member(const char *place, const char *key, struct json_object *value,
			struct vec *warnings, struct error *error)
{
	const char *known = known_key(key);

	/* It may be a typing error, and a ScaleUnit that was lost so would change the result. */
	if (!known)
		vec_add_text(warnings, "%s: ignoring the unknown key '%.64s'", place, key);
	if (!known || !value)
		return 0;
	if (strcmp(key, known))
		return error_input(error, EINVAL, "%s: '%s' must be spelled '%s'", place, key,
				   known);
	if (!json_object_is_type(value, json_type_string))
		return error_input(error, EINVAL, "%s: %s must be a string, in double quotes",
				   place, key);
	if (strlen(json_object_get_string(value)) != (size_t)json_object_get_string_len(value))
		return error_input(error, EINVAL, "%s: %s holds a NUL character", place, key);
	return 0;
}

/* An empty member counts as absent, as it does for perf. */
static const char *member(struct json_object *entry, const char *key)
{
	const char *text = jsonfile_text(entry, key);

	return text && *text ? text : NULL;
}

static bool is_name(const char *text)
{
	const char *end = text;

	while (*end > 0 && (isalnum(*end) || *end == '_' || *end == '.'))
		end++;
	return !*end && end - text <= METRIC_MAX_NAME && isalpha((unsigned char)*text);
}

static int parse_scale(struct metric *metric, const char *text, struct error *error)
{
	char *unit;

	metric->scale = strtod(text, &unit);
	if (!(metric->scale > 0 && isfinite(metric->scale)) || (*unit && strchr(",.", *unit)))
		return error_input(error, EINVAL,
				   "%s: ScaleUnit '%.64s' is not a positive number and a unit, like '1e-9GB/s'",
				   metric->place, text);
	metric->unit = unit + strspn(unit, " ");
	if (strlen(metric->unit) > MAX_UNIT)
		return error_input(error, EINVAL, "%s: ScaleUnit's unit is longer than %d bytes",
				   metric->place, MAX_UNIT);
	return 0;
}

static char *place_of(const char *source, size_t index, const char *name)
{
	if (name)
		return xasprintf("%s: metric %zu (%.64s)", source, index + 1, name);
	return xasprintf("%s: metric %zu", source, index + 1);
}

int metric_read(struct metric *metric, const char *source, size_t index,
		struct json_object *entry, struct vec *warnings, struct error *error)
{
	int ret;

	if (!json_object_is_type(entry, json_type_object))
		return error_input(error, EINVAL, "%s: metric %zu: expected an object, in braces",
				   source, index + 1);
	metric->entry = entry;
	metric->name = member(entry, "MetricName");
	metric->place = place_of(source, index, metric->name);
	json_object_object_foreach(entry, key, value) {
		ret = check_member(metric->place, key, value, warnings, error);
		if (ret)
			return ret;
	}

	metric->formula = member(entry, "MetricExpr");
	if (!metric->name || !metric->formula)
		return error_input(error, EINVAL, "%s: no %s", metric->place,
				   metric->name ? "MetricExpr" : "MetricName");
	if (!is_name(metric->name))
		return error_input(error, EINVAL,
				   "%s: MetricName must be a letter, then up to %d of A-Z a-z 0-9 _ .",
				   metric->place, METRIC_MAX_NAME - 1);
	metric->brief = member(entry, "BriefDescription");
	metric->details = member(entry, "PublicDescription");
	metric->confidence = member(entry, "Confidence");
	metric->compat = member(entry, "Compat");
	metric->pmu = member(entry, "Unit");
	parse_list(member(entry, "MetricGroup") ?: "", ';', &metric->groups);
	return parse_scale(metric, member(entry, "ScaleUnit") ?: "1", error);
}

int metric_compile(struct metric *metric, const char *chip, struct error *error)
{
	struct expr_error syntax;
	int ret;

	ret = expr_parse(metric->formula, &metric->expr, &syntax);
	if (ret == -EINVAL)
		return error_input(error, EINVAL, "%s: MetricExpr, column %d: %s", metric->place,
				   syntax.column, syntax.cause);
	if (ret)
		return ret;
	metric->on_this_chip = true;
	if (metric->compat)
		ret = compat_match(metric->compat, chip, &metric->on_this_chip, error);
	if (ret == -EINVAL)
		return error_input(error, EINVAL, "%s: %s", metric->place, error->message);
	return ret;
}

void metric_free(struct metric *metric)
{
	expr_free(&metric->expr);
	vec_free_items(&metric->groups);
	free(metric->place);
}

bool metric_matches(const struct metric *metric, const char *pattern)
{
	const char *group;

	vec_for_each(group, &metric->groups)
		if (glob_matches(pattern, group))
			return true;
	return glob_matches(pattern, metric->name);
}

bool metric_is_default(const struct metric *metric)
{
	return !metric->builtin || metric_matches(metric, METRIC_DEFAULT_GROUP);
}

/* The built-in formulas over the chip's blocks all name their type, as perf requires. */
bool metric_is_optional(const struct metric *metric)
{
	return metric->builtin && (metric->kind != METRIC_FORMULA || !metric->pmu);
}
