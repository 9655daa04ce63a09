// SPDX-License-Identifier: GPL-2.0-only
/* The wording of a finding. */
#include <math.h>

#include "report/findings/internal.h"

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
	return keep(finder, vec_name_some(names));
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
