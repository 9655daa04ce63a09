// SPDX-License-Identifier: GPL-2.0-only
/* Text for a terminal. It may come from a user's file, so it must not be able to steer one. */
#include <ctype.h>
#include <wchar.h>

#include "util/util.h"

#define WRAP_COLUMN	79
#define BLANKS		"\n\r\t "

char *terminal_escape(const char *text)
{
	char *copy = xzalloc(4 * strlen(text) + 1), *to = copy;
	const unsigned char *from;

	for (from = (const unsigned char *)text; *from; from++) {
		/* Terminals also obey U+0080 to U+009F, which take two bytes in UTF-8. */
		if (from[0] == 0xc2 && from[1] >= 0x80 && from[1] <= 0x9f)
			to += sprintf(to, "\\x%02x", *++from);
		else if (*from < ' ' || *from == 0x7f)
			to += sprintf(to, "\\x%02x", *from);
		else
			*to++ = *from;
	}
	return copy;
}

int terminal_width(const char *text)
{
	size_t len = strlen(text);
	mbstate_t state = {};
	const char *at;
	int width = 0;

	for (at = text; *at;) {
		wchar_t wide = *at;
		size_t size = isascii(*at) ? 1 : mbrtowc(&wide, at, text + len - at, &state);

		if (size > len || wcwidth(wide) < 0)
			return len;
		width += wcwidth(wide);
		at += size;
	}
	return width;
}

void terminal_put_padded(FILE *out, const char *text, int width)
{
	char *safe = terminal_escape(text);
	int padding = width - terminal_width(safe);

	fprintf(out, "%s%*s", safe, padding > 0 ? padding : 0, "");
	free(safe);
}

void terminal_put_wrapped(FILE *out, const char *text, int indent)
{
	char *copy = xstrdup(text), *rest, *word;
	int column = 0;

	for (word = strtok_r(copy, BLANKS, &rest); word; word = strtok_r(NULL, BLANKS, &rest)) {
		char *safe = terminal_escape(word);
		int width = terminal_width(safe);

		if (column && column + 1 + width > WRAP_COLUMN) {
			fputc('\n', out);
			column = 0;
		}
		column += fprintf(out, "%*s", column ? 1 : indent, "") + width;
		fputs(safe, out);
		free(safe);
	}
	if (column)
		fputc('\n', out);
	free(copy);
}

void para(FILE *out, int indent, const char *fmt, ...)
{
	va_list args;
	char *text;

	va_start(args, fmt);
	text = xvasprintf(fmt, args);
	va_end(args);
	terminal_put_wrapped(out, text, indent);
	free(text);
}
