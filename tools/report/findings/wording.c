// SPDX-License-Identifier: GPL-2.0-only
/* The wording of a finding. */
#include <math.h>

#include "report/findings/internal.h"

#define MAX_NAMES	3

static const char *keep(struct finder *finder, char *phrase)
{
	vec_add(&finder->phrases, phrase);
	return phrase;
}

const char *where(struct finder *finder, const struct scope *scope)
{
	return keep(finder, scope_describe(scope));
}

const char *in_unit(struct finder *finder, double value, const struct series *series)
{
	const char *unit = series->row->rate_unit;

	if (!strcmp(unit, "%"))
		return vec_add_text(&finder->phrases, "%.0f%%", value);
	return vec_add_text(&finder->phrases, "%.*f %s", fabs(value) < 10 ? 2 : 1, value, unit);
}

const char *some_of(struct finder *finder, const struct vec *names)
{
	struct text text;
	size_t i;

	text_open(&text);
	for (i = 0; i < names->len && i < MAX_NAMES; i++)
		fprintf(text.file, "%s%.128s", !i ? "" : i + 1 < names->len ? ", " : " and ",
			(char *)names->items[i]);
	if (names->len > MAX_NAMES)
		fprintf(text.file, " and %zu more", names->len - MAX_NAMES);
	return keep(finder, text_close(&text));
}

size_t said(const struct finder *finder, const struct rule *rule, const char *block)
{
	const struct finding *finding;
	size_t count = 0;

	vec_for_each(finding, finder->findings)
		count += finding->rule == rule->name &&
			 (!block || !strcmp(finding->block ?: "", block));
	return count;
}

void say(struct finder *finder, const struct rule *rule, const struct subject *subject,
	 const char *fmt, ...)
{
	const struct region *region;
	struct finding *finding;
	const char *text;
	va_list args;

	if (said(finder, rule, NULL) == RULE_MAX_FINDINGS)
		return;
	va_start(args, fmt);
	text = keep(finder, xvasprintf(fmt, args));
	va_end(args);
	region = scope_region(&subject->scope);
	finding = vec_add_new(finder->findings, sizeof(*finding) + strlen(text) + 1);
	*finding = (struct finding){
		rule->name, rule->remedy, subject->series ? subject->series->row->name : NULL,
		subject->block, region ? region->name : NULL, scope_span(&subject->scope),
	};
	strcpy(finding->text, text);
}
