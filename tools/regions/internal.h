/* SPDX-License-Identifier: GPL-2.0-only */
/* What only the files of regions/ use. */
#ifndef BFPMU_REGIONS_INTERNAL_H
#define BFPMU_REGIONS_INTERNAL_H

#include "include/bfpmu.h"
#include "regions/regions.h"

/* The beacon, and a ring that is full, go off this long after the recorder last renewed them. */
#define LEASE_NS	(5 * NSEC_PER_SEC)

enum marker_trouble {
	TROUBLE_FULL,
	TROUBLE_DAMAGED,
	TROUBLE_NAMES,
	TROUBLE_UNITS,
	TROUBLE_DEPTH,
	TROUBLE_UNMATCHED,
	TROUBLE_OPEN,
	TROUBLE_PAUSED,
	TROUBLE_UNCHECKED,
	TROUBLE_TAKEN,
	TROUBLE_REFUSED,
	NR_TROUBLES
};

/* names.c: the names of regions and units of work: from a program's bytes to numbered text. */

struct marker_name {
	char *text;
	unsigned int id;
	bool is_unit;		/* work has been counted in it */
};

/* All zeroes is an empty one. */
struct marker_names {
	void *tree;
	unsigned int count, units;
};

/* @len is BFPMU_NAME_MAX + 1 if it was longer. NULL beyond MARKERS_MAX_NAMES. */
struct marker_name *marker_names_find(struct marker_names *names, const char *bytes, size_t len,
				      uint32_t hash);
void marker_names_free(struct marker_names *names);

/* ring.c: reading one process's ring. */

/* A marker that has been read and not yet paired. MARKER_CUT is for all that its owner has open. */
struct arrival {
	struct marker marker;
	uint64_t owner;		/* with whose it pairs: a process, or the scripts of a user */
	uint64_t serial;
};

/* Where rings are read to. */
struct inbox {
	uint64_t start_ns;
	struct marker_names names;
	struct arrival *arrivals;
	size_t len, room;
	uint64_t serial;
	uint64_t troubles[NR_TROUBLES];
};

struct ring;

/* Take over an attached segment, and turn it on. The kernel has told @pid and @uid. */
struct ring *ring_open(struct bfpmu_ring *shared, pid_t pid, uid_t uid, struct inbox *inbox);
/* Read up to *@allowance begins and ends, and lower that. Returns false once no more can come. */
bool ring_read(struct ring *ring, uint64_t *allowance);
/* Turn it off, and leave it to the next recorder. */
void ring_close(struct ring *ring);

/* family.c: which processes a recording is of. */

/* Check that a process can be recorded. */
__must_check int family_check(pid_t pid, struct error *error);
/* Whether @pid runs, as @uid unless that is root, and is or descends from one of @roots. */
bool family_has(const uint32_t *roots, pid_t pid, uid_t uid);

/* finder.c: finding the rings of a family among the system's shared memory. */

/* Zero it, and set the first member. */
struct ring_finder {
	struct inbox *inbox;
	struct vec spaces;	/* the first is our own IPC namespace */
	struct vec rings;	/* the caller closes these */
	uint64_t searched_ns;	/* every ring that was ready by then has been found */
	uint64_t rested_ns;	/* when it may search again */
};

__must_check int finder_open(struct ring_finder *finder, const pid_t *pids, struct error *error);
/* Add to the rings. Unless it is @urgent, it keeps to a small share of the time. */
void finder_search(struct ring_finder *finder, bool urgent);
void finder_close(struct ring_finder *finder);
bool beacon_believes(const struct bfpmu_beacon *beacon, uid_t uid);

#endif
