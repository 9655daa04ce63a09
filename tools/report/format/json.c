// SPDX-License-Identifier: GPL-2.0-only
/*
 * The report as one JSON document. docs/reference/formats.md lists its members.
 *
 * json-c takes a hundred bytes or more for a value, and a report may have millions. So the long
 * lists are written an item at a time, between the pieces of the object that they belong to.
 */
#include <math.h>

#include "report/format/format.h"

struct writer {
	const struct summary *summary;
	FILE *file;
	bool parts, timelines;
	bool for_page;
};

/* Only "<" can end a script element or change how it is parsed, and JSON has it only in strings. */
static void put_bytes(const struct writer *writer, const char *text, size_t len)
{
	const char *special;

	while (writer->for_page && (special = memchr(text, '<', len))) {
		fprintf(writer->file, "%.*s\\u003c", (int)(special - text), text);
		len -= special + 1 - text;
		text = special + 1;
	}
	fwrite(text, 1, len, writer->file);
}

/* Write an object as item @index of a list, and release it. Further members may follow. */
static void open_object(const struct writer *writer, struct json_object *object, size_t index)
{
	const char *text = json_text(object);

	fputs(index ? "," : "", writer->file);
	put_bytes(writer, text, strlen(text) - strlen("}"));
	json_object_put(object);
}

static void add_spans(struct json_object *to, const struct spans *spans)
{
	struct json_object *array = json_put_array(to, "spans");
	size_t i;

	for (i = 0; i < spans->len; i++) {
		struct json_object *pair = json_put_array(array, NULL);

		json_put_number(pair, NULL, spans->items[i].start);
		json_put_number(pair, NULL, spans->items[i].end);
	}
}

/* @member is the offset of a float in struct point. */
static void add_line(struct json_object *to, const char *key, const struct axis *axis,
		     const struct point *points, size_t member)
{
	struct text line;
	size_t i;

	text_open(&line);
	for (i = 0; i < axis->len; i++) {
		float value = *(const float *)((const char *)&points[i] + member);

		fputc(i ? ',' : '[', line.file);
		if (isfinite(value))
			fprintf(line.file, "%.7g", value);
		else
			fputs("null", line.file);
	}
	fputc(']', line.file);
	json_put_verbatim(to, key, text_close(&line));
	free(line.bytes);
}

static void add_timeline(struct json_object *timeline, const struct axis *axis,
			 const struct point *points)
{
	add_line(timeline, "min", axis, points, offsetof(struct point, min));
	add_line(timeline, "mean", axis, points, offsetof(struct point, mean));
	add_line(timeline, "max", axis, points, offsetof(struct point, max));
}

/* What a row has only over the whole recording. */
static void add_whole(struct json_object *to, const struct analysis *analysis,
		      const struct series *series)
{
	const struct row *row = series->row;
	struct link link = row_link(&analysis->recording->board, row);
	const struct metric *metric = row->metric ?: &(struct metric){};
	const struct replay_group *group;
	struct vec blocks = {};

	json_put_number(to, "min", series->min);
	json_put_number(to, "p50", series->p50);
	json_put_number(to, "p90", series->p90);
	json_put_number(to, "p99", series->p99);
	json_put_number(to, "peak_time", series->peak_time);
	json_put_number(to, "samples", series->samples);
	vec_for_each(group, &series->groups)
		if (!vec_has(&blocks, pmu_label(group->block->pmu)))
			vec_add(&blocks, pmu_label(group->block->pmu));
	json_put_texts(to, "blocks", &blocks);
	vec_free(&blocks);
	json_put_text(to, "link", link.name);
	json_put_text(to, "note", figure_note(&series->whole.mean.figure, link.note));
	if (series->parent)
		return;
	json_put_text(to, "description", metric->brief);
	json_put_text(to, "details", metric->details);
	json_put_text(to, "formula", metric->formula);
	json_put_text(to, "confidence", metric->confidence);
	json_put_text(to, "basis", row->basis);
}

static struct json_object *describe_figure(const struct analysis *analysis,
					   const struct series *series, const struct region *region)
{
	struct result result = series_result(analysis, series, region);
	struct json_object *object = json_new(), *per_work;
	const struct row *row = series->row;
	const struct series *ratio;

	json_add_mean(object, row, &result.mean);
	json_put_number(object, "peak", result.peak);
	if (row->per)
		json_put_text(object, "per", row->per->name);
	per_work = json_put_object(object, "per_work");
	vec_for_each(ratio, &series->per_work)
		json_put_number(per_work, ratio->row->per->name,
				series_result(analysis, ratio, region).rate);
	if (!region)
		add_whole(object, analysis, series);
	return object;
}

/* A page knows that what is zero throughout is zero in each region. */
static void put_figures(const struct writer *writer, const char *key,
			const struct analysis *analysis, const struct vec *list,
			const struct region *region)
{
	const struct series *series;
	struct json_object *object;
	size_t written = 0;

	fprintf(writer->file, ",\"%s\":[", key);
	vec_for_each(series, list) {
		if (region && writer->for_page && series->quiet)
			continue;
		object = describe_figure(analysis, series, region);
		if (!region && writer->timelines)
			add_timeline(json_put_object(object, "timeline"), &analysis->axis,
				     series->points);
		open_object(writer, object, written++);
		if (writer->parts && !series->parent)
			put_figures(writer, "parts", analysis, &series->parts, region);
		fputc('}', writer->file);
	}
	fputc(']', writer->file);
}

static struct json_object *describe_region(const struct analysis *analysis,
					   const struct region *region)
{
	struct json_object *object = json_new();

	json_put_text(object, "name", region->name);
	json_put_text(object, "parent", region->parent ? region->parent->name : NULL);
	json_put_number(object, "calls", region->calls);
	json_put_number(object, "unfinished", region->unfinished);
	json_put_number(object, "seconds", region->runs ? region->seconds.mean : NAN);
	json_put_number(object, "spread", region->runs ? spread_percent(&region->seconds) : NAN);
	json_put_number(object, "blend", 100 * region->blend);
	json_put_flag(object, "too_short", region->too_short);
	add_spans(object, &region->spans);
	json_add_code(object, analysis, &region->profile);
	return object;
}

/* A page is made to be passed on, and a command's arguments may hold a password. */
static void add_origin(const struct writer *writer, struct json_object *to,
		       const struct analysis *analysis)
{
	bool discreet = writer->for_page && !writer->summary->style->with_origin;
	const struct recording *recording = analysis->recording;
	const struct recorded_run *run;
	struct json_object *runs;

	json_put_text(to, "file", discreet ? basename(recording->path) : recording->path);
	json_put_text(to, "chip", recording->board.chip);
	json_put_text(to, "product", recording->product);
	json_put_text(to, "firmware", recording->firmware);
	json_put_text(to, "host", discreet ? "" : recording->host);
	json_put_text(to, "kernel", recording->kernel);
	json_put_text(to, "driver", recording->driver);
	json_put_text(to, "tool", recording->tool);
	json_put_text(to, "command", discreet ? recording->program : recording->command);
	json_put_number(to, "timestamp", recording->started);
	json_put_number(to, "start_ns", recording->start_ns);
	json_put_number(to, "seconds", analysis->seconds);
	json_put_number(to, "start", analysis->span.start);
	json_put_number(to, "end", analysis->span.end);
	json_put_number(to, "interval", recording->interval_ns / 1e9);
	json_put_number(to, "intervals", recording->intervals);
	json_put_number(to, "step", analysis->axis.step);
	json_put_flag(to, "cut_off", recording->cut_off);
	json_put_texts(to, "notes", &recording->notes);
	json_put_number(to, "run_seconds", spread_mean(&analysis->run_seconds));
	json_put_number(to, "run_spread", spread_percent(&analysis->run_seconds));
	runs = json_put_array(to, "runs");
	vec_for_each(run, &recording->runs) {
		struct json_object *object = json_put_object(runs, NULL);

		json_put_number(object, "start", run_span(run).start);
		json_put_number(object, "end", run_span(run).end);
		json_put_number(object, "status", run->status < 0 ? NAN : run->status);
		json_put_flag(object, "left_out", run->left_out);
	}
}

static void add_troubles(struct json_object *to, const struct analysis *analysis)
{
	struct json_object *incidents = json_put_array(to, "incidents");
	struct json_object *lacking = json_put_array(to, "lacking");
	const struct trouble *trouble;

	vec_for_each(trouble, &analysis->troubles) {
		bool is_incident = trouble->kind < NR_INCIDENT_KINDS;
		struct json_object *object = json_put_object(is_incident ? incidents : lacking,
							     NULL);

		json_put_text(object, "block", pmu_label(trouble->pmu));
		json_put_text(object, "kind", doubt_kinds[trouble->kind].name);
		json_put_text(object, "meaning", trouble->meaning);
		if (is_incident)
			json_put_number(object, "count", trouble->count);
		add_spans(object, &trouble->spans);
	}
}

static void add_findings(struct json_object *to, const struct vec *findings)
{
	struct json_object *array = json_put_array(to, "findings");
	const struct finding *finding;

	vec_for_each(finding, findings) {
		struct json_object *object = json_put_object(array, NULL);

		json_put_text(object, "rule", finding->rule);
		json_put_text(object, "text", finding->text);
		json_put_text(object, "remedy", finding->remedy);
		json_put_text(object, "metric", finding->metric);
		json_put_text(object, "block", finding->block);
		json_put_text(object, "region", finding->region);
		json_put_number(object, "start", finding->when.start);
		json_put_number(object, "end", finding->when.end);
	}
	json_put_text(to, "findings_note", findings->len ? FINDINGS_CAVEAT : NULL);
}

static void put_recording(const struct writer *writer, int side)
{
	const struct analysis *analysis = &writer->summary->analyses[side];
	struct json_object *object = json_new();
	struct vec sentences = {};
	const struct region *region;

	add_origin(writer, object, analysis);
	describe_backgrounds(analysis, &sentences);
	json_put_texts(object, "background_notes", &sentences);
	vec_free_items(&sentences);
	json_add_sweep(object, analysis);
	json_add_bursts(object, analysis, writer->for_page);
	add_troubles(object, analysis);
	add_findings(object, &writer->summary->findings[side]);
	json_put_text(object, "regions_note", analysis->regions.len ? NOTE_WHOLE_CHIP : NULL);
	open_object(writer, object, 0);
	put_figures(writer, "metrics", analysis, &analysis->series, NULL);
	fputs(",\"regions\":[", writer->file);
	vec_for_each(region, &analysis->regions) {
		open_object(writer, describe_region(analysis, region), region_i);
		put_figures(writer, "metrics", analysis, &analysis->series, region);
		fputc('}', writer->file);
	}
	fputs("]}", writer->file);
}

static void add_change(struct json_object *to, const char *key, const char *unit,
		       const struct change *change)
{
	struct json_object *object = json_put_object(to, key);

	json_put_number(object, "base", change->values[SIDE_BASE]);
	json_put_number(object, "new", change->values[SIDE_NEW]);
	json_put_text(object, "unit", unit);
	json_put_number(object, "change", change->percent);
	json_put_number(object, "base_spread", change->spreads[SIDE_BASE]);
	json_put_number(object, "new_spread", change->spreads[SIDE_NEW]);
	json_put_text(object, "noise", noise_names[change->noise]);
}

static struct json_object *describe_pair(const struct comparison *comparison,
					 const struct compared_scope *scope,
					 const struct pair *pair)
{
	struct compared_row compared = compare_pair(comparison, scope, pair);
	const struct row *row = pair->either->row;
	struct json_object *object = json_new();

	json_put_text(object, "name", row->name);
	json_put_text(object, "block", row->block);
	json_put_flag(object, "part", pair->either->parent);
	add_change(object, "value", row_unit(row), &compared.value);
	if (row->total_unit)
		add_change(object, "total", row->total_unit, &compared.total);
	else
		json_put(object, "total", NULL);
	if (isnan(compared.net_total.values[SIDE_BASE] + compared.net_total.values[SIDE_NEW]))
		json_put(object, "net_total", NULL);
	else
		add_change(object, "net_total", row->total_unit ?: row_unit(row),
			   &compared.net_total);
	json_put_words(object, "base_doubts", doubt_names(compared.figures[SIDE_BASE].doubts));
	json_put_words(object, "new_doubts", doubt_names(compared.figures[SIDE_NEW].doubts));
	return object;
}

/* Further members may follow. */
static void open_scope(const struct writer *writer, const struct compared_scope *scope,
		       size_t index)
{
	const struct comparison *comparison = &writer->summary->comparison;
	struct json_object *object = json_new();
	const struct pair *pair;
	size_t written = 0;

	if (scope->name) {
		json_put_text(object, "name", scope->name);
		json_put_flag(object, "too_short", scope_is_too_short(scope));
	} else {
		json_put_texts(object, "notes", &comparison->notes);
	}
	add_change(object, "time", "s", &scope->seconds);
	open_object(writer, object, index);
	fputs(",\"metrics\":[", writer->file);
	vec_for_each(pair, &comparison->pairs) {
		if ((pair->either->parent && !writer->parts) ||
		    (scope->name && writer->for_page && pair_is_quiet(pair)))
			continue;
		open_object(writer, describe_pair(comparison, scope, pair), written++);
		fputc('}', writer->file);
	}
	fputc(']', writer->file);
}

static void put_document(const struct writer *writer)
{
	const struct vec *scopes = &writer->summary->comparison.scopes;
	size_t i;

	if (writer->summary->len == 1) {
		put_recording(writer, 0);
		return;
	}
	for (i = 0; i < NR_SIDES; i++) {
		fprintf(writer->file, "%c\"%s\":", i ? ',' : '{', side_names[i]);
		put_recording(writer, i);
	}
	fputs(",\"comparison\":", writer->file);
	open_scope(writer, scopes->items[0], 0);
	fputs(",\"regions\":[", writer->file);
	for (i = 1; i < scopes->len; i++) {
		open_scope(writer, scopes->items[i], i - 1);
		fputc('}', writer->file);
	}
	fputs("]}}", writer->file);
}

void write_json(struct summary *summary, FILE *file)
{
	const struct report_style *style = summary->style;

	put_document(&(struct writer){ summary, file, style->per_unit, style->timeline });
	fputc('\n', file);
}

void write_page_json(const struct summary *summary, FILE *file)
{
	put_document(&(struct writer){ summary, file, .parts = true, .for_page = true });
}
