// SPDX-License-Identifier: GPL-2.0-only
/* Finding what keeps the driver's module from loading at boot. */
#include <glob.h>
#include <regex.h>

#include "doctor/internal.h"

/* In a module's name, "-" and "_" are the same. */
#define NAME		"bluefield[-_]pmu"
#define BLANK		"[[:space:]]"
#define LISTED		"=\"?([^[:space:]]*,)?" NAME "([,\"[:space:]]|$)"
#define MODPROBE_D	"/{etc,run,usr/local/lib,lib}/modprobe.d/*.conf"

static const struct {
	const char *files, *line, *what;
} settings[] = {
	{ "/proc/cmdline", "(^| )modprobe\\.blacklist" LISTED, "modprobe.blacklist=" },
	{ "/proc/cmdline", "(^| )module[-_]blacklist" LISTED, "module_blacklist=" },
	{ MODPROBE_D, "^" BLANK "*blacklist" BLANK "+" NAME "(" BLANK "|$)", "a blacklist line" },
	{ MODPROBE_D, "^" BLANK "*install" BLANK "+" NAME BLANK "+[/a-z]*(true|false)" BLANK "*$",
	  "an install line" },
};

static bool has_line(const char *path, const regex_t *pattern)
{
	FILE *file = fopen(path, "re");
	bool found = false;
	char *line = NULL;
	size_t size;

	if (!file)
		return false;
	while (!found && getline(&line, &size, file) > 0)
		found = !regexec(pattern, line, 0, NULL, 0);
	fclose(file);
	free(line);
	return found;
}

void blacklist_find(struct vec *places)
{
	size_t i, n;

	for (i = 0; i < ARRAY_SIZE(settings); i++) {
		glob_t files = {};
		regex_t pattern;

		if (regcomp(&pattern, settings[i].line, REG_EXTENDED | REG_NOSUB))
			continue;
		glob(settings[i].files, GLOB_BRACE, NULL, &files);
		for (n = 0; n < files.gl_pathc; n++)
			if (has_line(files.gl_pathv[n], &pattern))
				vec_add_text(places, "%s in %s", settings[i].what,
					     files.gl_pathv[n]);
		globfree(&files);
		regfree(&pattern);
	}
}
