// SPDX-License-Identifier: GPL-2.0-only
/* The firmware's table of blocks, with what the driver made of each. */
#include <glob.h>

#include "board/board.h"

const char *block_fields_find(const struct vec *fields, const char *key)
{
	const struct block_field *field;

	vec_for_each(field, fields)
		if (!strcmp(field->key, key))
			return field->value;
	return NULL;
}

/* Takes @text apart. */
static void parse_fields(char *text, struct vec *fields)
{
	while (text) {
		const char *line = strsep(&text, "\n");
		size_t key_len = strcspn(line, "="), size = strlen(line) + 1;
		struct block_field *field;

		if (!line[key_len])
			continue;
		field = vec_add_new(fields, sizeof(*field) + size);
		memcpy(field->key, line, size);
		field->key[key_len] = '\0';
		field->value = field->key + key_len + 1;
	}
}

static int read_text(const char *dir, const char *name, char *text, struct error *error)
{
	if (!sysfs_read(text, "%s/%s", dir, name))
		return error_system(error, EIO, "cannot read %s/%s: %m", dir, name);
	return 0;
}

struct block_entry *block_table_add(struct block_table *table, char *text)
{
	struct block_entry *entry = vec_add_new(&table->entries, sizeof(*entry));

	parse_fields(text, &entry->fields);
	entry->name = block_fields_find(&entry->fields, "name") ?: "";
	entry->status = block_fields_find(&entry->fields, "status") ?: "";
	entry->pmu = block_fields_find(&entry->fields, "pmu");
	entry->reason = block_fields_find(&entry->fields, "reason");
	return entry;
}

static int add_entry(struct block_table *table, const char *index, struct error *error)
{
	char text[SYSFS_TEXT_SIZE];
	int ret = read_text(table->dir, index, text, error);

	if (!ret)
		block_table_add(table, text)->path = xasprintf("%s/%s", table->dir, index);
	return ret;
}

/* A chip has one such device, which has the directory once the driver is bound to it. */
static char *find_dir(void)
{
	glob_t found = {};
	char *dir = glob(DEVICES "/MLNXBFD*/blocks", 0, NULL, &found) ? NULL :
									xstrdup(found.gl_pathv[0]);

	globfree(&found);
	return dir;
}

int block_table_read(struct block_table *table, struct error *error)
{
	char text[SYSFS_TEXT_SIZE];
	struct vec indexes = {};
	size_t i;
	int ret;

	table->dir = find_dir();
	if (!table->dir)
		return 0;
	ret = read_text(table->dir, "properties", text, error);
	if (ret)
		return ret;
	parse_fields(text, &table->properties);
	sysfs_list(table->dir, "[0-9]*", &indexes);
	for (i = 0; !ret && i < indexes.len; i++)
		ret = add_entry(table, indexes.items[i], error);
	vec_free_items(&indexes);
	return ret;
}

void block_table_free(struct block_table *table)
{
	struct block_entry *entry;

	vec_for_each(entry, &table->entries) {
		vec_free_items(&entry->fields);
		free(entry->path);
	}
	vec_free_items(&table->entries);
	vec_free_items(&table->properties);
	free(table->dir);
	table->dir = NULL;
}
