// SPDX-License-Identifier: GPL-2.0-only
/* Writing JSON. */
#include <math.h>

#include "util/util.h"

struct json_object *json_new(void)
{
	return xcheck(json_object_new_object());
}

struct json_object *json_put(struct json_object *to, const char *key, struct json_object *value)
{
	int ret = key ? json_object_object_add(to, key, value) : json_object_array_add(to, value);

	xcheck(ret ? NULL : to);
	return value;
}

struct json_object *json_put_object(struct json_object *to, const char *key)
{
	return json_put(to, key, json_new());
}

struct json_object *json_put_array(struct json_object *to, const char *key)
{
	return json_put(to, key, xcheck(json_object_new_array()));
}

void json_put_text(struct json_object *to, const char *key, const char *text)
{
	char *copy = text ? utf8_repair(xstrdup(text)) : NULL;

	json_put(to, key, copy ? xcheck(json_object_new_string(copy)) : NULL);
	free(copy);
}

void json_put_texts(struct json_object *to, const char *key, const struct vec *texts)
{
	struct json_object *array = json_put_array(to, key);
	const char *text;

	vec_for_each(text, texts)
		json_put_text(array, NULL, text);
}

void json_put_words(struct json_object *to, const char *key, const char *words)
{
	struct vec list = {};

	parse_list(words, ' ', &list);
	json_put_texts(to, key, &list);
	vec_free_items(&list);
}

void json_put_flag(struct json_object *to, const char *key, bool flag)
{
	json_put(to, key, xcheck(json_object_new_boolean(flag)));
}

/* json-c writes a double as whatever text it was given for it. */
void json_put_verbatim(struct json_object *to, const char *key, const char *json)
{
	json_put(to, key, xcheck(json_object_new_double_s(0, json)));
}

void json_put_number(struct json_object *to, const char *key, long double value)
{
	char digits[FIELD_SIZE];

	if (isfinite(value))
		json_put_verbatim(to, key, value_exact(digits, value));
	else
		json_put(to, key, NULL);
}

const char *json_text(struct json_object *value)
{
	return xcheck(json_object_to_json_string_ext(value, JSON_C_TO_STRING_NOSLASHESCAPE));
}
