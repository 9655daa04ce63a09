/* SPDX-License-Identifier: GPL-2.0-only */
/* A recording's container: a signature, and then chunks with checksums, laid out as in PNG. */
#ifndef BFPMU_LIB_CHUNKS_H
#define BFPMU_LIB_CHUNKS_H

#include <stdint.h>
#include <stdio.h>

#include "util/error.h"

#define CHUNK_MAX_MIB	16

struct crc_table {
	uint32_t entries[256];
};

/*
 * Chunks are gathered in memory and written together. A failure is remembered, and makes the
 * calls after it do nothing, so only chunks_flush() needs checking.
 */
struct chunk_writer {
	int fd;
	int failure;		/* a negative errno */
	uint8_t *buffer;
	size_t len, room;
	size_t chunk_start;
	struct crc_table crc;
};

/* Start with the signature. @fd stays the caller's. */
void chunk_writer_init(struct chunk_writer *writer, int fd);
void chunk_writer_free(struct chunk_writer *writer);
void chunk_begin(struct chunk_writer *writer, const char *type);
void chunk_put_number(struct chunk_writer *writer, uint64_t number);
/* A text has no terminator, so it must come last. */
void chunk_put_text(struct chunk_writer *writer, const char *text);
void chunk_end(struct chunk_writer *writer);
__must_check int chunks_flush(struct chunk_writer *writer);

/* It is valid until the next is read. */
struct chunk {
	char type[5];
	off_t offset;		/* in the file */
	const uint8_t *at, *end;	/* what is left of its data, which a NUL follows */
	bool malformed;		/* a number was asked for that it does not have */
};

struct chunk_reader {
	const char *path;
	FILE *file;
	off_t offset;		/* of the next chunk */
	off_t checked;		/* the checksums before this are known to be right */
	off_t size;		/* when it was opened, as it may still be growing */
	uint8_t *buffer;
	size_t room;
	struct crc_table crc;
};

/* Fill a zeroed @reader, and call chunk_reader_close() even if that fails. */
__must_check int chunk_reader_open(struct chunk_reader *reader, const char *path,
				   struct error *error);
void chunk_reader_close(struct chunk_reader *reader);
/* Returns 1, or 0 after the last whole chunk, or a negative errno. */
__must_check int chunk_read(struct chunk_reader *reader, struct chunk *chunk, struct error *error);
__must_check int chunks_rewind(struct chunk_reader *reader, struct error *error);

uint64_t chunk_get_number(struct chunk *chunk);
bool chunk_is(const struct chunk *chunk, const char *type);
/* Returns the error for a chunk whose checksum is right and whose content is not. */
int chunk_refuse(const struct chunk_reader *reader, const struct chunk *chunk, const char *why,
		 struct error *error);

/* Whether @path is a regular file that begins with the signature. */
bool is_recording(const char *path);

#endif
