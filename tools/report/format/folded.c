// SPDX-License-Identifier: GPL-2.0-only
/* The sampled stacks for flame graph tools: a line for each, outermost first, with its weight. */
#include "report/format/format.h"

/* A semicolon parts the frames, so one within a name becomes a colon. Frees @name. */
static void put_name(FILE *file, const char *before, char *name)
{
	char *c;

	for (c = name; (c = strchr(c, ';'));)
		*c = ':';
	fputs(before, file);
	terminal_put_padded(file, name, 0);
	free(name);
}

void write_folded(struct summary *summary, FILE *file)
{
	const struct stack *stack;
	const char *frame;

	vec_for_each(stack, &summary->analyses[0].code.stacks) {
		if (!stack->weight)
			continue;
		put_name(file, "", xstrdup(stack->process->process));
		frame = strchr(stack->text, '\0');
		while ((frame = memrchr(stack->text, '\n', frame - stack->text)))
			put_name(file, ";", frame_name(frame + 1));
		fprintf(file, " %.0f\n", stack->weight);
	}
}
