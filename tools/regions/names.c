// SPDX-License-Identifier: GPL-2.0-only
/* The names of regions: from a program's bytes to numbered text. */
#include <search.h>

#include "regions/internal.h"

/* The bytes of the character at @text, or 0 if it is no UTF-8 or is a control character. */
static int printable_length(const unsigned char *text)
{
	if (*text < ' ' || *text == 0x7f || (*text == 0xc2 && text[1] < 0xa0))
		return 0;
	return utf8_character_size(text);
}

/* Bytes that are no text become "\xff", so that different names stay different. */
static void make_text(struct marker_name *name)
{
	char *from = name->bytes, *to = name->text;
	bool cut = strlen(from) > BFPMU_NAME_MAX;
	char *end = from + strlen(from) - cut;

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
	strcpy(to, cut ? "..." : to == name->text ? "(no name)" : "");
}

/* A name starts with its bytes, so those alone serve as a key. */
static int compare(const void *a, const void *b)
{
	return strcmp(a, b);
}

int marker_names_find(struct marker_names *names, const struct bfpmu_slot *slot,
		      const struct marker_name **name)
{
	char key[sizeof((*name)->bytes)] = "";
	struct marker_name *new, **found;

	memcpy(key, slot->name, sizeof(slot->name));
	found = tfind(key, &names->tree, compare);
	if (found) {
		*name = *found;
		return 0;
	}
	if (names->count == MARKERS_MAX_NAMES)
		return -ENOSPC;
	if (slot->flags & BFPMU_SLOT_END)
		return -ENOENT;

	new = xzalloc(sizeof(*new));
	strcpy(new->bytes, key);
	make_text(new);
	xcheck(tsearch(new, &names->tree, compare));
	new->id = names->count++;
	names->cut += strlen(key) > BFPMU_NAME_MAX;
	*name = new;
	return 0;
}

void marker_names_free(struct marker_names *names)
{
	tdestroy(names->tree, free);
}
