/* SPDX-License-Identifier: GPL-2.0-only */
/* The recorder's side of the rings of include/bfpmu.h: taking one over, and reading it. */
#ifndef BFPMU_LIB_MARKER_RINGS_H
#define BFPMU_LIB_MARKER_RINGS_H

#include <stdbool.h>
#include <sys/types.h>

#include "util/macros.h"

/* Only the layout is wanted here. */
#define BFPMU_DISABLE
#include "include/bfpmu.h"

/* The program can change @shared at any time, so what must be right is kept beside it. */
struct marker_ring {
	struct bfpmu_ring *shared;
	pid_t pid;		/* as the kernel gives it */
	uid_t uid;		/* the same */
	uint64_t consumed, lost;
};

/*
 * Take the ring that a process sends on a connection. Returns 0, -EAGAIN if it has yet to come,
 * -EPROTONOSUPPORT if it is of another version, or another negative errno. It closes what
 * was sent, so call it under marker_alarm_start().
 */
__must_check int marker_ring_receive(struct marker_ring *ring, int connection);
/*
 * Copy the next marker out, if there is one. A process that exits can cut a thread off within a
 * marker, so with @last one that is unfinished comes as zeroes and does not hold up the rest.
 */
bool marker_ring_next(struct marker_ring *ring, struct bfpmu_slot *slot, bool last);
/* How many markers are yet to be read. It touches no slot. */
uint64_t marker_ring_unread(const struct marker_ring *ring);
/* How many markers have found no room since the last call. */
uint64_t marker_ring_take_lost(struct marker_ring *ring);
/* Whether nothing more can be written to it. */
bool marker_ring_is_abandoned(const struct marker_ring *ring);
void marker_ring_close(struct marker_ring *ring);

#endif
