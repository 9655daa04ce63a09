/* SPDX-License-Identifier: GPL-2.0-only */
/* What only the files of count/ use. */
#ifndef BFPMU_COUNT_INTERNAL_H
#define BFPMU_COUNT_INTERNAL_H

#include "count/count.h"

/*
 * event_rows.c: the rows of plain events: one for each type of block, with a part for each
 * instance.
 */

/* Add the event of one instance to the row of its type. Does nothing if it is there already. */
__must_check int add_event_row(struct measurement *measurement, const struct pmu *pmu,
			       const char *terms, struct error *error);
/* Once all events are added, name the blocks that each of their rows sums. */
void finish_event_rows(struct measurement *measurement);

/* rdma_rows.c: the rows of the metric rdma_errors. */

__must_check int add_rdma_rows(struct measurement *measurement, const struct metric *metric,
			       struct error *error);

/* sweep.c */

/* Both fill an empty @argv with copies of the words for a value, and return them, NULL last. */
char **sweep_command(const struct run_plan *plan, size_t value, struct vec *argv);
char **sweep_prepare(const struct run_plan *plan, size_t value, struct vec *argv);

/* capture.c: passing a command's output on, and finding the user's own figure in it. */

#define CAPTURE_STREAMS	2

/* Exits if @pattern is no regular expression. */
struct capture *capture_open(const char *pattern);
/* In the command's process: send its output to us. */
void capture_redirect(const struct capture *capture);
int capture_file(const struct capture *capture, int stream);
/* Pass on what has come. */
void capture_read(struct capture *capture);
/* Set *@result to the last figure of a command that has ended, and forget it. */
__must_check int capture_result(struct capture *capture, double *result, struct error *error);
void capture_close(struct capture *capture);

/* workload.c */

#define NO_DEADLINE	UINT64_MAX

enum workload_event {
	WORKLOAD_WOKEN,		/* by the deadline, by input, or for no reason */
	WORKLOAD_HANGUP,	/* SIGHUP, with no program to pass it on to */
	WORKLOAD_OVER,
};

/* Block the signals that end a measurement, so that they arrive only in workload_wait(). */
void workload_init(struct workload *workload);
/* Run a program with the signals and limit on files that bfpmu started with, or exit. */
void workload_start(struct workload *workload, char **argv);
/* The deadline is on the monotonic clock. @input is a file to wake for, or -1. */
enum workload_event workload_wait(struct workload *workload, uint64_t deadline, int input);

#endif
