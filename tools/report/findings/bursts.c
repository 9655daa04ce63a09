// SPDX-License-Identifier: GPL-2.0-only
/* The rule about a burst that no other rule has told of. */
#include "report/findings/internal.h"

#define HIGH_FACTOR	5
/* What takes more of the recording than this is a phase, and no surprise. */
#define LONGEST_PERCENT	25

static const struct rule burst_rule = {
	"burst",
	"To see what ran then, record with -g. 'bfpmu report --time' gives all figures for it.",
};

static const struct rule with_code = {
	"burst", "'bfpmu report --time' gives all figures for it.",
};

static bool is_told_of(const struct finder *finder, struct span when)
{
	const struct finding *finding;

	vec_for_each(finding, finder->findings)
		if (finding->when.start < when.end && when.start < finding->when.end &&
		    finding->when.end - finding->when.start < finder->analysis->seconds / 2)
			return true;
	return false;
}

static const char *blame(struct finder *finder, const struct burst *burst)
{
	struct ranking ranking = rank_code(finder->analysis, &burst->profile);
	const struct share *first = ranking.functions;

	if (!first->stands_out)
		return ranking.verdict ?: "";
	return vec_add_text(&finder->phrases,
			    "%s in %s had %.0f%% of the samples then, and %.0f%% at other times.",
			    first->function->name, first->function->process, first->there,
			    first->elsewhere);
}

void find_bursts(struct finder *finder)
{
	const struct analysis *analysis = finder->analysis;
	const char *height = "against none at most times", *code = "";
	const struct burst *burst;
	struct subject subject;

	vec_for_each(burst, &analysis->bursts)
		if (burst->peak >= HIGH_FACTOR * burst->usual &&
		    100 * (burst->when.end - burst->when.start) <
		    LONGEST_PERCENT * analysis->seconds)
			break;
	if (!burst || is_told_of(finder, burst->when))
		return;
	subject = (struct subject){ { analysis, .samples = burst->when }, burst->series };
	if (burst->usual)
		height = vec_add_text(&finder->phrases, "%.0f times the usual %s",
				      burst->peak / burst->usual,
				      in_unit(finder, burst->usual, burst->series));
	if (analysis->recording->stack_event)
		code = blame(finder, burst);
	say(finder, analysis->recording->stack_event ? &with_code : &burst_rule, &subject,
	    "%s had a burst %s: it reached %s, %s.%s%s", burst->series->row->name,
	    where(finder, &subject.scope), in_unit(finder, burst->peak, burst->series), height,
	    *code ? " " : "", code);
}
