// SPDX-License-Identifier: GPL-2.0-only
/*
 * The report in the JSON of Chrome's trace event format, which Perfetto opens. Its times are the
 * card's CLOCK_MONOTONIC, as are those of "perf record -k monotonic".
 */
#include <math.h>

#include "report/format/format.h"

/* Perfetto loads a trace into a browser's memory, so beyond this many, samples are thinned. */
#define MAX_SAMPLES	500000
/* Counters and incidents belong to no process, so they get one with a number that none can have. */
#define CHIP_PID	4194305

/* The samples of one series in one stretch of time, of which only the extremes are written. */
struct track {
	char *name, *unit;	/* as JSON; NULL before its first sample */
	uint64_t stretch;
	struct sample low, high;
	double written;		/* the last value */
};

struct trace {
	const struct summary *summary;
	FILE *file;
	struct track *tracks;	/* one for each series */
	double stretch_seconds;	/* 0 if every sample is written */
	uint64_t ids;		/* of slices that are on no thread */
	uint64_t stacks;	/* that have come */
};

/* To be freed. */
static char *quoted(const char *text)
{
	struct json_object *list = xcheck(json_object_new_array());
	char *json;

	json_put_text(list, NULL, text);
	json = xstrdup(json_text(json_object_array_get_idx(list, 0)));
	json_object_put(list);
	return json;
}

static uint64_t monotonic_ns(const struct trace *trace, double seconds)
{
	return trace->summary->recordings[0].start_ns + llround(seconds * 1e9);
}

/* The format's unit is the microsecond. */
static void put_time(const struct trace *trace, const char *key, uint64_t ns)
{
	fprintf(trace->file, ",\"%s\":%lu.%03lu", key, ns / 1000, ns % 1000);
}

/* The caller adds any further members, and the closing brace. */
static void begin_event(const struct trace *trace, char phase, const char *name, uint64_t ns)
{
	fprintf(trace->file, ",\n{\"ph\":\"%c\",\"name\":%s", phase, name);
	put_time(trace, "ts", ns);
}

static void put_value(const struct trace *trace, struct track *track, const struct sample *sample)
{
	if (sample->value == track->written)
		return;
	track->written = sample->value;
	begin_event(trace, 'C', track->name, monotonic_ns(trace, sample->when.start));
	fprintf(trace->file, ",\"pid\":%d,\"args\":{%s:%.9g}}", CHIP_PID, track->unit,
		sample->value);
}

static void put_extremes(const struct trace *trace, struct track *track)
{
	bool low_first = track->low.when.start < track->high.when.start;

	put_value(trace, track, low_first ? &track->low : &track->high);
	put_value(trace, track, low_first ? &track->high : &track->low);
}

static void prepare_tracks(struct trace *trace)
{
	const struct summary *summary = trace->summary;
	const struct analysis *analysis = &summary->analyses[0];
	size_t shown = summary->style->per_unit ? analysis->all.len : analysis->series.len;
	double intervals = analysis->recording->intervals * analysis->seconds * 1e9 /
			   analysis->recording->length_ns;

	trace->tracks = xzalloc(analysis->all.len * sizeof(*trace->tracks));
	if (intervals * shown > MAX_SAMPLES)
		trace->stretch_seconds = analysis->seconds * 2 * shown / MAX_SAMPLES;
}

/* Perfetto calls a track by the event's name and the key of its value, which is the unit here. */
static void name_track(struct track *track, const struct series *series)
{
	char *name = xasprintf("%s %s", series->row->name, series->row->block);

	track->name = quoted(name);
	track->unit = quoted(*series->row->rate_unit ? series->row->rate_unit : "value");
	track->written = NAN;
	free(name);
}

static void take_sample(void *arg, const struct sample *sample)
{
	struct trace *trace = arg;
	struct track *track;
	uint64_t stretch;

	if (!summary_shows(trace->summary, sample->series))
		return;
	if (!trace->tracks)
		prepare_tracks(trace);
	track = &trace->tracks[sample->series->index];
	stretch = trace->stretch_seconds ? sample->when.start / trace->stretch_seconds :
					   track->stretch + 1;
	if (track->name && stretch == track->stretch) {
		if (sample->value < track->low.value)
			track->low = *sample;
		if (sample->value > track->high.value)
			track->high = *sample;
		return;
	}
	if (track->name)
		put_extremes(trace, track);
	else
		name_track(track, sample->series);
	track->stretch = stretch;
	track->low = *sample;
	track->high = *sample;
}

/* A slice on a track of its own within a process, where it need not nest with others. */
static void put_loose_slice(struct trace *trace, const char *category, const char *name,
			    uint32_t pid, uint64_t begin_ns, uint64_t end_ns)
{
	int end;

	trace->ids++;
	for (end = 0; end < 2; end++) {
		begin_event(trace, end ? 'e' : 'b', name, end ? end_ns : begin_ns);
		fprintf(trace->file, ",\"cat\":\"%s\",\"pid\":%u,\"id2\":{\"local\":\"%lu\"}}",
			category, pid, trace->ids);
	}
}

static void take_call(void *arg, const struct region_call *call)
{
	char *name = quoted(call->region->name);
	struct trace *trace = arg;

	if (call->straddles) {
		put_loose_slice(trace, "region", name, call->pid, call->begin_ns, call->end_ns);
	} else {
		begin_event(trace, 'X', name, call->begin_ns);
		put_time(trace, "dur", call->end_ns - call->begin_ns);
		fprintf(trace->file, ",\"cat\":\"region\",\"pid\":%u,\"tid\":%u%s}", call->pid,
			call->tid, call->unfinished ? ",\"args\":{\"unfinished\":true}" : "");
	}
	free(name);
}

/* A moment on its thread, by the name of its function. */
static void take_stack(void *arg, const struct stack *stack, const struct marker *sample)
{
	char *name, *text, *c, *frames = xstrdup(stack->text);
	struct trace *trace = arg;

	if (++trace->stacks <= MAX_SAMPLES) {
		for (c = frames; (c = strchr(c, '\t'));)
			*c = ' ';
		name = quoted(stack->function->name);
		text = quoted(frames);
		begin_event(trace, 'i', name, trace->summary->recordings[0].start_ns + sample->ns);
		fprintf(trace->file,
			",\"cat\":\"stack\",\"pid\":%u,\"tid\":%u,\"args\":{\"weight\":%lu,\"stack\":%s}}",
			sample->pid, sample->tid, sample->amount, text);
		free(text);
		free(name);
	}
	free(frames);
}

/* Frees @text. */
static void put_spans(struct trace *trace, const char *category, char *text,
		      const struct span *spans, size_t len)
{
	char *name = quoted(text);
	size_t i;

	for (i = 0; i < len; i++)
		put_loose_slice(trace, category, name, CHIP_PID,
				monotonic_ns(trace, spans[i].start),
				monotonic_ns(trace, spans[i].end));
	free(name);
	free(text);
}

/* Perfetto draws a counter at its last value until the next, so a gap needs a slice too. */
static void put_doubts(struct trace *trace, const struct series *series)
{
	const struct row *row = series->row;
	int kind;

	for (kind = 0; kind < NR_DOUBTS; kind++) {
		const struct spans *spans = &series->doubted[kind];
		bool gap = kind == DOUBT_NOT_COUNTED;

		if (spans->len)
			put_spans(trace, gap ? "gap" : "doubt",
				  xasprintf("%s: %s %s",
					    gap ? "not measured" : doubt_kinds[kind].name,
					    row->name, row->block),
				  spans->items, spans->len);
	}
}

/* It has no samples, so its figures are the names of slices over their times. */
static void put_per_work(struct trace *trace, const struct analysis *analysis,
			 const struct series *series, const struct region *region)
{
	struct figure figure = series_result(analysis, series, region).mean.figure;
	struct span span = analysis->span;
	const struct row *row = series->row;
	char *words, value[FIELD_SIZE];

	if (isnan(figure.value))
		return;
	if (region)
		span = (struct span){ region->spans.items[0].start,
				      region->spans.items[region->spans.len - 1].end };
	words = figure_words(&figure, NULL);
	put_spans(trace, "per_work",
		  xasprintf("%s%s%s: %s %s%s%s", row->name, region ? " in " : "",
			    region ? region->name : "", value_rounded(value, row, figure.value),
			    row->rate_unit, *words ? " " : "", words), &span, 1);
	free(words);
}

static void put_burst(struct trace *trace, const struct analysis *analysis,
		      const struct burst *burst)
{
	struct share first = rank_code(analysis, &burst->profile).functions[0];
	char *name = xasprintf("burst: %s%s%s", burst->series->row->name,
			       first.stands_out ? ", in " : "",
			       first.stands_out ? first.function->name : "");

	put_spans(trace, "burst", name, &burst->when, 1);
}

static void finish(struct trace *trace, const struct analysis *analysis)
{
	const struct recorded_run *run;
	const struct trouble *trouble;
	const struct series *series;
	const struct region *region;
	const struct burst *burst;
	size_t i;

	for (i = 0; trace->tracks && i < analysis->all.len; i++) {
		if (trace->tracks[i].name)
			put_extremes(trace, &trace->tracks[i]);
		free(trace->tracks[i].name);
		free(trace->tracks[i].unit);
	}
	free(trace->tracks);
	vec_for_each(trouble, &analysis->troubles)
		put_spans(trace, "incident",
			  xasprintf("%s %s", doubt_kinds[trouble->kind].name,
				    pmu_label(trouble->pmu)),
			  trouble->spans.items, trouble->spans.len);
	vec_for_each(series, &analysis->all)
		if (summary_shows(trace->summary, series))
			put_doubts(trace, series);
	vec_for_each(series, &analysis->series) {
		if (!series->row->per)
			continue;
		put_per_work(trace, analysis, series, NULL);
		vec_for_each(region, &analysis->regions)
			put_per_work(trace, analysis, series, region);
	}
	vec_for_each(region, &analysis->regions)
		if (region->too_short)
			put_spans(trace, "doubt",
				  xasprintf("%s: %s", doubt_kinds[DOUBT_TOO_SHORT].name,
					    region->name),
				  region->spans.items, region->spans.len);
	vec_for_each(burst, &analysis->bursts)
		put_burst(trace, analysis, burst);
	vec_for_each(run, &analysis->recording->runs) {
		struct span span = { fmax(run_span(run).start, analysis->span.start),
				     fmin(run_span(run).end, analysis->span.end) };

		put_spans(trace, "run", xstrdup(run->status < 0 ? "run, cut off" : "run"), &span,
			  span.start < span.end);
	}
}

void stream_trace(struct summary *summary, FILE *file)
{
	struct trace trace = { summary, file };

	fprintf(file, "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n");
	fprintf(file, "{\"ph\":\"M\",\"name\":\"process_name\",\"pid\":%d,", CHIP_PID);
	fputs("\"args\":{\"name\":\"BlueField\"}}", file);
	summary_analyse(summary, 0, summary->style->per_unit,
			&(struct listener){ take_sample, take_call, &trace, take_stack });
	finish(&trace, &summary->analyses[0]);
	fputs("\n]}\n", file);
	if (trace.stretch_seconds)
		warning("this long trace has only the lowest and highest sample of each %.3g s",
			trace.stretch_seconds);
	if (trace.stacks > MAX_SAMPLES)
		warning("this trace has only the first %d stacks; choose a stretch with --time",
			MAX_SAMPLES);
}
