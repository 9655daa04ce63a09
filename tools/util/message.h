/* SPDX-License-Identifier: GPL-2.0-only */
/* Warnings and errors on standard error, and the exit statuses that go with them. */
#ifndef BFPMU_OUTPUT_MESSAGE_H
#define BFPMU_OUTPUT_MESSAGE_H

#include "util/error.h"
#include "util/vec.h"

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

#endif
