/* SPDX-License-Identifier: GPL-2.0-only */
/* A file of bfpmu record, opened for reading. docs/recording.md has its format. */
#ifndef BFPMU_LIB_RECORDING_H
#define BFPMU_LIB_RECORDING_H

#include "count/measurement.h"
#include "recording/chunks.h"

#define GROUP_TIMES	2	/* the columns before a group's counts */

struct json_object;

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

struct recording {
	const char *path;
	/* Where it was made. A text that is not known is empty. */
	const char *host, *kernel, *product, *firmware, *driver, *tool;
	char *command;		/* with spaces between its words; empty if there was none */
	double started;		/* in Unix time */
	uint64_t start_ns;	/* on the monotonic clock */
	uint64_t length_ns;
	uint64_t interval_ns;	/* the last that the recorder kept to, and so the longest */
	uint64_t intervals;
	uint64_t late, longest_ns;	/* those of twice their time or more */
	unsigned int runs;	/* that have an interval */
	bool cut_off;
	struct vec notes;	/* sentences: it was cut off, its interval was lengthened, ... */

	/* The card as it was, with the rows to report. Nothing here touches this machine. */
	struct board board;
	struct catalogue catalogue;
	struct measurement measurement;

	/* For replay.h. */
	struct json_object *header;
	uint64_t lead_ns;	/* the gap before the first interval; times start after it */
	uint64_t first_interval_ns;
	size_t columns;		/* the numbers in an interval, without its gap and length */
	struct vec stored_groups;	/* in the file's order */
	struct vec unaudited;	/* in the order of their starts */
	struct chunk_reader reader;
};

/* What to report. With all three lists empty, it is what was recorded. */
struct recording_choice {
	const struct vec *files;	/* of further metrics */
	const struct vec *metrics, *events;	/* patterns */
	const char *dram_peak;	/* in place of the recorded one; may be NULL */
};

/*
 * Check the whole file and fill a zeroed @recording, which must not move afterwards. Call
 * recording_close() even if this fails. Messages are added to @warnings.
 */
__must_check int recording_open(struct recording *recording, const char *path,
				const struct recording_choice *choice, struct vec *warnings,
				struct error *error);
void recording_close(struct recording *recording);

#endif
