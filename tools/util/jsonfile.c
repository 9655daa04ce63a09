// SPDX-License-Identifier: GPL-2.0-only
/* JSON documents, with the line and column of whatever is wrong in them. */
#include <iconv.h>

#include "util/util.h"

#define MAX_SIZE	(JSONFILE_MAX_KIB * 1024)
#define BOM		"\xef\xbb\xbf"

/* Put the line and column of @offset before the message that @error holds. */
static int locate(struct error *error, const char *name, const char *text, size_t offset)
{
	int line = 1, column = 1;

	for (; offset && *text; offset--, text++) {
		line += *text == '\n';
		/* Columns count characters, and a UTF-8 continuation byte starts none. */
		column = *text == '\n' ? 1 : column + ((*text & 0xc0) != 0x80);
	}
	return error_input(error, EINVAL, "%s:%d:%d: %s", name, line, column, error->message);
}

int jsonfile_parse(const char *name, const char *text, struct json_object **root,
		   struct error *error)
{
	struct json_tokener *tokener = xcheck(json_tokener_new_ex(JSONFILE_MAX_DEPTH));
	enum json_tokener_error status;
	struct json_object *parsed;
	size_t end;

	parsed = json_tokener_parse_ex(tokener, text, strlen(text) + 1);
	status = json_tokener_get_error(tokener);
	end = tokener->char_offset;
	json_tokener_free(tokener);
	if (status == json_tokener_success && end >= strlen(text)) {
		*root = parsed;
		return 0;
	}

	json_object_put(parsed);
	/* The tokener asks for more text, but it has had the whole file. */
	if (status == json_tokener_continue)
		status = json_tokener_error_parse_eof;
	if (status == json_tokener_success)
		error_input(error, EINVAL, "more text after the end of the JSON list");
	else if (status == json_tokener_error_depth)
		error_input(error, EINVAL, "nested more than %d deep", JSONFILE_MAX_DEPTH);
	else
		error_input(error, EINVAL, "bad JSON: %s", json_tokener_error_desc(status));
	return locate(error, name, text, end);
}

/* Fail unless all @size bytes are UTF-8 text, which holds no NUL. */
static int check_utf8(const char *path, char *text, size_t size, struct error *error)
{
	iconv_t converter = iconv_open("WCHAR_T", "UTF-8");
	size_t left = strlen(text);
	char *from = text;
	bool more = true;

	if (converter == (iconv_t)-1)
		return error_system(error, errno, "cannot decode UTF-8: %m");
	while (more) {
		char wide[1024], *to = wide;
		size_t room = sizeof(wide);

		more = iconv(converter, &from, &left, &to, &room) == (size_t)-1 && errno == E2BIG;
	}
	iconv_close(converter);
	if (from == text + size)
		return 0;
	error_input(error, EINVAL, "not UTF-8 text; save the file as UTF-8");
	return locate(error, path, text, from - text);
}

/* @buffer has room for one byte more than is allowed, to tell a file that is too large. */
static int read_file(const char *path, char *buffer, size_t *size, struct error *error)
{
	FILE *file = fopen(path, "re");
	int ret = 0;

	if (!file)
		return error_input(error, errno, "cannot read %s: %m", path);
	*size = fread(buffer, 1, MAX_SIZE + 1, file);
	if (ferror(file))
		ret = error_input(error, errno, "cannot read %s: %m", path);
	else if (*size > MAX_SIZE)
		ret = error_input(error, EFBIG, "%s: larger than %d KiB", path, JSONFILE_MAX_KIB);
	fclose(file);
	return ret;
}

int jsonfile_read(const char *path, struct json_object **root, struct error *error)
{
	char *buffer = xzalloc(MAX_SIZE + 2), *text = buffer;
	size_t size = 0;
	int ret;

	ret = read_file(path, buffer, &size, error);
	if (ret)
		goto out;
	if (!strncmp(text, BOM, strlen(BOM)))
		text += strlen(BOM);
	ret = check_utf8(path, text, buffer + size - text, error);
	if (ret)
		goto out;
	ret = jsonfile_parse(path, text, root, error);
out:
	free(buffer);
	return ret;
}

const char *jsonfile_text(struct json_object *object, const char *key)
{
	return json_object_get_string(json_object_object_get(object, key));
}

struct json_object *jsonfile_member(struct json_object *object, const char *key,
				    enum json_type type)
{
	struct json_object *member = json_object_object_get(object, key);

	return json_object_is_type(member, type) ? member : NULL;
}
