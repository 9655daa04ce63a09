// SPDX-License-Identifier: GPL-2.0-only
/* Allocation for the program, which has nothing better to do than exit when memory runs out. */
#include "util/util.h"

/* die() needs memory to format its message, so it cannot be used for this one. */
void out_of_memory(void)
{
	fputs("bfpmu: out of memory\n", stderr);
	exit(EXIT_FAILURE);
}

void *xcheck(void *allocation)
{
	if (!allocation)
		out_of_memory();
	return allocation;
}

void *xzalloc(size_t size)
{
	return xcheck(calloc(1, size ?: 1));
}

char *xvasprintf(const char *fmt, va_list args)
{
	char *text;

	if (vasprintf(&text, fmt, args) < 0)
		out_of_memory();
	return text;
}

char *xasprintf(const char *fmt, ...)
{
	va_list args;
	char *text;

	va_start(args, fmt);
	text = xvasprintf(fmt, args);
	va_end(args);
	return text;
}

void xvec_add(struct vec *vec, const void *item)
{
	if (vec_add(vec, item))
		out_of_memory();
}
