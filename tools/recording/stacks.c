// SPDX-License-Identifier: GPL-2.0-only
/*
 * The chunks of sampled stacks. Each stands alone, so that a flight recorder can drop any. Its
 * samples are sorted by stack, which is then written once, and the whole is compressed.
 */
#include <sys/param.h>
#include <zlib.h>

#include "recording/internal.h"

static int compare_samples(const void *a, const void *b)
{
	const struct stack_sample *const *first = a, *const *second = b;

	return strcmp((*first)->stack, (*second)->stack);
}

void stacks_put(struct chunk_writer *writer, struct vec *samples, uint64_t start_ns)
{
	const struct stack_sample *sample;
	struct chunk_writer plain = {};
	uint64_t first_ns = UINT64_MAX;
	const char *previous = "";
	unsigned long size;
	void *packed;

	qsort(samples->items, samples->len, sizeof(void *), compare_samples);
	vec_for_each(sample, samples)
		first_ns = MIN(first_ns, sample->ns);
	vec_for_each(sample, samples) {
		size_t len = strcmp(sample->stack, previous) ? strlen(sample->stack) : 0;

		chunk_put_number(&plain, sample->ns - first_ns);
		chunk_put_number(&plain, sample->weight);
		chunk_put_number(&plain, sample->pid);
		chunk_put_number(&plain, sample->tid);
		chunk_put_number(&plain, len);
		chunk_put_bytes(&plain, sample->stack, len);
		previous = sample->stack;
	}
	size = compressBound(plain.len);
	packed = xzalloc(size);
	xcheck(compress2(packed, &size, plain.buffer, plain.len, Z_BEST_SPEED) ? NULL : packed);
	chunk_put_number(writer, first_ns - start_ns);
	chunk_put_number(writer, plain.len);
	chunk_put_bytes(writer, packed, size);
	free(packed);
	chunk_writer_free(&plain);
}

static void get_sample(struct chunk *plain, uint64_t first_ns, struct marker *sample)
{
	uint64_t len;
	char *stack;

	sample->ns = first_ns + chunk_get_number(plain);
	sample->amount = chunk_get_number(plain);
	sample->pid = chunk_get_number(plain);
	sample->tid = chunk_get_number(plain);
	len = chunk_get_number(plain);
	plain->malformed |= len > (uint64_t)MIN(plain->end - plain->at, STACK_MAX_SIZE) ||
			    (!len && !sample->name);
	if (plain->malformed || !len)
		return;
	stack = utf8_repair(xstrndup((const char *)plain->at, len));
	sample->name = intern(stack);
	plain->at += len;
	free(stack);
}

bool stacks_get(struct chunk *chunk, void (*take)(void *arg, const struct marker *sample),
		void *arg)
{
	uint64_t first_ns = chunk_get_number(chunk);
	struct marker sample = { MARKER_STACK };
	unsigned long size = chunk_get_number(chunk);
	struct chunk plain = {};
	uint8_t *bytes;

	if (chunk->malformed || size > CHUNK_MAX_MIB << 20)
		return false;
	bytes = xzalloc(size + 1);
	plain.malformed = uncompress(bytes, &size, chunk->at, chunk->end - chunk->at);
	plain.at = bytes;
	plain.end = bytes + size;
	while (!plain.malformed && plain.at < plain.end) {
		get_sample(&plain, first_ns, &sample);
		if (!plain.malformed)
			take(arg, &sample);
	}
	free(bytes);
	return !plain.malformed;
}
