// SPDX-License-Identifier: GPL-2.0-only
/* How many memory subsystems have memory: the firmware also lists those that have none. */
#include <sys/param.h>

#include "board/board.h"

#define EDAC_DIR	"/sys/devices/system/edac/mc"
#define EDAC_NAME	"BlueField_Memory_Controller"

struct controllers {
	uint64_t all, populated;
};

/* On BlueField-1 and -2, bluefield_edac asks the firmware for the size of each one's memory. */
static struct controllers from_edac(void)
{
	struct controllers found = {};
	char text[SYSFS_TEXT_SIZE];
	struct vec names = {};
	const char *name;

	sysfs_list(EDAC_DIR, "mc[0-9]*", &names);
	vec_for_each(name, &names) {
		if (!sysfs_read(text, EDAC_DIR "/%s/mc_name", name) || strcmp(text, EDAC_NAME) ||
		    !sysfs_read(text, EDAC_DIR "/%s/size_mb", name))
			continue;
		found.all++;
		found.populated += strcmp(text, "0") != 0;
	}
	vec_free_items(&names);
	return found;
}

static uint64_t property(const struct block_table *table, const char *key)
{
	const char *text = block_fields_find(&table->properties, key);
	uint64_t number;

	return text && parse_number(text, 10, &number) ? number : 0;
}

unsigned int populated_channels(const struct block_table *table, unsigned int listed)
{
	struct controllers found = {
		property(table, "controllers"), property(table, "populated_controllers"),
	};

	if (!found.all)
		found = from_edac();
	/* A controller that does not tell may well have memory, and some controller must. */
	if (found.all < listed || !found.populated)
		return listed;
	return MIN(found.populated, listed);
}
