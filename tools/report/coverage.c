// SPDX-License-Identifier: GPL-2.0-only
/*
 * Following a recording's markers: how much of each interval each region covers.
 *
 * The counters see the whole chip, so time in which several threads are within a region counts
 * once. An interval that is covered in part gives that part of its counts, so that regions which
 * follow each other add up to the whole.
 */
#include <math.h>
#include <search.h>
#include <sys/param.h>
#include <sys/queue.h>

#include "report/internal.h"

/* A loop of calls leaves tiny gaps, which should not deny its region a peak. */
#define FULL_SHARE	0.99
/* A region is too short if more of its figures than this stems from the time around it. */
#define MAX_BLEND	0.1

/* The tree of open calls is sorted by these, so the first few find any call that has those. */
enum { BY_THREAD, BY_REGION, BY_BEGIN, BY_SERIAL, NR_KEYS };

TAILQ_HEAD(thread, call);

struct call {
	uint64_t keys[NR_KEYS];
	int last_key;		/* that a search for it goes by */
	struct covered_region *covered;
	struct thread *thread;	/* its open calls, the innermost last */

	TAILQ_ENTRY(call) link;
};

static int compare_calls(const void *a, const void *b)
{
	const struct call *wanted = a, *call = b;
	int key;

	for (key = 0; key <= wanted->last_key; key++)
		if (wanted->keys[key] != call->keys[key])
			return wanted->keys[key] < call->keys[key] ? -1 : 1;
	return 0;
}

/* An open call of the marker's thread that matches up to @last_key, or NULL. */
static struct call *find_call(const struct coverage *coverage, const struct marker *marker,
			      const struct region *region, int last_key)
{
	struct call wanted = {
		{ (uint64_t)marker->pid << 32 | marker->tid, region->index, marker->begin_ns },
		last_key,
	};
	struct call **found = tfind(&wanted, &coverage->calls, compare_calls);

	return found ? *found : NULL;
}

static struct covered_region *add_region(struct coverage *coverage, const struct marker *marker)
{
	struct covered_region *covered = vec_add_new(&coverage->regions, sizeof(*covered));
	struct region *region = vec_add_new(&coverage->analysis->regions, sizeof(*region));

	region->name = marker->name;
	region->index = coverage->regions.len - 1;
	covered->region = region;
	coverage->by_name[marker->name_id] = covered;
	return covered;
}

/* Add the time that has passed within a region, in so far as it is in the present interval. */
static void cover(const struct coverage *coverage, struct covered_region *covered, uint64_t ns)
{
	uint64_t from = MAX(covered->entered_ns, coverage->analysis->replay.start_ns);

	if (ns > from)
		covered->interval_ns += ns - from;
}

static void begin_call(struct coverage *coverage, const struct marker *marker)
{
	const struct replay *replay = &coverage->analysis->replay;
	bool is_first = !coverage->by_name[marker->name_id];
	struct covered_region *covered = coverage->by_name[marker->name_id] ?:
					 add_region(coverage, marker);
	struct region *region = covered->region;
	struct call *call = xzalloc(sizeof(*call));
	const struct call *sibling = find_call(coverage, marker, region, BY_THREAD);

	if (sibling && is_first)
		region->parent = TAILQ_LAST(sibling->thread, thread)->covered->region;
	while (region->parent && !find_call(coverage, marker, region->parent, BY_REGION))
		region->parent = region->parent->parent;
	region->calls += !replay->run->left_out;
	if (!covered->depth++) {
		covered->entered_ns = marker->ns;
		memcpy(covered->work_before, replay->work_done, sizeof(covered->work_before));
	}
	if (!covered->tally) {
		covered->tally = xzalloc(sizeof(*covered->tally));
		tally_init(covered->tally, &replay->groups, false);
	}

	*call = (struct call){
		{ (uint64_t)marker->pid << 32 | marker->tid, region->index, marker->begin_ns,
		  coverage->begun++ },
		BY_SERIAL, covered, sibling ? sibling->thread : xzalloc(sizeof(struct thread)),
	};
	if (!sibling)
		TAILQ_INIT(call->thread);
	TAILQ_INSERT_TAIL(call->thread, call, link);
	xcheck(tsearch(call, &coverage->calls, compare_calls));
}

static void add_work(struct covered_region *covered, const struct replay *replay)
{
	size_t unit;

	for (unit = 0; unit < replay->recording->units; unit++)
		covered->tally->shares[replay->work->offset + GROUP_TIMES + unit] +=
			replay->work_done[unit] - covered->work_before[unit];
}

static void end_call(struct coverage *coverage, struct call *call, uint64_t ns, bool unfinished)
{
	uint64_t start_ns = coverage->analysis->recording->start_ns;
	const struct listener *listener = coverage->listener;
	struct covered_region *covered = call->covered;
	struct region_call ended = {
		covered->region, start_ns + MIN(call->keys[BY_BEGIN], ns), start_ns + ns,
		call->keys[BY_THREAD] >> 32, call->keys[BY_THREAD], unfinished,
		TAILQ_NEXT(call, link),
	};

	if (listener && listener->call)
		listener->call(listener->arg, &ended);
	tdelete(call, &coverage->calls, compare_calls);
	TAILQ_REMOVE(call->thread, call, link);
	if (TAILQ_EMPTY(call->thread))
		free(call->thread);
	free(call);

	covered->region->unfinished += unfinished && !coverage->analysis->replay.run->left_out;
	if (--covered->depth)
		return;
	cover(coverage, covered, ns);
	add_work(covered, &coverage->analysis->replay);
	spans_add(&covered->region->spans, &coverage->analysis->axis,
		  (struct span){ covered->entered_ns / 1e9, ns / 1e9 });
}

void coverage_add_marker(struct coverage *coverage, const struct marker *marker)
{
	const struct covered_region *covered = coverage->by_name[marker->name_id];
	struct call *call, *innermost;

	if (marker->kind == MARKER_BEGIN) {
		begin_call(coverage, marker);
		return;
	}
	call = covered ? find_call(coverage, marker, covered->region, BY_BEGIN) : NULL;
	if (!call)
		return;
	/* Of calls that began in the same nanosecond, the innermost ends first. */
	innermost = TAILQ_LAST(call->thread, thread);
	if (innermost->covered == covered && innermost->keys[BY_BEGIN] == marker->begin_ns)
		call = innermost;
	end_call(coverage, call, marker->ns, marker->kind == MARKER_CUT);
}

static void take_share(struct covered_region *covered, const struct replay *replay)
{
	uint64_t length = replay->end_ns - replay->start_ns;
	uint64_t ns = MIN(covered->interval_ns, length);
	double share = (double)ns / length;

	if (!covered->full)
		covered->full_since = replay->start_ns;
	covered->full = share >= FULL_SHARE;
	covered->interval_ns = 0;
	if (!ns || replay->run->left_out)
		return;
	tally_add(covered->tally, share);
	covered->run_ns += ns;
	covered->total_ns += ns;
	/* At a region's edge it also matters that the counters were not read just at that time. */
	covered->blended_ns += ns * (1 - share) + (share < 1 ? replay->skew_ns : 0);
}

void coverage_add_interval(struct coverage *coverage)
{
	const struct replay *replay = &coverage->analysis->replay;
	struct covered_region *covered;

	vec_free(&coverage->full);
	vec_for_each(covered, &coverage->regions) {
		if (covered->depth)
			cover(coverage, covered, replay->end_ns);
		if (covered->interval_ns || covered->full)
			take_share(covered, replay);
		if (covered->full)
			vec_add(&coverage->full, covered);
	}
}

static void end_region_run(struct analysis *analysis, struct covered_region *covered)
{
	struct region *region = covered->region;

	if (!analysis->replay.run->left_out) {
		/* It took no time in the runs before its first. */
		while (region->seconds.runs < analysis->run_seconds.runs - 1)
			spread_add(&region->seconds, 0);
		spread_add(&region->seconds, covered->run_ns / 1e9);
		if (covered->tally)
			region_add_run(analysis, region, covered->tally);
	} else if (covered->tally) {
		tally_free(covered->tally);
		free(covered->tally);
	}
	covered->tally = NULL;
	covered->run_ns = 0;
	covered->interval_ns = 0;
	region->blend = covered->total_ns ? fmin(covered->blended_ns / covered->total_ns, 1) : 1;
	region->too_short = region->runs && region->blend > MAX_BLEND;
}

void coverage_end_run(struct coverage *coverage, const struct spread *backgrounds)
{
	const struct replay *replay = &coverage->analysis->replay;
	struct covered_region *covered;

	/* A tree's root starts with a pointer to its item. */
	while (coverage->calls)
		end_call(coverage, TAILQ_LAST((*(struct call **)coverage->calls)->thread, thread),
			 replay->end_ns, !replay->stretch);
	vec_for_each(covered, &coverage->regions) {
		if (covered->tally)
			covered->tally->backgrounds = backgrounds;
		end_region_run(coverage->analysis, covered);
	}
}

void coverage_free(struct coverage *coverage)
{
	vec_free_items(&coverage->regions);
	vec_free(&coverage->full);
}
