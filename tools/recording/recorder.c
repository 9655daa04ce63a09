// SPDX-License-Identifier: GPL-2.0-only
/* Writing a running measurement to a recording. */
#include <sys/param.h>

#include "recording/internal.h"

/* A chunk of markers ends at about this size, far below the most that one may have. */
#define MARKERS_CHUNK_SIZE	65536

struct written_group {
	const struct group *group;
	/* Only a block's first group has these, and stands for the block in the file. */
	const struct block_incidents *incidents;
	const struct block_health *health;
	const char *marks[NR_MARKS];
	uint64_t enabled, running;
	uint64_t values[];
};

static bool is_first_of_block(const struct recorder *recorder, const struct group *group)
{
	const struct written_group *other;

	vec_for_each(other, &recorder->groups)
		if (other->group->pmu == group->pmu)
			return other->group == group;
	return false;
}

static void set_baseline(struct written_group *written)
{
	const struct group *group = written->group;
	const struct counter *counter;

	written->enabled = group->last_enabled;
	written->running = group->last_running;
	vec_for_each(counter, &group->counters)
		written->values[counter_i] = counter->last;
}

static void follow_group(struct recorder *recorder, const struct group *group)
{
	const struct measurement *measurement = recorder->measurement;
	const struct block_incidents *incidents;
	const struct block_health *health;
	struct written_group *written;

	written = vec_add_new(&recorder->groups,
			      sizeof(*written) + group->counters.len * sizeof(written->values[0]));
	written->group = group;
	set_baseline(written);

	if (!is_first_of_block(recorder, group))
		return;
	vec_for_each(incidents, &measurement->incidents.blocks)
		if (incidents->pmu == group->pmu)
			written->incidents = incidents;
	vec_for_each(health, &measurement->health.blocks)
		if (health->pmu == group->pmu)
			written->health = health;
}

static void end_markers(struct recorder *recorder)
{
	if (recorder->open_chunk)
		chunk_end(&recorder->writer);
	recorder->open_chunk = NULL;
}

static struct chunk_writer *begin(struct recorder *recorder, const char *type)
{
	end_markers(recorder);
	chunk_begin(&recorder->writer, type);
	return &recorder->writer;
}

static void add_text(struct recorder *recorder, const char *type, const char *text)
{
	chunk_put_text(begin(recorder, type), text);
	chunk_end(&recorder->writer);
}

static void add_number(struct recorder *recorder, const char *type, uint64_t number)
{
	chunk_put_number(begin(recorder, type), number);
	chunk_end(&recorder->writer);
}

void recorder_start(struct recorder *recorder, const struct measurement *measurement,
		    const struct vec *events, const struct run_plan *plan, const char *stack_event)
{
	struct json_object *header = recording_header_make(measurement, events, plan, stack_event);
	uint64_t start_ns = measurement->session.start_ns;
	const struct group *group;

	*recorder = (struct recorder){ measurement, .start_ns = start_ns, .read_ns = start_ns };
	chunk_put_text(&recorder->writer, RECORDING_SIGNATURE);
	vec_for_each(group, &measurement->session.groups)
		follow_group(recorder, group);
	add_text(recorder, CHUNK_HEADER, json_text(header));
	json_object_put(header);
}

void recorder_free(struct recorder *recorder)
{
	vec_free_items(&recorder->notes);
	vec_free_items(&recorder->groups);
	chunk_writer_free(&recorder->columns);
	chunk_writer_free(&recorder->writer);
}

static void add_incidents(struct recorder *recorder, size_t index,
			  const struct block_incidents *block)
{
	uint64_t unaudited_ns = recorder->measurement->incidents.unaudited_ns;
	const uint64_t *counts = block->count[WINDOW_INTERVAL];
	struct chunk_writer *writer;
	int kind;

	unaudited_ns -= MIN(unaudited_ns, recorder->gap_ns);
	for (kind = 0; block->doubts[WINDOW_INTERVAL] >> kind; kind++) {
		if (!(block->doubts[WINDOW_INTERVAL] & BIT(kind)))
			continue;
		writer = begin(recorder, CHUNK_INCIDENT);
		chunk_put_number(writer, index);
		chunk_put_number(writer, kind);
		chunk_put_number(writer, counts[kind]);
		if (kind == DOUBT_INTERFERENCE)
			chunk_put_number(writer, counts[kind] ? unaudited_ns : 0);
		chunk_end(writer);
	}
}

/* A mark holds until it is written again, with another reason or with none. */
static void add_marks(struct recorder *recorder, size_t index, struct written_group *written)
{
	struct chunk_writer *writer;
	int mark;

	for (mark = 0; mark < NR_MARKS; mark++) {
		const char *why = written->health->marks[WINDOW_INTERVAL][mark];

		if (why == written->marks[mark])
			continue;
		written->marks[mark] = why;
		writer = begin(recorder, CHUNK_MARK);
		chunk_put_number(writer, index);
		chunk_put_number(writer, mark);
		chunk_put_text(writer, why ?: "");
		chunk_end(writer);
	}
}

static uint64_t advance(uint64_t *last, uint64_t now)
{
	uint64_t change = now - *last;

	*last = now;
	return change;
}

static void put_group(struct chunk_writer *writer, struct written_group *written)
{
	const struct group *group = written->group;
	uint64_t enabled = advance(&written->enabled, group->last_enabled);
	const struct counter *counter;

	chunk_put_number(writer, enabled);
	/* The time without the hardware is mostly 0, which takes one byte. */
	chunk_put_number(writer, enabled - advance(&written->running, group->last_running));
	vec_for_each(counter, &group->counters) {
		uint64_t change = advance(&written->values[counter_i], counter->last);

		chunk_put_number(writer, counter->encoding.snapshot ? counter->last : change);
	}
}

/* Returns the length of the interval. */
static uint64_t take_columns(struct recorder *recorder)
{
	uint64_t ns = advance(&recorder->read_ns, recorder->measurement->session.read_ns);
	struct written_group *written;

	recorder->columns.len = 0;
	chunk_put_number(&recorder->columns, ns);
	vec_for_each(written, &recorder->groups)
		put_group(&recorder->columns, written);
	return ns;
}

static void put_interval(struct recorder *recorder, uint64_t gap_ns)
{
	struct written_group *written;
	struct chunk_writer *writer;

	vec_for_each(written, &recorder->groups) {
		if (written->incidents)
			add_incidents(recorder, written_i, written->incidents);
		if (written->health)
			add_marks(recorder, written_i, written);
	}
	writer = begin(recorder, CHUNK_INTERVAL);
	chunk_put_number(writer, gap_ns);
	chunk_put_bytes(writer, recorder->columns.buffer, recorder->columns.len);
	chunk_end(writer);
}

void recorder_add_interval(struct recorder *recorder)
{
	take_columns(recorder);
	put_interval(recorder, recorder->gap_ns);
	recorder->gap_ns = 0;
}

void recorder_add_background(struct recorder *recorder)
{
	struct chunk_writer *writer = begin(recorder, CHUNK_BACKGROUND);

	recorder->gap_ns += take_columns(recorder);
	chunk_put_bytes(writer, recorder->columns.buffer, recorder->columns.len);
	chunk_end(writer);
}

static void add_name(struct recorder *recorder, size_t id)
{
	chunk_put_number(begin(recorder, CHUNK_NAME), id);
	chunk_put_text(&recorder->writer, recorder->names[id]);
	chunk_end(&recorder->writer);
}

void recorder_restart(struct recorder *recorder, uint64_t interval_ns)
{
	struct written_group *written;
	const char *note;
	size_t id;

	for (id = 0; id < MARKERS_MAX_NAMES; id++)
		if (recorder->names[id])
			add_name(recorder, id);
	vec_for_each(note, &recorder->notes)
		add_text(recorder, CHUNK_NOTE, note);
	recorder_set_interval(recorder, interval_ns);
	vec_for_each(written, &recorder->groups)
		memset(written->marks, 0, sizeof(written->marks));
	put_interval(recorder, recorder->measurement->session.previous_ns - recorder->start_ns);
}

void recorder_add_stacks(struct recorder *recorder, struct vec *samples)
{
	stacks_put(begin(recorder, CHUNK_STACKS), samples, recorder->start_ns);
	chunk_end(&recorder->writer);
}

void recorder_add_step(struct recorder *recorder, size_t value, double result)
{
	char digits[FIELD_SIZE];

	chunk_put_number(begin(recorder, CHUNK_STEP), value);
	chunk_put_text(&recorder->writer, value_exact(digits, result));
	chunk_end(&recorder->writer);
}

void recorder_skip(struct recorder *recorder)
{
	struct written_group *written;

	recorder->gap_ns += advance(&recorder->read_ns, recorder->measurement->session.read_ns);
	vec_for_each(written, &recorder->groups)
		set_baseline(written);
}

void recorder_add_marker(struct recorder *recorder, const struct marker *marker)
{
	uint64_t start_ns = recorder->start_ns;
	/* A program that was running already may have begun a region before the recording. */
	uint64_t ns = MAX(marker->ns, start_ns), begin_ns = MAX(marker->begin_ns, start_ns);
	bool is_work = marker->kind == MARKER_WORK;
	const char *type = is_work ? CHUNK_WORK : CHUNK_MARKERS;
	struct chunk_writer *writer = &recorder->writer;

	if (is_work && marker->ns < start_ns)
		return;
	if (!recorder->names[marker->name_id]) {
		recorder->names[marker->name_id] = marker->name;
		add_name(recorder, marker->name_id);
	}
	if (strcmp(recorder->open_chunk ?: "", type) ||
	    writer->len - writer->chunk_start > MARKERS_CHUNK_SIZE)
		begin(recorder, type);
	recorder->open_chunk = type;
	if (is_work) {
		chunk_put_number(writer, marker->name_id);
		chunk_put_number(writer, ns - start_ns);
		chunk_put_number(writer, marker->amount);
		return;
	}
	chunk_put_number(writer, marker->kind);
	chunk_put_number(writer, marker->name_id);
	chunk_put_number(writer, marker->pid);
	chunk_put_number(writer, marker->tid);
	chunk_put_number(writer, begin_ns - start_ns);
	chunk_put_number(writer, ns - begin_ns);
}

void recorder_add_note(struct recorder *recorder, const char *sentence)
{
	add_text(recorder, CHUNK_NOTE, vec_add_text(&recorder->notes, "%s", sentence));
}

void recorder_set_interval(struct recorder *recorder, uint64_t interval_ns)
{
	add_number(recorder, CHUNK_PACE, interval_ns);
}

void recorder_end_run(struct recorder *recorder, int status, bool interrupted)
{
	chunk_put_number(begin(recorder, CHUNK_RUN_END), status);
	chunk_put_number(&recorder->writer, interrupted);
	chunk_end(&recorder->writer);
}

void recorder_end(struct recorder *recorder, const struct vec *notes)
{
	const char *note;

	vec_for_each(note, notes)
		add_text(recorder, CHUNK_NOTE, note);
	add_text(recorder, CHUNK_END, "");
}

void recorder_flush(struct recorder *recorder, FILE *file)
{
	end_markers(recorder);
	chunks_flush(&recorder->writer, file);
}
