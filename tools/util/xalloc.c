// SPDX-License-Identifier: GPL-2.0-only
/* Allocation. bfpmu is a program, with nothing better to do than exit when memory runs out. */
#include <search.h>

#include "util/util.h"

void *xcheck(const void *allocation)
{
	if (allocation)
		return (void *)allocation;
	/* die() needs memory to format its message. */
	fputs("bfpmu: out of memory\n", stderr);
	exit(EXIT_FAILURE);
}

void *xcalloc(size_t count, size_t size)
{
	return xcheck(calloc(count ?: 1, size ?: 1));
}

void *xzalloc(size_t size)
{
	return xcalloc(1, size);
}

void *xrealloc(void *memory, size_t size)
{
	return xcheck(realloc(memory, size));
}

/* The array doubles as it grows, so it is full when its length is 0 or a power of two. */
void *xgrow(void *array, size_t len, size_t size)
{
	return len & (len - 1) ? array : xcheck(reallocarray(array, 2 * len ?: 1, size));
}

void free_nothing(void *item)
{
}

char *xstrdup(const char *text)
{
	return xcheck(strdup(text));
}

char *xstrndup(const char *text, size_t len)
{
	return xcheck(strndup(text, len));
}

char *xvasprintf(const char *fmt, va_list args)
{
	char *text;

	return xcheck(vasprintf(&text, fmt, args) < 0 ? NULL : text);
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

static int compare_texts(const void *a, const void *b)
{
	return strcmp(a, b);
}

const char *intern(const char *text)
{
	static void *texts;
	const char **found = tfind(text, &texts, compare_texts);

	if (!found)
		found = xcheck(tsearch(xstrdup(text), &texts, compare_texts));
	return *found;
}

FILE *text_open(struct text *text)
{
	text->file = xcheck(open_memstream(&text->bytes, &text->len));
	return text->file;
}

char *text_close(struct text *text)
{
	bool failed = ferror(text->file);

	return xcheck(fclose(text->file) || failed ? NULL : text->bytes);
}
