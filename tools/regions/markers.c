// SPDX-License-Identifier: GPL-2.0-only
/* Collecting the markers of a family of processes, and pairing them. */
#include <sys/param.h>

#include "regions/internal.h"

#define MAX_OPEN	1024
#define MAX_PER_SECOND	250000
/* Each ring gets this many at a read in any case, so that a flood spares the others. */
#define MIN_SHARE	16

static const char *const trouble_texts[NR_TROUBLES] = {
	[TROUBLE_FULL] = "markers lost, as they came faster than they could be read",
	[TROUBLE_DAMAGED] = "markers lost, as they were unfinished or damaged",
	[TROUBLE_NAMES] = "markers lost, as a recording takes 1000 names",
	[TROUBLE_UNITS] = "counts of work lost, as a recording takes 16 units",
	[TROUBLE_DEPTH] = "markers lost, as a process may have 1024 regions open",
	[TROUBLE_UNMATCHED] = "ends of regions ignored, as no region of that name was open",
	[TROUBLE_OPEN] = "regions never ended, and cut where their process or the recording did",
	[TROUBLE_PAUSED] =
		"times that a process's markers were off for a while, as the recorder was stopped or out of its sight",
	[TROUBLE_UNCHECKED] =
		"processes of another user left out, as they ended before their descent could be checked",
	[TROUBLE_TAKEN] = "processes left out, as another recording has their markers",
	[TROUBLE_REFUSED] = "processes left out, as only root can read another user's markers",
};

/* The open regions of a process, or of a user's scripts. */
struct owner {
	uint64_t key;
	struct marker *begins;	/* the oldest first */
	size_t len;
	uint32_t *refused;	/* begins that found no room, by name; NULL if none ever has */
};

struct markers {
	struct inbox inbox;
	struct ring_finder finder;
	struct vec owners;
	bool found_any;
	uint64_t read_ns;
	uint64_t allowance;	/* how many markers may be read now */
	marker_fn *fn;
	void *arg;
};

int markers_open(struct markers **result, const pid_t *pids, struct error *error)
{
	struct markers *markers = xzalloc(sizeof(*markers));
	int ret;

	markers->inbox.start_ns = now_ns();
	markers->finder.inbox = &markers->inbox;
	markers->read_ns = markers->inbox.start_ns;
	markers->allowance = MAX_PER_SECOND;
	ret = finder_open(&markers->finder, pids, error);
	if (ret)
		markers_close(markers);
	else
		finder_search(&markers->finder, true);
	*result = ret ? NULL : markers;
	return ret;
}

static void begin_region(struct markers *markers, struct owner *owner, const struct marker *begin)
{
	if (owner->len == MAX_OPEN) {
		if (!owner->refused)
			owner->refused = xcalloc(MARKERS_MAX_NAMES, sizeof(*owner->refused));
		owner->refused[begin->name_id]++;
		markers->inbox.troubles[TROUBLE_DEPTH]++;
		return;
	}
	owner->begins = xgrow(owner->begins, owner->len, sizeof(*begin));
	owner->begins[owner->len++] = *begin;
	markers->fn(markers->arg, begin);
}

static void close_region(struct markers *markers, struct owner *owner, struct marker *begin,
			 enum marker_kind kind, uint64_t ns)
{
	struct marker end = *begin;

	memmove(begin, begin + 1, (owner->begins + --owner->len - begin) * sizeof(*begin));
	end.kind = kind;
	end.ns = MAX(ns, end.begin_ns);
	markers->fn(markers->arg, &end);
}

/* The thread's innermost region of that name. Failing that, another thread's oldest. */
static void end_region(struct markers *markers, struct owner *owner, const struct marker *end)
{
	struct marker *match = NULL;
	size_t i = owner->len;

	/* The end of a begin that was refused must not close another region. */
	if (owner->refused && owner->refused[end->name_id]) {
		owner->refused[end->name_id]--;
		markers->inbox.troubles[TROUBLE_DEPTH]++;
		return;
	}
	while (i-- && !(match && match->tid == end->tid))
		if (owner->begins[i].name_id == end->name_id)
			match = &owner->begins[i];
	if (match)
		close_region(markers, owner, match, MARKER_END, end->ns);
	else
		markers->inbox.troubles[TROUBLE_UNMATCHED]++;
}

static void cut_regions(struct markers *markers, struct owner *owner, uint64_t ns)
{
	markers->inbox.troubles[TROUBLE_OPEN] += owner->len;
	while (owner->len)
		close_region(markers, owner, &owner->begins[owner->len - 1], MARKER_CUT, ns);
	free(owner->refused);
	free(owner->begins);
	*owner = (struct owner){};
}

/* One whose regions have been cut has no key, and is used again. */
static struct owner *find_owner(struct markers *markers, uint64_t key)
{
	struct owner *owner, *spare = NULL;

	vec_for_each(owner, &markers->owners) {
		if (owner->key == key)
			return owner;
		spare = owner->key ? spare : owner;
	}
	owner = spare ?: vec_add_new(&markers->owners, sizeof(*owner));
	owner->key = key;
	return owner;
}

static int compare_arrivals(const void *a, const void *b)
{
	const struct arrival *first = a, *second = b;

	if (first->marker.ns != second->marker.ns)
		return first->marker.ns < second->marker.ns ? -1 : 1;
	return first->serial < second->serial ? -1 : 1;
}

/*
 * A region may begin in one ring and end in another, as a script's do. So markers are paired in
 * the order of time, and only up to when every ring was known and had been read.
 */
static void pair(struct markers *markers, uint64_t until_ns)
{
	struct inbox *inbox = &markers->inbox;
	size_t i;

	if (!inbox->len)
		return;
	qsort(inbox->arrivals, inbox->len, sizeof(*inbox->arrivals), compare_arrivals);
	for (i = 0; i < inbox->len && inbox->arrivals[i].marker.ns <= until_ns; i++) {
		const struct marker *marker = &inbox->arrivals[i].marker;
		uint64_t key = inbox->arrivals[i].owner;

		if (marker->kind == MARKER_WORK)
			markers->fn(markers->arg, marker);
		else if (marker->kind == MARKER_BEGIN)
			begin_region(markers, find_owner(markers, key), marker);
		else if (marker->kind == MARKER_END)
			end_region(markers, find_owner(markers, key), marker);
		else
			cut_regions(markers, find_owner(markers, key), marker->ns);
	}
	inbox->len -= i;
	memmove(inbox->arrivals, inbox->arrivals + i, inbox->len * sizeof(*inbox->arrivals));
}

static void read_rings(struct markers *markers, bool all)
{
	struct vec *rings = &markers->finder.rings;
	uint64_t now = now_ns();
	struct ring *ring;
	size_t kept = 0;

	markers->allowance += (now - markers->read_ns) / (NSEC_PER_SEC / MAX_PER_SECOND);
	markers->allowance = MIN(markers->allowance, MAX_PER_SECOND);
	markers->read_ns = now;
	markers->found_any |= rings->len > 0;
	vec_for_each(ring, rings) {
		/* None may take more than half of what is left, unless it is the last. */
		uint64_t share = all ? 2 * BFPMU_SLOTS :
				 MAX(markers->allowance >> (ring_i + 1 < rings->len), MIN_SHARE);
		uint64_t left = share;

		if (ring_read(ring, &left))
			rings->items[kept++] = ring;
		else
			ring_close(ring);
		markers->allowance -= MIN(share - left, markers->allowance);
	}
	rings->len = kept;
}

void markers_read(struct markers *markers, marker_fn *fn, void *arg)
{
	uint64_t searched_ns = markers->finder.searched_ns;

	markers->fn = fn;
	markers->arg = arg;
	finder_search(&markers->finder, false);
	read_rings(markers, false);
	if (markers->finder.searched_ns != searched_ns)
		pair(markers, markers->finder.searched_ns);
}

void markers_flush(struct markers *markers, marker_fn *fn, void *arg)
{
	markers->fn = fn;
	markers->arg = arg;
	finder_search(&markers->finder, true);
	read_rings(markers, true);
	pair(markers, UINT64_MAX);
}

void markers_finish(struct markers *markers, marker_fn *fn, void *arg)
{
	struct owner *owner;

	markers_flush(markers, fn, arg);
	vec_for_each(owner, &markers->owners)
		cut_regions(markers, owner, now_ns());
}

void markers_repeat_open(const struct markers *markers, marker_fn *fn, void *arg)
{
	const struct owner *owner;
	size_t i;

	vec_for_each(owner, &markers->owners)
		for (i = 0; i < owner->len; i++)
			fn(arg, &owner->begins[i]);
}

bool markers_found_any(const struct markers *markers)
{
	return markers->found_any;
}

void markers_describe_trouble(const struct markers *markers, struct vec *sentences)
{
	const uint64_t *troubles = markers->inbox.troubles;
	int i;

	for (i = 0; i < NR_TROUBLES; i++)
		if (troubles[i])
			vec_add_text(sentences, "%s: %lu", trouble_texts[i], troubles[i]);
}

void markers_close(struct markers *markers)
{
	struct owner *owner;
	struct ring *ring;

	vec_for_each(ring, &markers->finder.rings)
		ring_close(ring);
	finder_close(&markers->finder);
	vec_for_each(owner, &markers->owners) {
		free(owner->refused);
		free(owner->begins);
	}
	vec_free_items(&markers->owners);
	marker_names_free(&markers->inbox.names);
	free(markers->inbox.arrivals);
	free(markers);
}
