// SPDX-License-Identifier: GPL-2.0-only
/* Searching the kernel's log. */
#include <sys/klog.h>

#include "doctor/internal.h"

#define SYSLOG_ACTION_READ_ALL		3
#define SYSLOG_ACTION_SIZE_BUFFER	10

void kernel_log_find(const char *pattern, struct vec *lines)
{
	int size = klogctl(SYSLOG_ACTION_SIZE_BUFFER, NULL, 0);
	char *text, *rest;

	if (size <= 0)
		return;
	text = xzalloc(size + 1);
	klogctl(SYSLOG_ACTION_READ_ALL, text, size);
	for (rest = text; rest;) {
		/* Each line starts with its level, as in "<6>", which is left out. */
		const char *line = strsep(&rest, "\n"), *level_end = strchr(line, '>');

		if (!level_end || !glob_matches(pattern, line))
			continue;
		vec_add_text(lines, "%s", level_end + 1);
	}
	free(text);
}

void kernel_log_said_by(const char *speaker, struct vec *messages)
{
	struct vec lines = {};
	const char *line;

	/* What a program writes to /dev/kmsg has a facility, and so a level above 7. */
	kernel_log_find("<[0-7]>*", &lines);
	vec_for_each(line, &lines) {
		/* The time and the caller, where the kernel shows them, come first in brackets. */
		while (*line == '[' && strchr(line, ']'))
			line = strchr(line, ']') + 1;
		line += *line == ' ';
		if (!strncmp(line, speaker, strlen(speaker)))
			vec_add_text(messages, "%s", line + strlen(speaker));
	}
	vec_free_items(&lines);
}

char *kernel_log_last(const char *pattern)
{
	struct vec lines = {};
	char *line;

	kernel_log_find(pattern, &lines);
	line = lines.len ? lines.items[--lines.len] : NULL;
	vec_free_items(&lines);
	return line;
}
