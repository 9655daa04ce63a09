// SPDX-License-Identifier: GPL-2.0-only
/* All the clocks that a BlueField-3 measures, which only its hwmon files show. */
#include <ctype.h>
#include <glob.h>

#include "doctor/internal.h"

#define DIRS		"/sys/bus/platform/devices/MLNXBFD*/hwmon/*/*clock_measure*/"
#define COUNT		"FMON_CLK_LAST_COUNT_"
#define WINDOW		"REFERENCE_WINDOW_WIDTH_"
#define REFERENCE_HZ	156250000

static void add_monitor(struct vec *monitors, const char *path)
{
	const char *file = strrchr(path, '/') + 1, *name = file + strlen(COUNT);
	struct clock_monitor *monitor = vec_add_new(monitors, sizeof(*monitor) + strlen(name) + 1);
	char text[SYSFS_TEXT_SIZE];
	uint64_t count, window;
	size_t i;

	for (i = 0; name[i]; i++)
		monitor->name[i] = tolower(name[i]);
	if (sysfs_read(text, "%s", path) && parse_number(text, 16, &count) &&
	    sysfs_read(text, "%.*s" WINDOW "%s", (int)(file - path), path, name) &&
	    parse_number(text, 16, &window) && window)
		monitor->hz = count * REFERENCE_HZ / window;
}

void read_clock_monitors(struct findings *findings)
{
	glob_t found = {};
	size_t i;

	glob(DIRS COUNT "*", 0, NULL, &found);
	for (i = 0; i < found.gl_pathc; i++)
		add_monitor(&findings->monitors, found.gl_pathv[i]);
	globfree(&found);
}
