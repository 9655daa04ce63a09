// SPDX-License-Identifier: GPL-2.0-only
/* The findings of bfpmu report: what the rules of data/advice.json make of a recording. */
#include "report/findings/rdma_rules.h"
#include "report/findings/traffic_rules.h"
#include "report/findings/trust_rules.h"

const char advice_caveat[] =
	"The thresholds of the findings are bfpmu's own, and have not been tried on a real card.";

/* What a rule's "Test" can be. */
static const struct test {
	const char *name;
	int (*apply)(struct rule *rule);
} tests[] = {
	{ "high", test_high },
	{ "fall", test_fall },
	{ "uneven", test_uneven },
	{ "errors_in_burst", test_errors_in_burst },
	{ "errors", test_errors },
	{ "estimate", test_estimate },
	{ "brief_estimate", test_brief_estimate },
	{ "uncounted", test_uncounted },
	{ "incident", test_incident },
	{ "lacking", test_lacking },
};

static int apply(struct rule *rule, struct error *error)
{
	const char *name = jsonfile_text(rule->entry, "Test");
	size_t i;

	for (i = 0; i < ARRAY_SIZE(tests); i++)
		if (!strcmp(tests[i].name, name))
			return tests[i].apply(rule);
	return error_system(error, EINVAL, "advice.json: there is no test '%s'", name);
}

int advise(const struct analysis *analysis, struct vec *advice, struct error *error)
{
	struct json_object *entries;
	size_t i;
	int ret;

	ret = jsonfile_parse("advice.json", builtin_advice, &entries, error);
	if (ret)
		return ret;
	for (i = 0; !ret && i < json_object_array_length(entries); i++) {
		struct rule rule = { json_object_array_get_idx(entries, i), analysis, advice };

		ret = apply(&rule, error);
	}
	json_object_put(entries);
	return ret;
}

void advice_free(struct vec *advice)
{
	struct advice *item;

	vec_for_each(item, advice) {
		free(item->rule);
		free(item->text);
		free(item->remedy);
	}
	vec_free_items(advice);
}
