// SPDX-License-Identifier: GPL-2.0-only
/* Warnings and errors on standard error, and the exit statuses that go with them. */
#include "util/util.h"

static __printf(1, 0) void vwarning(const char *fmt, va_list args)
{
	char *message = xvasprintf(fmt, args), *safe = terminal_escape(message);

	fprintf(stderr, "bfpmu: %s\n", safe);
	free(safe);
	free(message);
}

void warning(const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	vwarning(fmt, args);
	va_end(args);
}

void die(const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	vwarning(fmt, args);
	va_end(args);
	exit(EXIT_FAILURE);
}

void die_usage(const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	vwarning(fmt, args);
	va_end(args);
	exit(EXIT_USAGE);
}

void show_warnings(struct vec *warnings)
{
	const char *text;

	vec_for_each(text, warnings)
		warning("%s", text);
	vec_free_items(warnings);
}

static bool is_among(const char *text, const struct vec *texts, size_t len)
{
	while (len--)
		if (!strcmp(text, texts->items[len]))
			return true;
	return false;
}

void show_new_warnings(struct vec *told, struct vec *warnings)
{
	const char *text;

	vec_for_each(text, warnings)
		if (!is_among(text, told, told->len) && !is_among(text, warnings, text_i))
			warning("%s", text);
	vec_free_items(told);
	*told = *warnings;
	*warnings = (struct vec){};
}

void die_error(const struct error *error)
{
	warning("%s", error->message);
	exit(error->bad_input ? EXIT_USAGE : EXIT_FAILURE);
}
