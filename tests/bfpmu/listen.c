// SPDX-License-Identifier: GPL-2.0-only
/*
 * The recorder's side of the markers, alone. It prints its environment, and then for each line
 * of input reads what has come ("read" or "finish") and prints that, its troubles and a dot.
 * Only root can be several users, so "read UID" takes new connections to be from that user.
 */
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "regions/regions.h"

static uid_t pretended_uid;

int getsockopt(int fd, int level, int option, void *value, socklen_t *size)
{
	int ret = syscall(SYS_getsockopt, fd, level, option, value, size);

	if (!ret && option == SO_PEERCRED && pretended_uid)
		((struct ucred *)value)->uid = pretended_uid;
	return ret;
}

static void print(void *arg, const struct marker *marker)
{
	static const char *const kinds[] = { "begin", "end", "cut" };

	printf("%s %lu %lu %u %u %s\n", kinds[marker->kind], marker->ns,
	       marker->begin_ns, marker->pid, marker->tid, marker->name);
}

static void print_sentences(struct vec *sentences)
{
	const char *sentence;

	vec_for_each(sentence, sentences)
		printf("! %s\n", sentence);
	vec_free_items(sentences);
	puts(".");
	fflush(stdout);
}

int main(void)
{
	struct vec sentences = {};
	struct error error = {};
	struct markers *markers;
	char line[16];

	if (markers_open(&markers, &sentences, &error))
		abort();
	puts(markers_environment(markers));
	print_sentences(&sentences);
	while (fgets(line, sizeof(line), stdin)) {
		if (sscanf(line, "read %u", &pretended_uid) != 1)
			pretended_uid = 0;
		(*line == 'f' ? markers_finish : markers_read)(markers, print, NULL);
		markers_describe_trouble(markers, &sentences);
		printf("! lost: %lu\n", markers_lost(markers));
		print_sentences(&sentences);
	}
	markers_close(markers);
	return 0;
}
