// SPDX-License-Identifier: GPL-2.0-only
/* The tests of rules about a metric's level, and the search for where one holds. */
#include <math.h>

#include "report/findings/traffic_rules.h"

/* Stretches that are each too brief for a rule still count if they fill this much of the time. */
#define OFTEN			0.1
/* Two blocks take their turns at different moments, so their estimates differ over less. */
#define ESTIMATES_AGREE_SECONDS	2
#define EXACT			0.99
/* Ten steps of 0.01 s must pass for 0.1 s. */
#define ROUNDING		0.000001

/* Whether a rule holds for the series and the scope of @facts. It fills in the other facts. */
typedef bool holds_fn(const struct rule *rule, struct facts *facts);

static bool lasts(const struct rule *rule, double seconds)
{
	return seconds + ROUNDING >= rule_number(rule, "Seconds");
}

/* Flag the regions in which it holds, but not those around one of them. */
static void flag_regions(const struct rule *rule, holds_fn *holds, struct facts facts, bool *flags)
{
	const struct vec *regions = &rule->analysis->regions;
	const struct region *region, *outer, *other;

	/* A region comes after those around it, as it began later. */
	vec_for_each(region, regions) {
		facts.scope = (struct scope){ rule->analysis, region };
		if (region->too_short || !lasts(rule, region->seconds.mean) || !holds(rule, &facts))
			continue;
		flags[region_i] = true;
		for (outer = region->parent; outer; outer = outer->parent)
			vec_for_each(other, regions)
				flags[other_i] &= other != outer;
	}
}

static const struct region *take_longest(const struct vec *regions, bool *flags)
{
	const struct region *region, *longest = NULL;
	size_t index = 0;

	vec_for_each(region, regions) {
		if (flags[region_i] && (!longest || region->seconds.mean > longest->seconds.mean)) {
			longest = region;
			index = region_i;
		}
	}
	flags[index] = false;
	return longest;
}

static int say_if_it_holds(struct rule *rule, holds_fn *holds, struct facts facts,
			   struct scope scope)
{
	facts.scope = scope;
	return holds(rule, &facts) ? rule_say(rule, &facts) : 0;
}

static bool steps_suffice(const struct rule *rule, const struct scope *scope)
{
	struct span longest = scope_span(scope);
	double seconds = scope_seconds(scope);

	return lasts(rule, longest.end - longest.start) ||
	       (lasts(rule, seconds) && seconds >= OFTEN * rule->analysis->seconds);
}

/* Name the regions in which it holds, then the times that those leave, or else the whole. */
static int search(struct rule *rule, holds_fn *holds, struct facts facts)
{
	const struct analysis *analysis = rule->analysis;
	bool *steps = xcalloc(analysis->axis.len + analysis->regions.len + 1, sizeof(*steps));
	struct scope rest = scope_of_steps(analysis, steps), whole = { analysis };
	size_t step, before = rule->found;
	const struct region *region;
	bool *regions;
	int ret = 0;

	regions = steps + analysis->axis.len;
	for (step = 0; step < analysis->axis.len; step++) {
		facts.scope = scope_of_step(analysis, step);
		steps[step] = holds(rule, &facts);
	}
	flag_regions(rule, holds, facts, regions);
	/* One finding is kept for the rest. */
	while (!ret && rule->found - before < RULE_MAX_FINDINGS - 1 &&
	       (region = take_longest(&analysis->regions, regions))) {
		ret = say_if_it_holds(rule, holds, facts, (struct scope){ analysis, region });
		scope_flag_spans(&analysis->axis, &region->spans, steps, false);
	}
	if (!ret && steps_suffice(rule, &rest))
		ret = say_if_it_holds(rule, holds, facts, rest);
	if (!ret && rule->found == before && lasts(rule, analysis->seconds))
		ret = say_if_it_holds(rule, holds, facts, whole);
	free(steps);
	return ret;
}

static int search_metrics(struct rule *rule, holds_fn *holds)
{
	const char *name;
	int ret = 0;
	size_t i;

	for (i = 0; !ret && (name = rule_name(rule, "Metrics", i)); i++) {
		struct facts facts = { .series = analysis_find(rule->analysis, name, ALL_BLOCKS) };

		if (facts.series)
			ret = search(rule, holds, facts);
	}
	return ret;
}

static bool is_high(const struct rule *rule, struct facts *facts)
{
	facts->value = scope_mean(&facts->scope, facts->series);
	return facts->value >= rule_number(rule, "Level");
}

int test_high(struct rule *rule)
{
	return search_metrics(rule, is_high);
}

static bool has_fallen(const struct rule *rule, struct facts *facts)
{
	const struct series *load = analysis_find(rule->analysis,
						  jsonfile_text(rule->entry, "While"), ALL_BLOCKS);

	facts->value = scope_mean(&facts->scope, facts->series);
	facts->reference = facts->series->p90;
	/* A ratio swings widely on an idle chip, and without the load that cannot be ruled out. */
	return load && scope_mean(&facts->scope, load) >= rule_number(rule, "Floor") &&
	       facts->value < rule_number(rule, "Level") &&
	       facts->reference - facts->value >= rule_number(rule, "Drop");
}

int test_fall(struct rule *rule)
{
	return search_metrics(rule, has_fallen);
}

static bool is_uneven(const struct rule *rule, struct facts *facts)
{
	bool brief = scope_seconds(&facts->scope) < ESTIMATES_AGREE_SECONDS;
	const struct series *part;
	double sum = 0;

	facts->value = scope_mean(&facts->scope, facts->series);
	facts->total = 0;
	vec_for_each(part, &facts->series->parent->parts) {
		double mean = scope_mean(&facts->scope, part);

		/* A block that is missing or stands still is no peer. */
		if (isnan(mean))
			continue;
		if (brief && scope_counted(&facts->scope, part) < EXACT)
			return false;
		if (part != facts->series) {
			sum += mean;
			facts->total++;
		}
	}
	if (!facts->total)
		return false;
	facts->reference = sum / facts->total;
	return facts->value >= rule_number(rule, "Floor") &&
	       facts->value >= rule_number(rule, "Factor") * facts->reference;
}

int test_uneven(struct rule *rule)
{
	const char *name, *own = jsonfile_text(rule->entry, "Name");
	const struct series *series, *part;
	int ret = 0;
	size_t i;

	for (i = 0; (name = rule_name(rule, "Metrics", i)); i++) {
		series = analysis_find(rule->analysis, name, ALL_BLOCKS);
		if (!series)
			continue;
		vec_for_each(part, &series->parts) {
			struct facts facts = { .series = part, .block = part->row->block };

			/* A block that is busy with reads is often so with writes too. */
			if (!ret && !rule_has_named(rule, own, facts.block))
				ret = search(rule, is_uneven, facts);
		}
	}
	return ret;
}
