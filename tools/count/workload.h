/* SPDX-License-Identifier: GPL-2.0-only */
/* What ends a measurement: a signal, or the exit of the program that is being measured. */
#ifndef BFPMU_CMD_WORKLOAD_H
#define BFPMU_CMD_WORKLOAD_H

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/resource.h>
#include <sys/types.h>

#define WORKLOAD_NO_DEADLINE	UINT64_MAX

struct workload {
	sigset_t signals, old_signals;
	pid_t child;		/* 0 if there is no program */
	bool interrupted;
	int signal;		/* the latest that came, but for SIGCHLD */
	int status;		/* the program's, as a shell would give it */
};

/* Block the signals that end a measurement, so that they arrive only in workload_wait(). */
void workload_init(struct workload *workload);
/* Run a program with the signals and limit on files that bfpmu started with, or exit. */
void workload_start(struct workload *workload, char **argv, const struct rlimit *file_limit);
/* Wait until a time on the monotonic clock. Returns false if the measurement ended first. */
bool workload_wait(struct workload *workload, uint64_t deadline);

#endif
