// SPDX-License-Identifier: GPL-2.0-only
/*
 * Formulas in perf's metric language. From the loosest binding to the tightest:
 *
 *	a if condition else b
 *	a < b, a > b
 *	a + b, a - b
 *	a * b, a / b
 *	-a, (a), min(a, b), max(a, b), d_ratio(a, b), source_count(name), number, name, #name
 */
#include <ctype.h>
#include <math.h>

#include "metric/metric.h"

struct parser {
	const char *text;
	const char *at;
	int depth;
	bool is_condition;
	struct expr *expr;
	struct expr_error *error;
};

static const struct {
	char sign;
	int level;
	enum expr_op op;
} binaries[] = {
	{ '<', 0, EXPR_LESS },		{ '>', 0, EXPR_GREATER },
	{ '+', 1, EXPR_ADD },		{ '-', 1, EXPR_SUBTRACT },
	{ '*', 2, EXPR_MULTIPLY },	{ '/', 2, EXPR_DIVIDE },
};

#define BINARY_LEVELS	3

struct keyword {
	const char *name;
	enum expr_op op;
};

static const struct keyword functions[] = {
	{ "min", EXPR_MIN }, { "max", EXPR_MAX }, { "d_ratio", EXPR_D_RATIO },
};

static const struct keyword constants[] = {
	{ "dram_peak", EXPR_DRAM_PEAK }, { "dram_reached", EXPR_DRAM_REACHED },
	{ "num_cpus", EXPR_NUM_CPUS },
};

void expr_append(struct expr *expr, const struct expr_step *step)
{
	expr->steps = xgrow(expr->steps, expr->len, sizeof(*step));
	expr->steps[expr->len++] = *step;
}

void expr_free(struct expr *expr)
{
	size_t i;

	for (i = 0; i < expr->len; i++)
		free(expr->steps[i].name);
	free(expr->steps);
	*expr = (struct expr){};
}

static __printf(2, 3) bool fail(struct parser *p, const char *fmt, ...)
{
	va_list args;

	p->error->column = p->at - p->text + 1;
	va_start(args, fmt);
	vsnprintf(p->error->cause, sizeof(p->error->cause), fmt, args);
	va_end(args);
	return false;
}

static char peek(struct parser *p)
{
	p->at += strspn(p->at, " \t\r\n");
	return *p->at;
}

static bool unexpected(struct parser *p, const char *wanted)
{
	unsigned char c = peek(p);

	if (!c)
		return fail(p, "expected %s, but the formula ends", wanted);
	if (c < ' ' || c > '~')
		return fail(p, "expected %s, not a character outside printable ASCII", wanted);
	p->error->unsupported = strchr("%&|^", c);
	if (p->error->unsupported)
		return fail(p, "perf's '%c' is not supported", c);
	return fail(p, "expected %s, not '%c'", wanted, c);
}

static bool take(struct parser *p, char c)
{
	if (peek(p) != c)
		return false;
	p->at++;
	return true;
}

static bool expect(struct parser *p, char c)
{
	return take(p, c) || unexpected(p, (char []){ '\'', c, '\'', '\0' });
}

static size_t name_length(const char *text)
{
	const char *end = text;

	for (;;) {
		if (end[0] == '\\' && end[1] && strchr("-,=", end[1]))
			end += 2;
		else if (*end > 0 && (isalnum(*end) || strchr("_.@", *end)))
			end++;
		else
			return end - text;
	}
}

static bool take_word(struct parser *p, const char *word)
{
	size_t len = strlen(word);

	peek(p);
	if (name_length(p->at) != len || strncmp(p->at, word, len))
		return false;
	p->at += len;
	return true;
}

static bool emit_step(struct parser *p, const struct expr_step *step)
{
	expr_append(p->expr, step);
	return true;
}

static bool emit(struct parser *p, enum expr_op op)
{
	return emit_step(p, &(struct expr_step){ .op = op });
}

static bool parse_literal(struct parser *p)
{
	struct expr_step step = { .op = EXPR_NUMBER };
	char *end;

	step.number = strtod(p->at, &end);
	if (end == p->at || name_length(end))
		return fail(p, "malformed number");
	if (!isfinite(step.number))
		return fail(p, "number too large");
	p->at = end;
	return emit_step(p, &step);
}

static bool parse_name(struct parser *p, enum expr_op op)
{
	struct expr_step step = { .op = op };
	size_t len;
	char *to;

	peek(p);
	len = name_length(p->at);
	if (!len)
		return unexpected(p, op == EXPR_NAME ? "a number, a name or '('" :
				     op == EXPR_CHANGE ? "a name" : "an event");
	if (p->is_condition && p->at[len] == '/' && isalpha((unsigned char)p->at[len + 1]))
		len += 1 + name_length(p->at + len + 1);
	step.column = p->at - p->text + 1;
	step.name = xzalloc(len + 1);
	emit_step(p, &step);
	for (to = step.name; len--; p->at++)
		if (*p->at != '\\')
			*to++ = *p->at;

	if (peek(p) != '(')
		return true;
	p->at = p->text + step.column - 1;
	p->error->unsupported = true;
	return fail(p, "unknown function '%.40s'", step.name);
}

static bool parse_constant(struct parser *p)
{
	struct expr_step step = { .column = p->at - p->text + 1 };
	size_t i, len = name_length(p->at + 1);

	for (i = 0; i < ARRAY_SIZE(constants); i++) {
		if (strlen(constants[i].name) != len ||
		    strncasecmp(p->at + 1, constants[i].name, len))
			continue;
		p->at += 1 + len;
		step.op = constants[i].op;
		return emit_step(p, &step);
	}
	p->error->unsupported = true;
	return fail(p,
		    "perf's '#' is not supported, but for #num_cpus and our #dram_peak and #dram_reached");
}

static bool parse_choice(struct parser *p);

static bool parse_value(struct parser *p)
{
	size_t i;

	if (isdigit((unsigned char)peek(p)) || peek(p) == '.')
		return parse_literal(p);
	if (peek(p) == '#')
		return parse_constant(p);
	if (take(p, '('))
		return parse_choice(p) && expect(p, ')');
	if (take_word(p, "duration_time"))
		return emit(p, EXPR_DURATION);
	if (take_word(p, "source_count"))
		return expect(p, '(') && parse_name(p, EXPR_SOURCE_COUNT) && expect(p, ')');
	if (p->is_condition && take_word(p, "change"))
		return expect(p, '(') && parse_name(p, EXPR_CHANGE) && expect(p, ')');
	for (i = 0; i < ARRAY_SIZE(functions); i++)
		if (take_word(p, functions[i].name))
			return expect(p, '(') && parse_choice(p) && expect(p, ',') &&
			       parse_choice(p) && expect(p, ')') && emit(p, functions[i].op);
	return parse_name(p, EXPR_NAME);
}

static bool parse_signed(struct parser *p)
{
	bool negative = false;

	while (take(p, '-'))
		negative = !negative;
	return parse_value(p) && (!negative || emit(p, EXPR_NEGATE));
}

static bool take_binary(struct parser *p, int level, enum expr_op *op)
{
	size_t i;

	for (i = 0; i < ARRAY_SIZE(binaries); i++) {
		if (binaries[i].level == level && take(p, binaries[i].sign)) {
			*op = binaries[i].op;
			return true;
		}
	}
	return false;
}

static bool parse_binary(struct parser *p, int level)
{
	enum expr_op op;
	bool ok;

	if (level == BINARY_LEVELS)
		return parse_signed(p);
	ok = parse_binary(p, level + 1);
	while (ok && take_binary(p, level, &op))
		ok = parse_binary(p, level + 1) && emit(p, op);
	return ok;
}

/* Every level of nesting passes through here, so the limit on depth bounds the stack. */
static bool parse_choice(struct parser *p)
{
	bool ok;

	if (p->depth++ > EXPR_MAX_DEPTH)
		return fail(p, "nested more than %d deep", EXPR_MAX_DEPTH);
	ok = parse_binary(p, 0);
	if (ok && take_word(p, "if"))
		ok = parse_binary(p, 0) && (take_word(p, "else") || unexpected(p, "'else'")) &&
		     parse_choice(p) && emit(p, EXPR_IF);
	p->depth--;
	return ok;
}

static int parse(const char *text, bool is_condition, struct expr *expr, struct expr_error *error)
{
	struct parser p = { text, text, 0, is_condition, expr, error };

	*expr = (struct expr){};
	error->unsupported = false;
	if (strlen(text) > EXPR_MAX_LENGTH) {
		p.at += EXPR_MAX_LENGTH;
		fail(&p, "longer than %d characters", EXPR_MAX_LENGTH);
		return -EINVAL;
	}
	if (parse_choice(&p) && (!peek(&p) || unexpected(&p, "an operator")))
		return 0;
	expr_free(expr);
	return -EINVAL;
}

int expr_parse(const char *text, struct expr *expr, struct expr_error *error)
{
	return parse(text, false, expr, error);
}

int expr_parse_condition(const char *text, struct expr *expr, struct expr_error *error)
{
	return parse(text, true, expr, error);
}

int expr_arity(enum expr_op op)
{
	switch (op) {
	case EXPR_NUMBER:
	case EXPR_DURATION:
	case EXPR_DRAM_PEAK:
	case EXPR_DRAM_REACHED:
	case EXPR_NUM_CPUS:
	case EXPR_NAME:
	case EXPR_SOURCE_COUNT:
	case EXPR_CHANGE:
		return 0;
	case EXPR_NEGATE:
		return 1;
	case EXPR_IF:
		return 3;
	default:
		return 2;
	}
}

static double apply(const struct expr_step *step, const double *arg,
		    const struct expr_operand *operands, double seconds)
{
	if (expr_arity(step->op) == 2 && (isnan(arg[0]) || isnan(arg[1])))
		return NAN;

	switch (step->op) {
	case EXPR_NUMBER:
	case EXPR_DRAM_PEAK:
	case EXPR_DRAM_REACHED:
	case EXPR_NUM_CPUS:
		return step->number;
	case EXPR_DURATION:
		return seconds;
	case EXPR_NAME:
	case EXPR_CHANGE:
		return operands[step->operand].value;
	case EXPR_SOURCE_COUNT:
		return operands[step->operand].sources;
	case EXPR_NEGATE:
		return 0 - arg[0];
	case EXPR_ADD:
		return arg[0] + arg[1];
	case EXPR_SUBTRACT:
		return arg[0] - arg[1];
	case EXPR_MULTIPLY:
		return arg[0] * arg[1];
	case EXPR_DIVIDE:
		return arg[1] ? arg[0] / arg[1] : NAN;
	case EXPR_LESS:
		return arg[0] < arg[1];
	case EXPR_GREATER:
		return arg[0] > arg[1];
	case EXPR_MIN:
		return fmin(arg[0], arg[1]);
	case EXPR_MAX:
		return fmax(arg[0], arg[1]);
	case EXPR_D_RATIO:
		return arg[1] ? arg[0] / arg[1] : 0;
	case EXPR_IF:
		if (isnan(arg[1]))
			return NAN;
		return arg[1] ? arg[0] : arg[2];
	}
	return NAN;
}

double expr_eval(const struct expr *expr, const struct expr_operand *operands, double seconds)
{
	double stack[EXPR_MAX_STEPS];
	size_t i, top = 0;

	stack[0] = NAN;
	for (i = 0; i < expr->len; i++) {
		double value;

		top -= expr_arity(expr->steps[i].op);
		value = apply(&expr->steps[i], &stack[top], operands, seconds);
		stack[top++] = isfinite(value) ? value : NAN;
	}
	return stack[0];
}
