// SPDX-License-Identifier: GPL-2.0-only
/* Recognising the formulas that are sums of counts, or ratios of two such sums. */
#include <math.h>

#include "metric/metric.h"

/*
 * The dimension of a term, as its powers of counts and of time: "64 * a / duration_time" has
 * 1 and -1. Both are NaN for a term that mixes dimensions, or is not linear.
 */
struct degree {
	float counts;
	float time;
};

static struct degree degree_of_step(enum expr_op op, const struct degree *arg)
{
	const struct degree other = { NAN, NAN };

	switch (op) {
	case EXPR_NUMBER:
	case EXPR_DRAM_PEAK:
	case EXPR_DRAM_REACHED:
	case EXPR_NUM_CPUS:
	case EXPR_SOURCE_COUNT:
		return (struct degree){ 0, 0 };
	case EXPR_DURATION:
		return (struct degree){ 0, 1 };
	case EXPR_NAME:
		return (struct degree){ 1, 0 };
	case EXPR_ADD:
	case EXPR_SUBTRACT:
		return arg[0].counts == arg[1].counts && arg[0].time == arg[1].time ? *arg : other;
	case EXPR_MULTIPLY:
		return (struct degree){ arg[0].counts + arg[1].counts, arg[0].time + arg[1].time };
	case EXPR_DIVIDE:
		if (arg[1].counts != 0)
			return other;
		return (struct degree){ arg[0].counts, arg[0].time - arg[1].time };
	default:
		return other;
	}
}

static struct degree degree_of(const struct expr *expr)
{
	struct degree degree, *stack = xcalloc(expr->len + 1, sizeof(*stack));
	size_t i, top = 0;

	for (i = 0; i < expr->len; i++) {
		top -= expr_arity(expr->steps[i].op);
		stack[top] = degree_of_step(expr->steps[i].op, &stack[top]);
		top++;
	}
	degree = stack[0];
	free(stack);
	return degree;
}

bool expr_is_rate(const struct expr *expr)
{
	struct degree degree = degree_of(expr);
	size_t i;

	/* A difference may fall, and a share of a peak has no running total. */
	for (i = 0; i < expr->len; i++)
		if (expr->steps[i].op == EXPR_SUBTRACT || expr->steps[i].op == EXPR_DRAM_PEAK ||
		    expr->steps[i].op == EXPR_DRAM_REACHED)
			return false;
	return degree.counts == 1 && degree.time == -1;
}

bool expr_as_sum(const struct expr *expr, struct expr_operand *operands, size_t len, int *time)
{
	struct degree degree = degree_of(expr);
	double *factors;
	size_t i;

	if (degree.counts != 1)
		return false;
	*time = degree.time;
	factors = xcalloc(len, sizeof(*factors));
	for (i = 0; i < len; i++)
		operands[i].value = 0;
	for (i = 0; i < len; i++) {
		operands[i].value = 1;
		factors[i] = expr_eval(expr, operands, 1);
		operands[i].value = 0;
	}
	for (i = 0; i < len; i++)
		operands[i].value = factors[i];
	free(factors);
	return true;
}

bool expr_split_ratio(const struct expr *expr, struct expr *over, struct expr *under)
{
	size_t first = expr->len - 1;
	int wanted = 1;

	if (expr->steps[first].op != EXPR_DIVIDE)
		return false;
	while (wanted)
		wanted += expr_arity(expr->steps[--first].op) - 1;
	*over = (struct expr){ expr->steps, first };
	*under = (struct expr){ expr->steps + first, expr->len - 1 - first };
	return true;
}
