// SPDX-License-Identifier: GPL-2.0-only
/* A recording's container: a signature, and then chunks with checksums, laid out as in PNG. */
#include <ctype.h>
#include <endian.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <zlib.h>

#include "recording/internal.h"

#define SIGNATURE_SIZE	(sizeof(RECORDING_SIGNATURE) - 1)

/* A chunk is its data's length, its type, its data, and a checksum of the last two. */
#define FIELD		4
#define FRAME		(3 * FIELD)
#define MAX_DATA	((size_t)CHUNK_MAX_MIB << 20)
#define MAX_NUMBER_SIZE	10
#define READ_AHEAD	65536

static uint32_t get_field(const uint8_t *from)
{
	uint32_t field;

	memcpy(&field, from, FIELD);
	return be32toh(field);
}

static void make_room(uint8_t **buffer, size_t *room, size_t size)
{
	if (size > *room) {
		*room = MAX(size, 2 * *room);
		*buffer = xrealloc(*buffer, *room);
	}
}

void chunk_put_bytes(struct chunk_writer *writer, const void *data, size_t len)
{
	make_room(&writer->buffer, &writer->room, writer->len + len);
	memcpy(writer->buffer + writer->len, data, len);
	writer->len += len;
}

void chunk_writer_free(struct chunk_writer *writer)
{
	free(writer->buffer);
	writer->buffer = NULL;
}

void chunk_begin(struct chunk_writer *writer, const char *type)
{
	uint32_t length = 0;

	writer->chunk_start = writer->len;
	chunk_put_bytes(writer, &length, FIELD);
	chunk_put_bytes(writer, type, FIELD);
}

/* LEB128: seven bits a byte, the lowest first, with the eighth set on all but the last. */
void chunk_put_number(struct chunk_writer *writer, uint64_t number)
{
	uint8_t *to;

	make_room(&writer->buffer, &writer->room, writer->len + MAX_NUMBER_SIZE);
	for (to = writer->buffer + writer->len; number > 0x7f; number >>= 7)
		*to++ = number | 0x80;
	*to++ = number;
	writer->len = to - writer->buffer;
}

void chunk_put_text(struct chunk_writer *writer, const char *text)
{
	chunk_put_bytes(writer, text, strlen(text));
}

void chunk_end(struct chunk_writer *writer)
{
	size_t len = writer->len - writer->chunk_start - 2 * FIELD;
	uint32_t field = htobe32(len);
	uint8_t *start;

	/* Only the header has no limit of its own, and that is written before anything starts. */
	if (len > MAX_DATA)
		die("this takes more than the %d MiB that a recording's header may have",
		    CHUNK_MAX_MIB);
	start = writer->buffer + writer->chunk_start;
	memcpy(start, &field, FIELD);
	field = htobe32(crc32(0, start + FIELD, FIELD + len));
	chunk_put_bytes(writer, &field, FIELD);
}

void chunks_flush(struct chunk_writer *writer, FILE *file)
{
	fwrite(writer->buffer, 1, writer->len, file);
	writer->len = 0;
}

static int cannot_read(const struct chunk_reader *reader, struct error *error)
{
	if (reader->file && feof(reader->file))
		return error_input(error, EIO, "%s has shrunk while it was read", reader->path);
	return error_input(error, errno, "cannot read %s: %m", reader->path);
}

static int check_signature(struct chunk_reader *reader, struct error *error)
{
	char start[SIGNATURE_SIZE];
	size_t len = fread(start, 1, SIGNATURE_SIZE, reader->file);

	if (ferror(reader->file))
		return cannot_read(reader, error);
	if (!len)
		return error_input(error, EINVAL, "%s is empty", reader->path);
	/* Part of a signature is a recording without chunks. */
	reader->offset = len;
	if (!memcmp(start, RECORDING_SIGNATURE, len))
		return 0;
	return error_input(error, EINVAL,
			   "%s is not a recording: it lacks the signature that 'bfpmu record' writes; unpack one that is compressed, and copy one as binary, not as text",
			   reader->path);
}

int chunk_reader_open(struct chunk_reader *reader, const char *path, struct error *error)
{
	struct stat status;

	reader->path = path;
	if (stat(path, &status))
		return cannot_read(reader, error);
	if (S_ISDIR(status.st_mode))
		return error_input(error, EISDIR, "%s is a directory, not a recording", path);
	if (!S_ISREG(status.st_mode))
		return error_input(error, ESPIPE,
				   "%s is not a regular file, and a recording is read twice", path);
	reader->size = status.st_size;
	reader->file = fopen(path, "re");
	if (!reader->file)
		return cannot_read(reader, error);
	reader->read_ahead = xzalloc(READ_AHEAD);
	setvbuf(reader->file, reader->read_ahead, _IOFBF, READ_AHEAD);
	return check_signature(reader, error);
}

void chunk_reader_close(struct chunk_reader *reader)
{
	if (reader->file)
		fclose(reader->file);
	free(reader->read_ahead);
	free(reader->buffer);
}

static int seek(struct chunk_reader *reader, off_t offset, struct error *error)
{
	reader->offset = offset;
	return fseeko(reader->file, offset, SEEK_SET) ? cannot_read(reader, error) : 0;
}

int chunks_rewind(struct chunk_reader *reader, struct error *error)
{
	return seek(reader, SIGNATURE_SIZE, error);
}

/* Whether a chunk that ends within the file could start with these bytes, at @offset. */
static bool is_plausible(const struct chunk_reader *reader, const uint8_t *head, off_t offset)
{
	size_t i, len = get_field(head);

	for (i = FIELD; i < 2 * FIELD; i++)
		if (!isascii(head[i]) || !isalpha(head[i]))
			return false;
	return len <= MAX_DATA && (off_t)(len + FRAME) <= reader->size - offset;
}

/* Returns 1, or 0 if what comes next is no whole chunk, or a negative errno. */
static int read_whole(struct chunk_reader *reader, struct chunk *chunk, struct error *error)
{
	uint8_t head[2 * FIELD], *data;
	size_t len;

	if (reader->size - reader->offset < FRAME)
		return 0;
	if (!fread_unlocked(head, sizeof(head), 1, reader->file))
		return cannot_read(reader, error);
	if (!is_plausible(reader, head, reader->offset))
		return 0;
	len = get_field(head);
	make_room(&reader->buffer, &reader->room, len + 2 * FIELD);
	data = mempcpy(reader->buffer, head + FIELD, FIELD);
	if (!fread_unlocked(data, len + FIELD, 1, reader->file))
		return cannot_read(reader, error);
	if (reader->offset >= reader->checked &&
	    crc32(0, reader->buffer, FIELD + len) != get_field(data + len))
		return 0;

	data[len] = '\0';
	*chunk = (struct chunk){ .offset = reader->offset, .at = data, .end = data + len };
	memcpy(chunk->type, head + FIELD, FIELD);
	reader->offset += len + FRAME;
	return 1;
}

/*
 * A power cut may leave zeroes or old data at a file's end, so a bad chunk need not mean damage.
 * It does if a whole chunk follows. Returns whether one does, or a negative errno.
 */
static int find_whole(struct chunk_reader *reader, struct error *error)
{
	uint8_t head[2 * FIELD] = {};
	size_t tried = 0;
	struct chunk chunk;
	off_t next;
	int ret;

	ret = seek(reader, reader->offset, error);
	for (next = reader->offset; !ret && next < reader->size; next++) {
		off_t start = next + 1 - (off_t)sizeof(head);

		memmove(head, head + 1, sizeof(head) - 1);
		head[sizeof(head) - 1] = getc_unlocked(reader->file);
		if (!is_plausible(reader, head, start))
			continue;
		/* Junk seldom looks like a chunk, so do not spend hours on some that often does. */
		tried += get_field(head) + BUFSIZ;
		if (tried > 16 * MAX_DATA)
			return 1;
		ret = seek(reader, start, error) ?: read_whole(reader, &chunk, error);
		if (!ret)
			ret = seek(reader, next + 1, error);
	}
	return ret;
}

int chunk_read(struct chunk_reader *reader, struct chunk *chunk, struct error *error)
{
	off_t offset = reader->offset;
	int ret;

	if (offset == reader->size)
		return 0;
	ret = read_whole(reader, chunk, error);
	if (ret > 0)
		reader->checked = MAX(reader->checked, reader->offset);
	if (ret)
		return ret;
	ret = find_whole(reader, error);
	if (ret > 0)
		return error_input(error, EBADMSG,
				   "%s is damaged: the chunk at byte %lld fails its check; 'head -c %lld' copies what is sound",
				   reader->path, (long long)offset, (long long)offset);
	reader->size = offset;
	reader->offset = offset;
	return ret;
}

/* The NUL after a chunk's data ends a number, so the end need be looked for only between them. */
void chunk_get_numbers(struct chunk *chunk, uint64_t *numbers, size_t len)
{
	const uint8_t *at = chunk->at, *end = chunk->end;
	size_t i;

	for (i = 0; i < len && at < end; i++) {
		uint64_t number = *at & 0x7f;
		unsigned int shift = 7;

		for (; *at++ & 0x80 && shift < 64; shift += 7)
			number |= (uint64_t)(*at & 0x7f) << shift;
		chunk->malformed |= at[-1] & 0x80;
		numbers[i] = number;
	}
	chunk->malformed |= i < len || at > end;
	chunk->at = chunk->malformed ? end : at;
	if (chunk->malformed)
		memset(numbers, 0, len * sizeof(*numbers));
}

uint64_t chunk_get_number(struct chunk *chunk)
{
	uint64_t number;

	chunk_get_numbers(chunk, &number, 1);
	return number;
}

bool chunk_is(const struct chunk *chunk, const char *type)
{
	return !memcmp(chunk->type, type, FIELD);
}

int chunk_refuse(const struct chunk_reader *reader, const struct chunk *chunk, const char *why,
		 struct error *error)
{
	return error_input(error, EBADMSG, "%s is damaged: the chunk %s at byte %lld %s",
			   reader->path, chunk->type, (long long)chunk->offset, why);
}
