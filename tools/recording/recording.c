// SPDX-License-Identifier: GPL-2.0-only
/* Opening a recording: checking all of it, and finding where and how it ends. */
#include <ctype.h>
#include <math.h>
#include <sys/param.h>

#include "recording/internal.h"

#define MAX_NOTES	100
/* Far more than any recording has, and little enough that sums of times cannot overflow. */
#define MAX_NS		(UINT64_C(1) << 62)
#define MIN_INTERVAL_NS	1000
#define MAX_NAME	1100
#define MAX_STATUS	255
/* Where a file does not tell: the longest that the driver lets a block be read without an audit. */
#define UNAUDITED_NS	(10 * NSEC_PER_SEC)

static int64_t header_number(const struct recording *recording, const char *key)
{
	return json_object_get_int64(json_object_object_get(recording->header, key));
}

static void read_origin(struct recording *recording)
{
	struct json_object *header = recording->header;
	struct vec words = {};

	recording->tool = jsonfile_text(header, "tool");
	recording->host = jsonfile_text(header, "host");
	recording->kernel = jsonfile_text(header, "kernel");
	recording->product = jsonfile_text(header, "product");
	recording->firmware = jsonfile_text(header, "firmware");
	recording->driver = jsonfile_text(header, "driver");
	recording_header_list(header, "command", &words);
	recording->command = vec_join(&words, " ");
	recording->program = basename(vec_at(&words, 0) ?: "");
	vec_free(&words);
}

static void read_sweep(struct sweep *sweep, struct json_object *object)
{
	sweep->name = jsonfile_text(object, "name");
	recording_header_list(object, "values", &sweep->values);
	sweep->result = *jsonfile_text(object, "result") ? jsonfile_text(object, "result") : NULL;
	sweep->lower_is_better =
		json_object_get_boolean(json_object_object_get(object, "lower_is_better"));
}

static bool is_interval(uint64_t ns)
{
	return ns >= MIN_INTERVAL_NS && ns < MAX_NS;
}

static int read_header(struct recording *recording, struct error *error)
{
	const char *path = recording->path;
	struct chunk chunk;
	int ret;

	ret = chunk_read(&recording->reader, &chunk, error);
	if (ret < 0)
		return ret;
	if (!ret)
		return error_input(error, ENODATA, "%s was cut off within its header", path);
	if (!chunk_is(&chunk, CHUNK_HEADER))
		return chunk_refuse(&recording->reader, &chunk, "is not the header", error);
	ret = recording_header_parse(path, (const char *)chunk.at, &recording->header, error);
	if (ret)
		return ret;

	recording->started = header_number(recording, "start_unix_ns") / 1e9;
	recording->start_ns = header_number(recording, "start_ns");
	recording->first_interval_ns = header_number(recording, "interval_ns");
	recording->interval_ns = recording->first_interval_ns;
	if (recording->start_ns >= MAX_NS || !is_interval(recording->interval_ns))
		return error_input(error, EBADMSG, "%s is damaged: its header has impossible times",
				   path);
	read_origin(recording);
	recording->stack_event = jsonfile_text(recording->header, "stack_event");
	if (json_object_object_get(recording->header, "sweep"))
		read_sweep(&recording->sweep, json_object_object_get(recording->header, "sweep"));
	return 0;
}

static bool is_interference(const struct recording *recording, uint64_t kind)
{
	struct json_object *names = json_object_object_get(recording->header, "incidents");

	return json_object_is_type(names, json_type_array) &&
	       !strcmp(json_object_get_string(json_object_array_get_idx(names, kind)) ?: "",
		       doubt_kinds[DOUBT_INTERFERENCE].name);
}

/* Interference casts doubt on the intervals before it, so a replay must know of it in advance. */
static void scan_incident(struct recording *recording, struct chunk *chunk)
{
	uint64_t index = chunk_get_number(chunk), kind = chunk_get_number(chunk), ns, start_ns;
	struct stored_group *stored = vec_at(&recording->stored_groups, index);

	chunk_get_number(chunk);
	ns = chunk->at < chunk->end ? chunk_get_number(chunk) : UNAUDITED_NS;
	/* The replay refuses a malformed one. */
	if (!stored || !ns || !is_interference(recording, kind))
		return;
	start_ns = recording->length_ns - MIN(ns, recording->length_ns);
	if (!stored->unaudited || stored->unaudited->end_ns < start_ns) {
		stored->unaudited = vec_add_new(&recording->unaudited, sizeof(*stored->unaudited));
		*stored->unaudited = (struct unaudited){ index, start_ns };
	}
	stored->unaudited->end_ns = recording->length_ns;
}

/* The run that has had an interval and no end, or NULL. */
static struct recorded_run *open_run(const struct recording *recording)
{
	struct recorded_run *run = vec_at(&recording->runs, recording->runs.len - 1);

	return run && run->status < 0 ? run : NULL;
}

/* Each of these returns what is wrong with the chunk, or NULL. */
static const char *scan_interval(struct recording *recording, struct chunk *chunk)
{
	uint64_t gap = chunk_get_number(chunk), ns = chunk_get_number(chunk);
	struct recorded_run *run = open_run(recording);

	if (!ns || ns >= MAX_NS || gap >= MAX_NS || recording->length_ns + gap + ns >= MAX_NS)
		return "has an impossible length";
	if (!recording->intervals++)
		recording->lead_ns = gap;
	recording->length_ns += gap + ns;
	recording->last_ns = ns;
	if (ns >= 2 * recording->interval_ns) {
		recording->late++;
		recording->longest_ns = MAX(recording->longest_ns, ns);
	}
	if (!run) {
		run = vec_add_new(&recording->runs, sizeof(*run));
		run->start_ns = recording->length_ns - ns - recording->lead_ns;
		run->status = -1;
		run->result = NAN;
	}
	run->end_ns = recording->length_ns - recording->lead_ns;
	return NULL;
}

static const char *scan_run_end(struct recording *recording, struct chunk *chunk)
{
	struct recorded_run *run = open_run(recording);
	uint64_t status = chunk_get_number(chunk);

	if (!run)
		return "ends a run without intervals";
	run->status = status;
	run->interrupted = chunk->at < chunk->end && chunk_get_number(chunk);
	return chunk->malformed || status > MAX_STATUS ? MALFORMED : NULL;
}

static const char *scan_step(struct recording *recording, struct chunk *chunk)
{
	struct recorded_run *run = open_run(recording);
	uint64_t value = chunk_get_number(chunk);

	if (!run || chunk->malformed || value >= recording->sweep.values.len)
		return MALFORMED;
	run->value = value;
	run->result = *chunk->at ? strtod((const char *)chunk->at, NULL) : NAN;
	return NULL;
}

static void note_lag(struct recording *recording, uint64_t ns)
{
	if (ns < recording->length_ns)
		recording->marker_lag_ns = MAX(recording->marker_lag_ns, recording->length_ns - ns);
}

static const char *scan_name(struct recording *recording, struct chunk *chunk)
{
	uint64_t id = chunk_get_number(chunk);

	if (chunk->malformed || id >= MARKERS_MAX_NAMES || recording->region_names[id])
		return MALFORMED;
	recording->region_names[id] = utf8_repair(xstrndup((const char *)chunk->at, MAX_NAME));
	recording->regions++;
	return NULL;
}

static const char *scan_markers(struct recording *recording, struct chunk *chunk)
{
	struct marker marker;

	while (chunk->at < chunk->end) {
		if (!chunk_get_marker(chunk, recording, &marker))
			return MALFORMED;
		if (marker.kind == MARKER_WORK && !recording->unit_of[marker.name_id]) {
			if (recording->units == MARKERS_MAX_UNITS)
				return "has too many units of work";
			recording->unit_of[marker.name_id] = ++recording->units;
		}
		note_lag(recording, marker.ns);
	}
	return NULL;
}

static int scan_chunk(struct recording *recording, struct chunk *chunk, struct error *error)
{
	const char *fault = NULL;

	if (!recording->cut_off) {
		fault = "comes after the end";
	} else if (chunk_is(chunk, CHUNK_INTERVAL)) {
		fault = scan_interval(recording, chunk);
	} else if (chunk_has_markers(chunk)) {
		fault = scan_markers(recording, chunk);
	} else if (chunk_is(chunk, CHUNK_STACKS)) {
		note_lag(recording, chunk_get_number(chunk));
	} else if (chunk_is(chunk, CHUNK_STEP)) {
		fault = scan_step(recording, chunk);
	} else if (chunk_is(chunk, CHUNK_NAME)) {
		fault = scan_name(recording, chunk);
	} else if (chunk_is(chunk, CHUNK_RUN_END)) {
		fault = scan_run_end(recording, chunk);
	} else if (chunk_is(chunk, CHUNK_INCIDENT)) {
		scan_incident(recording, chunk);
	} else if (chunk_is(chunk, CHUNK_PACE)) {
		recording->interval_ns = chunk_get_number(chunk);
		if (!is_interval(recording->interval_ns))
			fault = "has an impossible interval";
	} else if (chunk_is(chunk, CHUNK_NOTE)) {
		if (recording->notes.len < MAX_NOTES)
			vec_add_text(&recording->notes, "%.1000s", (const char *)chunk->at);
	} else if (chunk_is(chunk, CHUNK_END)) {
		recording->cut_off = false;
	} else if (!chunk_is(chunk, CHUNK_MARK) && !islower(chunk->type[0])) {
		/* As in PNG, one whose type starts in lower case may be passed over. */
		return error_input(error, EPROTO,
				   "%s has a chunk %s that this bfpmu does not know; it is from bfpmu %.32s",
				   recording->path, chunk->type, recording->tool);
	}
	return fault ? chunk_refuse(&recording->reader, chunk, fault, error) : 0;
}

const char *status_words(int status)
{
	if (status < 0)
		return "was cut off";
	return status_is_crash(status) ? "crashed" :
	       status_is_interruption(status) ? "was interrupted" : "failed";
}

/* A program may end well when it is interrupted, but that run is not a whole one. */
static int ending_of(const struct recorded_run *run)
{
	return run->interrupted && !status_is_crash(run->status) ? EXIT_SIGNAL + SIGINT :
								   run->status;
}

/* A run that did not end well is unlike those that did. If none did, they are all that there is. */
static void judge_runs(struct recording *recording)
{
	struct recorded_run *run;

	recording->status = -1;
	vec_for_each(run, &recording->runs)
		recording->status = recording->status ? ending_of(run) : 0;
	vec_for_each(run, &recording->runs) {
		run->left_out = ending_of(run) && !recording->status;
		if (run->left_out)
			vec_add_text(&recording->notes,
				     "Run %zu %s, so it is left out of the figures and findings.",
				     run_i + 1, status_words(ending_of(run)));
	}
	if (status_is_crash(recording->status))
		vec_add_text(&recording->notes,
			     "The command crashed (%s), so the figures are not of a whole run.",
			     strsignal(recording->status - EXIT_SIGNAL));
	if (status_is_interruption(recording->status))
		vec_add_text(&recording->notes, "The command was interrupted.");
}

/* Only the last run can be left out, so the others keep their numbers. */
static void note_outlier(struct recording *recording)
{
	double *seconds = xcalloc(recording->runs.len, sizeof(*seconds));
	const struct recorded_run *run;
	size_t whole = 0;
	char *note;

	vec_for_each(run, &recording->runs)
		if (!run->left_out)
			seconds[whole++] = (run->end_ns - run->start_ns) / 1e9;
	note = recording->sweep.name ? NULL : describe_outlier(seconds, whole);
	if (note)
		vec_add(&recording->notes, note);
	free(seconds);
}

static void add_notes(struct recording *recording)
{
	if (recording->cut_off)
		vec_add_text(&recording->notes,
			     "The recording was cut off, or is still being written. These figures are of its %lu whole intervals, up to %.3f s.",
			     recording->intervals, recording->length_ns / 1e9);
	if (recording->interval_ns != recording->first_interval_ns)
		vec_add_text(&recording->notes,
			     "The interval was lengthened from %g to %g ms, to keep the cost of recording down.",
			     recording->first_interval_ns / 1e6, recording->interval_ns / 1e6);
	if (recording->late)
		vec_add_text(&recording->notes,
			     "The recorder was held up in %lu of the intervals, so they are longer, up to %.0f ms, and may hide a peak.",
			     recording->late, recording->longest_ns / 1e6);
}

static int scan(struct recording *recording, struct error *error)
{
	struct chunk_reader *second = &recording->marker_reader;
	struct chunk chunk;
	int ret;

	recording->cut_off = true;
	while ((ret = chunk_read(&recording->reader, &chunk, error)) > 0) {
		ret = scan_chunk(recording, &chunk, error);
		if (ret)
			return ret;
	}
	if (ret)
		return ret;
	if (!recording->intervals)
		return error_input(error, ENODATA, "%s was cut off before its first interval ended",
				   recording->path);
	recording->started += recording->lead_ns / 1e9;
	recording->start_ns += recording->lead_ns;
	recording->length_ns -= recording->lead_ns;
	second->size = recording->reader.size;
	second->checked = recording->reader.checked;
	add_notes(recording);
	judge_runs(recording);
	note_outlier(recording);
	add_work_rows(recording);
	return 0;
}

int recording_open(struct recording *recording, const char *path,
		   const struct choice *choice, struct vec *warnings, struct error *error)
{
	recording->path = path;
	return chunk_reader_open(&recording->reader, path, error) ?:
	       chunk_reader_open(&recording->marker_reader, path, error) ?:
	       read_header(recording, error) ?:
	       choose_recorded_rows(recording, choice, warnings, error) ?: scan(recording, error);
}

void recording_close(struct recording *recording)
{
	size_t i;

	for (i = 0; i < MARKERS_MAX_NAMES; i++)
		free(recording->region_names[i]);
	vec_free(&recording->sweep.values);
	vec_free_items(&recording->runs);
	vec_free_items(&recording->unaudited);
	vec_free_items(&recording->stored_groups);
	measurement_free(&recording->measurement);
	catalogue_free(&recording->catalogue);
	board_free(&recording->board);
	vec_free_items(&recording->notes);
	free(recording->command);
	json_object_put(recording->header);
	chunk_reader_close(&recording->marker_reader);
	chunk_reader_close(&recording->reader);
}
