/* SPDX-License-Identifier: GPL-2.0-only */
/* What every part of bfpmu uses: memory, arrays, errors, text, JSON and files. */
#ifndef BFPMU_UTIL_H
#define BFPMU_UTIL_H

#include <errno.h>
#include <json-c/json.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The kernel's macros that the C library lacks. */

#define ARRAY_SIZE(a)	(sizeof(a) / sizeof((a)[0]))
#define BIT(n)		(1U << (n))

#define __must_check	__attribute__((__warn_unused_result__))
#define __noreturn	__attribute__((__noreturn__))
#define __printf(f, a)	__attribute__((__format__(printf, f, a)))

/* The release that bfpmu belongs to. */

#define BFPMU_VERSION	"2.0.0"

/* vec.c: a growing array of pointers. */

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

void vec_add(struct vec *vec, const void *item);
/* Empty the array, and leave its items alone. */
void vec_free(struct vec *vec);

/* Allocate an item, zeroed or formatted, and add it. Both return it. */
void *vec_add_new(struct vec *vec, size_t size);
__printf(2, 3) char *vec_add_text(struct vec *vec, const char *fmt, ...);
/* Empty the array, and free() its items. */
void vec_free_items(struct vec *vec);
/* The same for items that are themselves vecs, whose own items are left alone. */
void vec_free_vecs(struct vec *vec);

/* The items, which are strings, as one string to be freed. */
char *vec_join(const struct vec *vec, const char *separator);
/* The same for people, as in "a, b, c and 4 more". */
char *vec_name_some(const struct vec *names);

/* xalloc.c: allocation. None of these returns if memory has run out. */

/* For what a library has allocated: exit if @allocation is NULL, and otherwise return it. */
void *xcheck(const void *allocation);
void *xzalloc(size_t size);
void *xcalloc(size_t count, size_t size);
void *xrealloc(void *memory, size_t size);
/* Make room for one more item in an array that has @len, and that only ever grows by this. */
void *xgrow(void *array, size_t len, size_t size);
/* For tdestroy(), where the items are somebody else's. */
void free_nothing(void *item);
char *xstrdup(const char *text);
char *xstrndup(const char *text, size_t len);
__printf(1, 0) char *xvasprintf(const char *fmt, va_list args);
__printf(1, 2) char *xasprintf(const char *fmt, ...);
/* The one copy of that text, which lasts as long as the program does. */
const char *intern(const char *text);

/* A string that is written piece by piece. It must not move while it is open. */
struct text {
	FILE *file;
	char *bytes;
	size_t len;
};

FILE *text_open(struct text *text);
/* Returns the string, to be freed. */
char *text_close(struct text *text);

/*
 * error.c: a function that can fail returns 0 or a negative errno. If it takes a struct error, it
 * also leaves a message there for its caller to show.
 */

/* All zeroes is no error. */
struct error {
	char *message;		/* may quote the user's text, control characters included */
	bool bad_input;		/* the fault is in what the user asked for, not in the system */
};

/* Both return -@code. Their arguments may include the message that they replace. */
__printf(3, 4) int error_system(struct error *error, int code, const char *fmt, ...);
__printf(3, 4) int error_input(struct error *error, int code, const char *fmt, ...);

/* Free the message. A caller that carries on after a failure must do this first. */
void error_clear(struct error *error);

/* clock.c: the monotonic clock, and CPU time. */

#define NSEC_PER_MSEC	UINT64_C(1000000)
#define NSEC_PER_SEC	UINT64_C(1000000000)

uint64_t now_ns(void);
/* Never slewed, and so at the pace of perf's times. */
uint64_t raw_ns(void);
/* The CPU time that this thread has taken, in the kernel too. */
uint64_t cpu_time_ns(void);

/* utf8.c: making any bytes fit for JSON, which must be UTF-8. */

/* The bytes of the character at @text, or 0 if they are none, or not its shortest form. */
int utf8_character_size(const unsigned char *text);
/* Put '?' for each byte that is not UTF-8. Returns @text, which may be NULL. */
char *utf8_repair(char *text);

/* syntax.c: numbers, lists, cells and globs as text. */

/* Whether all of @text is an unsigned number that fits. */
bool parse_number(const char *text, int base, uint64_t *value);
/*
 * Add copies of a list's items to @items, trimmed and without the empty ones. An event such as
 * "llt/event=1,chain=1/" is one item, so a separator between slashes does not count.
 */
void parse_list(const char *text, char separator, struct vec *items);
/* Of the buffers that numbers are written to. */
#define FIELD_SIZE	32
/* A number in full, for programs. NaN, which stands for no value, is empty. */
const char *value_exact(char *buffer, long double value);
/* The ending of a noun for that many. */
const char *plural(uint64_t count);
/*
 * A cell of CSV and the comma after it. A spreadsheet will take text, which may be NULL, for text.
 */
void csv_put_cell(FILE *file, const char *cell);
void csv_put_number(FILE *file, long double value);
/* NVIDIA's manuals spell events in capitals and sysfs does not, so case is ignored. */
bool glob_matches(const char *pattern, const char *name);

/* sysfs.c: reading the small files and the directories of sysfs and procfs. */

#define SYSFS_TEXT_SIZE	(4096 + 1)

/*
 * Read the file with the formatted path into @text, which has SYSFS_TEXT_SIZE bytes, without
 * its last newline. Returns whether there is such a file and it could be read.
 */
__printf(2, 3) bool sysfs_read(char *text, const char *fmt, ...);
/* Not every PMU has every file, so one that cannot be read gives @if_absent and no error. */
__must_check int sysfs_read_number(const char *dir, const char *name, uint64_t if_absent,
				   uint64_t *value, struct error *error);
/* Add copies of the names that match a glob, in natural order. A missing directory has none. */
void sysfs_list(const char *dir, const char *pattern, struct vec *names);

/* jsonfile.c: reading JSON documents, with the line and column of whatever is wrong in them. */

#define JSONFILE_MAX_KIB	256
#define JSONFILE_MAX_DEPTH	8

/* On success, release *@root with json_object_put(). @name is for messages. */
__must_check int jsonfile_parse(const char *name, const char *text, struct json_object **root,
				struct error *error);
__must_check int jsonfile_read(const char *path, struct json_object **root, struct error *error);

/* An object's member as text, or NULL if it has none. */
const char *jsonfile_text(struct json_object *object, const char *key);
/* An object's member if it is of that type, or else NULL. */
struct json_object *jsonfile_member(struct json_object *object, const char *key,
				    enum json_type type);

/* json.c: writing JSON. Each of these adds to an object, or to an array if @key is NULL. */

/* It takes over @value, which may be NULL for null, and returns it. */
struct json_object *json_put(struct json_object *to, const char *key, struct json_object *value);
struct json_object *json_put_object(struct json_object *to, const char *key);
struct json_object *json_put_array(struct json_object *to, const char *key);
/* NULL is null, and bytes that are not UTF-8 become '?'. */
void json_put_text(struct json_object *to, const char *key, const char *text);
void json_put_texts(struct json_object *to, const char *key, const struct vec *texts);
/* The same for texts with spaces between. */
void json_put_words(struct json_object *to, const char *key, const char *words);
void json_put_flag(struct json_object *to, const char *key, bool flag);
/* NaN is null, and a 64-bit count stays exact. */
void json_put_number(struct json_object *to, const char *key, long double value);
/* Text that is JSON already, such as a number with chosen digits. */
void json_put_verbatim(struct json_object *to, const char *key, const char *json);
struct json_object *json_new(void);
/* On one line. The text lasts until @value changes or is released. */
const char *json_text(struct json_object *value);

/*
 * terminal.c: text for a terminal. It may come from a user's file, so it must not be able to steer
 * one.
 */

/* A copy, to be freed, with each control character written as \xNN. */
char *terminal_escape(const char *text);
/* The columns that text without control characters takes. */
int terminal_width(const char *text);
/* Both escape the text. */
void terminal_put_padded(FILE *out, const char *text, int width);
void terminal_put_wrapped(FILE *out, const char *text, int indent);
/* The same for a paragraph that is formatted. */
__printf(3, 4) void para(FILE *out, int indent, const char *fmt, ...);

/* grid.c: a table for a terminal, with columns as wide as their cells. */

/* Zero it, and set the first member. */
struct grid {
	const char *columns;	/* 'l' or 'r' for each: the side that its cells keep to */
	struct vec cells;
};

/* Add the next cell. Those of the first line are the headings. */
void grid_add(struct grid *grid, const char *cell);
__printf(2, 3) void grid_addf(struct grid *grid, const char *fmt, ...);
/* Print it, escaped and without the columns that have only a heading, and empty it. */
void grid_flush(struct grid *grid, FILE *file);

/* message.c: warnings and errors on standard error, and the exit statuses that go with them. */

#define EXIT_USAGE	2

/* Messages may quote the user's text, so control characters in them are escaped. */
__printf(1, 2) void warning(const char *fmt, ...);
__printf(1, 2) __noreturn void die(const char *fmt, ...);
__printf(1, 2) __noreturn void die_usage(const char *fmt, ...);

/* Show what the library has returned. show_warnings() also empties the list. */
void show_warnings(struct vec *warnings);
/* The same, but leave out those in @told, and then make that the list of these. */
void show_new_warnings(struct vec *told, struct vec *warnings);
__noreturn void die_error(const struct error *error);

/*
 * outfile.c: the one way to write a file. It is written under another name, and an older file
 * stays as it is until outfile_commit(). Devices, pipes and "-", which is standard output, are
 * written in place.
 */

/* As PNG's does, it shows a transfer that has changed line ends or dropped the eighth bit. */
#define RECORDING_SIGNATURE	"\211BFPMU\r\n\032\n"

enum {
	OUT_PRIVATE = 1,	/* only its owner may read it, and that is whoever ran sudo */
	OUT_NEW = 2,		/* replace nothing */
	OUT_FORCE = 4,		/* replace even a recording */
	OUT_PLAIN = 8,		/* refuse a link, a device or a pipe */
};

struct outfile {
	FILE *file;
	const char *name;	/* for messages */
	char *path, *temporary;	/* the latter is NULL once it is in place */
	unsigned int flags;
};

/* Should bfpmu exit before the commit, everything is left as it was. One may be open at a time. */
__must_check int outfile_open(struct outfile *out, const char *path, unsigned int flags,
			      struct error *error);
/* Flush it and put it in place. Writing may go on. */
__must_check int outfile_commit(struct outfile *out, struct error *error);
/* The same, and close it even if that fails. */
__must_check int outfile_finish(struct outfile *out, struct error *error);
/* Close it, and remove it unless it is in place. */
void outfile_discard(struct outfile *out);
/* Whether writing to @fd would write into it. */
bool outfile_shares(const struct outfile *out, int fd);

#endif
