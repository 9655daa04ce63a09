// SPDX-License-Identifier: GPL-2.0-only
/* The conditions of --when and --fail-if, which are formulas over shown figures. */
#include "count/count.h"

#define TOTAL	".total"
#define BAD_FORMULA	\
	"'%s', column %d: %s; numbers are in the units that bfpmu shows, and are written without them"

static void check_steps(struct condition *condition)
{
	bool truths[EXPR_MAX_STEPS];	/* which of the operands that wait are comparisons */
	bool compares = false;
	size_t i, top = 0;

	for (i = 0; i < condition->expr.len; i++) {
		struct expr_step *step = &condition->expr.steps[i];
		bool is_truth = step->op == EXPR_LESS || step->op == EXPR_GREATER;

		top -= expr_arity(step->op);
		if (is_truth && (truths[top] || truths[top + 1]))
			die_usage("'%s': for a < b < c, write min(a < b, b < c)", condition->text);
		truths[top++] = is_truth;
		compares |= is_truth;
		if (step->op == EXPR_NAME || step->op == EXPR_CHANGE) {
			step->operand = condition->terms.len;
			vec_add(&condition->terms, step);
		} else if (!expr_arity(step->op) && step->op != EXPR_NUMBER) {
			die_usage("'%s': a condition has only figures and numbers",
				  condition->text);
		}
	}
	if (!compares || !condition->terms.len)
		die_usage("'%s' is no condition; compare with < or >, as in 'dram_bw > 40'",
			  condition->text);
}

void conditions_add(struct vec *conditions, const char *text)
{
	struct condition *condition = vec_add_new(conditions, sizeof(*condition));
	const char *colon = strrchr(text, ':'), *formula = colon ? colon + 1 : text;
	struct expr_error error;

	condition->text = text;
	condition->region = colon ? xstrndup(text, colon - text) : NULL;
	if (strchr(formula, '=') && !strstr(formula, "\\="))
		die_usage("'%s': a condition compares with < or >, and has no '='", text);
	if (expr_parse_condition(formula, &condition->expr, &error))
		die_usage(BAD_FORMULA, text, error.column + (int)(formula - text), error.cause);
	check_steps(condition);
}

void conditions_free(struct vec *conditions)
{
	struct condition *condition;

	vec_for_each(condition, conditions) {
		vec_free(&condition->terms);
		expr_free(&condition->expr);
		free(condition->region);
	}
	vec_free_items(conditions);
}

size_t term_stem(const struct catalogue *catalogue, const char *name)
{
	bool is_total = glob_matches("*" TOTAL, name) && !catalogue_find(catalogue, name);

	return strlen(name) - (is_total ? strlen(TOTAL) : 0);
}

static int select_term(struct measurement *measurement, const char *term, struct error *error)
{
	char *name = xstrndup(term, term_stem(measurement->catalogue, term));
	const struct metric *metric;

	*strchrnul(name, '/') = '\0';
	metric = catalogue_find(measurement->catalogue, name);
	free(name);
	return metric ? add_metric_rows(measurement, metric, error) : 0;
}

int select_conditions(struct measurement *measurement, const struct vec *conditions,
		      struct error *error)
{
	const struct condition *condition;
	const struct expr_step *term;
	int ret;

	vec_for_each(condition, conditions) {
		vec_for_each(term, &condition->terms) {
			ret = select_term(measurement, term->name, error);
			/* The caller finds that the figure is missing. */
			if (ret && ret != -EUNRESOLVED)
				return ret;
			error_clear(error);
		}
	}
	rows_set_units(&measurement->rows);
	return 0;
}

static bool is_named(const struct row *row, const char *name, size_t stem)
{
	return !strncasecmp(row->name, name, stem) && !row->name[stem];
}

void condition_blocks(const struct condition *condition, const struct measurement *measurement,
		      struct vec *blocks)
{
	const struct expr_step *term;
	const struct row *row;

	vec_for_each(term, &condition->terms) {
		size_t stem = term_stem(measurement->catalogue, term->name);

		vec_for_each(row, &measurement->rows)
			if (is_named(row, term->name, stem))
				vec_add(blocks, row->block);
		if (blocks->len > 1)
			return;
		vec_free(blocks);
	}
	vec_add(blocks, ALL_BLOCKS);
}

const struct row *term_row(const struct measurement *measurement, const char *name,
			   const char *block)
{
	size_t rows = 0, stem = term_stem(measurement->catalogue, name);
	const struct row *row, *last = NULL;

	vec_for_each(row, &measurement->rows) {
		if (!is_named(row, name, stem))
			continue;
		if (!strcmp(row->block, block))
			return row;
		last = row;
		rows++;
	}
	return rows == 1 ? last : NULL;
}
