// SPDX-License-Identifier: GPL-2.0-only
/* The rules about a metric's level, and the search for where one holds. */
#include <math.h>

#include "report/findings/internal.h"

#define LEAST_SECONDS		0.1
#define NEAR_PEAK_PERCENT	70
#define NEAR_REACHED_PERCENT	80
#define LOW_HIT_PERCENT		25
#define HIT_DROP_POINTS		15
#define DRAM_RISE_FACTOR	1.2
/* A ratio swings widely on an idle chip, and so does one block against the others. */
#define LEAST_GB_S		1
#define UNEVEN_FACTOR		2

/* Stretches that are each too brief for a rule still count if they fill this much of the time. */
#define OFTEN			0.1
/* Two blocks are multiplexed out of step, so their estimates differ over less. */
#define ESTIMATES_AGREE_SECONDS	2
/* Ten steps of 0.01 s must pass for 0.1 s. */
#define ROUNDING		0.000001

struct level_rule {
	struct rule rule;
	bool (*holds)(const struct subject *subject);
	void (*tell)(struct finder *finder, const struct rule *rule, const struct subject *subject);
};

static bool lasts(double seconds)
{
	return seconds + ROUNDING >= LEAST_SECONDS;
}

/* Flag the regions in which it holds, but not those around one of them. */
static void flag_regions(const struct level_rule *rule, struct subject subject, bool *flags)
{
	const struct analysis *analysis = subject.scope.analysis;
	const struct region *region, *outer;

	/* A region comes after those around it, as it began later. */
	vec_for_each(region, &analysis->regions) {
		subject.scope = (struct scope){ analysis, region };
		if (region->too_short || !lasts(scope_seconds(&subject.scope)) ||
		    !rule->holds(&subject))
			continue;
		flags[region_i] = true;
		for (outer = region->parent; outer; outer = outer->parent)
			flags[outer->index] = false;
	}
}

static const struct region *take_longest(const struct vec *regions, bool *flags)
{
	const struct region *region, *longest = NULL;

	vec_for_each(region, regions)
		if (flags[region_i] && (!longest || region->seconds.mean > longest->seconds.mean))
			longest = region;
	if (longest)
		flags[longest->index] = false;
	return longest;
}

/* Returns whether it does. */
static bool tell_if_it_holds(struct finder *finder, const struct level_rule *rule,
			     struct subject subject, struct scope scope)
{
	subject.scope = scope;
	if (!rule->holds(&subject))
		return false;
	rule->tell(finder, &rule->rule, &subject);
	return true;
}

static bool steps_suffice(const struct scope *scope)
{
	struct span longest = scope_span(scope);
	double seconds = scope_seconds(scope);

	return lasts(longest.end - longest.start) ||
	       (lasts(seconds) && seconds >= OFTEN * scope->analysis->seconds);
}

/* Name the regions in which it holds, then the times that those leave, or else the whole. */
static void search(struct finder *finder, const struct level_rule *rule,
		   const struct series *series)
{
	const struct analysis *analysis = finder->analysis;
	bool *steps = xcalloc(analysis->axis.len + analysis->regions.len, sizeof(*steps));
	struct subject subject = { .series = series };
	struct scope rest = scope_of_steps(analysis, steps);
	bool *regions = steps + analysis->axis.len;
	const struct region *region;
	size_t step, found = 0;

	subject.block = series->parent ? series->row->block : NULL;
	for (step = 0; step < analysis->axis.len; step++) {
		subject.scope = scope_of_step(analysis, step);
		steps[step] = rule->holds(&subject);
	}
	flag_regions(rule, subject, regions);
	/* One finding is kept for the rest. */
	while (found < RULE_MAX_FINDINGS - 1 &&
	       (region = take_longest(&analysis->regions, regions))) {
		found += tell_if_it_holds(finder, rule, subject,
					  (struct scope){ analysis, region });
		scope_flag_spans(&analysis->axis, &region->spans, steps, false);
	}
	if (steps_suffice(&rest))
		found += tell_if_it_holds(finder, rule, subject, rest);
	if (!found && lasts(analysis->seconds))
		tell_if_it_holds(finder, rule, subject, (struct scope){ analysis });
	free(steps);
}

static double own_mean(const struct subject *subject)
{
	return scope_mean(&subject->scope, subject->series);
}

/* NaN if that metric was not recorded. */
static double other_mean(const struct subject *subject, const char *name)
{
	const struct series *series = analysis_find(subject->scope.analysis, name, ALL_BLOCKS);

	return series ? scope_mean(&subject->scope, series) : NAN;
}

/* A sentence about other metrics, of which @second may be NULL. Empty if they have no value. */
static const char *meanwhile(struct finder *finder, const struct subject *subject,
			     const char *first, const char *second)
{
	const char *text = "", **name, *names[] = { first, second, NULL };

	for (name = names; *name; name++)
		if (!isnan(other_mean(subject, *name)))
			text = vec_add_text(&finder->phrases, "%s %s %s was %s", text,
					    *text ? "and" : "Meanwhile", *name,
					    in_unit(finder, other_mean(subject, *name),
						    analysis_find(finder->analysis, *name,
								  ALL_BLOCKS)));
	return *text ? vec_add_text(&finder->phrases, "%s.", text) : "";
}

static bool is_of_reached(const struct subject *subject)
{
	const struct board *board = &subject->scope.analysis->recording->board;

	return subject->series->row->basis == board->reached.basis;
}

static double near_peak_percent(const struct subject *subject)
{
	return is_of_reached(subject) ? NEAR_REACHED_PERCENT : NEAR_PEAK_PERCENT;
}

static bool is_near_peak(const struct subject *subject)
{
	return own_mean(subject) >= near_peak_percent(subject);
}

static void tell_near_peak(struct finder *finder, const struct rule *rule,
			   const struct subject *subject)
{
	say(finder, rule, subject, "DRAM traffic was %s of the card's %speak %s.%s",
	    in_unit(finder, own_mean(subject), subject->series),
	    is_of_reached(subject) ? "measured " : "", where(finder, &subject->scope),
	    meanwhile(finder, subject, "dram_read_bw", "dram_write_bw"));
}

static const struct level_rule near_peak = {
	{
		"dram_near_peak",
		"More threads will not help here, so move fewer bytes: make fewer passes over the data, work on it in pieces that fit the cache, and avoid copies.",
	},
	is_near_peak, tell_near_peak,
};

/* In a long recording, the mean of a step hides a stretch that is shorter than it. */
static void search_near_peak(struct finder *finder, const struct series *series)
{
	struct subject subject = { { finder->analysis }, series };

	search(finder, &near_peak, series);
	if (said(finder, &near_peak.rule, NULL))
		return;
	subject.scope.samples = kept_longest(series, near_peak_percent(&subject));
	if (lasts(subject.scope.samples.end - subject.scope.samples.start))
		tell_near_peak(finder, &near_peak.rule, &subject);
}

static bool has_fallen(const struct subject *subject)
{
	const struct series *dram =
		analysis_find(subject->scope.analysis, "dram_read_bw", ALL_BLOCKS);

	return subject->series->p90 - own_mean(subject) >= HIT_DROP_POINTS &&
	       other_mean(subject, "llc_read_bw") >= LEAST_GB_S &&
	       !(dram && scope_mean(&subject->scope, dram) < DRAM_RISE_FACTOR * dram->p10);
}

static void tell_fall(struct finder *finder, const struct rule *rule, const struct subject *subject)
{
	say(finder, rule, subject,
	    "The last-level cache's hit rate fell to %s %s, against %s at other times.%s",
	    in_unit(finder, own_mean(subject), subject->series), where(finder, &subject->scope),
	    in_unit(finder, subject->series->p90, subject->series),
	    meanwhile(finder, subject, "dram_read_bw", NULL));
}

static const struct level_rule hit_rate_falls = {
	{
		"hit_rate_falls",
		"The data in use there probably outgrows the cache, which need not make the program slower. If that part is slow, keep the fields that a loop reads together and apart from the rest, or finish with one piece of the data before the next.",
	},
	has_fallen, tell_fall,
};

static void judge_low_hit_rate(struct finder *finder, const struct series *series)
{
	static const struct rule low = {
		"hit_rate_low",
		"The data passes through the cache without being used again, which need not make the program slower. To find out, sweep its size with 'bfpmu record -L', and see whether your result moves with the hit rate.",
	};
	struct subject subject = { { finder->analysis }, series };

	if (series->p90 < LOW_HIT_PERCENT && other_mean(&subject, "llc_read_bw") >= LEAST_GB_S &&
	    !isnan(own_mean(&subject)) && lasts(finder->analysis->seconds))
		say(finder, &low, &subject, "The last-level cache's hit rate was only %s %s.%s",
		    in_unit(finder, own_mean(&subject), series), where(finder, &subject.scope),
		    meanwhile(finder, &subject, "dram_read_bw", NULL));
}

/* NaN if there is no other block, or if they cannot be compared. */
static double mean_of_peers(const struct subject *subject)
{
	bool brief = scope_seconds(&subject->scope) < ESTIMATES_AGREE_SECONDS;
	const struct series *part;
	double sum = 0, peers = 0;

	vec_for_each(part, &subject->series->parent->parts) {
		double mean = scope_mean(&subject->scope, part);

		/* A block that is missing or stands still is no peer. */
		if (isnan(mean))
			continue;
		if (brief && scope_counted(&subject->scope, part) < EXACT)
			return NAN;
		if (part != subject->series) {
			sum += mean;
			peers++;
		}
	}
	return peers ? sum / peers : NAN;
}

static bool is_uneven(const struct subject *subject)
{
	double own = own_mean(subject);

	return own >= LEAST_GB_S && own >= UNEVEN_FACTOR * mean_of_peers(subject);
}

static void tell_uneven(struct finder *finder, const struct rule *rule,
			const struct subject *subject)
{
	say(finder, rule, subject,
	    "%s was far busier than its peers %s: its %s was %s, against %s for each of the others on average.",
	    subject->block, where(finder, &subject->scope), subject->series->row->name,
	    in_unit(finder, own_mean(subject), subject->series),
	    in_unit(finder, mean_of_peers(subject), subject->series));
}

static const struct level_rule uneven = {
	{
		"uneven_blocks",
		"Addresses choose the block, so look for a few hot lines, such as a shared lock, counter or ring index, or for a stride that is a large power of two. Give each thread its own copy, or pad the stride.",
	},
	is_uneven, tell_uneven,
};

void find_traffic(struct finder *finder)
{
	static const char *const by_block[] = {
		"dram_read_bw", "dram_write_bw", "llc_read_bw", "llc_write_bw",
	};
	const struct analysis *analysis = finder->analysis;
	const struct series *series, *part;
	size_t i;

	/* If the peak is too low, so that one share is impossible, all the others are wrong too. */
	series = analysis_find(analysis, "dram_saturation", ALL_BLOCKS) ?:
		 analysis_find(analysis, "dram_utilization", ALL_BLOCKS);
	if (series && !(series->whole.mean.figure.doubts & BIT(DOUBT_IMPOSSIBLE)))
		search_near_peak(finder, series);
	series = analysis_find(analysis, "llc_hit_rate", ALL_BLOCKS);
	/* A sweep has rules of its own, which know what a fall has cost. */
	if (series && !analysis->points.len) {
		search(finder, &hit_rate_falls, series);
		judge_low_hit_rate(finder, series);
	}
	for (i = 0; i < ARRAY_SIZE(by_block); i++) {
		series = analysis_find(analysis, by_block[i], ALL_BLOCKS);
		if (!series)
			continue;
		/* A block that is busy with reads is often so with writes too. */
		vec_for_each(part, &series->parts)
			if (!said(finder, &uneven.rule, part->row->block))
				search(finder, &uneven, part);
	}
}
