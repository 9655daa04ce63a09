/* SPDX-License-Identifier: GPL-2.0-only */
/* What only the files of recording/ use. */
#ifndef BFPMU_RECORDING_INTERNAL_H
#define BFPMU_RECORDING_INTERNAL_H

#include "recording/recording.h"

/* chunks.c */

void chunk_put_bytes(struct chunk_writer *writer, const void *data, size_t len);
void chunk_writer_free(struct chunk_writer *writer);
void chunk_begin(struct chunk_writer *writer, const char *type);
void chunk_put_number(struct chunk_writer *writer, uint64_t number);
/* A text has no terminator, so it must come last. */
void chunk_put_text(struct chunk_writer *writer, const char *text);
void chunk_end(struct chunk_writer *writer);
void chunks_flush(struct chunk_writer *writer, FILE *file);

/* It is valid until the next is read. */
struct chunk {
	char type[5];
	off_t offset;		/* in the file */
	const uint8_t *at, *end;	/* what is left of its data, which a NUL follows */
	bool malformed;		/* a number was asked for that it does not have */
};

/* Fill a zeroed @reader, and call chunk_reader_close() even if that fails. */
__must_check int chunk_reader_open(struct chunk_reader *reader, const char *path,
				   struct error *error);
void chunk_reader_close(struct chunk_reader *reader);
/* Returns 1, or 0 after the last whole chunk, or a negative errno. */
__must_check int chunk_read(struct chunk_reader *reader, struct chunk *chunk, struct error *error);
__must_check int chunks_rewind(struct chunk_reader *reader, struct error *error);

uint64_t chunk_get_number(struct chunk *chunk);
void chunk_get_numbers(struct chunk *chunk, uint64_t *numbers, size_t len);
bool chunk_is(const struct chunk *chunk, const char *type);
#define MALFORMED	"is malformed"
/* Returns the error for a chunk whose checksum is right and whose content is not. */
int chunk_refuse(const struct chunk_reader *reader, const struct chunk *chunk, const char *why,
		 struct error *error);

/* What the writer and the reader of recordings agree on. docs/reference/formats.md describes it. */

/* Raise it only for a change that an older reader would misread, and keep reading the older. */
#define RECORDING_VERSION	1

#define CHUNK_HEADER	"HEAD"
#define CHUNK_INTERVAL	"INTV"
#define CHUNK_INCIDENT	"INCI"
#define CHUNK_MARK	"MARK"
#define CHUNK_PACE	"PACE"
#define CHUNK_NAME	"NAME"
#define CHUNK_MARKERS	"REGN"
#define CHUNK_WORK	"work"
#define CHUNK_STACKS	"stak"
#define CHUNK_BACKGROUND "base"
#define CHUNK_STEP	"STEP"
#define CHUNK_NOTE	"NOTE"
#define CHUNK_RUN_END	"DONE"
#define CHUNK_END	"TAIL"

/* header.c: the JSON at the start of a recording, which tells what its numbers are. */

#define STORED_CONFIG_SIZE	64

/* The text by which the header tells one of a PMU's events from the others. */
const char *stored_config(char *buffer, const struct encoding *encoding);

/* Release it with json_object_put(). */
struct json_object *recording_header_make(const struct measurement *measurement,
					  const struct vec *events, const struct run_plan *plan,
					  const char *stack_event);
/*
 * Parse a header and check its version, and the types of all its members but the board's and the
 * catalogue's. Release *@header even if this fails.
 */
__must_check int recording_header_parse(const char *path, const char *text,
					struct json_object **header, struct error *error);
/* Add the strings of one of a parsed header's lists, which keeps them. */
void recording_header_list(struct json_object *header, const char *key,
			   struct vec *strings);

/*
 * recorded_rows.c: choosing rows on a recording's board, and finding their counters among its
 * columns.
 */

/* Fill the board, catalogue, measurement and stored groups of a recording that has its header. */
__must_check int choose_recorded_rows(struct recording *recording,
				      const struct choice *choice, struct vec *warnings,
				      struct error *error);

/* work_rows.c: the rows for a program's counts of work. */

/* Once the units are known, add a row for each, and one for each total for each unit. */
void add_work_rows(struct recording *recording);

/* marker_queue.c: a recording's markers in the order of time, however late they were stored. */

bool chunk_has_markers(const struct chunk *chunk);
/* Take the next of a chunk of markers. Its times include lead_ns. Returns false if it is bad. */
bool chunk_get_marker(struct chunk *chunk, const struct recording *recording,
		      struct marker *marker);
/* Take the next marker of the present interval. Returns 1, 0 if there is none, or an errno. */
__must_check int marker_queue_next(struct replay *replay, struct marker *marker,
				   struct error *error);

/* stacks.c: the chunks of sampled stacks. */

/* Put the data of one. The samples are sorted. */
void stacks_put(struct chunk_writer *writer, struct vec *samples, uint64_t start_ns);
/* Pass each of a chunk's samples to @take. Returns false if it is malformed. */
bool stacks_get(struct chunk *chunk, void (*take)(void *arg, const struct marker *sample),
		void *arg);

/* saved_board.c: a board as JSON, so that a recording of it can be read on any machine. */

/* Of the foreign PMUs this has only those that were looked for, so first select the rows. */
void board_save(const struct board *board, struct json_object *saved);
/*
 * Fill a zeroed @board, and call board_free() even if that fails. Formulas and events can be
 * resolved on it without sysfs, but not counted. It takes a reference of its own to @saved.
 */
__must_check int board_restore(struct board *board, struct json_object *saved,
			       struct error *error);

#endif
