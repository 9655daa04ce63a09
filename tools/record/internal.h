/* SPDX-License-Identifier: GPL-2.0-only */
/* What only the files of record/ use. */
#ifndef BFPMU_RECORD_INTERNAL_H
#define BFPMU_RECORD_INTERNAL_H

#include "record/record.h"

/* overhead.c: finding how long an interval must be for recording to stay cheap. */

/* Shares of a CPU. Both leave room below 10% for interrupts and the driver's timers. */
#define OVERHEAD_MOST_PERCENT	8
#define OVERHEAD_AIM_PERCENT	7

/* All zeroes is a new one. */
struct overhead {
	uint64_t costs[9];	/* of the latest intervals, in ns */
	size_t len;
};

/* Add what an interval has cost. Returns the interval to keep to: the same, or a longer one. */
uint64_t overhead_update(struct overhead *overhead, uint64_t cost_ns, uint64_t interval_ns);

/* perf_tool.c: having the perf tool sample every core's stack, and name its functions. */

struct perf_tool {
	const char *event;	/* that it samples on */
	int samples;		/* what "perf script" prints; reading it never waits */
	int lifeline;		/* perf ends when this is closed */
	int messages;		/* its standard error, as a file */
	pid_t own[3];		/* perf record, perf script and bfpmu */
};

/* It returns once perf is sampling, or exits. @promptly has it hand each sample over at once. */
void perf_tool_start(struct perf_tool *perf, const struct board *board, bool promptly);
/* Have it end. The rest of its samples follow, and then the end of the file. */
void perf_tool_stop(struct perf_tool *perf);
/* The first of what it has said, on one line, to be freed. */
char *perf_tool_messages(const struct perf_tool *perf);

/* sampling.c: from the text of "perf script" to a recording's stacks. */

struct sampling;

struct sampling *sampling_start(const struct board *board, bool promptly);
const char *sampling_event(const struct sampling *sampling);
/* Take what has come. It is recorded about once a second, or now if @at_once. */
void sampling_read(struct sampling *sampling, struct recorder *recorder, bool at_once);
/* Wait for the rest. */
void sampling_finish(struct sampling *sampling, struct recorder *recorder);
void sampling_describe_trouble(const struct sampling *sampling, struct vec *sentences);
void sampling_free(struct sampling *sampling);

/* trigger.c: when a flight recorder saves. */

struct trigger {
	const struct vec *conditions;
	bool *held;		/* for each: it has saved, and has not been false since */
	uint64_t rest_ns;	/* after a save, in which conditions start no other */
	uint64_t fired_ns;	/* when the last was started */
	const char *cause;	/* of the save that is due, or NULL */
	bool told_of_rest;
};

/* From now on, SIGUSR1 kills nothing. The second tells whether another has come. */
void trigger_catch_signal(void);
bool trigger_take_signal(void);
/* Exits unless the measurement has the figures of the conditions. */
void trigger_init(struct trigger *trigger, const struct vec *conditions,
		  const struct measurement *measurement, uint64_t keep_ns);
/* Call this after each interval. Returns whether it is time to save, for @trigger->cause. */
bool trigger_update(struct trigger *trigger, const struct measurement *measurement, bool last);

/* flight.c: holding the last of a recording in memory, and saving it on demand. */

struct flight {
	const struct record_style *style;
	struct text head;	/* the signature and the header */
	struct vec segments;	/* the oldest first */
	size_t bytes;		/* of all but the last */
	bool was_full;
	unsigned int saves;
};

/* Take what the recorder has as the header. Exits if no save could be written. */
void flight_init(struct flight *flight, const struct record_style *style,
		 struct recorder *recorder);
/* Take what the recorder has. */
void flight_add(struct flight *flight, struct recorder *recorder);
/* Call this after each interval has been added. @markers may be NULL. */
void flight_advance(struct flight *flight, struct recorder *recorder, const struct markers *markers,
		    const struct trigger *trigger, uint64_t interval_ns);
/* Write a recording, with @notes. Tells how that went, and returns false if it has failed. */
bool flight_save(struct flight *flight, struct recorder *recorder, const struct trigger *trigger,
		 struct vec *notes);
void flight_free(struct flight *flight);

#endif
