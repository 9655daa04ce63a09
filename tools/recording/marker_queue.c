// SPDX-License-Identifier: GPL-2.0-only
/*
 * A recording's markers in the order of time, however late they were stored.
 *
 * A busy recorder stores a marker some intervals after the one that it lies in. So a second reader
 * runs ahead of the replay by the longest such delay, and what it finds waits in a heap.
 */
#include <sys/param.h>

#include "recording/internal.h"

struct queued_marker {
	struct marker marker;
	uint64_t order;
	size_t run;		/* that it was stored in */
};

bool chunk_has_markers(const struct chunk *chunk)
{
	return chunk_is(chunk, CHUNK_MARKERS) || chunk_is(chunk, CHUNK_WORK);
}

bool chunk_get_marker(struct chunk *chunk, const struct recording *recording,
		      struct marker *marker)
{
	bool is_work = chunk_is(chunk, CHUNK_WORK);
	uint64_t kind = is_work ? MARKER_WORK : chunk_get_number(chunk);
	uint64_t id = chunk_get_number(chunk);

	*marker = (struct marker){ kind, .name_id = id };
	marker->name = id < MARKERS_MAX_NAMES ? recording->region_names[id] : NULL;
	if (is_work) {
		marker->ns = chunk_get_number(chunk);
		marker->amount = chunk_get_number(chunk);
		return !chunk->malformed && marker->name;
	}
	marker->pid = chunk_get_number(chunk);
	marker->tid = chunk_get_number(chunk);
	marker->begin_ns = chunk_get_number(chunk);
	marker->ns = marker->begin_ns + chunk_get_number(chunk);
	return !chunk->malformed && kind <= MARKER_CUT && marker->name &&
	       marker->ns >= marker->begin_ns;
}

static bool is_before(const struct queued_marker *a, const struct queued_marker *b)
{
	return a->marker.ns != b->marker.ns ? a->marker.ns < b->marker.ns : a->order < b->order;
}

static void push(struct marker_queue *queue, const struct marker *marker, size_t run)
{
	struct queued_marker new = { *marker, queue->queued++, run };
	size_t i = queue->len++;

	if (i == queue->room)
		queue->heap = xgrow(queue->heap, queue->room++, sizeof(new));
	for (; i && is_before(&new, &queue->heap[(i - 1) / 2]); i = (i - 1) / 2)
		queue->heap[i] = queue->heap[(i - 1) / 2];
	queue->heap[i] = new;
}

static void pop(struct marker_queue *queue)
{
	struct queued_marker *heap = queue->heap, last = heap[--queue->len];
	size_t i = 0, child;

	for (; (child = 2 * i + 1) < queue->len; i = child) {
		child += child + 1 < queue->len && is_before(&heap[child + 1], &heap[child]);
		if (!is_before(&heap[child], &last))
			break;
		heap[i] = heap[child];
	}
	heap[i] = last;
}

static void take_markers(struct marker_queue *queue, const struct recording *recording,
			 struct chunk *chunk)
{
	const struct recorded_run *run = vec_at(&recording->runs, queue->runs);
	struct marker marker;

	while (chunk->at < chunk->end && chunk_get_marker(chunk, recording, &marker)) {
		/* Nothing was counted meanwhile. */
		if (marker.kind == MARKER_WORK && run &&
		    marker.ns < run->start_ns + recording->lead_ns)
			continue;
		marker.begin_ns -= MIN(marker.begin_ns, recording->lead_ns);
		marker.ns -= MIN(marker.ns, recording->lead_ns);
		/* The last markers of a run are read after its last counts, and belong to it. */
		if (run)
			marker.ns = MIN(marker.ns, run->end_ns);
		push(queue, &marker, queue->runs);
	}
}

/* perf hands stacks over late, so the run that one was stored in says nothing. */
static void take_stack(void *arg, const struct marker *sample)
{
	struct replay *replay = arg;
	struct marker marker = *sample;

	marker.ns -= replay->recording->lead_ns;
	if (marker.ns <= replay->recording->length_ns)
		push(&replay->queue, &marker, 0);
}

int marker_queue_next(struct replay *replay, struct marker *marker, struct error *error)
{
	struct recording *recording = replay->recording;
	uint64_t until = replay->end_ns + recording->lead_ns + recording->marker_lag_ns;
	struct marker_queue *queue = &replay->queue;
	const struct queued_marker *first;
	struct chunk chunk;
	int ret = 0;

	while ((recording->regions || recording->stack_event) && queue->read_ns <= until &&
	       (ret = chunk_read(&recording->marker_reader, &chunk, error)) > 0) {
		if (chunk_is(&chunk, CHUNK_INTERVAL)) {
			queue->read_ns += chunk_get_number(&chunk);
			queue->read_ns += chunk_get_number(&chunk);
		} else if (chunk_has_markers(&chunk)) {
			take_markers(queue, recording, &chunk);
		} else if (chunk_is(&chunk, CHUNK_STACKS) && recording->stack_event) {
			if (!stacks_get(&chunk, take_stack, replay))
				return chunk_refuse(&recording->reader, &chunk, MALFORMED, error);
		} else if (chunk_is(&chunk, CHUNK_RUN_END)) {
			queue->runs++;
		}
	}
	if (ret < 0)
		return ret;
	/* The next run may begin just as this one ends. */
	first = queue->heap;
	if (!queue->len || first->marker.ns > replay->end_ns ||
	    (first->marker.ns == replay->end_ns && first->run > replay->runs))
		return 0;
	*marker = first->marker;
	pop(queue);
	return 1;
}
