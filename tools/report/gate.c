// SPDX-License-Identifier: GPL-2.0-only
/* The conditions of --fail-if. One that cannot be judged fails, or a broken run would pass. */
#include <float.h>
#include <math.h>

#include "report/analysis.h"

#define TIME	"time"
#define FELL	"the background fell during the run, so %s is not known"
/* A multiplexed count is an estimate, and a good one over a whole run. All else is suspect. */
#define SUSPECT	(~BIT(DOUBT_ESTIMATED))

struct trial {
	const struct condition *condition;
	const struct analysis *analysis;
	const struct comparison *comparison;
	const char *block;
	struct vec facts;	/* words for each term */
};

void gate_check_conditions(const struct vec *conditions, size_t recordings)
{
	const struct condition *condition;
	const struct expr_step *term;

	vec_for_each(condition, conditions)
		vec_for_each(term, &condition->terms)
			if (term->op == EXPR_CHANGE && recordings < NR_SIDES)
				die_usage("'%s': a change takes two recordings", condition->text);
}

static __printf(2, 3) double unknown(struct trial *trial, const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	vec_add(&trial->facts, xvasprintf(fmt, args));
	va_end(args);
	return NAN;
}

static double suspect(struct trial *trial, const char *name, const struct figure *figure)
{
	char *words = figure_words(figure, NULL);

	unknown(trial, "%s %s %s", name, isnan(figure->value) ? "has no value" : "is suspect",
		words);
	free(words);
	return NAN;
}

static bool is_sound(const struct figure *figure)
{
	return !isnan(figure->value) && !(figure->doubts & SUSPECT);
}

static const char *block_words(const struct series *series)
{
	return series && strcmp(series->row->block, ALL_BLOCKS) ? series->row->block : "";
}

/* @series is NULL for the time. A total is less the background, where that was measured. */
static double level_of(struct trial *trial, const char *name, const struct series *series,
		       const struct region *region, bool is_total)
{
	const struct spread *seconds = region ? &region->seconds : &trial->analysis->run_seconds;
	const char *block = block_words(series), *unit = "s";
	double value = spread_mean(seconds);
	struct figure figure;

	if (series) {
		figure = series_result(trial->analysis, series, region).mean.figure;
		if (!is_sound(&figure))
			return suspect(trial, name, &figure);
		if (is_total && figure_net_is_negative(&figure))
			return unknown(trial, FELL, name);
		value = !is_total ? figure.value : isnan(figure.net_total) ? figure.total :
									     figure.net_total;
		unit = is_total ? series->row->total_unit : row_unit(series->row);
	}
	vec_add_text(&trial->facts, "%s%s%s is %.4g%s%s", name, *block ? " of " : "", block, value,
		     *unit ? " " : "", unit);
	return value;
}

/* Within the noise, a change is none. */
static double judge_change(struct trial *trial, const char *name, const struct change *change)
{
	double percent = change->percent;

	if (isnan(change->values[SIDE_BASE]))
		return unknown(trial, "the base has no %s", name);
	if (change->noise == NOISE_UNKNOWN)
		return unknown(trial,
			       "a change of %s cannot be told from noise; record whole runs of both with -r 5",
			       name);
	if (isnan(percent))
		percent = copysign(INFINITY, change->values[SIDE_NEW]);
	vec_add_text(&trial->facts, "%s went from %.4Lg to %.4Lg (%+.1f%%, %s the noise)", name,
		     change->values[SIDE_BASE], change->values[SIDE_NEW], percent,
		     change->noise == NOISE_BEYOND ? "beyond" : "within");
	/* To a formula, an infinite change from zero would be no value. */
	return change->noise == NOISE_BEYOND ? fmax(fmin(percent, FLT_MAX), -FLT_MAX) : 0;
}

static double change_of(struct trial *trial, const char *name, const struct series *series,
			const struct region *region, bool is_total)
{
	const struct compared_scope *scope;
	struct compared_row row;
	const struct pair *pair;
	int side;

	vec_for_each(scope, &trial->comparison->scopes)
		if (region ? scope->regions[SIDE_NEW] == region : !scope->name)
			break;
	if (!series)
		return judge_change(trial, name, &scope->seconds);
	vec_for_each(pair, &trial->comparison->pairs)
		if (pair->series[SIDE_NEW] == series)
			break;
	row = compare_pair(trial->comparison, scope, pair);
	for (side = 0; side < NR_SIDES; side++)
		if (row.has[side] && !is_sound(&row.figures[side]))
			return suspect(trial, name, &row.figures[side]);
	if (!(is_total || series->row->is_count || series->row->per) ||
	    isnan(row.net_total.values[SIDE_BASE] + row.net_total.values[SIDE_NEW]))
		return judge_change(trial, name, is_total ? &row.total : &row.value);
	for (side = 0; side < NR_SIDES; side++)
		if (figure_net_is_negative(&row.figures[side]))
			return unknown(trial, FELL, name);
	return judge_change(trial, name, &row.net_total);
}

/* The first run of the recordings that failed, or if @interrupted, that was stopped early. */
static const struct recorded_run *find_run(const struct trial *trial, bool interrupted)
{
	const struct recorded_run *run;
	int side;

	for (side = 0; side < (trial->comparison ? NR_SIDES : 1); side++) {
		const struct analysis *analysis = trial->comparison ?
						  trial->comparison->sides[side] : trial->analysis;

		vec_for_each(run, &analysis->recording->runs)
			if ((run->status || run->interrupted) &&
			    interrupted == (!run->status || status_is_interruption(run->status)))
				return run;
	}
	return NULL;
}

static double value_of(struct trial *trial, const struct expr_step *term,
		       const struct region *region)
{
	const struct measurement *measurement = &trial->analysis->recording->measurement;
	const struct row *row = term_row(measurement, term->name, trial->block);
	const struct series *series = row ? analysis_find(trial->analysis, row->name, row->block) :
					    NULL;
	bool is_total = term->name[term_stem(measurement->catalogue, term->name)];

	if (!series && strcmp(term->name, TIME))
		return unknown(trial, "the recording has no figure '%s'%s", term->name,
			       strchr(term->name, '/') ? " (to divide, write a / b)" : "");
	if (is_total && !series->row->total_unit)
		return unknown(trial, "%s has no total", series->row->name);
	if ((!series || is_total || series->row->is_count) && find_run(trial, true))
		return unknown(trial, "a run was interrupted, so its %s says nothing", term->name);
	return (term->op == EXPR_CHANGE ? change_of : level_of)(trial, term->name, series, region,
								is_total);
}

/* Not 0 if the condition holds, and NaN if it cannot be judged. */
static double evaluate(struct trial *trial)
{
	const struct condition *condition = trial->condition;
	const struct recorded_run *failed = find_run(trial, false);
	struct expr_operand operands[condition->terms.len];
	const struct region *region = NULL;
	const struct expr_step *term;
	bool known = true;

	if (failed)
		return unknown(trial, "a run %s", status_words(failed->status));
	if (condition->region) {
		region = analysis_find_region(trial->analysis, condition->region);
		if (!region || !region->runs)
			return unknown(trial, "the recording has no region '%s'",
				       condition->region);
	}
	vec_for_each(term, &condition->terms) {
		operands[term_i].value = value_of(trial, term, region);
		known &= !isnan(operands[term_i].value);
	}
	return known ? expr_eval(&condition->expr, operands, 0) : NAN;
}

static bool passes(struct trial *trial)
{
	double holds = evaluate(trial);
	char *facts = vec_join(&trial->facts, ", and ");

	if (holds)
		warning("'%s' %s: %s", trial->condition->text,
			isnan(holds) ? "cannot be judged, and so fails" : "holds", facts);
	vec_free_items(&trial->facts);
	free(facts);
	return !holds;
}

bool gate_passes(const struct vec *conditions, const struct analysis *analysis,
		 const struct comparison *comparison)
{
	const struct condition *condition;
	struct vec blocks = {};
	const char *block;
	bool all = true;

	vec_for_each(condition, conditions) {
		condition_blocks(condition, &analysis->recording->measurement, &blocks);
		vec_for_each(block, &blocks)
			all &= passes(&(struct trial){ condition, analysis, comparison, block });
		vec_free(&blocks);
	}
	return all;
}
