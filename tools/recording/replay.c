// SPDX-License-Identifier: GPL-2.0-only
/* Going through a recording in order. */
#include <sys/param.h>

#include "recording/internal.h"

static struct replay_block *find_block(const struct replay *replay, const struct pmu *pmu)
{
	struct replay_block *block;

	vec_for_each(block, &replay->blocks)
		if (block->pmu == pmu)
			break;
	return block;
}

/* @stored is NULL for the counts of work. */
static struct replay_group *add_group(struct replay *replay, struct group *source,
				      const struct stored_group *stored)
{
	const struct replay_group *last = vec_at(&replay->groups, replay->groups.len - 1);
	struct replay_block *block = find_block(replay, source->pmu);
	size_t len = GROUP_TIMES + source->counters.len;
	struct replay_group *group;

	if (!block)
		block = vec_add_new(&replay->blocks, sizeof(*block));
	block->pmu = source->pmu;
	group = vec_add_new(&replay->groups, sizeof(*group) + len * sizeof(group->counts[0]));
	*group = (struct replay_group){ source, stored, block, len, replay->groups.len - 1,
					last ? last->offset + last->len : 0 };
	return group;
}

void replay_init(struct replay *replay, struct recording *recording)
{
	const struct stored_group *stored;

	replay->recording = recording;
	/* The first interval's gap brings this round to 0. */
	replay->read_ns = -recording->lead_ns;
	replay->interval_ns = recording->first_interval_ns;
	replay->columns = xcalloc(recording->columns, sizeof(*replay->columns));
	replay->block_of = xcalloc(recording->stored_groups.len, sizeof(*replay->block_of));
	recording_header_list(recording->header, "incidents", &replay->incident_names);
	recording_header_list(recording->header, "marks", &replay->mark_names);
	vec_for_each(stored, &recording->stored_groups)
		if (stored->group)
			add_group(replay, stored->group, stored);
	if (recording->work)
		replay->work = add_group(replay, recording->work, NULL);
	vec_for_each(stored, &recording->stored_groups)
		replay->block_of[stored_i] = find_block(replay, stored->pmu);
}

void replay_free(struct replay *replay)
{
	vec_free_items(&replay->held);
	free(replay->queue.heap);
	vec_free(&replay->unknown);
	vec_free(&replay->mark_names);
	vec_free(&replay->incident_names);
	vec_free_items(&replay->groups);
	vec_free_items(&replay->blocks);
	free(replay->block_of);
	free(replay->columns);
}

bool replay_is_absent(const struct replay_group *source, const uint64_t *counts)
{
	const struct group *group = source->group;

	return group->closed || (!counts[COUNT_ENABLED] && (group->pmu->origin != PMU_OURS ||
							    source->block->marks[MARK_MISSING]));
}

void replay_show(const struct replay_group *source, enum window window, const uint64_t *counts,
		 const struct block_state *state)
{
	const unsigned int lacking = BIT(DOUBT_MISSING) | BIT(DOUBT_STILL) | BIT(DOUBT_ENDED);
	struct group *group = source->group;

	group_set_window(group, window, counts[COUNT_ENABLED], counts[COUNT_RUNNING],
			 counts + GROUP_TIMES);
	group->doubts[window] = state->doubts;
	group->lifeless[window] = state->doubts & lacking && !state->lived;
}

static void take_counts(struct replay_group *group, const uint64_t *columns)
{
	const uint64_t *times = columns + group->stored->first_column;
	struct replay_block *block = group->block;
	size_t i;

	group->counts[COUNT_ENABLED] = times[0];
	group->counts[COUNT_RUNNING] = times[0] - times[1];
	for (i = GROUP_TIMES; i < group->len; i++)
		group->counts[i] = columns[group->stored->columns[i - GROUP_TIMES]];
	/* Another driver's group has no time once its CPU or device has gone. */
	if (!times[0] && !group->group->closed && block->pmu->origin != PMU_OURS)
		block->state.doubts |= BIT(DOUBT_ENDED);
	for (i = 0; i < NR_MARKS; i++)
		if (block->marks[i])
			block->state.doubts |= BIT(MARK_DOUBT(i));
	block->state.lived |= group->counts[COUNT_RUNNING] && !block->marks[MARK_MISSING] &&
			      !block->marks[MARK_STILL];
}

/* The recorder may be held up between two groups. At a run's end it waits for the ports. */
static void take_skew(struct replay *replay, const struct replay_group *group)
{
	uint64_t own = group->counts[COUNT_ENABLED], length = replay->end_ns - replay->start_ns;

	if (own && !group->group->pmu->port)
		replay->skew_ns = MAX(replay->skew_ns, MAX(own, length) - MIN(own, length));
}

static void doubt_unaudited(struct replay *replay)
{
	const struct recording *recording = replay->recording;
	const struct unaudited *next;
	struct replay_block *block;

	while ((next = vec_at(&recording->unaudited, replay->next_unaudited)) &&
	       next->start_ns < replay->end_ns + recording->lead_ns) {
		block = replay->block_of[next->group];
		if (block)
			block->unaudited_until = MAX(block->unaudited_until, next->end_ns);
		replay->next_unaudited++;
	}
	vec_for_each(block, &replay->blocks)
		if (block->unaudited_until > replay->start_ns + recording->lead_ns)
			block->state.doubts |= BIT(DOUBT_INTERFERENCE);
}

/* These return false if the chunk is malformed. */
static bool take_columns(struct replay *replay, struct chunk *chunk, double share)
{
	struct replay_group *group;
	size_t i;

	chunk_get_numbers(chunk, replay->columns, replay->recording->columns);
	for (i = 0; share < 1 && i < replay->recording->columns; i++)
		replay->columns[i] = replay->columns[i] * (long double)share + 0.5;
	replay->skew_ns = 0;
	vec_for_each(group, &replay->groups) {
		if (group == replay->work)
			break;
		take_counts(group, replay->columns);
		take_skew(replay, group);
	}
	return !chunk->malformed && chunk->at == chunk->end;
}

static bool take_background(struct replay *replay, struct chunk *chunk,
			    const struct replay_handlers *handlers, void *arg)
{
	chunk_get_number(chunk);
	if (!take_columns(replay, chunk, 1))
		return false;
	handlers->background(arg);
	return true;
}

/* An interval that a stretch covers in part gives it that part of its counts, as to a region. */
static bool take_interval(struct replay *replay, struct chunk *chunk, bool with_counts)
{
	const struct recorded_run *stretch = replay->stretch;
	uint64_t length;

	replay->start_ns = replay->read_ns + chunk_get_number(chunk);
	length = chunk_get_number(chunk);
	replay->read_ns = replay->start_ns + length;
	replay->end_ns = replay->read_ns;
	replay->run = stretch ?: vec_at(&replay->recording->runs, replay->runs);
	if (stretch && replay->end_ns > stretch->start_ns) {
		replay->start_ns = MIN(MAX(replay->start_ns, stretch->start_ns), stretch->end_ns);
		replay->end_ns = MIN(replay->end_ns, stretch->end_ns);
	}
	if (!replay->run || !with_counts || replay->end_ns <= replay->run->start_ns)
		return replay->run;
	doubt_unaudited(replay);
	replay->share = (double)(replay->end_ns - replay->start_ns) / length;
	return take_columns(replay, chunk, replay->share);
}

/* Before a stretch, all that matters of the markers is which regions are open. */
static void hold(struct replay *replay, const struct marker *marker)
{
	struct vec *held = &replay->held;
	struct marker *begin;
	size_t i = held->len;

	if (marker->kind == MARKER_BEGIN) {
		begin = vec_add_new(held, sizeof(*begin));
		*begin = *marker;
		begin->ns = replay->stretch->start_ns;
	}
	while ((marker->kind == MARKER_END || marker->kind == MARKER_CUT) && i--) {
		begin = held->items[i];
		if (begin->name_id != marker->name_id || begin->tid != marker->tid ||
		    begin->begin_ns != marker->begin_ns)
			continue;
		free(begin);
		memmove(&held->items[i], &held->items[i + 1], (--held->len - i) * sizeof(void *));
		return;
	}
}

static void release_held(struct replay *replay, const struct replay_handlers *handlers, void *arg)
{
	const struct marker *begin;

	vec_for_each(begin, &replay->held)
		handlers->marker(arg, begin);
	vec_free_items(&replay->held);
}

static int pass_on_markers(struct replay *replay, const struct replay_handlers *handlers, void *arg,
			   struct error *error)
{
	const struct recorded_run *stretch = replay->stretch;
	struct replay_group *work = replay->work;
	struct marker marker;
	size_t unit;
	int ret;

	for (unit = 0; work && unit < work->len; unit++)
		work->counts[unit] = unit < GROUP_TIMES ? replay->end_ns - replay->start_ns : 0;
	while ((ret = marker_queue_next(replay, &marker, error)) > 0) {
		if (stretch && stretch->start_ns && marker.ns <= stretch->start_ns) {
			hold(replay, &marker);
			continue;
		}
		release_held(replay, handlers, arg);
		if (marker.kind == MARKER_WORK) {
			unit = replay->recording->unit_of[marker.name_id] - 1;
			work->counts[GROUP_TIMES + unit] += marker.amount;
			replay->work_done[unit] += marker.amount;
		} else if (marker.kind == MARKER_STACK ? marker.ns >= replay->start_ns :
			   marker.kind != MARKER_BEGIN || !stretch || marker.ns < stretch->end_ns) {
			handlers->marker(arg, &marker);
		}
	}
	return ret;
}

static void end_state(struct replay_block *block, uint64_t ns)
{
	int kind;

	if (block->state.doubts)
		memset(block->incidents, 0, sizeof(block->incidents));
	for (kind = 0; block->state.doubts >> kind; kind++)
		if (block->state.doubts & BIT(kind))
			block->doubted_ns[kind] = ns;
	if (block->state.lived)
		block->lived_ns = ns;
	block->state = (struct block_state){};
}

/* The counts catch up once a silent device answers, so of that doubt only the end matters. */
struct block_state block_state_since(const struct replay_block *block, uint64_t start_ns)
{
	struct block_state state = block->state;
	int kind;

	for (kind = 0; kind < NR_BLOCK_DOUBTS; kind++)
		if (block->doubted_ns[kind] > start_ns && kind != DOUBT_STALE)
			state.doubts |= BIT(kind);
	state.lived |= block->lived_ns > start_ns;
	return state;
}

static int pass_on_interval(struct replay *replay, const struct replay_handlers *handlers,
			    void *arg, struct error *error)
{
	const struct recorded_run *run = vec_at(&replay->recording->runs, replay->runs);
	int ret = pass_on_markers(replay, handlers, arg, error);
	struct replay_block *block;

	if (ret)
		return ret;
	if (replay->end_ns > MAX(replay->start_ns, replay->run->start_ns) && handlers->interval) {
		if (replay->held.len)
			release_held(replay, handlers, arg);
		handlers->interval(arg);
	}
	if (replay->end_ns == replay->run->end_ns && handlers->run_end)
		handlers->run_end(arg);
	replay->runs += replay->read_ns == run->end_ns;
	vec_for_each(block, &replay->blocks)
		end_state(block, replay->end_ns);
	return 0;
}

/* A later release may know of further doubts, and figures must not look sound for that. */
static void note_unknown(struct replay *replay, const char *name)
{
	if (vec_has(&replay->unknown, name))
		return;
	vec_add(&replay->unknown, name);
	vec_add_text(&replay->recording->notes,
		     "Some figures are in doubt for a reason that this bfpmu does not know: %.64s.",
		     name);
}

/* An incident and a mark both begin with the block, and the kind in one of the file's lists. */
static bool take_doubt(struct replay *replay, struct chunk *chunk, bool is_mark)
{
	uint64_t index = chunk_get_number(chunk);
	const char *name = vec_at(is_mark ? &replay->mark_names : &replay->incident_names,
				  chunk_get_number(chunk));
	int kind = is_mark ? DOUBT_MISSING : 0, end = is_mark ? DOUBT_ENDED : NR_INCIDENT_KINDS;
	uint64_t count = is_mark ? 0 : chunk_get_number(chunk);
	struct replay_block *block;

	if (chunk->malformed || !name || index >= replay->recording->stored_groups.len)
		return false;
	block = replay->block_of[index];
	if (!block)
		return true;
	while (kind < end && strcmp(name, doubt_kinds[kind].name))
		kind++;
	if (kind == end) {
		note_unknown(replay, name);
	} else if (is_mark) {
		block->marks[kind - DOUBT_MISSING] = *chunk->at ? intern((char *)chunk->at) : NULL;
	} else {
		block->incidents[kind] += count;
		block->state.doubts |= BIT(kind);
	}
	return true;
}

int replay_run(struct replay *replay, const struct replay_handlers *handlers, void *arg,
	       struct error *error)
{
	struct chunk_reader *reader = &replay->recording->reader;
	struct chunk chunk;
	int ret;

	ret = chunks_rewind(reader, error) ?:
	      chunks_rewind(&replay->recording->marker_reader, error);
	while (!ret && (ret = chunk_read(reader, &chunk, error)) > 0) {
		bool is_interval = chunk_is(&chunk, CHUNK_INTERVAL), good = true;

		if (is_interval)
			good = take_interval(replay, &chunk, handlers->interval);
		else if (chunk_is(&chunk, CHUNK_INCIDENT) || chunk_is(&chunk, CHUNK_MARK))
			good = !handlers->interval ||
			       take_doubt(replay, &chunk, chunk_is(&chunk, CHUNK_MARK));
		else if (chunk_is(&chunk, CHUNK_BACKGROUND) && handlers->background &&
			 !replay->stretch)
			good = take_background(replay, &chunk, handlers, arg);
		else if (chunk_is(&chunk, CHUNK_PACE))
			replay->interval_ns = chunk_get_number(&chunk);
		if (!good)
			return chunk_refuse(reader, &chunk, MALFORMED, error);
		ret = is_interval ? pass_on_interval(replay, handlers, arg, error) : 0;
		if (replay->stretch && replay->end_ns == replay->stretch->end_ns)
			break;
	}
	return ret;
}
