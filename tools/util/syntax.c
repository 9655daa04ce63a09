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
	if (fabsl(value) < 0x1p63L && value == (int64_t)value)
		snprintf(buffer, FIELD_SIZE, "%ld", (int64_t)value);
	else if (value == floorl(value) && fabsl(value) < 1e24L)
		snprintf(buffer, FIELD_SIZE, "%.0Lf", value);
	else
		snprintf(buffer, FIELD_SIZE, "%.15Lg", value);
	return buffer;
}

void csv_put_cell(FILE *file, const char *cell)
{
	const char *text = cell ?: "";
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
	fputc(',', file);
}

void csv_put_number(FILE *file, long double value)
{
	char digits[FIELD_SIZE];

	fputs(value_exact(digits, value), file);
	fputc(',', file);
}

const char *plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}
