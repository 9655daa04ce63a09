/* SPDX-License-Identifier: GPL-2.0-only */
/* The firmware's table of blocks, with what the driver made of each. Reading it touches none. */
#ifndef BFPMU_LIB_BLOCK_TABLE_H
#define BFPMU_LIB_BLOCK_TABLE_H

#include "util/error.h"
#include "util/vec.h"

/* One KEY=value line. */
struct block_field {
	const char *value;
	char key[];
};

struct block_entry {
	char *path;		/* of its file; NULL if it is from a recording */
	struct vec fields;	/* of struct block_field, in the file's order */
	/* The values of these keys. The first two are never NULL. */
	const char *name;	/* as ACPI has it: l3cachehalf1 */
	const char *status;	/* unused, open, closed, fused-off, excluded, ignored or skipped */
	const char *pmu;	/* that it has or would have had: bf_pmc_l3cache_1 */
	const char *reason;	/* why it was skipped */
};

struct block_table {
	char *dir;		/* NULL if no driver is bound, or one that shows no table */
	struct vec properties;	/* of struct block_field */
	struct vec entries;	/* of struct block_entry, in the firmware's order */
};

/*
 * Fill a zeroed @table, and call block_table_free() even if that fails. To find no table is no
 * error. An entry changes when its block is first used or surveyed, so read it anew after that.
 */
__must_check int block_table_read(struct block_table *table, struct error *error);
/* Add an entry from its lines, which are taken apart. NULL if out of memory. */
struct block_entry *block_table_add(struct block_table *table, char *text);
void block_table_free(struct block_table *table);

/* The value of a key among @fields, or NULL. */
const char *block_fields_find(const struct vec *fields, const char *key);

#endif
