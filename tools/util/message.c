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

void show_new_warnings(struct vec *told, struct vec *warnings)
{
	const char *text, *old;

	vec_for_each(text, warnings) {
		vec_for_each(old, told)
			if (!strcmp(old, text))
				break;
		if (!old)
			warning("%s", text);
	}
	vec_free_items(told);
	*told = *warnings;
	*warnings = (struct vec){};
}

void die_error(const struct error *error)
{
	warning("%s", error->message);
	exit(error->bad_input ? EXIT_USAGE : EXIT_FAILURE);
}
