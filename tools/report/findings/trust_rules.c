// SPDX-License-Identifier: GPL-2.0-only
/* The tests of rules about what weakens the figures. */
#include <math.h>

#include "report/findings/trust_rules.h"

#define MAX_NAMES	3
#define NAMES_SIZE	512
/* The kernel's times for an event that was never put off still differ a little. */
#define EXACT		0.99

/* A list for a sentence, such as "a, b, c and 4 more". All zeroes is an empty one. */
struct names {
	const char *first[MAX_NAMES];
	size_t len;
	char text[NAMES_SIZE];
};

static void names_add(struct names *names, const char *name)
{
	if (names->len < MAX_NAMES)
		names->first[names->len] = name;
	names->len++;
}

static const char *names_text(struct names *names)
{
	char *end = names->text;
	size_t i;

	for (i = 0; i < names->len && i < MAX_NAMES; i++)
		end += sprintf(end, "%s%.*s", !i ? "" : i + 1 < names->len ? ", " : " and ",
			       NAMES_SIZE / (MAX_NAMES + 1), names->first[i]);
	if (names->len > MAX_NAMES)
		sprintf(end, " and %zu more", names->len - MAX_NAMES);
	return names->text;
}

/* Name the figures whose events had more than @least of the time, and no more than @most. */
static int say_counted(struct rule *rule, struct scope scope, double least, double most)
{
	struct facts facts = { scope, .share = 1 };
	const struct series *series;
	struct names names = {};

	vec_for_each(series, &rule->analysis->series) {
		const struct reading *reading = &series_figure(series, scope.region)->reading;

		/* A figure whose blocks are all missing has another rule. */
		if (!(reading->counted > least && reading->counted <= most) ||
		    (reading->marks && !reading->counted))
			continue;
		names_add(&names, series->row->name);
		if (reading->counted < facts.share) {
			facts.share = reading->counted;
			facts.series = series;
		}
	}
	facts.detail = names_text(&names);
	return names.len ? rule_say(rule, &facts) : 0;
}

int test_estimate(struct rule *rule)
{
	return say_counted(rule, (struct scope){ rule->analysis }, 0, rule_number(rule, "Share"));
}

int test_uncounted(struct rule *rule)
{
	return say_counted(rule, (struct scope){ rule->analysis }, -1, 0);
}

int test_brief_estimate(struct rule *rule)
{
	const struct analysis *analysis = rule->analysis;
	double seconds = rule_number(rule, "Seconds");
	const struct region *region;
	int ret = 0;

	if (analysis->seconds < seconds)
		return say_counted(rule, (struct scope){ analysis }, 0, EXACT);
	/* The report has a note of its own for a region that is too short for the interval. */
	vec_for_each(region, &analysis->regions)
		if (!ret && !rule->found && !region->too_short &&
		    region->seconds.mean * analysis->runs.len < seconds)
			ret = say_counted(rule, (struct scope){ analysis, region }, 0, EXACT);
	return ret;
}

/* One finding for all the blocks, as a single cause often strikes many. */
int test_incident(struct rule *rule)
{
	const struct analysis *analysis = rule->analysis;
	bool *steps = xcalloc(analysis->axis.len + 1, sizeof(*steps));
	struct facts facts = { scope_of_steps(analysis, steps) };
	const char *kind = jsonfile_text(rule->entry, "Incident");
	const struct trouble *trouble;
	struct names blocks = {};
	int ret;

	vec_for_each(trouble, &analysis->troubles) {
		if (strcmp(incident_kinds[trouble->kind].name, kind))
			continue;
		names_add(&blocks, pmu_label(trouble->pmu));
		scope_flag_spans(&analysis->axis, &trouble->spans, steps, true);
		facts.total += trouble->count;
	}
	facts.block = blocks.len == 1 ? blocks.first[0] : NULL;
	facts.detail = names_text(&blocks);
	if (!scope_seconds(&facts.scope))
		facts.scope = (struct scope){ analysis };
	ret = blocks.len ? rule_say(rule, &facts) : 0;
	free(steps);
	return ret;
}

int test_lacking(struct rule *rule)
{
	struct facts facts = { { rule->analysis } };
	const struct block_health *block;
	struct names blocks = {};

	vec_for_each(block, &rule->analysis->recording->measurement.health.blocks) {
		const char *const *marks = block->marks[WINDOW_TOTAL];

		if ((marks[MARK_MISSING] || marks[MARK_STILL]) &&
		    !rule_excepts(rule, block->pmu->block))
			names_add(&blocks, block->pmu->block);
	}
	facts.block = blocks.len == 1 ? blocks.first[0] : NULL;
	facts.detail = names_text(&blocks);
	facts.total = blocks.len;
	return blocks.len ? rule_say(rule, &facts) : 0;
}
