// SPDX-License-Identifier: GPL-2.0-only
/* A growing array of pointers. */
#include "util/util.h"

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

int vec_add(struct vec *vec, const void *item)
{
	/* The array doubles as it grows, so it is full when its length is 0 or a power of two. */
	if (!(vec->len & (vec->len - 1))) {
		void **items = reallocarray(vec->items, 2 * vec->len ?: 1, sizeof(*items));

		if (!items)
			return -ENOMEM;
		vec->items = items;
	}
	vec->items[vec->len++] = (void *)item;
	return 0;
}

void vec_free(struct vec *vec)
{
	free(vec->items);
	*vec = (struct vec){};
}

static void *add_or_free(struct vec *vec, void *item)
{
	if (item && vec_add(vec, item)) {
		free(item);
		return NULL;
	}
	return item;
}

void *vec_add_new(struct vec *vec, size_t size)
{
	return add_or_free(vec, calloc(1, size));
}

char *vec_add_text(struct vec *vec, const char *fmt, ...)
{
	va_list args;
	char *text;
	int len;

	va_start(args, fmt);
	len = vasprintf(&text, fmt, args);
	va_end(args);
	return len < 0 ? NULL : add_or_free(vec, text);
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
	bool failed = false;
	char *text = NULL;
	const char *item;
	FILE *stream;
	size_t size;

	stream = open_memstream(&text, &size);
	if (!stream)
		return NULL;
	vec_for_each(item, vec)
		failed |= fprintf(stream, "%s%s", item_i ? separator : "", item) < 0;
	if (fclose(stream) || failed) {
		free(text);
		return NULL;
	}
	return text;
}
