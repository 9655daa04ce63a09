/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Writing a running measurement to a recording.
 *
 * Everything is gathered in memory until recorder_flush(), which also reports any failure. What
 * concerns an interval goes before it, so that a file that is cut anywhere lacks nothing of its
 * whole intervals.
 */
#ifndef BFPMU_LIB_RECORDER_H
#define BFPMU_LIB_RECORDER_H

#include "count/measurement.h"
#include "recording/chunks.h"
#include "regions/markers.h"

struct recorder {
	const struct measurement *measurement;
	struct chunk_writer writer;
	struct vec groups;	/* what was last written of each */
	uint64_t start_ns, read_ns;
	uint64_t gap_ns;	/* before the next interval */
	bool named[MARKERS_MAX_NAMES];	/* the regions whose names have been written */
	bool in_markers;	/* their chunk is open */
};

/*
 * Write the header of a measurement that has just been started. @events are the patterns of -e.
 * Call recorder_free() even if this fails.
 */
__must_check int recorder_start(struct recorder *recorder, int fd,
				const struct measurement *measurement, const struct vec *events,
				char *const *command, uint64_t interval_ns, struct error *error);
void recorder_free(struct recorder *recorder);

/* Call this after each measurement_read(). */
void recorder_add_interval(struct recorder *recorder);
/* And this after each session_skip(). */
void recorder_skip(struct recorder *recorder);
void recorder_add_marker(struct recorder *recorder, const struct marker *marker);
void recorder_add_note(struct recorder *recorder, const char *sentence);
void recorder_set_interval(struct recorder *recorder, uint64_t interval_ns);
void recorder_end_run(struct recorder *recorder, int status);
void recorder_end(struct recorder *recorder);
/* Returns 0 or a negative errno. After a failure nothing more is written. */
__must_check int recorder_flush(struct recorder *recorder);

#endif
