/* SPDX-License-Identifier: GPL-2.0-only */
/* The recorder's side of the markers that programs set with include/bfpmu.h. */
#ifndef BFPMU_REGIONS_H
#define BFPMU_REGIONS_H

#include "util/util.h"

/* markers.c: receiving the markers that programs set with include/bfpmu.h, and pairing them. */

/* Markers wait in rings of a fixed size, so read them at least this often. */
#define MARKERS_PERIOD_NS	(50 * NSEC_PER_MSEC)
#define MARKERS_MAX_NAMES	1000

enum marker_kind {
	MARKER_BEGIN,
	MARKER_END,
	MARKER_CUT,	/* in place of an end: the process or the recording ended first */
};

/*
 * Each begin is followed by one end or cut, with the same name, pid, tid and begin_ns. Regions may
 * overlap without nesting, and markers of different threads do not come in the order of time.
 */
struct marker {
	enum marker_kind kind;
	uint64_t ns, begin_ns;	/* on the monotonic clock; begin_ns <= ns */
	uint32_t pid, tid;	/* where it began; for a script, both are its shell's, unchecked */
	unsigned int name_id;	/* from 0, in the order of first use */
	const char *name;	/* UTF-8 without control characters, until markers_close() */
};

typedef void marker_fn(void *arg, const struct marker *marker);

struct markers;

/* Start listening. Programs must inherit markers_environment(), which suits putenv(). */
__must_check int markers_open(struct markers **markers, struct vec *warnings, struct error *error);
char *markers_environment(const struct markers *markers);
/* Pass on what has come since the last call. It waits for no program, and borrows SIGALRM. */
void markers_read(struct markers *markers, marker_fn *fn, void *arg);
/* The same, and then cut the regions that are still open. Reading may go on afterwards. */
void markers_finish(struct markers *markers, marker_fn *fn, void *arg);
/* How many markers have been lost or refused so far. */
uint64_t markers_lost(const struct markers *markers);
/* Add a sentence for each kind of trouble so far, with its count. */
void markers_describe_trouble(const struct markers *markers, struct vec *sentences);
void markers_close(struct markers *markers);

#endif
