// SPDX-License-Identifier: GPL-2.0-only
/* Making any bytes fit for JSON, which must be UTF-8. */
#include "util/util.h"

int utf8_character_size(const unsigned char *text)
{
	static const unsigned int least[] = { [2] = 0x80, 0x800, 0x10000 };
	int i, size = *text >= 0xf0 ? 4 : *text >= 0xe0 ? 3 : 2;
	unsigned int code = *text & 0x7f >> size;

	if (*text < 0x80)
		return 1;
	if (*text < 0xc0 || *text > 0xf4)
		return 0;
	for (i = 1; i < size; i++) {
		if ((text[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (text[i] & 0x3f);
	}
	if (code < least[size] || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff))
		return 0;
	return size;
}

char *utf8_repair(char *text)
{
	char *at = text;

	while (at && *at) {
		int size = utf8_character_size((unsigned char *)at);

		if (size)
			at += size;
		else
			*at++ = '?';
	}
	return text;
}
