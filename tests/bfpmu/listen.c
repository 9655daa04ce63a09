// SPDX-License-Identifier: GPL-2.0-only
/*
 * The recorder's side of the markers, alone, for the processes that its arguments name. For each
 * line of input, "read" or "finish", it prints what has come, its troubles and a dot.
 */
#include "regions/regions.h"

static void print(void *arg, const struct marker *marker)
{
	static const char *const kinds[] = { "begin", "end", "cut", "work" };

	printf("%s %lu %lu %u %u %lu %s\n", kinds[marker->kind], marker->ns, marker->begin_ns,
	       marker->pid, marker->tid, marker->amount, marker->name);
}

int main(int argc, char **argv)
{
	pid_t pids[MARKERS_MAX_PIDS] = {};
	struct vec sentences = {};
	struct error error = {};
	struct markers *markers;
	const char *sentence;
	char line[16];

	while (--argc)
		pids[argc - 1] = atoi(argv[argc]);
	if (markers_open(&markers, pids, &error))
		die_error(&error);
	while (fgets(line, sizeof(line), stdin)) {
		(*line == 'f' ? markers_finish : markers_flush)(markers, print, NULL);
		markers_describe_trouble(markers, &sentences);
		vec_for_each(sentence, &sentences)
			printf("! %s\n", sentence);
		vec_free_items(&sentences);
		puts(".");
		fflush(stdout);
	}
	markers_close(markers);
	return 0;
}
