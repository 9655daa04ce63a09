/* SPDX-License-Identifier: GPL-2.0-only */
/* Formulas in perf's metric language: parsing and arithmetic, with no knowledge of events. */
#ifndef BFPMU_LIB_EXPR_H
#define BFPMU_LIB_EXPR_H

#include <stdbool.h>
#include <stddef.h>

#include "util/macros.h"

#define EXPR_MAX_LENGTH		4096
#define EXPR_MAX_DEPTH		32
#define EXPR_MAX_STEPS		4096

enum expr_op {
	EXPR_NUMBER,
	EXPR_DURATION,
	/* The machine's constants. Whoever resolves the names must give these their number. */
	EXPR_DRAM_PEAK,
	EXPR_NUM_CPUS,
	EXPR_NAME,
	EXPR_SOURCE_COUNT,
	EXPR_NEGATE,
	EXPR_ADD,
	EXPR_SUBTRACT,
	EXPR_MULTIPLY,
	EXPR_DIVIDE,
	EXPR_LESS,
	EXPR_GREATER,
	EXPR_MIN,
	EXPR_MAX,
	EXPR_D_RATIO,
	EXPR_IF,
};

struct expr_step {
	enum expr_op op;
	int column;		/* in the text, from 1 */
	double number;
	char *name;		/* without its backslashes */
	size_t operand;		/* which of expr_eval()'s operands the name stands for */
};

/* The steps are in postfix order. */
struct expr {
	struct expr_step *steps;
	size_t len;
};

struct expr_error {
	int column;
	char cause[128];
};

struct expr_operand {
	double value;
	double sources;
};

/* Returns 0, -ENOMEM, or -EINVAL with @error filled in. */
__must_check int expr_parse(const char *text, struct expr *expr, struct expr_error *error);
/* On success, the step's name belongs to @expr. */
__must_check int expr_append(struct expr *expr, const struct expr_step *step);
void expr_free(struct expr *expr);

/* NaN stands for "no value", in an operand and in the result. */
double expr_eval(const struct expr *expr, const struct expr_operand *operands, double seconds);

/*
 * Whether the formula is a sum of counts, with positive factors, divided by the time. Such a
 * rate has a running total that never falls, which Prometheus can take as a counter.
 */
bool expr_is_rate(const struct expr *expr);

#endif
