// SPDX-License-Identifier: GPL-2.0-only
/* One metric, and its entry in a file of perf's pmu-events format. */
#include <ctype.h>
#include <math.h>
#include <regex.h>

#include "metric/metric.h"

#define MAX_UNIT		64
#define MAX_COMPAT		64
#define MAX_ANCHORS		6
#define MAX_REPEATED_GROUP	20

#define BAD_NAME	"MetricName must be a letter, then up to %d of A-Z a-z 0-9 _ ."
#define IN_ANOTHER_FILE	\
	"ArchStdEvent takes the rest of it from another of perf's files; write it out, with a MetricName"

static const char *const known_keys[] = {
	"MetricName", "MetricExpr", "MetricGroup", "ScaleUnit", "BriefDescription",
	"PublicDescription", "Compat", "Unit", "Confidence", "ArchStdEvent",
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

/* perf spells the events of ArchStdEvent in capitals, and the metrics not. */
bool entry_is_event(struct json_object *entry)
{
	const char *standard = member(entry, "ArchStdEvent");

	if (member(entry, "MetricName") || member(entry, "MetricExpr"))
		return false;
	return member(entry, "EventName") || (standard && isupper((unsigned char)*standard));
}

int metric_read(struct metric *metric, const char *source, size_t index,
		struct json_object *entry, struct vec *warnings, struct error *error)
{
	int ret;

	if (!json_object_is_type(entry, json_type_object))
		return error_input(error, EINVAL, "%s: metric %zu: expected an object, in braces",
				   source, index + 1);
	metric->entry = entry;
	metric->name = member(entry, "MetricName") ?: member(entry, "ArchStdEvent");
	metric->place = place_of(source, index, metric->name);
	json_object_object_foreach(entry, key, value) {
		ret = check_member(metric->place, key, value, warnings, error);
		if (ret)
			return ret;
	}

	metric->formula = member(entry, "MetricExpr");
	if (metric->name && !member(entry, "MetricName"))
		metric->problem = xstrdup(IN_ANOTHER_FILE);
	else if (!metric->name || !metric->formula)
		return error_input(error, EINVAL, "%s: no %s", metric->place,
				   metric->name ? "MetricExpr" : "MetricName");
	else if (!is_name(metric->name))
		metric->problem = xasprintf(BAD_NAME, METRIC_MAX_NAME - 1);
	metric->brief = member(entry, "BriefDescription");
	metric->details = member(entry, "PublicDescription");
	metric->confidence = member(entry, "Confidence");
	metric->compat = member(entry, "Compat");
	metric->pmu = member(entry, "Unit");
	parse_list(member(entry, "MetricGroup") ?: "", ';', &metric->groups);
	return parse_scale(metric, member(entry, "ScaleUnit") ?: "1", error);
}

/*
 * regcomp() has no limit of its own, and takes hours for a dozen characters that repeat a repeat
 * or an anchor. The name of a chip needs none of that.
 */
static bool is_cheap(const char *pattern)
{
	bool repeats_group = strstr(pattern, ")*") || strstr(pattern, ")+");
	size_t i, anchors = 0;

	for (i = 0; pattern[i]; i++) {
		anchors += pattern[i] == '$' ||
			   (pattern[i] == '^' && (!i || pattern[i - 1] != '['));
		if (i && strchr("*+", pattern[i]) && strchr("*+?", pattern[i - 1]))
			return false;
	}
	return !strpbrk(pattern, "{\\") && i <= (repeats_group ? MAX_REPEATED_GROUP : MAX_COMPAT) &&
	       anchors <= (repeats_group ? 0 : MAX_ANCHORS);
}

static int match_chip(struct metric *metric, const char *chip, struct error *error)
{
	regmatch_t match;
	char cause[128];
	regex_t regex;
	int ret;

	if (!is_cheap(metric->compat))
		return error_input(error, EINVAL,
				   "%s: Compat may have %d characters, %d of '^' and '$', no '{' or '\\' and no repeated repeat; with ')*' or ')+', %d characters and no '^' or '$'",
				   metric->place, MAX_COMPAT, MAX_ANCHORS, MAX_REPEATED_GROUP);
	ret = regcomp(&regex, metric->compat, REG_EXTENDED | REG_ICASE);
	if (ret) {
		regerror(ret, &regex, cause, sizeof(cause));
		return error_input(error, EINVAL, "%s: Compat: %s", metric->place, cause);
	}
	metric->on_this_chip = chip && !regexec(&regex, chip, 1, &match, 0) && !match.rm_so &&
			       !chip[match.rm_eo];
	regfree(&regex);
	return 0;
}

int metric_compile(struct metric *metric, const char *chip, struct error *error)
{
	struct expr_error syntax;

	if (!metric->problem && expr_parse(metric->formula, &metric->expr, &syntax)) {
		metric->problem = xasprintf("MetricExpr, column %d: %s", syntax.column,
					    syntax.cause);
		if (!syntax.unsupported)
			return error_input(error, EINVAL, "%s: %s", metric->place, metric->problem);
	}
	/* A recording has only the metrics of its chip. */
	metric->on_this_chip = true;
	return metric->compat && !metric->recorded ? match_chip(metric, chip, error) : 0;
}

void metric_free(struct metric *metric)
{
	expr_free(&metric->expr);
	vec_free_items(&metric->groups);
	free(metric->problem);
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
