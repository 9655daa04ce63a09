// SPDX-License-Identifier: GPL-2.0-only
/* Users' text, kept as text in each kind of output. */
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

#include "output/terminal.h"
#include "lib/util.h"

#define WRAP_COLUMN	79
#define BLANKS		"\n\r\t "

char *text_printable(const char *text)
{
	char *copy = zalloc(4 * strlen(text) + 1), *to = copy;
	const unsigned char *from;

	for (from = (const unsigned char *)text; *from; from++) {
		/* U+0080 to U+009F are controls too. */
		if (from[0] == 0xc2 && from[1] >= 0x80 && from[1] <= 0x9f)
			to += sprintf(to, "\\x%02x", *++from);
		else if (*from < ' ' || *from == 0x7f)
			to += sprintf(to, "\\x%02x", *from);
		else
			*to++ = *from;
	}
	return copy;
}

int text_width(const char *text)
{
	size_t len = strlen(text);
	wchar_t *wide = zalloc((len + 1) * sizeof(*wide));
	int width = mbstowcs(wide, text, len + 1) == (size_t)-1 ? -1 : wcswidth(wide, len);

	free(wide);
	return width < 0 ? (int)len : width;
}

void text_put_padded(FILE *out, const char *text, int width)
{
	char *safe = text_printable(text);
	int padding = width - text_width(safe);

	fprintf(out, "%s%*s", safe, padding > 0 ? padding : 0, "");
	free(safe);
}

void text_put_wrapped(FILE *out, const char *text, int indent)
{
	char *copy = format("%s", text), *rest, *word;
	int column = 0;

	for (word = strtok_r(copy, BLANKS, &rest); word; word = strtok_r(NULL, BLANKS, &rest)) {
		char *safe = text_printable(word);
		int width = text_width(safe);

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

void text_put_csv(FILE *out, const char *text)
{
	/* A spreadsheet would run such a cell as a formula. */
	bool formula = *text && strchr("=+-@\t\r", *text);
	bool quoted = strpbrk(text, "\",\r\n");

	if (quoted)
		fputc('"', out);
	if (formula)
		fputc('\'', out);
	for (; *text; text++) {
		if (*text == '"')
			fputc('"', out);
		fputc(*text, out);
	}
	if (quoted)
		fputc('"', out);
}

void text_put_label(FILE *out, const char *text)
{
	fputc('"', out);
	for (; *text; text++) {
		if (strchr("\"\\\n", *text))
			fputc('\\', out);
		fputc(*text == '\n' ? 'n' : *text, out);
	}
	fputc('"', out);
}
