/* SPDX-License-Identifier: GPL-2.0-only */
/* The file of bfpmu record, written and read. docs/reference/formats.md has its format. */
#ifndef BFPMU_RECORDING_H
#define BFPMU_RECORDING_H

#include "count/count.h"

/*
 * chunks.c: a recording's container: a signature, and then chunks with checksums, laid out as in
 * PNG.
 */

#define CHUNK_MAX_MIB	16

/* Chunks are gathered in memory and written together. All zeroes is an empty one. */
struct chunk_writer {
	uint8_t *buffer;
	size_t len, room;
	size_t chunk_start;
};

struct chunk_reader {
	const char *path;
	FILE *file;
	char *read_ahead;
	off_t offset;		/* of the next chunk */
	off_t checked;		/* the checksums before this are known to be right */
	off_t size;		/* when it was opened, as it may still be growing */
	uint8_t *buffer;
	size_t room;
};

/* The markers of regions. */

#define MARKERS_MAX_NAMES	1000
#define MARKERS_MAX_UNITS	16

/* The file has these numbers. */
enum marker_kind {
	MARKER_BEGIN,
	MARKER_END,
	MARKER_CUT,	/* in place of an end: the process or the recording ended first */
	MARKER_WORK,	/* an amount of work, which has a chunk of its own */
	MARKER_STACK,	/* and so has a sampled stack: its name, with its weight as the amount */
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
	const char *name;	/* UTF-8 without control characters */
	uint64_t amount;
};

/*
 * A stack is lines of text: the process's name, and then for each frame from the innermost out,
 * the function, a tab and its file. The function is empty if it has no symbol.
 */
struct stack_sample {
	uint64_t ns, weight;
	uint32_t pid, tid;
	char stack[];
};

#define STACK_MAX_SIZE	16384
#define STACKS_CLOCK	"cpu-clock"
/* The name that the processes of the recorder and its perf get. */
#define STACKS_OWN	"(recorder)"

/* recording.c: a file of bfpmu record, opened for reading. */

#define GROUP_TIMES	2	/* the columns before a group's counts */

/* The time before interference was noticed in which it may have happened. Both include lead_ns. */
struct unaudited {
	size_t group;		/* one of the block's, as an index of stored_groups */
	uint64_t start_ns, end_ns;
};

/* A group of the file. Its times and then its counts are columns of each interval. */
struct stored_group {
	const struct pmu *pmu;
	size_t first_column;
	struct group *group;	/* with those of its counters that the rows need; NULL for none */
	struct unaudited *unaudited;	/* its latest, or NULL */
	size_t columns[];	/* of each of those */
};

/* Its times are in ns since the recording began. */
struct recorded_run {
	uint64_t start_ns, end_ns;
	int status;		/* the command's; -1 if the run was cut off */
	bool interrupted;	/* the command was asked to stop, whatever its status */
	size_t value;		/* of a sweep, as an index */
	double result;		/* NaN if it has none */
	bool left_out;		/* of the figures: it failed or was cut off, unlike others */
};

struct recording {
	const char *path;
	/* Where it was made. A text that is not known is empty. */
	const char *host, *kernel, *product, *firmware, *driver, *tool;
	char *command;		/* with spaces between its words; empty if there was none */
	const char *program;	/* the first of them, without its directory */
	double started;		/* in Unix time */
	uint64_t start_ns;	/* on the monotonic clock */
	uint64_t length_ns;
	uint64_t interval_ns;	/* the last that the recorder kept to, and so the longest */
	uint64_t intervals;
	uint64_t late, longest_ns;	/* those of twice their time or more */
	struct vec runs;	/* at least one */
	int status;		/* 0 if any run was whole, and otherwise how the last ended */
	char *region_names[MARKERS_MAX_NAMES];
	size_t regions;		/* how many of those there are, with those of units */
	size_t units;		/* of work */
	uint8_t unit_of[MARKERS_MAX_NAMES];	/* by name: 1 more than its unit's index, or 0 */
	const char *stack_event;	/* that stacks were sampled on; NULL if none were */
	struct sweep sweep;
	bool cut_off;
	struct vec notes;	/* sentences: it was cut off, its interval was lengthened, ... */

	/* The card as it was, with the rows to report. Nothing here touches this machine. */
	struct board board;
	struct catalogue catalogue;
	struct measurement measurement;

	/* For the replay. */
	struct json_object *header;
	uint64_t lead_ns;	/* the gap before the first interval; times start after it */
	uint64_t first_interval_ns;
	size_t columns;		/* the numbers in an interval, without its gap and length */
	struct vec stored_groups;	/* in the file's order */
	struct group *work;	/* its counters are the units; NULL if there are none */
	struct vec unaudited;	/* in the order of their starts */
	uint64_t last_ns;	/* the length of the last interval */
	uint64_t marker_lag_ns;	/* the most by which a marker was stored late */
	struct chunk_reader reader, marker_reader;
};

/*
 * Check the whole file and fill a zeroed @recording, which must not move afterwards. Call
 * recording_close() even if this fails. Without patterns, @choice stands for what was recorded.
 * Messages are added to @warnings.
 */
__must_check int recording_open(struct recording *recording, const char *path,
				const struct choice *choice, struct vec *warnings,
				struct error *error);
void recording_close(struct recording *recording);
/* How a run ended that was not whole, in words such as "crashed". */
const char *status_words(int status);

/*
 * recorder.c: writing a running measurement to a recording.
 *
 * Everything is gathered in memory until recorder_flush(). What
 * concerns an interval goes before it, so that a file that is cut anywhere lacks nothing of its
 * whole intervals.
 */

struct recorder {
	const struct measurement *measurement;
	struct chunk_writer writer;
	struct vec groups;	/* what was last written of each */
	uint64_t start_ns, read_ns;
	uint64_t gap_ns;	/* before the next interval */
	const char *names[MARKERS_MAX_NAMES];	/* those that have been written */
	const char *open_chunk;	/* the type of the chunk of markers that is, or NULL */
	struct chunk_writer columns;	/* of the latest interval */
	struct vec notes;
};

/*
 * Start with the signature, and the header of a measurement that has just been started. @events
 * are the patterns of -e, and @stack_event may be NULL.
 */
void recorder_start(struct recorder *recorder, const struct measurement *measurement,
		    const struct vec *events, const struct run_plan *plan, const char *stack_event);
void recorder_free(struct recorder *recorder);

/* Call this after each measurement_read(). */
void recorder_add_interval(struct recorder *recorder);
/* And this after each session_skip(). */
void recorder_skip(struct recorder *recorder);
/* In its place, if what was skipped is a slice of the background. */
void recorder_add_background(struct recorder *recorder);
/*
 * Add what a file needs in order to start with the latest interval: that interval again, and all
 * that still holds of what came before. The caller adds the begins of the regions that are open.
 */
void recorder_restart(struct recorder *recorder, uint64_t interval_ns);
/* @samples are of struct stack_sample, and are sorted by this. */
void recorder_add_stacks(struct recorder *recorder, struct vec *samples);
/* Before the end of a sweep's run. @result may be NaN. */
void recorder_add_step(struct recorder *recorder, size_t value, double result);
void recorder_add_marker(struct recorder *recorder, const struct marker *marker);
void recorder_add_note(struct recorder *recorder, const char *sentence);
void recorder_set_interval(struct recorder *recorder, uint64_t interval_ns);
void recorder_end_run(struct recorder *recorder, int status, bool interrupted);
/* End the file, with some last @notes that hold for it alone. */
void recorder_end(struct recorder *recorder, const struct vec *notes);
/* A failure shows in ferror(). */
void recorder_flush(struct recorder *recorder, FILE *file);

/* replay.c: going through a recording in order. Times are in ns since it began. */

enum {
	COUNT_ENABLED,
	COUNT_RUNNING,
};

/* What casts doubt on a block's counts over some time. */
struct block_state {
	unsigned int doubts;
	bool lived;		/* it had the hardware, and was neither missing nor still */
};

struct replay_block {
	const struct pmu *pmu;
	/* Of the present interval. */
	struct block_state state;
	uint64_t incidents[NR_INCIDENT_KINDS];	/* those that were noticed in it */
	const char *marks[NR_MARKS];	/* the reasons, as in struct block_health */
	/* The end of the last interval before it that had each doubt, and in which it lived. */
	uint64_t doubted_ns[NR_BLOCK_DOUBTS], lived_ns;
	uint64_t unaudited_until;	/* as in struct unaudited */
};

struct replay_group {
	struct group *group;
	const struct stored_group *stored;
	struct replay_block *block;
	size_t len;
	size_t index, offset;	/* among the replay's groups, and among all their counts */
	uint64_t counts[];	/* in the present interval: two times, then each counter's */
};

/* All but the first may be NULL. */
struct replay_handlers {
	/* Markers come in the order of time, before the interval that they lie in. */
	void (*marker)(void *arg, const struct marker *marker);
	void (*interval)(void *arg);
	void (*run_end)(void *arg);
	/* The groups have the counts of a slice of the next run's background. */
	void (*background)(void *arg);
};

/* The markers that have been read ahead of the intervals. */
struct marker_queue {
	struct queued_marker *heap;
	size_t len, room;
	uint64_t queued;	/* ever */
	uint64_t read_ns;	/* how far the file has been read, with lead_ns */
	size_t runs;		/* that have ended by then */
};

struct replay {
	struct recording *recording;
	struct vec blocks;
	struct vec groups;	/* those that the rows need */
	uint64_t start_ns, end_ns;	/* of the present interval */
	double share;		/* of it, if it is cut to a stretch; otherwise 1 */
	uint64_t skew_ns;	/* the most by which a group's own time for it differs */
	const struct recorded_run *run;
	size_t runs;		/* that have ended */
	uint64_t interval_ns;	/* that the recorder was keeping to */
	struct replay_group *work;	/* the last of @groups, or NULL if no work was counted */
	uint64_t work_done[MARKERS_MAX_UNITS];	/* up to the present marker */

	/* Set this to go through only a stretch of time, as if that were the one run. */
	const struct recorded_run *stretch;

	uint64_t read_ns;	/* the end of the present interval, before it was cut to that */
	struct vec held;	/* the begins of the regions that are open before it */
	uint64_t *columns;
	size_t next_unaudited;
	struct replay_block **block_of;	/* for each stored group; NULL if it is not needed */
	struct vec incident_names, mark_names;	/* the file's, in its order */
	struct vec unknown;	/* those of them that have been met, and mean nothing to us */
	struct marker_queue queue;
};

/* Fill a zeroed @replay. */
void replay_init(struct replay *replay, struct recording *recording);
__must_check int replay_run(struct replay *replay, const struct replay_handlers *handlers,
			    void *arg, struct error *error);
void replay_free(struct replay *replay);

/* Over the intervals from that time on, the present one included. */
struct block_state block_state_since(const struct replay_block *block, uint64_t start_ns);
/* Whether a group has no time in these counts, as its block is closed or its device has gone. */
bool replay_is_absent(const struct replay_group *group, const uint64_t *counts);
/* Have the rows that use a group see these counts and this state as a window. */
void replay_show(const struct replay_group *group, enum window window, const uint64_t *counts,
		 const struct block_state *state);

#endif
