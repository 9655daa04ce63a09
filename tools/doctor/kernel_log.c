// SPDX-License-Identifier: GPL-2.0-only
/* Searching the kernel's log. */
#include <sys/klog.h>

#include "doctor/internal.h"

#define SYSLOG_ACTION_READ_ALL		3
#define SYSLOG_ACTION_SIZE_BUFFER	10

int kernel_log_find(const char *pattern, struct vec *lines)
{
	int ret = 0, size = klogctl(SYSLOG_ACTION_SIZE_BUFFER, NULL, 0);
	char *text, *rest;

	if (size <= 0)
		return 0;
	text = calloc(1, size + 1);
	if (!text)
		return -ENOMEM;
	klogctl(SYSLOG_ACTION_READ_ALL, text, size);
	for (rest = text; rest && !ret;) {
		/* Each line starts with its level, as in "<6>", which is left out. */
		const char *line = strsep(&rest, "\n"), *level_end = strchr(line, '>');

		if (!level_end || !glob_matches(pattern, line))
			continue;
		if (!vec_add_text(lines, "%s", level_end + 1))
			ret = -ENOMEM;
	}
	free(text);
	return ret;
}

int kernel_log_said_by(const char *speaker, struct vec *messages)
{
	struct vec lines = {};
	const char *line;
	int ret;

	/* What a program writes to /dev/kmsg has a facility, and so a level above 7. */
	ret = kernel_log_find("<[0-7]>*", &lines);
	vec_for_each(line, &lines) {
		/* The time and the caller, where the kernel shows them, come first in brackets. */
		while (*line == '[' && strchr(line, ']'))
			line = strchr(line, ']') + 1;
		line += *line == ' ';
		if (!strncmp(line, speaker, strlen(speaker)) &&
		    !vec_add_text(messages, "%s", line + strlen(speaker)))
			ret = -ENOMEM;
	}
	vec_free_items(&lines);
	return ret;
}
