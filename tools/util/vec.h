/* SPDX-License-Identifier: GPL-2.0-only */
/* A growing array of pointers. */
#ifndef BFPMU_LIB_VEC_H
#define BFPMU_LIB_VEC_H

#include <stdbool.h>
#include <stddef.h>

#include "util/macros.h"

/* All zeroes is an empty one. No item is NULL. */
struct vec {
	void **items;
	size_t len;
};

/*
 * Within the loop, the index of "item" is "item_i"; after a whole one, "item" is NULL. It does
 * without vec_at(), since the report of a long recording takes a billion such steps.
 */
#define vec_for_each(item, list)						\
	for (size_t item##_i = 0; (item = ({					\
		const struct vec *vec_ = (list);				\
		item##_i < vec_->len ? vec_->items[item##_i] : NULL;		\
	})); item##_i++)

/* NULL past the end. */
void *vec_at(const struct vec *vec, size_t i);
bool vec_has(const struct vec *vec, const void *item);
bool vec_equal(const struct vec *a, const struct vec *b);

/* Returns 0 or -ENOMEM. */
__must_check int vec_add(struct vec *vec, const void *item);
/* Empty the array, and leave its items alone. */
void vec_free(struct vec *vec);

/* Allocate an item, zeroed or formatted, and add it. Both return it, or NULL if out of memory. */
__must_check void *vec_add_new(struct vec *vec, size_t size);
__must_check __printf(2, 3) char *vec_add_text(struct vec *vec, const char *fmt, ...);
/* Empty the array, and free() its items. */
void vec_free_items(struct vec *vec);
/* The same for items that are themselves vecs, whose own items are left alone. */
void vec_free_vecs(struct vec *vec);

/* The items, which are strings, as one string to be freed. NULL if out of memory. */
char *vec_join(const struct vec *vec, const char *separator);

#endif
