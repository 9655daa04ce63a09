// SPDX-License-Identifier: GPL-2.0-only
/* A growing array of pointers. */
#include "util/util.h"

#define MAX_NAMES	3

void *vec_at(const struct vec *vec, size_t i)
{
	return i < vec->len ? vec->items[i] : NULL;
}

bool vec_has(const struct vec *vec, const void *item)
{
	const void *other;

	vec_for_each(other, vec)
		if (other == item)
			return true;
	return false;
}

bool vec_equal(const struct vec *a, const struct vec *b)
{
	return a->len == b->len && !(a->len && memcmp(a->items, b->items, a->len * sizeof(void *)));
}

void vec_add(struct vec *vec, const void *item)
{
	vec->items = xgrow(vec->items, vec->len, sizeof(*vec->items));
	vec->items[vec->len++] = (void *)item;
}

void vec_free(struct vec *vec)
{
	free(vec->items);
	*vec = (struct vec){};
}

void *vec_add_new(struct vec *vec, size_t size)
{
	void *item = xzalloc(size);

	vec_add(vec, item);
	return item;
}

char *vec_add_text(struct vec *vec, const char *fmt, ...)
{
	va_list args;
	char *text;

	va_start(args, fmt);
	text = xvasprintf(fmt, args);
	va_end(args);
	vec_add(vec, text);
	return text;
}

void vec_free_items(struct vec *vec)
{
	void *item;

	vec_for_each(item, vec)
		free(item);
	vec_free(vec);
}

void vec_free_vecs(struct vec *vec)
{
	struct vec *inner;

	vec_for_each(inner, vec)
		vec_free(inner);
	vec_free_items(vec);
}

char *vec_join(const struct vec *vec, const char *separator)
{
	struct text text;
	const char *item;

	text_open(&text);
	vec_for_each(item, vec)
		fprintf(text.file, "%s%s", item_i ? separator : "", item);
	return text_close(&text);
}

char *vec_name_some(const struct vec *names)
{
	struct text text;
	size_t i;

	text_open(&text);
	for (i = 0; i < names->len && i < MAX_NAMES; i++)
		fprintf(text.file, "%s%.128s", !i ? "" : i + 1 < names->len ? ", " : " and ",
			(char *)names->items[i]);
	if (names->len > MAX_NAMES)
		fprintf(text.file, " and %zu more", names->len - MAX_NAMES);
	return text_close(&text);
}
