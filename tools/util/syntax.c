// SPDX-License-Identifier: GPL-2.0-only
/* Numbers, lists, cells and globs as text. */
#include <ctype.h>
#include <fnmatch.h>
#include <math.h>

#include "util/util.h"

bool parse_number(const char *text, int base, uint64_t *value)
{
	char *end;

	errno = 0;
	*value = strtoull(text, &end, base);
	return isdigit((unsigned char)*text) && !*end && !errno;
}

void parse_list(const char *text, char separator, struct vec *items)
{
	while (*text) {
		const char *start = text + strspn(text, " \t\r\n"), *end;
		bool inside = false;

		for (text = start; *text && (inside || *text != separator); text++)
			inside ^= *text == '/';
		end = text;
		while (end > start && isspace((unsigned char)end[-1]))
			end--;
		if (end > start)
			vec_add_text(items, "%.*s", (int)(end - start), start);
		if (*text)
			text++;
	}
}

bool glob_matches(const char *pattern, const char *name)
{
	return !fnmatch(pattern, name, FNM_CASEFOLD);
}

const char *value_exact(char *buffer, long double value)
{
	if (isnan(value))
		return "";
	if (value == floorl(value) && fabsl(value) < 1e24L)
		snprintf(buffer, FIELD_SIZE, "%.0Lf", value);
	else
		snprintf(buffer, FIELD_SIZE, "%.15Lg", value);
	return buffer;
}

void csv_put_text(FILE *file, const char *text)
{
	/* A spreadsheet runs a cell that starts so as a formula, unless a quote comes first. */
	bool formula = *text && strchr("=+-@\t\r", *text);
	bool quoted = strpbrk(text, "\",\r\n");

	if (quoted)
		fputc('"', file);
	if (formula)
		fputc('\'', file);
	for (; *text; text++) {
		if (*text == '"')
			fputc('"', file);
		fputc(*text, file);
	}
	if (quoted)
		fputc('"', file);
}
