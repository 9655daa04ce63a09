// SPDX-License-Identifier: GPL-2.0-only
/* The syntax that options, sysfs and metrics files share: numbers, lists and globs. */
#include <ctype.h>
#include <fnmatch.h>

#include "util/util.h"

bool parse_number(const char *text, int base, uint64_t *value)
{
	char *end;

	errno = 0;
	*value = strtoull(text, &end, base);
	return isdigit((unsigned char)*text) && !*end && !errno;
}

int parse_list(const char *text, char separator, struct vec *items)
{
	while (*text) {
		const char *start = text + strspn(text, " \t\r\n"), *end;
		bool inside = false;

		for (text = start; *text && (inside || *text != separator); text++)
			inside ^= *text == '/';
		end = text;
		while (end > start && isspace((unsigned char)end[-1]))
			end--;
		if (end > start && !vec_add_text(items, "%.*s", (int)(end - start), start))
			return -ENOMEM;
		if (*text)
			text++;
	}
	return 0;
}

bool glob_matches(const char *pattern, const char *name)
{
	return !fnmatch(pattern, name, FNM_CASEFOLD);
}
