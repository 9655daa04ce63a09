// SPDX-License-Identifier: GPL-2.0-only
/* The rules about a sweep, which hold the hit rate against the user's own result. */
#include <math.h>

#include "report/findings/internal.h"

#define HARMLESS_POINTS	15
#define MAX_TURNS	4

static const struct rule cache_cliff = {
	"cliff",
	"The data in flight probably outgrows the cache there. Stay at that value or before it, or cap the buffers.",
};

static const struct rule other_cliff = {
	"cliff", "Stay at that value or before it, and look into the metrics that turned.",
};

static const struct rule harmless = {
	"harmless_fall",
	"The cache is not the limit of this program, so a better hit rate would gain nothing.",
};

static const char *describe_turns(struct finder *finder, const struct cliff *cliff)
{
	const char *text = "";
	const struct turn *turn;

	vec_for_each(turn, &cliff->turns)
		if (turn_i < MAX_TURNS)
			text = vec_add_text(&finder->phrases, "%s%s %s %s from %s to %s", text,
					    turn_i ? ";" : "Meanwhile", turn->series->row->name,
					    turn->after < turn->before ? "fell" : "rose",
					    in_unit(finder, turn->before, turn->series),
					    in_unit(finder, turn->after, turn->series));
	return *text ? text : "No recorded metric turned there";
}

static void tell_cliff(struct finder *finder, const struct cliff *cliff, const struct series *hits)
{
	const char *name = finder->analysis->recording->sweep.name;
	const struct turn *first = vec_at(&cliff->turns, 0);
	bool is_cache = first && first->series == hits && first->after < first->before;

	say(finder, is_cache ? &cache_cliff : &other_cliff,
	    &(struct subject){ { finder->analysis }, first ? first->series : NULL },
	    "The cliff is at %s=%s. At %s the %s is %.4Lg, %.1f%% worse than its best of %.4Lg at %s. %s.",
	    name, cliff->last->value, cliff->fallen->value, cliff->result,
	    cliff->fallen->result.mean,
	    percent_worse(cliff, cliff->fallen, cliff->best), cliff->best->result.mean,
	    cliff->best->value, describe_turns(finder, cliff));
}

static double hit_rate(const struct sweep_point *point, const struct series *hits)
{
	return point && point->result.runs ? point->means[hits->index].figure.value : NAN;
}

static void judge_fall(struct finder *finder, const struct cliff *cliff, const struct series *hits)
{
	const struct sweep_point *point, *highest = NULL, *from = NULL, *to = NULL;
	double fall = HARMLESS_POINTS;

	vec_for_each(point, &finder->analysis->points) {
		if (!isnan(hit_rate(point, hits)) &&
		    !(hit_rate(point, hits) <= hit_rate(highest, hits)))
			highest = point;
		if (hit_rate(highest, hits) - hit_rate(point, hits) >= fall &&
		    percent_worse(cliff, point, cliff->best) <= CLIFF_PERCENT) {
			fall = hit_rate(highest, hits) - hit_rate(point, hits);
			from = highest;
			to = point;
		}
	}
	if (to)
		say(finder, &harmless, &(struct subject){ { finder->analysis }, hits },
		    "The last-level cache's hit rate fell from %s at %s=%s to %s at %s, and that cost nothing: the %s is within %d%% of its best there.",
		    in_unit(finder, hit_rate(from, hits), hits),
		    finder->analysis->recording->sweep.name, from->value,
		    in_unit(finder, hit_rate(to, hits), hits), to->value, cliff->result,
		    CLIFF_PERCENT);
}

void find_in_sweep(struct finder *finder)
{
	const struct series *hits = analysis_find(finder->analysis, "llc_hit_rate", ALL_BLOCKS);
	struct cliff cliff = find_cliff(finder->analysis);

	if (cliff.fallen)
		tell_cliff(finder, &cliff, hits);
	else if (cliff.best && hits)
		judge_fall(finder, &cliff, hits);
	vec_free_items(&cliff.turns);
}
