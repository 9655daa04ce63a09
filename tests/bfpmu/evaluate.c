// SPDX-License-Identifier: GPL-2.0-only
/*
 * For each line of input, print the formula's value and whether it is a rate, or else its
 * error. An event is worth the length of its name and has 4 sources; the window is 2 s long.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "metric/metric.h"

static void evaluate(const char *text)
{
	static struct expr_operand operands[EXPR_MAX_STEPS];
	struct expr_error error;
	struct expr expr;
	size_t i;

	if (expr_parse(text, &expr, &error)) {
		printf("error %d %s\n", error.column, error.cause);
		return;
	}
	for (i = 0; i < expr.len; i++) {
		expr.steps[i].operand = i;
		operands[i] = (struct expr_operand){ strlen(expr.steps[i].name ?: ""), 4 };
	}
	printf("value %.17g %d\n", expr_eval(&expr, operands, 2), expr_is_rate(&expr));
	expr_free(&expr);
}

int main(void)
{
	char *line = NULL;
	size_t size;

	while (getline(&line, &size, stdin) > 0) {
		/* A copy of just the right size, so that reading past its end is caught. */
		char *text = strndup(line, strcspn(line, "\n"));

		evaluate(text);
		free(text);
	}
	free(line);
	return 0;
}
