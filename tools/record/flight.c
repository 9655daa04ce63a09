// SPDX-License-Identifier: GPL-2.0-only
/*
 * Holding the last of a recording in memory, and saving it on demand.
 *
 * The chunks are kept in segments, and the oldest is dropped when it is no longer needed. Each
 * segment also has the chunks by which a file could start with it, so a save is a plain copy.
 */
#include <libgen.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

#include "record/internal.h"

/* A save may start up to one of these earlier than was asked for. */
#define SEGMENTS	60
#define MAX_MIB		256
#define STAMP		"%Y%m%dT%H%M%SZ"
#define STAMP_GLOB	"[0-9][0-9][0-9][0-9][0-9][0-9][0-9][0-9]T*Z"
#define AT_LIMIT	\
	"not saving: the limit of %lu save%s of %s is met; remove some, or raise --max-saves"

struct segment {
	uint64_t start_ns;
	struct text restart, chunks;
};

static struct segment *newest(const struct flight *flight)
{
	return vec_at(&flight->segments, flight->segments.len - 1);
}

static struct segment *add_segment(struct flight *flight, uint64_t start_ns)
{
	struct segment *segment = vec_add_new(&flight->segments, sizeof(*segment));

	segment->start_ns = start_ns;
	text_open(&segment->restart);
	text_open(&segment->chunks);
	return segment;
}

/* The name with the time before its ending, to be freed. */
static char *name_with(const char *path, const char *stamp)
{
	const char *name = strrchr(path, '/') ?: path, *ending = strrchr(name, '.');

	if (!ending || ending == name)
		ending = strchr(name, '\0');
	return xasprintf("%.*s-%s%s", (int)(ending - path), path, stamp, ending);
}

/* Those that are on the disk count, so that a service that restarts cannot fill it. */
static bool is_at_limit(const struct record_style *style)
{
	char *c, *pattern, *dir = xstrdup(style->path), *path = xstrdup(style->path);
	struct vec saves = {};
	bool at_limit;

	/* The user's name is no pattern. */
	for (c = path; (c = strpbrk(c, "[*\\"));)
		*c = '?';
	pattern = name_with(path, STAMP_GLOB);
	sysfs_list(dirname(dir), basename(pattern), &saves);
	at_limit = saves.len >= style->max_saves;
	vec_free_items(&saves);
	free(pattern);
	free(path);
	free(dir);
	return at_limit;
}

static void tell_of_limit(const struct record_style *style)
{
	warning(AT_LIMIT, style->max_saves, plural(style->max_saves), style->path);
}

void flight_init(struct flight *flight, const struct record_style *style, struct recorder *recorder)
{
	char *copy = xstrdup(style->path);
	const char *dir = dirname(copy);

	if (eaccess(dir, W_OK | X_OK))
		die("cannot write to %s: %m", dir);
	free(copy);
	if (is_at_limit(style))
		tell_of_limit(style);
	*flight = (struct flight){ style };
	recorder_flush(recorder, text_open(&flight->head));
	text_close(&flight->head);
	text_close(&add_segment(flight, 0)->restart);
}

void flight_add(struct flight *flight, struct recorder *recorder)
{
	recorder_flush(recorder, newest(flight)->chunks.file);
}

static void drop_oldest(struct flight *flight)
{
	struct vec *segments = &flight->segments;
	struct segment *oldest = segments->items[0];

	flight->bytes -= oldest->restart.len + oldest->chunks.len;
	free(oldest->restart.bytes);
	free(oldest->chunks.bytes);
	free(oldest);
	memmove(segments->items, segments->items + 1, --segments->len * sizeof(void *));
}

static void repeat_marker(void *recorder, const struct marker *marker)
{
	recorder_add_marker(recorder, marker);
}

void flight_advance(struct flight *flight, struct recorder *recorder, const struct markers *markers,
		    const struct trigger *trigger, uint64_t interval_ns)
{
	const struct session *session = &recorder->measurement->session;
	/* The time before a cause is kept in full while what follows it is awaited. */
	uint64_t now = trigger->cause ? trigger->fired_ns : session->read_ns;
	struct segment *segment = newest(flight);
	const struct segment *second;

	if (!segment->start_ns)
		segment->start_ns = session->previous_ns;
	if (session->previous_ns < segment->start_ns + flight->style->keep_ns / SEGMENTS &&
	    ftell(segment->chunks.file) < (MAX_MIB << 20) / SEGMENTS)
		return;
	text_close(&segment->chunks);
	flight->bytes += segment->restart.len + segment->chunks.len;

	segment = add_segment(flight, session->previous_ns);
	recorder_restart(recorder, interval_ns);
	if (markers)
		markers_repeat_open(markers, repeat_marker, recorder);
	recorder_flush(recorder, segment->restart.file);
	text_close(&segment->restart);

	while ((second = vec_at(&flight->segments, 1)) &&
	       second->start_ns + flight->style->keep_ns <= now)
		drop_oldest(flight);
	if (flight->bytes > MAX_MIB << 20 && !flight->was_full)
		warning("keeping less than %g s, as the limit of %d MiB is met",
			flight->style->keep_ns / 1e9, MAX_MIB);
	for (; flight->bytes > MAX_MIB << 20; flight->was_full = true)
		drop_oldest(flight);
}

static void write_save(struct flight *flight, struct recorder *recorder, const struct vec *notes,
		       FILE *file)
{
	const struct segment *segment = flight->segments.items[0];

	flight_add(flight, recorder);
	fflush(newest(flight)->chunks.file);
	fwrite(flight->head.bytes, 1, flight->head.len, file);
	fwrite(segment->restart.bytes, 1, segment->restart.len, file);
	vec_for_each(segment, &flight->segments)
		fwrite(segment->chunks.bytes, 1, segment->chunks.len, file);
	recorder_end_run(recorder, 0, false);
	recorder_end(recorder, notes);
	recorder_flush(recorder, file);
}

bool flight_save(struct flight *flight, struct recorder *recorder, const struct trigger *trigger,
		 struct vec *notes)
{
	const struct segment *oldest = flight->segments.items[0];
	time_t fired = time(NULL) - (now_ns() - trigger->fired_ns) / NSEC_PER_SEC;
	char *path, stamp[FIELD_SIZE];
	struct error error = {};
	struct outfile out;
	int ret;

	if (is_at_limit(flight->style)) {
		tell_of_limit(flight->style);
		return true;
	}
	strftime(stamp, sizeof(stamp), STAMP, gmtime(&fired));
	path = name_with(flight->style->path, stamp);
	vec_add_text(notes, "Saved for %s, at %.3f s.", trigger->cause,
		     (int64_t)(trigger->fired_ns - oldest->start_ns) / 1e9);
	ret = outfile_open(&out, path, OUT_PRIVATE | OUT_NEW, &error);
	if (!ret) {
		write_save(flight, recorder, notes, out.file);
		ret = outfile_finish(&out, &error);
	}
	if (ret)
		warning("%s; not saved, and recording on", error.message);
	else
		warning("saved %s for %s", path, trigger->cause);
	flight->saves += !ret;
	error_clear(&error);
	free(path);
	return !ret;
}

void flight_free(struct flight *flight)
{
	if (flight->segments.len)
		text_close(&newest(flight)->chunks);
	while (flight->segments.len)
		drop_oldest(flight);
	vec_free(&flight->segments);
	free(flight->head.bytes);
}
