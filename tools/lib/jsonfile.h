/* SPDX-License-Identifier: GPL-2.0-only */
/* JSON documents, with the line and column of whatever is wrong in them. */
#ifndef BFPMU_JSONFILE_H
#define BFPMU_JSONFILE_H

#include <json-c/json.h>

#define JSONFILE_MAX_KIB	256
#define JSONFILE_MAX_DEPTH	8

/* Both exit on an error. */
struct json_object *jsonfile_parse(const char *name, const char *text);
struct json_object *jsonfile_read(const char *path);

/* An object's member as text, or NULL if it has none. */
const char *jsonfile_text(struct json_object *object, const char *key);

#endif
