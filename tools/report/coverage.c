// SPDX-License-Identifier: GPL-2.0-only
/*
 * Following a recording's markers: how much of each interval each region covers.
 *
 * The counters see the whole chip, so time in which several threads are within a region counts
 * once. An interval that is covered in part gives that part of its counts, so that regions which
 * follow each other add up to the whole.
 */
#include <math.h>
#include <sys/param.h>

#include "report/coverage.h"

/* Markers wait for their interval's end, to be put in order. A very long one may have too many. */
#define MAX_QUEUED	(1 << 19)
/* A loop of calls leaves tiny gaps, which should not deny its region a peak. */
#define FULL_SHARE	0.99

struct queued_marker {
	struct marker marker;
	size_t order;
};

static void append(struct marker_list *list, const struct marker *marker)
{
	if (list->len == list->room) {
		size_t room = 2 * list->room ?: 64;
		struct queued_marker *items = reallocarray(list->items, room, sizeof(*items));

		list->items = items;
		list->room = room;
	}
	list->items[list->len++].marker = *marker;
}

static bool same_thread(const struct marker *a, const struct marker *b)
{
	return a->pid == b->pid && a->tid == b->tid;
}

static const struct region *find_parent(const struct coverage *coverage,
					const struct marker *marker)
{
	size_t i = coverage->open.len;

	while (i--) {
		const struct marker *open = &coverage->open.items[i].marker;

		if (same_thread(open, marker))
			return coverage->by_name[open->name_id]->region;
	}
	return NULL;
}

static void add_region(struct coverage *coverage, const struct marker *marker)
{
	struct analysis *analysis = coverage->analysis;
	struct region *region = vec_add_new(&analysis->regions, sizeof(*region));
	struct covered_region *covered = vec_add_new(&coverage->regions, sizeof(*covered));
	size_t i;

	covered->region = region;
	coverage->by_name[marker->name_id] = covered;
	region->parent = find_parent(coverage, marker);
	region->name = xstrdup(marker->name);
	region->figures = xcalloc(analysis->all.len, sizeof(*region->figures));
	for (i = 0; i < analysis->all.len; i++)
		region->figures[i].peak = NAN;
	tally_follow_all(&covered->tally, coverage->replay);
}

/* Add the time that has passed within a region, in so far as it is in the present interval. */
static void cover(const struct coverage *coverage, struct covered_region *covered, uint64_t ns)
{
	uint64_t from = MAX(covered->entered_ns, coverage->replay->start_ns);

	if (ns > from)
		covered->interval_ns += ns - from;
}

static void begin_call(struct coverage *coverage, const struct marker *marker, uint64_t ns)
{
	struct covered_region *covered;

	if (!coverage->by_name[marker->name_id])
		add_region(coverage, marker);
	covered = coverage->by_name[marker->name_id];
	covered->in_run = true;
	covered->region->calls++;
	/* A marker comes late if its thread was preempted as it set it. */
	if (!covered->depth++)
		covered->entered_ns = MAX(ns, covered->left_ns);
	append(&coverage->open, marker);
}

static void end_call(struct coverage *coverage, size_t index, uint64_t ns, bool unfinished,
		     bool straddles)
{
	struct marker_list *open = &coverage->open;
	const struct marker *begin = &open->items[index].marker;
	struct covered_region *covered = coverage->by_name[begin->name_id];
	uint64_t start_ns = coverage->replay->recording->start_ns;
	const struct listener *listener = coverage->listener;
	struct region_call call = {
		covered->region, start_ns + MIN(begin->ns, ns), start_ns + ns,
		begin->pid, begin->tid, unfinished, straddles,
	};

	if (listener && listener->call)
		listener->call(listener->arg, &call);
	memmove(&open->items[index], &open->items[index + 1],
		(--open->len - index) * sizeof(*open->items));
	covered->region->unfinished += unfinished;
	if (--covered->depth)
		return;
	covered->left_ns = MAX(ns, covered->entered_ns);
	cover(coverage, covered, covered->left_ns);
	spans_add(&covered->region->spans, &coverage->analysis->axis,
		  (struct span){ covered->entered_ns / 1e9, covered->left_ns / 1e9 });
}

static int apply(struct coverage *coverage, const struct marker *marker, uint64_t ns)
{
	size_t i = coverage->open.len;
	bool straddles = false;

	if (marker->kind == MARKER_BEGIN) {
		begin_call(coverage, marker, ns);
		return 0;
	}
	while (i--) {
		const struct marker *open = &coverage->open.items[i].marker;

		if (!same_thread(open, marker))
			continue;
		if (open->name_id == marker->name_id && open->ns == marker->begin_ns) {
			end_call(coverage, i, ns, marker->kind == MARKER_CUT, straddles);
			break;
		}
		straddles = true;
	}
	return 0;
}

static int compare_queued(const void *a, const void *b)
{
	const struct queued_marker *first = a, *second = b;

	if (first->marker.ns != second->marker.ns)
		return first->marker.ns < second->marker.ns ? -1 : 1;
	return first->order < second->order ? -1 : first->order > second->order;
}

/* Apply the queued markers up to the time @until. None of them takes effect after @latest. */
static int apply_queued(struct coverage *coverage, uint64_t until, uint64_t latest)
{
	struct marker_list *queue = &coverage->queue;
	struct queued_marker *items = queue->items;
	size_t i;

	if (!queue->len)
		return 0;
	for (i = 0; i < queue->len; i++)
		items[i].order = i;
	qsort(items, queue->len, sizeof(*items), compare_queued);
	for (i = 0; i < queue->len && items[i].marker.ns <= until; i++)
		if (apply(coverage, &items[i].marker, MIN(items[i].marker.ns, latest)))
			return -ENOMEM;
	queue->len -= i;
	memmove(items, items + i, queue->len * sizeof(*items));
	return 0;
}

int coverage_add_marker(struct coverage *coverage, const struct marker *marker)
{
	if (coverage->queue.len == MAX_QUEUED &&
	    apply_queued(coverage, UINT64_MAX, coverage->replay->recording->length_ns))
		return -ENOMEM;
	append(&coverage->queue, marker);
	return 0;
}

static void take_share(struct covered_region *covered, const struct replay *replay)
{
	uint64_t length = replay->end_ns - replay->start_ns;
	uint64_t ns = MIN(covered->interval_ns, length);
	double share = (double)ns / length;
	struct region *region = covered->region;

	if (!covered->full)
		covered->full_since = replay->start_ns;
	covered->full = share >= FULL_SHARE;
	covered->interval_ns = 0;
	if (!ns)
		return;
	tally_add(&covered->tally, share);
	covered->run_ns += ns;
	covered->total_ns += ns;
	/* At a region's edge it also matters that the counters were not read just at that time. */
	covered->blended_ns += ns * (1 - share) + (share < 1 ? replay->skew_ns : 0);
	region->blend = fmin(covered->blended_ns / covered->total_ns, 1);
}

int coverage_add_interval(struct coverage *coverage)
{
	const struct replay *replay = coverage->replay;
	struct covered_region *covered;

	if (apply_queued(coverage, replay->end_ns, replay->end_ns))
		return -ENOMEM;
	vec_free(&coverage->full);
	vec_for_each(covered, &coverage->regions) {
		if (covered->depth)
			cover(coverage, covered, replay->end_ns);
		take_share(covered, replay);
		if (covered->full)
			vec_add(&coverage->full, covered);
	}
	return 0;
}

int coverage_end_run(struct coverage *coverage)
{
	uint64_t end_ns = coverage->replay->end_ns;
	struct covered_region *covered;

	if (apply_queued(coverage, UINT64_MAX, end_ns))
		return -ENOMEM;
	while (coverage->open.len)
		end_call(coverage, coverage->open.len - 1, end_ns, true, false);
	vec_for_each(covered, &coverage->regions) {
		struct region *region = covered->region;

		if (!covered->total_ns)
			region->blend = 1;
		region->too_short = region->blend > REGION_MAX_BLEND;
	}
	return 0;
}

void coverage_clear_run(struct coverage *coverage)
{
	struct covered_region *covered;

	vec_for_each(covered, &coverage->regions) {
		tally_clear(&covered->tally);
		covered->run_ns = 0;
		covered->in_run = false;
	}
}

void coverage_free(struct coverage *coverage)
{
	struct covered_region *covered;

	vec_for_each(covered, &coverage->regions)
		tally_free(&covered->tally);
	vec_free_items(&coverage->regions);
	vec_free(&coverage->full);
	free(coverage->queue.items);
	free(coverage->open.items);
}
