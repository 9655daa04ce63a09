// SPDX-License-Identifier: GPL-2.0-only
/* Errors, memory, sysfs files and the clock. */
#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "output/terminal.h"
#include "lib/util.h"

void vec_add(struct vec *vec, const void *item)
{
	/* The capacity is the next power of two. */
	if (!(vec->len & (vec->len - 1)))
		vec->items = must(reallocarray(vec->items, 2 * vec->len ?: 1, sizeof(void *)));
	vec->items[vec->len++] = (void *)item;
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

void vec_add_once(struct vec *vec, const void *item)
{
	if (!vec_has(vec, item))
		vec_add(vec, item);
}

static __printf(1, 0) char *vformat(const char *fmt, va_list args)
{
	char *text;

	return must(vasprintf(&text, fmt, args) < 0 ? NULL : text);
}

void (*before_message)(void);

static __printf(1, 0) void vwarning(const char *fmt, va_list args)
{
	char *message = vformat(fmt, args);
	char *safe = text_printable(message);

	if (before_message)
		before_message();
	fprintf(stderr, "bfpmu: %s\n", safe);
	free(safe);
	free(message);
}

void warning(const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	vwarning(fmt, args);
	va_end(args);
}

void die(const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	vwarning(fmt, args);
	va_end(args);
	exit(EXIT_FAILURE);
}

void die_usage(const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	vwarning(fmt, args);
	va_end(args);
	exit(EXIT_USAGE);
}

void *must(void *allocation)
{
	if (!allocation) {
		fputs("bfpmu: out of memory\n", stderr);
		exit(EXIT_FAILURE);
	}
	return allocation;
}

void *zalloc(size_t size)
{
	return must(calloc(1, size ?: 1));
}

char *format(const char *fmt, ...)
{
	va_list args;
	char *text;

	va_start(args, fmt);
	text = vformat(fmt, args);
	va_end(args);
	return text;
}

void append(char **list, const char *separator, const char *word)
{
	char *longer = format("%s%s%s", *list, **list ? separator : "", word);

	free(*list);
	*list = longer;
}

char *read_text(const char *dir, const char *name)
{
	char *path = format("%s/%s", dir, name);
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	char text[4096];
	ssize_t len;

	free(path);
	if (fd < 0)
		return NULL;
	len = read(fd, text, sizeof(text));
	close(fd);
	if (len < 0)
		return NULL;
	if (len && text[len - 1] == '\n')
		len--;
	return must(strndup(text, len));
}

bool parse_number(const char *text, int base, uint64_t *value)
{
	char *end;

	errno = 0;
	*value = strtoull(text, &end, base);
	return isdigit((unsigned char)*text) && !*end && !errno;
}

uint64_t read_number(const char *dir, const char *name, uint64_t if_absent)
{
	char *text = read_text(dir, name);
	uint64_t value;

	if (!text)
		return if_absent;
	if (!parse_number(text, 10, &value))
		die("%s/%s holds '%s', not a number", dir, name, text);
	free(text);
	return value;
}

struct vec list_dir(const char *dir, const char *pattern)
{
	struct dirent **entries = NULL;
	struct vec names = {};
	int i, count = scandir(dir, &entries, NULL, versionsort);

	for (i = 0; i < count; i++) {
		if (!fnmatch(pattern, entries[i]->d_name, FNM_PERIOD))
			vec_add(&names, format("%s", entries[i]->d_name));
		free(entries[i]);
	}
	free(entries);
	return names;
}

bool matches(const char *pattern, const char *name)
{
	return !fnmatch(pattern, name, FNM_CASEFOLD);
}

struct vec split_list(const char *text, char separator)
{
	struct vec items = {};

	while (*text) {
		const char *start = text + strspn(text, " \t\r\n"), *end;
		bool inside = false;

		for (text = start; *text && (inside || *text != separator); text++)
			inside ^= *text == '/';
		end = text;
		while (end > start && isspace((unsigned char)end[-1]))
			end--;
		if (end > start)
			vec_add(&items, must(strndup(start, end - start)));
		if (*text)
			text++;
	}
	return items;
}

uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * NSEC_PER_SEC + now.tv_nsec;
}
