// SPDX-License-Identifier: GPL-2.0-only
/* Two analysed recordings side by side, by metric and by region. */
#include <math.h>

#include "report/analysis.h"

#define NO_CHIP		"machine without counters"
#define STOPPED		\
	"Both commands were interrupted, so their times and totals are not compared."
#define NO_SPREAD	\
	"A single run shows no spread, so any change may be noise. Record both with -r 5 to tell."

const char *const side_names[NR_SIDES] = { "base", "new" };

/* A spread of no runs is a side without a value. */
static struct change change_between(const struct spread *base, const struct spread *other)
{
	struct change change = {
		.values = { spread_mean(base), spread_mean(other) },
		.spreads = { spread_percent(base), spread_percent(other) },
		.percent = NAN,
		.noise = spread_compare(base, other),
	};

	if (change.values[SIDE_NEW] == change.values[SIDE_BASE])
		change.percent = 0;
	else if (change.values[SIDE_BASE])
		change.percent = 100 * (change.values[SIDE_NEW] - change.values[SIDE_BASE]) /
				 fabsl(change.values[SIDE_BASE]);
	return change;
}

static void withhold(struct change *change)
{
	change->percent = NAN;
	change->noise = NOISE_UNKNOWN;
}

struct compared_row compare_pair(const struct comparison *comparison,
				 const struct compared_scope *scope, const struct pair *pair)
{
	struct mean means[NR_SIDES] = {};
	struct compared_row row = {};
	int side;

	for (side = 0; side < NR_SIDES; side++) {
		row.has[side] = pair->series[side] && (!scope->name || scope->regions[side]);
		if (row.has[side] && comparison->failed[side])
			means[side] = mean_of_failed_runs();
		else if (row.has[side])
			means[side] = series_result(comparison->sides[side], pair->series[side],
						    scope->regions[side]).mean;
		row.figures[side] = means[side].figure;
	}
	row.value = change_between(&means[SIDE_BASE].value, &means[SIDE_NEW].value);
	row.total = change_between(&means[SIDE_BASE].total, &means[SIDE_NEW].total);
	if (comparison->stopped) {
		withhold(&row.total);
		if (pair->either->row->is_count)
			withhold(&row.value);
	}
	return row;
}

/* Figures in different units cannot be compared, so each has a row of its own. */
static const struct series *find_twin(const struct analysis *analysis, const struct series *series)
{
	const struct series *twin = analysis_find(analysis, series->row->name, series->row->block);

	return twin && !strcmp(twin->row->rate_unit, series->row->rate_unit) ? twin : NULL;
}

static void add_pair(struct vec *pairs, const struct series *base, const struct series *other)
{
	struct pair *pair = vec_add_new(pairs, sizeof(*pair));

	*pair = (struct pair){ { base, other }, base ?: other };
}

/* With neither region, it is the whole. */
static void add_scope(struct comparison *comparison, const struct region *base,
		      const struct region *other)
{
	struct compared_scope *scope = vec_add_new(&comparison->scopes, sizeof(*scope));
	struct spread seconds[NR_SIDES] = {};
	int side;

	*scope = (struct compared_scope){ base ? base->name : other ? other->name : NULL,
					  { base, other } };
	for (side = 0; side < NR_SIDES; side++) {
		if (comparison->failed[side])
			continue;
		if (!scope->name)
			seconds[side] = comparison->sides[side]->run_seconds;
		else if (scope->regions[side] && scope->regions[side]->runs)
			seconds[side] = scope->regions[side]->seconds;
	}
	scope->seconds = change_between(&seconds[SIDE_BASE], &seconds[SIDE_NEW]);
	if (comparison->stopped)
		withhold(&scope->seconds);
}

static bool formulas_differ(const struct pair *pair)
{
	const struct row *base, *other;

	if (!pair->series[SIDE_BASE] || !pair->series[SIDE_NEW] || pair->either->parent)
		return false;
	base = pair->series[SIDE_BASE]->row;
	other = pair->series[SIDE_NEW]->row;
	if (base->kind != ROW_METRIC || other->kind != ROW_METRIC)
		return false;
	return strcmp(base->metric->formula, other->metric->formula) ||
	       base->metric->scale != other->metric->scale ||
	       strcmp(base->basis ?: "", other->basis ?: "");
}

/*
 * A command that ends early by a fault looks fast. But some are always stopped by a timeout or
 * Ctrl-C, so two that ended alike are compared, unless they crashed.
 */
static void judge_side(struct comparison *comparison, int side)
{
	const struct recording *recording = comparison->sides[side]->recording;
	int status = recording->status, other = comparison->sides[!side]->recording->status;

	comparison->failed[side] = *recording->command && status && !comparison->stopped &&
				   (status != other || status_is_crash(status));
	if (comparison->failed[side])
		vec_add_text(&comparison->notes,
			     "The run of the %s %s, so it is left out and nothing is compared.",
			     side_names[side], status_words(status));
}

static void add_notes(struct comparison *comparison)
{
	const struct analysis *base = comparison->sides[SIDE_BASE];
	const struct analysis *other = comparison->sides[SIDE_NEW];
	const char *base_chip = base->recording->board.chip ?: NO_CHIP;
	const char *other_chip = other->recording->board.chip ?: NO_CHIP;
	bool same_chip = !strcmp(base_chip, other_chip);
	struct vec *notes = &comparison->notes;
	const struct pair *pair;

	if (comparison->stopped)
		vec_add_text(notes, STOPPED);
	else if (base->recording->status > 0 && !comparison->failed[SIDE_BASE])
		vec_add_text(notes, "Both commands failed, with status %d.",
			     base->recording->status);
	if (!same_chip)
		vec_add_text(notes,
			     "The base is of a %s and the new of a %s, whose formulas differ.",
			     base_chip, other_chip);
	vec_for_each(pair, &comparison->pairs)
		if (same_chip && formulas_differ(pair))
			vec_add_text(notes, "%s is not worked out alike in the two recordings.",
				     pair->either->row->name);
	if ((base->run_seconds.runs < 2 || other->run_seconds.runs < 2) &&
	    !comparison->failed[SIDE_BASE] && !comparison->failed[SIDE_NEW])
		vec_add_text(notes, NO_SPREAD);
}

void compare_analyses(struct comparison *comparison, const struct analysis *base,
		      const struct analysis *other)
{
	const struct series *series;
	const struct region *region;

	comparison->sides[SIDE_BASE] = base;
	comparison->sides[SIDE_NEW] = other;
	comparison->stopped = status_is_interruption(base->recording->status) &&
			      status_is_interruption(other->recording->status);
	judge_side(comparison, SIDE_BASE);
	judge_side(comparison, SIDE_NEW);
	vec_for_each(series, &base->all)
		add_pair(&comparison->pairs, series, find_twin(other, series));
	vec_for_each(series, &other->all)
		if (!find_twin(base, series))
			add_pair(&comparison->pairs, NULL, series);
	add_scope(comparison, NULL, NULL);
	vec_for_each(region, &base->regions)
		add_scope(comparison, region, analysis_find_region(other, region->name));
	vec_for_each(region, &other->regions)
		if (!analysis_find_region(base, region->name))
			add_scope(comparison, NULL, region);
	add_notes(comparison);
}

void comparison_free(struct comparison *comparison)
{
	vec_free_items(&comparison->pairs);
	vec_free_items(&comparison->scopes);
	vec_free_items(&comparison->notes);
}
