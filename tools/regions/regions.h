/* SPDX-License-Identifier: GPL-2.0-only */
/* The recorder's side of the markers that programs set with include/bfpmu.h. */
#ifndef BFPMU_REGIONS_H
#define BFPMU_REGIONS_H

#include "recording/recording.h"

/* markers.c: receiving the markers that programs set with include/bfpmu.h, and pairing them. */

/* Markers wait in rings of a fixed size, so read them at least this often. */
#define MARKERS_PERIOD_NS	(50 * NSEC_PER_MSEC)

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
