// SPDX-License-Identifier: GPL-2.0-only
/* The names of regions and units of work: from a program's bytes to numbered text. */
#include <search.h>

#include "regions/internal.h"

/* The bytes of the character at @text, or 0 if it is no UTF-8 or is a control character. */
static int printable_length(const unsigned char *text)
{
	if (*text < ' ' || *text == 0x7f || (*text == 0xc2 && text[1] < 0xa0))
		return 0;
	return utf8_character_size(text);
}

/* Bytes that are no text become "\xff", and a cut name gets its hash, so that names stay apart. */
static void make_text(char *text, const char *bytes, size_t size, uint32_t hash)
{
	char copy[BFPMU_NAME_MAX + 2] = "", *from = memcpy(copy, bytes, size), *to = text;
	bool cut = size > BFPMU_NAME_MAX;
	char *end = from + size - cut;

	/* The byte after the cut tells whether that falls within a character. */
	while (cut && end > from + BFPMU_NAME_MAX - 3 && (*end & 0xc0) == 0x80)
		end--;
	while (from < end) {
		int len = printable_length((unsigned char *)from);

		if (len && from + len <= end) {
			to = mempcpy(to, from, len);
			from += len;
		} else {
			to += sprintf(to, "\\x%02x", (unsigned char)*from++);
		}
	}
	if (cut)
		sprintf(to, "...#%08x", hash);
	else
		strcpy(to, size ? "" : "(no name)");
}

static int compare(const void *a, const void *b)
{
	const struct marker_name *first = a, *second = b;

	return strcmp(first->text, second->text);
}

struct marker_name *marker_names_find(struct marker_names *names, const char *bytes, size_t len,
				      uint32_t hash)
{
	char text[4 * BFPMU_NAME_MAX + sizeof("...#12345678")];
	struct marker_name *name, **found;

	make_text(text, bytes, len, hash);
	found = tfind(&(struct marker_name){ text }, &names->tree, compare);
	if (found || names->count == MARKERS_MAX_NAMES)
		return found ? *found : NULL;
	name = xzalloc(sizeof(*name) + strlen(text) + 1);
	*name = (struct marker_name){ strcpy((char *)(name + 1), text), names->count++ };
	xcheck(tsearch(name, &names->tree, compare));
	return name;
}

void marker_names_free(struct marker_names *names)
{
	tdestroy(names->tree, free);
}
