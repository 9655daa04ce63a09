// SPDX-License-Identifier: GPL-2.0-only
/* The rules about a sweep, which hold the hit rate against the user's own result. */
#include <math.h>

#include "report/findings/internal.h"

#define HARMLESS_POINTS	15
#define MAX_SHIFTS	4

static const struct rule cache_cliff = {
	"cliff",
	"The data in flight probably outgrows the cache there. Stay at that value or before it, or cap the buffers.",
};

static const struct rule other_cliff = {
	"cliff", "Stay at that value or before it, and look into the metrics that changed.",
};

static const struct rule harmless = {
	"harmless_fall",
	"The cache is not the limit of this program, so a better hit rate would gain nothing.",
};

static const char *describe_shifts(struct finder *finder, const struct cliff *cliff)
{
	const char *text = "";
	const struct shift *shift;

	vec_for_each(shift, &cliff->shifts)
		if (shift_i < MAX_SHIFTS)
			text = vec_add_text(&finder->phrases, "%s%s %s %s from %s to %s", text,
					    shift_i ? ";" : "Meanwhile", shift->series->row->name,
					    shift->after < shift->before ? "fell" : "rose",
					    in_unit(finder, shift->before, shift->series),
					    in_unit(finder, shift->after, shift->series));
	return *text ? text : "No recorded metric changed there";
}

static void tell_cliff(struct finder *finder, const struct cliff *cliff, const struct series *hits)
{
	const char *name = finder->analysis->recording->sweep.name;
	const struct shift *first = vec_at(&cliff->shifts, 0);
	bool is_cache = first && first->series == hits && first->after < first->before;

	say(finder, is_cache ? &cache_cliff : &other_cliff,
	    &(struct subject){ { finder->analysis }, first ? first->series : NULL },
	    "The cliff is at %s=%s. At %s the %s is %.4Lg, %.1f%% worse than its best of %.4Lg at %s. %s.",
	    name, cliff->last->value, cliff->fallen->value, cliff->result,
	    cliff->fallen->result.mean,
	    percent_worse(cliff, cliff->fallen, cliff->best), cliff->best->result.mean,
	    cliff->best->value, describe_shifts(finder, cliff));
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
	vec_free_items(&cliff.shifts);
}
