// SPDX-License-Identifier: GPL-2.0-only
/*
 * Two analysed recordings side by side, by metric and by region.
 *
 * A report has dozens of changes, and if each were tested alone, some would pass by chance in most
 * reports. So the tests of a family are controlled together, by Benjamini and Hochberg's method.
 */
#include <math.h>

#include "report/analysis.h"

#define NO_CHIP		"machine without counters"
#define STOPPED		\
	"Both commands were interrupted, so their times and totals are not compared."
#define NO_SPREAD	\
	"A single run shows no spread, so any change may be noise. Record both with -r 5 to tell."

/* Very steady runs make any drift significant, so a change must also reach this share. */
#define NOISE_FLOOR	0.01

/* How often each family may have a false change if nothing has changed. */
static const double false_alarms[NR_FAMILIES] = { 0.01, 0.0025, 0.001 };

const char *const side_names[NR_SIDES] = { "base", "new" };

/* A spread of no runs is a side without a value. The floor is a share of @size. */
static struct change change_between(const struct spread *base, const struct spread *other,
				    double size)
{
	struct change change = {
		.values = { spread_mean(base), spread_mean(other) },
		.spreads = { spread_percent(base), spread_percent(other) },
		.percent = NAN,
		.chance = spread_chance(base, other),
	};

	if (change.chance < 1 && fabsl(other->mean - base->mean) < NOISE_FLOOR * fabs(size))
		change.chance = 1;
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
	change->chance = NAN;
}

static void judge(struct change *change, double chance, double limit)
{
	change->noise = isnan(chance) ? NOISE_UNKNOWN :
			chance <= limit ? NOISE_BEYOND : NOISE_WITHIN;
}

static enum family family_of(const struct compared_scope *scope, const struct series *series)
{
	enum row_kind kind = series ? series->row->kind : ROW_METRIC;

	if (series && series->parent)
		return FAMILY_PARTS;
	return !scope->name && (kind == ROW_METRIC || kind == ROW_EVENT || kind == ROW_WORK ||
				kind == ROW_PER_WORK) ? FAMILY_MAIN : FAMILY_DETAILS;
}

/* The value of a count, or of a total for each unit of work, grows with the background too. */
static bool is_total(const struct row *row)
{
	return row->is_count || row->per;
}

static const struct change *judged_total(const struct compared_row *compared, const struct row *row)
{
	if (!isnan(compared->net_total.values[SIDE_BASE] + compared->net_total.values[SIDE_NEW]))
		return &compared->net_total;
	return is_total(row) ? &compared->value : &compared->total;
}

struct compared_row compare_pair(const struct comparison *comparison,
				 const struct compared_scope *scope, const struct pair *pair)
{
	double limit = comparison->limits[family_of(scope, pair->either)];
	struct mean means[NR_SIDES] = {}, *base = &means[SIDE_BASE], *other = &means[SIDE_NEW];
	const struct row *of = pair->either->row;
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
	row.value = change_between(&base->value, &other->value, base->value.mean);
	row.total = change_between(&base->total, &other->total, base->total.mean);
	row.net_total = change_between(&base->net_total, &other->net_total,
				       is_total(of) ? base->value.mean : base->total.mean);
	if (base->net_total.mean < 0)
		row.net_total.percent = NAN;
	if (comparison->stopped && !of->per) {
		withhold(&row.total);
		withhold(&row.net_total);
		if (of->is_count)
			withhold(&row.value);
	}
	judge(&row.value, (is_total(of) ? judged_total(&row, of) : &row.value)->chance, limit);
	judge(&row.total, of->total_unit ? judged_total(&row, of)->chance : NAN, limit);
	judge(&row.net_total, row.net_total.chance, limit);
	return row;
}

/* The tests of a family: how many there are, and the chances of those that might pass. */
struct tests {
	size_t all, len;
	double *chances;
};

/* A figure that is the same in every run of both sides cannot raise a false alarm. */
static void add_test(struct tests *families, enum family family, const struct change *change)
{
	struct tests *tests = &families[family];

	if (isnan(change->chance) ||
	    (!change->percent && !change->spreads[SIDE_BASE] && !change->spreads[SIDE_NEW]))
		return;
	tests->all++;
	if (change->chance > false_alarms[family])
		return;
	tests->chances = xgrow(tests->chances, tests->len, sizeof(*tests->chances));
	tests->chances[tests->len++] = change->chance;
}

static void add_tests(const struct comparison *comparison, const struct compared_scope *scope,
		      bool parts, struct tests *families)
{
	const struct pair *pair;

	add_test(families, family_of(scope, NULL), &scope->seconds);
	vec_for_each(pair, &comparison->pairs) {
		const struct series *series = pair->either;
		struct compared_row row;

		if ((series->parent && !parts) || pair_is_quiet(pair))
			continue;
		row = compare_pair(comparison, scope, pair);
		if (!is_total(series->row))
			add_test(families, family_of(scope, series), &row.value);
		add_test(families, family_of(scope, series), judged_total(&row, series->row));
	}
}

static void set_limits(struct comparison *comparison, bool parts)
{
	struct tests families[NR_FAMILIES] = {}, *tests;
	struct compared_scope *scope;
	int family;

	if (comparison->sides[SIDE_BASE]->run_seconds.runs > 1)
		vec_for_each(scope, &comparison->scopes)
			add_tests(comparison, scope, parts, families);
	for (family = 0; family < NR_FAMILIES; family++) {
		tests = &families[family];
		sort_numbers(tests->chances, tests->len);
		while (tests->len &&
		       tests->chances[tests->len - 1] * tests->all >
		       false_alarms[family] * tests->len)
			tests->len--;
		comparison->limits[family] = tests->len ? tests->chances[tests->len - 1] : 0;
		free(tests->chances);
	}
	vec_for_each(scope, &comparison->scopes)
		judge(&scope->seconds, scope->seconds.chance,
		      comparison->limits[family_of(scope, NULL)]);
}

bool pair_is_quiet(const struct pair *pair)
{
	const struct series *other = pair->series[SIDE_NEW];

	return pair->either->quiet && (!other || other->quiet);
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
	scope->seconds = change_between(&seconds[SIDE_BASE], &seconds[SIDE_NEW],
					seconds[SIDE_BASE].mean);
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
	if (!base->backgrounds.len != !other->backgrounds.len)
		vec_add_text(notes,
			     "Only the %s has a background, so none is taken off the totals.",
			     side_names[!base->backgrounds.len]);
	if ((base->run_seconds.runs < 2 || other->run_seconds.runs < 2) &&
	    !comparison->failed[SIDE_BASE] && !comparison->failed[SIDE_NEW])
		vec_add_text(notes, NO_SPREAD);
}

void compare_analyses(struct comparison *comparison, const struct analysis *base,
		      const struct analysis *other, bool parts)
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
	set_limits(comparison, parts);
	add_notes(comparison);
}

void comparison_free(struct comparison *comparison)
{
	vec_free_items(&comparison->pairs);
	vec_free_items(&comparison->scopes);
	vec_free_items(&comparison->notes);
}
