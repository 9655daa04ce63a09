// SPDX-License-Identifier: GPL-2.0-only
/* Two analysed recordings side by side, by metric and by region. */
#include <math.h>

#include "report/comparison.h"

#define NO_CHIP		"machine without counters"
#define NO_SPREAD	\
	"A single run shows no spread, so any change may be noise. Record both with -r 5 to tell."

/* NULL is a side without a value. */
static struct change change_between(const struct spread *base, const struct spread *other)
{
	const struct spread none = {};
	struct change change;

	base = base ?: &none;
	other = other ?: &none;
	change = (struct change){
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

static void add_row(struct compared_scope *scope, const struct compared_row *pair)
{
	struct compared_row *row = vec_add_new(&scope->rows, sizeof(*row));
	const struct spread *values[NR_SIDES] = {}, *totals[NR_SIDES] = {};
	int side;

	*row = *pair;
	for (side = 0; side < NR_SIDES; side++) {
		if (!row->series[side] || (scope->name && !scope->regions[side]))
			continue;
		row->figures[side] = series_figure(row->series[side], scope->regions[side]);
		values[side] = &row->figures[side]->spread;
		totals[side] = &row->figures[side]->total_spread;
	}
	row->value = change_between(values[SIDE_BASE], values[SIDE_NEW]);
	row->total = change_between(totals[SIDE_BASE], totals[SIDE_NEW]);
}

/* Figures in different units cannot be compared, so each has a row of its own. */
static const struct series *find_twin(const struct analysis *analysis, const struct series *series)
{
	const struct series *twin = analysis_find(analysis, series->row->name, series->row->block);

	return twin && !strcmp(twin->unit, series->unit) ? twin : NULL;
}

static void add_pair(struct vec *pairs, const struct series *base, const struct series *other)
{
	struct compared_row *pair = vec_add_new(pairs, sizeof(*pair));

	*pair = (struct compared_row){ .series = { base, other }, .either = base ?: other };
}

static void pair_series(const struct analysis *base, const struct analysis *other, struct vec *pairs)
{
	const struct series *series;

	vec_for_each(series, &base->all)
		add_pair(pairs, series, find_twin(other, series));
	vec_for_each(series, &other->all)
		if (!find_twin(base, series))
			add_pair(pairs, NULL, series);
}

/* With neither region, it is the whole. */
static void add_scope(struct comparison *comparison, const struct vec *pairs,
		      const struct region *base, const struct region *other)
{
	struct compared_scope *scope = vec_add_new(&comparison->scopes, sizeof(*scope));
	const struct compared_row *pair;

	scope->regions[SIDE_BASE] = base;
	scope->regions[SIDE_NEW] = other;
	if (base || other) {
		scope->name = base ? base->name : other->name;
		scope->seconds = change_between(base ? &base->seconds : NULL,
						other ? &other->seconds : NULL);
	} else {
		scope->seconds = change_between(&comparison->sides[SIDE_BASE]->run_seconds,
						&comparison->sides[SIDE_NEW]->run_seconds);
	}
	vec_for_each(pair, pairs)
		add_row(scope, pair);
}

static void add_scopes(struct comparison *comparison, const struct vec *pairs)
{
	const struct analysis *base = comparison->sides[SIDE_BASE];
	const struct analysis *other = comparison->sides[SIDE_NEW];
	const struct region *region;

	add_scope(comparison, pairs, NULL, NULL);
	vec_for_each(region, &base->regions)
		add_scope(comparison, pairs, region, analysis_find_region(other, region->name));
	vec_for_each(region, &other->regions)
		if (!analysis_find_region(base, region->name))
			add_scope(comparison, pairs, NULL, region);
}

static bool formulas_differ(const struct compared_row *pair)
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

static int add_notes(struct comparison *comparison, const struct vec *pairs)
{
	const struct analysis *base = comparison->sides[SIDE_BASE];
	const struct analysis *other = comparison->sides[SIDE_NEW];
	const char *base_chip = base->recording->board.chip ?: NO_CHIP;
	const char *other_chip = other->recording->board.chip ?: NO_CHIP;
	bool same_chip = !strcmp(base_chip, other_chip);
	struct vec *notes = &comparison->notes;
	const struct compared_row *pair;

	if (!same_chip)
		vec_add_text(notes, "The base is of a %s and the new of a %s, whose formulas differ.",
			     base_chip, other_chip);
	vec_for_each(pair, pairs)
		if (same_chip && formulas_differ(pair))
			vec_add_text(notes, "%s is not worked out alike in the two recordings.",
				     pair->either->row->name);
	if ((base->run_seconds.runs < 2 || other->run_seconds.runs < 2) &&
	    !vec_add_text(notes, NO_SPREAD))
		return -ENOMEM;
	return 0;
}

int compare_analyses(struct comparison *comparison, const struct analysis *base,
		     const struct analysis *other)
{
	struct vec pairs = {};

	comparison->sides[SIDE_BASE] = base;
	comparison->sides[SIDE_NEW] = other;
	pair_series(base, other, &pairs);
	add_scopes(comparison, &pairs);
	add_notes(comparison, &pairs);
	vec_free_items(&pairs);
	return 0;
}

void comparison_free(struct comparison *comparison)
{
	struct compared_scope *scope;

	vec_for_each(scope, &comparison->scopes)
		vec_free_items(&scope->rows);
	vec_free_items(&comparison->scopes);
	vec_free_items(&comparison->notes);
}
