/* SPDX-License-Identifier: GPL-2.0-only */
/* The recorder's side of the markers that programs set with include/bfpmu.h, and a script's. */
#ifndef BFPMU_REGIONS_H
#define BFPMU_REGIONS_H

#include "recording/recording.h"

/* markers.c: collecting the markers of a family of processes, and pairing them. */

/* Markers wait in rings of a fixed size, so read them at least this often. */
#define MARKERS_PERIOD_NS	(20 * NSEC_PER_MSEC)
#define MARKERS_MAX_PIDS	254

typedef void marker_fn(void *arg, const struct marker *marker);

struct markers;

/* From now on, follow the processes in @pids, which ends with 0, and their descendants. */
__must_check int markers_open(struct markers **markers, const pid_t *pids, struct error *error);
/* Read the rings. Markers are passed on some reads later. It waits for no program. */
void markers_read(struct markers *markers, marker_fn *fn, void *arg);
/* Pass on all that has come so far. */
void markers_flush(struct markers *markers, marker_fn *fn, void *arg);
/* The same, and then cut the regions that are still open. Reading may go on afterwards. */
void markers_finish(struct markers *markers, marker_fn *fn, void *arg);
/* Pass on the begins of the regions that are open, once more. */
void markers_repeat_open(const struct markers *markers, marker_fn *fn, void *arg);
/* Whether any process has had markers so far. */
bool markers_found_any(const struct markers *markers);
/* Add a sentence for each kind of trouble so far, with its count. */
void markers_describe_trouble(const struct markers *markers, struct vec *sentences);
void markers_close(struct markers *markers);

/* family.c */

bool process_is_alive(pid_t pid);

/* script.c: the markers of "bfpmu mark". */

/* These are set for the shell that ran bfpmu, so that they pair across processes. */
void script_begin(const char *name);
void script_end(const char *name);
void script_work(const char *unit, uint64_t amount);
/* Run a command within a region, and return its status. */
int script_run(const char *name, char **command);

#endif
