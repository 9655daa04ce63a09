/* SPDX-License-Identifier: GPL-2.0-only */
/* JSON documents, with the line and column of whatever is wrong in them. */
#ifndef BFPMU_LIB_JSONFILE_H
#define BFPMU_LIB_JSONFILE_H

#include <json-c/json.h>

#include "util/error.h"

#define JSONFILE_MAX_KIB	256
#define JSONFILE_MAX_DEPTH	8

/* On success, release *@root with json_object_put(). @name is for messages. */
__must_check int jsonfile_parse(const char *name, const char *text, struct json_object **root,
				struct error *error);
__must_check int jsonfile_read(const char *path, struct json_object **root, struct error *error);

/* An object's member as text, or NULL if it has none. */
const char *jsonfile_text(struct json_object *object, const char *key);
/* Add @value to an object, or to an array if @key is NULL. Returns it, or NULL if out of memory. */
struct json_object *jsonfile_add(struct json_object *parent, const char *key,
				 struct json_object *value);
/* An object's member if it is of that type, or else NULL. */
struct json_object *jsonfile_member(struct json_object *object, const char *key,
				    enum json_type type);

#endif
