/* SPDX-License-Identifier: GPL-2.0-only */
/* Making any bytes fit for JSON, which must be UTF-8. */
#ifndef BFPMU_LIB_UTF8_H
#define BFPMU_LIB_UTF8_H

struct json_object;

/* The bytes of the character at @text, or 0 if they are none, or not its shortest form. */
int utf8_character_size(const unsigned char *text);
/* Put '?' for each byte that is not UTF-8. Returns @text, which may be NULL. */
char *utf8_repair(char *text);
/* The same in a copy, as a JSON string. NULL if out of memory. */
struct json_object *utf8_json_string(const char *text);

#endif
