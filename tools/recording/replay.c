// SPDX-License-Identifier: GPL-2.0-only
/* Going through a recording in order. */
#include <sys/param.h>

#include "recording/internal.h"

#define MAX_REASONS	1000
#define MAX_NAME	1000
#define MAX_STATUS	255

static struct replay_block *find_block(const struct replay *replay, const struct pmu *pmu)
{
	struct replay_block *block;

	vec_for_each(block, &replay->blocks)
		if (block->health->pmu == pmu)
			return block;
	return NULL;
}

static struct replay_block *add_block(struct replay *replay, const struct pmu *pmu)
{
	struct measurement *measurement = &replay->recording->measurement;
	struct replay_block *block = vec_add_new(&replay->blocks, sizeof(*block));

	if (!block)
		return NULL;
	block->health = vec_add_new(&measurement->health.blocks, sizeof(*block->health));
	block->incidents = vec_add_new(&measurement->incidents.blocks, sizeof(*block->incidents));
	if (!block->health || !block->incidents)
		return NULL;
	block->health->pmu = pmu;
	block->incidents->pmu = pmu;
	return block;
}

static void add_group(struct replay *replay, const struct stored_group *stored)
{
	struct replay_block *block = find_block(replay, stored->pmu);
	size_t len = GROUP_TIMES + stored->group->counters.len;
	struct replay_group *group;

	if (!block)
		block = add_block(replay, stored->pmu);
	vec_add(&block->health->groups, stored->group);
	group = vec_add_new(&replay->groups, sizeof(*group) + 2 * len * sizeof(group->counts[0]));
	*group = (struct replay_group){ stored->group, stored, block, len, group->counts + len };
}

static int compare_health(const void *a, const void *b)
{
	const struct block_health *const *first = a, *const *second = b;

	return strverscmp((*first)->pmu->name, (*second)->pmu->name);
}

void replay_init(struct replay *replay, struct recording *recording)
{
	struct vec *health = &recording->measurement.health.blocks;
	const struct stored_group *stored;

	replay->recording = recording;
	/* The first interval's gap brings this round to 0. */
	replay->end_ns = -recording->lead_ns;
	replay->interval_ns = recording->first_interval_ns;
	replay->columns = xcalloc(recording->columns + 1, sizeof(*replay->columns));
	replay->block_of = xcalloc(recording->stored_groups.len + 1, sizeof(*replay->block_of));
	recording_header_list(recording->header, "incidents", &replay->incident_names);
	recording_header_list(recording->header, "marks", &replay->mark_names);
	vec_for_each(stored, &recording->stored_groups)
		if (stored->group)
			add_group(replay, stored);
	vec_for_each(stored, &recording->stored_groups)
		replay->block_of[stored_i] = find_block(replay, stored->pmu);
	/* Notes name their blocks in this order. */
	if (health->len)
		qsort(health->items, health->len, sizeof(void *), compare_health);
}

void replay_free(struct replay *replay)
{
	size_t i;

	for (i = 0; i < ARRAY_SIZE(replay->region_names); i++)
		free(replay->region_names[i]);
	vec_free(&replay->reasons);
	vec_free(&replay->unknown);
	vec_free(&replay->mark_names);
	vec_free(&replay->incident_names);
	vec_free_items(&replay->groups);
	vec_free_items(&replay->blocks);
	free(replay->block_of);
	free(replay->columns);
}

bool replay_has_ended(const struct replay_group *source, const uint64_t *counts)
{
	return !counts[COUNT_ENABLED] && source->group->pmu->origin != PMU_OURS;
}

void replay_show(const struct replay_group *source, enum window window, const uint64_t *counts,
		 const struct block_state *state)
{
	const struct replay_block *block = source->block;
	struct group *group = source->group;

	group_set_window(group, window, counts[COUNT_ENABLED], counts[COUNT_RUNNING],
			 counts + GROUP_TIMES);
	group->ended = replay_has_ended(source, counts);
	group->lifeless[window] = group->ended || (state->marks[MARK_STILL] && !state->lived);
	memcpy(block->health->marks[window], state->marks, sizeof(state->marks));
	memcpy(block->incidents->count[window], state->incidents, sizeof(state->incidents));
	block->incidents->reaching[window] = state->kinds;
}

static void take_counts(struct replay_group *group, const uint64_t *columns)
{
	const uint64_t *times = columns + group->stored->first_column;
	struct block_state *state = &group->block->state;
	size_t i;

	group->counts[COUNT_ENABLED] = times[0];
	group->counts[COUNT_RUNNING] = times[0] - times[1];
	for (i = GROUP_TIMES; i < group->len; i++)
		group->counts[i] = columns[group->stored->columns[i - GROUP_TIMES]];
	group->group->closed |= !!state->marks[MARK_MISSING];
	state->lived |= group->counts[COUNT_RUNNING] && !state->marks[MARK_STILL];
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
			block->state.kinds |= 1U << INCIDENT_INTERFERENCE;
}

static int take_interval(struct replay *replay, struct chunk *chunk,
			 const struct replay_handlers *handlers, void *arg)
{
	struct replay_block *block;
	struct replay_group *group;
	size_t i;
	int ret;

	replay->start_ns = replay->end_ns + chunk_get_number(chunk);
	replay->end_ns = replay->start_ns + chunk_get_number(chunk);
	for (i = 0; i < replay->recording->columns; i++)
		replay->columns[i] = chunk_get_number(chunk);
	if (chunk->malformed || chunk->at != chunk->end)
		return -EBADMSG;
	replay->skew_ns = 0;
	vec_for_each(group, &replay->groups) {
		take_counts(group, replay->columns);
		take_skew(replay, group);
	}

	doubt_unaudited(replay);

	if (!replay->in_run)
		replay->run_start_ns = replay->start_ns;
	replay->in_run = true;
	ret = handlers->interval(arg);
	replay->start_ns = replay->end_ns;
	vec_for_each(block, &replay->blocks) {
		memset(block->state.incidents, 0, sizeof(block->state.incidents));
		block->state.kinds = 0;
		block->state.lived = false;
	}
	return ret;
}

/*
 * Read the block and the kind with which an incident and a mark both begin. Returns the kind's
 * name, or NULL if the chunk is malformed. *@block is NULL if no row needs it.
 */
static const char *take_subject(const struct replay *replay, struct chunk *chunk,
				const struct vec *names, struct replay_block **block)
{
	uint64_t index = chunk_get_number(chunk), kind = chunk_get_number(chunk);

	if (chunk->malformed || index >= replay->recording->stored_groups.len)
		return NULL;
	*block = replay->block_of[index];
	return vec_at(names, kind);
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

static int take_incident(struct replay *replay, struct chunk *chunk)
{
	struct replay_block *block;
	const char *name = take_subject(replay, chunk, &replay->incident_names, &block);
	uint64_t count = chunk_get_number(chunk);
	int kind;

	if (!name || chunk->malformed)
		return -EBADMSG;
	if (!block)
		return 0;
	for (kind = 0; kind < NR_INCIDENT_KINDS; kind++) {
		if (strcmp(name, incident_kinds[kind].name))
			continue;
		block->state.incidents[kind] += count;
		block->state.kinds |= 1U << kind;
		return 0;
	}
	note_unknown(replay, name);
	return 0;
}

static int take_mark(struct replay *replay, struct chunk *chunk)
{
	struct replay_block *block;
	const char *name = take_subject(replay, chunk, &replay->mark_names, &block);
	const char *text = (const char *)chunk->at;
	int mark;

	if (!name)
		return -EBADMSG;
	if (!block)
		return 0;
	for (mark = 0; mark < NR_MARKS; mark++) {
		if (strcmp(name, mark_names[mark]))
			continue;
		block->state.marks[mark] = *text ? intern(text) : NULL;
		return 0;
	}
	note_unknown(replay, name);
	return 0;
}

static int take_name(struct replay *replay, struct chunk *chunk)
{
	uint64_t id = chunk_get_number(chunk);

	if (chunk->malformed || id >= MARKERS_MAX_NAMES || replay->region_names[id])
		return -EBADMSG;
	replay->region_names[id] = utf8_repair(xstrndup((const char *)chunk->at, MAX_NAME));
	return 0;
}

static int take_markers(struct replay *replay, struct chunk *chunk,
			const struct replay_handlers *handlers, void *arg)
{
	static const enum marker_kind kinds[] = {
		[STORED_BEGIN] = MARKER_BEGIN, [STORED_END] = MARKER_END, [STORED_CUT] = MARKER_CUT,
	};
	uint64_t lead_ns = replay->recording->lead_ns;
	int ret = 0;

	while (!ret && chunk->at < chunk->end) {
		uint64_t kind = chunk_get_number(chunk), id = chunk_get_number(chunk);
		struct marker marker = { .name_id = id };

		marker.pid = chunk_get_number(chunk);
		marker.tid = chunk_get_number(chunk);
		marker.begin_ns = chunk_get_number(chunk);
		marker.ns = marker.begin_ns + chunk_get_number(chunk);
		if (chunk->malformed || kind >= ARRAY_SIZE(kinds) || marker.ns < marker.begin_ns ||
		    id >= MARKERS_MAX_NAMES || !replay->region_names[id])
			return -EBADMSG;
		marker.begin_ns -= MIN(marker.begin_ns, lead_ns);
		marker.ns -= MIN(marker.ns, lead_ns);
		marker.kind = kinds[kind];
		marker.name = replay->region_names[id];
		ret = handlers->marker(arg, &marker);
	}
	return ret;
}

static int take_run_end(struct replay *replay, struct chunk *chunk,
			const struct replay_handlers *handlers, void *arg)
{
	uint64_t status = chunk_get_number(chunk);

	if (chunk->malformed || status > MAX_STATUS)
		return -EBADMSG;
	replay->in_run = false;
	return handlers->run_end(arg, status);
}

static int take_chunk(struct replay *replay, struct chunk *chunk,
		      const struct replay_handlers *handlers, void *arg)
{
	if (chunk_is(chunk, CHUNK_INTERVAL))
		return take_interval(replay, chunk, handlers, arg);
	if (chunk_is(chunk, CHUNK_MARKERS))
		return take_markers(replay, chunk, handlers, arg);
	if (chunk_is(chunk, CHUNK_INCIDENT))
		return take_incident(replay, chunk);
	if (chunk_is(chunk, CHUNK_MARK))
		return take_mark(replay, chunk);
	if (chunk_is(chunk, CHUNK_NAME))
		return take_name(replay, chunk);
	if (chunk_is(chunk, CHUNK_RUN_END))
		return take_run_end(replay, chunk, handlers, arg);
	if (chunk_is(chunk, CHUNK_PACE))
		replay->interval_ns = chunk_get_number(chunk);
	return 0;
}

int replay_run(struct replay *replay, const struct replay_handlers *handlers, void *arg,
	       struct error *error)
{
	struct chunk_reader *reader = &replay->recording->reader;
	struct chunk chunk;
	int ret;

	ret = chunks_rewind(reader, error);
	while (!ret && (ret = chunk_read(reader, &chunk, error)) > 0) {
		ret = take_chunk(replay, &chunk, handlers, arg);
		if (ret == -EBADMSG)
			return chunk_refuse(reader, &chunk, "is malformed", error);
	}
	if (!ret && replay->in_run)
		ret = handlers->run_end(arg, -1);
	return ret;
}
