/* SPDX-License-Identifier: GPL-2.0-only */
/* What only the files of regions/ use. */
#ifndef BFPMU_REGIONS_INTERNAL_H
#define BFPMU_REGIONS_INTERNAL_H

#include <signal.h>
#include <sys/time.h>
#include <sys/types.h>

/* Only the layout is wanted here. */
#define BFPMU_DISABLE
#include "include/bfpmu.h"
#include "regions/regions.h"

/* rings.c: the recorder's side of the rings of include/bfpmu.h: taking one over, and reading it. */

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

/* names.c: the names of regions: from a program's bytes to numbered text. */

struct marker_name {
	char bytes[BFPMU_NAME_MAX + 2];
	unsigned int id;
	char text[4 * BFPMU_NAME_MAX + sizeof("...")];
};

/* All zeroes is an empty one. */
struct marker_names {
	void *tree;
	unsigned int count, cut;
};

/*
 * Find the name of a marker. Only a begin adds one. Returns 0, -ENOENT for the end of an unknown
 * region, or -ENOSPC beyond MARKERS_MAX_NAMES.
 */
__must_check int marker_names_find(struct marker_names *names, const struct bfpmu_slot *slot,
				   const struct marker_name **name);
void marker_names_free(struct marker_names *names);

/* sockets.c: the sockets at which programs find the recorder. */

/* How many connections can wait at each. */
#define MARKER_BACKLOG	1024

enum {
	MARKER_SOCKET_OWN,	/* in the file system, and named by the environment */
	MARKER_SOCKET_PUBLIC,	/* has a well-known name, which only one recorder can hold */
	NR_MARKER_SOCKETS
};

struct marker_sockets {
	int fds[NR_MARKER_SOCKETS];	/* they do not block; -1 for one that is missing */
	char folder[32], path[48], environment[64];
};

/* Fails only if there is neither. Close them in any case. */
__must_check int marker_sockets_open(struct marker_sockets *sockets, struct vec *warnings,
				     struct error *error);
void marker_sockets_close(struct marker_sockets *sockets);

/*
 * A program can send any file, and letting go of one can wait for ever, as a lingering socket
 * does. The kernel also lets go of files that we never see: those that recvmsg() has no room for,
 * and those still queued at a socket that closes. A signal ends such a wait, so between these two
 * calls SIGALRM comes every millisecond. The second puts back what the first has saved.
 */
struct marker_alarm {
	struct sigaction action;
	sigset_t mask;
	struct itimerval timer;
};

void marker_alarm_start(struct marker_alarm *saved);
void marker_alarm_stop(const struct marker_alarm *saved);
/* close() under that alarm, for a socket that programs can send to. */
void marker_socket_close(int fd);

#endif
