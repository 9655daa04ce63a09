/* SPDX-License-Identifier: GPL-2.0-only */
/* Errors, memory, sysfs files and the clock. */
#ifndef BFPMU_UTIL_H
#define BFPMU_UTIL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define ARRAY_SIZE(a)	(sizeof(a) / sizeof((a)[0]))
#define __printf(f, a)	__attribute__((__format__(printf, f, a)))
#define __noreturn	__attribute__((__noreturn__))

#define NSEC_PER_MSEC	UINT64_C(1000000)
#define NSEC_PER_SEC	UINT64_C(1000000000)

#define EXIT_USAGE	2

/* A growing array of pointers; all zeroes is an empty one. */
struct vec {
	void **items;
	size_t len;
};

#define vec_for_each(item, vec) \
	for (size_t item##_i = 0; (item = vec_at(vec, item##_i)); item##_i++)

static inline void *vec_at(const struct vec *vec, size_t i)
{
	return i < vec->len ? vec->items[i] : NULL;
}

void vec_add(struct vec *vec, const void *item);
bool vec_has(const struct vec *vec, const void *item);
bool vec_equal(const struct vec *a, const struct vec *b);
void vec_add_once(struct vec *vec, const void *item);

/* If set, called before a message is printed: a full-screen view would hide it. */
extern void (*before_message)(void);

/* Messages may quote the user's text: control characters in them are made visible. */
__printf(1, 2) void warning(const char *fmt, ...);
__printf(1, 2) __noreturn void die(const char *fmt, ...);
__printf(1, 2) __noreturn void die_usage(const char *fmt, ...);

/* These exit when memory runs out. What is set up at the start lives until exit. */
void *must(void *allocation);
void *zalloc(size_t size);
__printf(1, 2) char *format(const char *fmt, ...);
/* Add a word to an allocated list of them. */
void append(char **list, const char *separator, const char *word);

/* A small file's text without its last newline, to be freed; NULL if it cannot be read. */
char *read_text(const char *dir, const char *name);
uint64_t read_number(const char *dir, const char *name, uint64_t if_absent);
bool parse_number(const char *text, int base, uint64_t *value);
/* The names in a directory that match a glob, in natural order. */
struct vec list_dir(const char *dir, const char *pattern);

/* Case is ignored, since NVIDIA's manuals spell events in capitals. */
bool matches(const char *pattern, const char *name);

/* The items between separators, trimmed. A separator between slashes does not count. */
struct vec split_list(const char *text, char separator);

uint64_t now_ns(void);

#endif
