// SPDX-License-Identifier: GPL-2.0-only
/* Reporting a failure. */
#include "util/util.h"

static __printf(4, 0) int error_set(struct error *error, int code, bool bad_input,
				    const char *fmt, va_list args)
{
	char *message = xvasprintf(fmt, args);

	error_clear(error);
	error->message = message;
	error->bad_input = bad_input;
	return -code;
}

int error_system(struct error *error, int code, const char *fmt, ...)
{
	va_list args;
	int ret;

	va_start(args, fmt);
	ret = error_set(error, code, false, fmt, args);
	va_end(args);
	return ret;
}

int error_input(struct error *error, int code, const char *fmt, ...)
{
	va_list args;
	int ret;

	va_start(args, fmt);
	ret = error_set(error, code, true, fmt, args);
	va_end(args);
	return ret;
}

void error_clear(struct error *error)
{
	free(error->message);
	*error = (struct error){};
}
