// SPDX-License-Identifier: GPL-2.0-only
/* JSON documents, with the line and column of whatever is wrong in them. */
#include <errno.h>
#include <iconv.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lib/jsonfile.h"
#include "lib/util.h"

#define MAX_SIZE	(JSONFILE_MAX_KIB * 1024)
#define BOM		"\xef\xbb\xbf"

static __noreturn void fail_at(const char *name, const char *text, size_t offset,
			       const char *cause)
{
	int line = 1, column = 1;

	for (; offset && *text; offset--, text++) {
		line += *text == '\n';
		/* UTF-8 continuation bytes are not characters. */
		column = *text == '\n' ? 1 : column + ((*text & 0xc0) != 0x80);
	}
	die_usage("%s:%d:%d: %s", name, line, column, cause);
}

struct json_object *jsonfile_parse(const char *name, const char *text)
{
	struct json_tokener *tokener = must(json_tokener_new_ex(JSONFILE_MAX_DEPTH));
	struct json_object *root = json_tokener_parse_ex(tokener, text, strlen(text) + 1);
	enum json_tokener_error error = json_tokener_get_error(tokener);
	size_t end = tokener->char_offset;

	json_tokener_free(tokener);
	if (error == json_tokener_error_depth)
		fail_at(name, text, end, format("nested more than %d deep", JSONFILE_MAX_DEPTH));
	if (error == json_tokener_continue)
		error = json_tokener_error_parse_eof;
	if (error != json_tokener_success)
		fail_at(name, text, end, format("bad JSON: %s", json_tokener_error_desc(error)));
	if (end < strlen(text))
		fail_at(name, text, end, "more text after the end of the JSON list");
	return root;
}

/* How many bytes at the start are UTF-8 text. */
static size_t valid_length(char *text)
{
	size_t left = strlen(text), room = left * sizeof(wchar_t);
	iconv_t converter = iconv_open("WCHAR_T", "UTF-8");
	char *wide = zalloc(room), *from = text, *to = wide;

	if (converter == (iconv_t)-1)
		die("cannot decode UTF-8: %s", strerror(errno));
	iconv(converter, &from, &left, &to, &room);
	iconv_close(converter);
	free(wide);
	return from - text;
}

struct json_object *jsonfile_read(const char *path)
{
	char *buffer = zalloc(MAX_SIZE + 2), *text = buffer;
	FILE *file = fopen(path, "re");
	struct json_object *root;
	size_t size = 0, valid;

	if (file)
		size = fread(buffer, 1, MAX_SIZE + 1, file);
	if (!file || ferror(file))
		die_usage("cannot read %s: %s", path, strerror(errno));
	fclose(file);
	if (size > MAX_SIZE)
		die_usage("%s: larger than %d KiB", path, JSONFILE_MAX_KIB);

	if (!strncmp(text, BOM, strlen(BOM)))
		text += strlen(BOM);
	valid = valid_length(text);
	if (text + valid < buffer + size)
		fail_at(path, text, valid, "not UTF-8 text; save the file as UTF-8");
	root = jsonfile_parse(path, text);
	free(buffer);
	return root;
}

const char *jsonfile_text(struct json_object *object, const char *key)
{
	return json_object_get_string(json_object_object_get(object, key));
}
