/* SPDX-License-Identifier: GPL-2.0-only */
/* The sockets at which programs find the recorder. */
#ifndef BFPMU_LIB_MARKER_SOCKETS_H
#define BFPMU_LIB_MARKER_SOCKETS_H

#include <signal.h>
#include <sys/time.h>

#include "util/error.h"
#include "util/vec.h"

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
