// SPDX-License-Identifier: GPL-2.0-only
/* One entry of data/advice.json as it is applied to a recording, and the wording of a finding. */
#include <math.h>

#include "report/findings/rule.h"

double rule_number(const struct rule *rule, const char *key)
{
	struct json_object *number = json_object_object_get(rule->entry, key);

	return number ? json_object_get_double(number) : NAN;
}

const char *rule_name(const struct rule *rule, const char *key, size_t i)
{
	struct json_object *list = json_object_object_get(rule->entry, key);

	return list ? json_object_get_string(json_object_array_get_idx(list, i)) : NULL;
}

bool rule_excepts(const struct rule *rule, const char *name)
{
	const char *pattern;
	size_t i;

	for (i = 0; (pattern = rule_name(rule, "Except", i)); i++)
		if (glob_matches(pattern, name))
			return true;
	return false;
}

bool rule_has_named(const struct rule *rule, const char *name, const char *block)
{
	const struct advice *advice;

	vec_for_each(advice, rule->advice)
		if (name && !strcmp(advice->rule, name) && advice->block &&
		    !strcmp(advice->block, block))
			return true;
	return false;
}

static void print_value(FILE *file, double value, const struct series *series)
{
	if (!strcmp(series->unit, "%"))
		fprintf(file, "%.0f%%", value);
	else
		fprintf(file, "%.*f %s", fabs(value) < 10 ? 2 : 1, value, series->unit);
}

/* Those that were not recorded are left out. */
static void print_beside(FILE *file, const struct rule *rule, const struct scope *scope)
{
	size_t i, printed = 0;
	const char *name;

	for (i = 0; (name = rule_name(rule, "Beside", i)); i++) {
		const struct series *series = analysis_find(rule->analysis, name, ALL_BLOCKS);
		double mean = series ? scope_mean(scope, series) : NAN;

		if (isnan(mean))
			continue;
		fputs(printed++ ? " and " : " Meanwhile ", file);
		fprintf(file, "%s was ", name);
		print_value(file, mean, series);
	}
	if (printed)
		fputc('.', file);
}

/* If *@text starts with @place, move past it. */
static bool take(const char **text, const char *place)
{
	if (strncmp(*text, place, strlen(place)))
		return false;
	*text += strlen(place);
	return true;
}

/* In one pass, so that braces in a user's name stay as they are. */
static char *fill_in(const struct rule *rule, const struct facts *facts, const char *where)
{
	const char *text = jsonfile_text(rule->entry, "Says");
	char *result = NULL;
	size_t size;
	FILE *file = open_memstream(&result, &size);

	if (!file)
		return NULL;
	while (*text) {
		if (take(&text, "{where}"))
			fputs(where, file);
		else if (take(&text, "{beside}"))
			print_beside(file, rule, &facts->scope);
		else if (facts->series && take(&text, "{metric}"))
			fputs(facts->series->row->name, file);
		else if (facts->series && take(&text, "{value}"))
			print_value(file, facts->value, facts->series);
		else if (facts->series && take(&text, "{reference}"))
			print_value(file, facts->reference, facts->series);
		else if (take(&text, "{share}"))
			fprintf(file, "%.0f%%", 100 * facts->share);
		else if (take(&text, "{count}"))
			fprintf(file, "%.0f", facts->count);
		else if (take(&text, "{total}"))
			fprintf(file, "%.0f", facts->total);
		else if (take(&text, "{s}"))
			fputs(round(facts->total) == 1 ? "" : "s", file);
		else if (facts->block && take(&text, "{block}"))
			fputs(facts->block, file);
		else if (facts->detail && take(&text, "{detail}"))
			fputs(facts->detail, file);
		else
			fputc(*text++, file);
	}
	if (!fclose(file))
		return result;
	free(result);
	return NULL;
}

int rule_say(struct rule *rule, const struct facts *facts)
{
	const struct region *region = scope_region(&facts->scope);
	struct span span = scope_span(&facts->scope);
	struct advice *advice;
	char *where;

	if (rule->found == RULE_MAX_FINDINGS)
		return 0;
	rule->found++;
	advice = vec_add_new(rule->advice, sizeof(*advice));
	where = scope_describe(&facts->scope);
	*advice = (struct advice){
		.rule = xstrdup(jsonfile_text(rule->entry, "Name")),
		.text = where ? fill_in(rule, facts, where) : NULL,
		.remedy = xstrdup(jsonfile_text(rule->entry, "Try")),
		.metric = facts->series ? facts->series->row->name : NULL,
		.block = facts->block,
		.region = region ? region->name : NULL,
		.start = span.start,
		.end = span.end,
	};
	free(where);
	return advice->rule && advice->text && advice->remedy ? 0 : -ENOMEM;
}
