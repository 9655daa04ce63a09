// SPDX-License-Identifier: GPL-2.0-only
/* The report as one JSON document. docs/recording.md lists its members. */
#include <math.h>

#include "report/findings/advice.h"
#include "report/format/summary.h"

struct document {
	bool parts, timelines;
};

/* Give @value, which may be JSON's null, to an object, or to an array if @key is NULL. */
static struct json_object *add(struct json_object *to, const char *key, struct json_object *value)
{
	if (key ? json_object_object_add(to, key, value) : json_object_array_add(to, value))
		xcheck(NULL);
	return value;
}

static struct json_object *add_object(struct json_object *to, const char *key)
{
	return add(to, key, xcheck(json_object_new_object()));
}

static struct json_object *add_array(struct json_object *to, const char *key)
{
	return add(to, key, xcheck(json_object_new_array()));
}

static void add_text(struct json_object *to, const char *key, const char *text)
{
	add(to, key, text ? json_object_new_string(utf8_repair((char *)intern(text))) : NULL);
}

static void add_flag(struct json_object *to, const char *key, bool flag)
{
	add(to, key, xcheck(json_object_new_boolean(flag)));
}

/* A double cannot hold every 64-bit count, so json-c is given the digits to write. */
static void add_number(struct json_object *to, const char *key, long double value)
{
	char digits[FIELD_SIZE];

	add(to, key, isfinite(value) ?
	    xcheck(json_object_new_double_s(value, value_exact(digits, value))) : NULL);
}

/*
 * json-c takes a hundred bytes or more for a value, and long time lines or many regions have
 * millions. So they are given to it as finished JSON, which it takes for the digits of a number.
 */
static struct json_object *verbatim(const char *text)
{
	return xcheck(json_object_new_double_s(0, text));
}

static const char *serialise(struct json_object *value)
{
	const char *text = json_object_to_json_string_ext(value, JSON_C_TO_STRING_NOSLASHESCAPE);

	if (!text)
		xcheck(NULL);
	return text;
}

/* Turn an array's last item into text. */
static void freeze_last(struct json_object *array)
{
	size_t last = json_object_array_length(array) - 1;
	const char *text = serialise(json_object_array_get_idx(array, last));

	if (json_object_array_put_idx(array, last, verbatim(text)))
		xcheck(NULL);
}

static void add_texts(struct json_object *to, const char *key, const struct vec *texts)
{
	struct json_object *array = add_array(to, key);
	const char *text;

	vec_for_each(text, texts)
		add_text(array, NULL, text);
}

static void add_spans(struct json_object *to, const struct spans *spans)
{
	struct json_object *array = add_array(to, "spans");
	size_t i;

	for (i = 0; i < spans->len; i++) {
		struct json_object *pair = add_array(array, NULL);

		add_number(pair, NULL, spans->items[i].start);
		add_number(pair, NULL, spans->items[i].end);
	}
}

static void add_trust(struct json_object *to, const struct analysis *analysis,
		      const struct row *row, const struct reading *reading)
{
	struct json_object *incidents;
	int i;

	add_number(to, "counted", percent_counted(reading));
	incidents = add_array(to, "incidents");
	for (i = 0; i < NR_INCIDENT_KINDS; i++)
		if (reading->incidents & 1U << i)
			add_text(incidents, NULL, incident_kinds[i].name);
	for (i = 0; i < NR_MARKS; i++) {
		struct vec blocks = {};

		if (reading->marks & 1U << i)
			blocks = marked_blocks(&analysis->recording->measurement, row, WINDOW_TOTAL,
					       i);
		add_texts(to, mark_names[i], &blocks);
		vec_free(&blocks);
	}
}

static void add_meaning(struct json_object *to, const struct analysis *analysis,
			const struct series *series)
{
	const struct row *row = series->row;
	struct link link = row_link(&analysis->recording->board, row);
	const struct metric *metric = row->metric ?: &(struct metric){};

	add_text(to, "link", link.name);
	add_text(to, "note", link.note);
	if (series->parent)
		return;
	add_text(to, "description", metric->brief);
	add_text(to, "details", metric->details);
	add_text(to, "formula", metric->formula);
	add_text(to, "confidence", metric->confidence);
	add_text(to, "basis", row->basis);
}

/* @member is the offset of a float in struct point. */
static void add_line(struct json_object *to, const char *key, const struct axis *axis,
		     const struct point *points, size_t member)
{
	char *text;
	size_t i, size;
	FILE *file = xcheck(open_memstream(&text, &size));

	for (i = 0; i < axis->len; i++) {
		float value = *(const float *)((const char *)&points[i] + member);

		fputc(i ? ',' : '[', file);
		if (isfinite(value))
			fprintf(file, "%.7g", value);
		else
			fputs("null", file);
	}
	fputc(']', file);
	if (fclose(file))
		xcheck(NULL);
	add(to, key, verbatim(text));
	free(text);
}

static void add_timeline(struct json_object *to, const struct axis *axis,
			 const struct point *points)
{
	struct json_object *timeline = add_object(to, "timeline");

	add_line(timeline, "min", axis, points, offsetof(struct point, min));
	add_line(timeline, "mean", axis, points, offsetof(struct point, mean));
	add_line(timeline, "max", axis, points, offsetof(struct point, max));
}

static void add_figures(const struct document *document, struct json_object *array,
			const struct analysis *analysis, const struct vec *list,
			const struct region *region)
{
	const struct series *series;

	vec_for_each(series, list) {
		const struct figure *figure = series_figure(series, region);
		struct json_object *object = add_object(array, NULL);

		add_text(object, "name", series->row->name);
		add_text(object, "block", series->row->block);
		add_number(object, "value", figure->reading.value);
		add_text(object, "unit", row_unit(series->row));
		add_number(object, "total", figure->total);
		add_text(object, "total_unit", series->has_total ? series->total_unit : NULL);
		add_number(object, "mean", figure->mean);
		add_number(object, "peak", figure->peak);
		add_text(object, "sample_unit", series->unit);
		add_number(object, "seconds", figure->reading.seconds);
		add_number(object, "runs", figure->spread.runs);
		add_number(object, "spread", spread_percent(&figure->spread));
		add_trust(object, analysis, series->row, &figure->reading);
		if (!region) {
			add_number(object, "min", series->min);
			add_number(object, "p50", series->p50);
			add_number(object, "p90", series->p90);
			add_number(object, "p99", series->p99);
			add_number(object, "peak_time", series->peak_time);
			add_number(object, "samples", series->samples);
			add_meaning(object, analysis, series);
		}
		if (!region && document->timelines)
			add_timeline(object, &analysis->axis, series->points);
		if (document->parts && !series->parent)
			add_figures(document, add_array(object, "parts"), analysis, &series->parts,
				    region);
	}
}

static void add_regions(const struct document *document, struct json_object *to,
			const struct analysis *analysis)
{
	struct json_object *array = add_array(to, "regions");
	const struct region *region;

	vec_for_each(region, &analysis->regions) {
		struct json_object *object = add_object(array, NULL);

		add_text(object, "name", region->name);
		add_text(object, "parent", region->parent ? region->parent->name : NULL);
		add_number(object, "calls", region->calls);
		add_number(object, "unfinished", region->unfinished);
		add_number(object, "seconds", spread_mean(&region->seconds));
		add_number(object, "spread", spread_percent(&region->seconds));
		add_number(object, "blend", 100 * region->blend);
		add_flag(object, "too_short", region->too_short);
		add_spans(object, &region->spans);
		add_figures(document, add_array(object, "metrics"), analysis, &analysis->series,
			    region);
		freeze_last(array);
	}
	add_text(to, "regions_note", analysis->regions.len ? NOTE_WHOLE_CHIP : NULL);
}

static void add_origin(struct json_object *to, const struct analysis *analysis)
{
	const struct recording *recording = analysis->recording;
	const struct recorded_run *run;
	struct json_object *runs;

	add_text(to, "file", recording->path);
	add_text(to, "chip", recording->board.chip);
	add_text(to, "product", recording->product);
	add_text(to, "firmware", recording->firmware);
	add_text(to, "host", recording->host);
	add_text(to, "kernel", recording->kernel);
	add_text(to, "driver", recording->driver);
	add_text(to, "tool", recording->tool);
	add_text(to, "command", recording->command);
	add_number(to, "timestamp", recording->started);
	add_number(to, "start_ns", recording->start_ns);
	add_number(to, "seconds", analysis->seconds);
	add_number(to, "interval", recording->interval_ns / 1e9);
	add_number(to, "intervals", recording->intervals);
	add_number(to, "step", analysis->axis.step);
	add_flag(to, "cut_off", recording->cut_off);
	add_texts(to, "notes", &recording->notes);
	add_number(to, "run_seconds", spread_mean(&analysis->run_seconds));
	add_number(to, "run_spread", spread_percent(&analysis->run_seconds));
	runs = add_array(to, "runs");
	vec_for_each(run, &analysis->runs) {
		struct json_object *object = add_object(runs, NULL);

		add_number(object, "start", run->when.start);
		add_number(object, "end", run->when.end);
		add_number(object, "status", run->status < 0 ? NAN : run->status);
		add_flag(object, "left_out", run->left_out);
	}
}

static void add_troubles(struct json_object *to, const struct analysis *analysis)
{
	struct json_object *array = add_array(to, "incidents");
	const struct trouble *trouble;

	vec_for_each(trouble, &analysis->troubles) {
		struct json_object *object = add_object(array, NULL);

		add_text(object, "block", pmu_label(trouble->pmu));
		add_text(object, "kind", incident_kinds[trouble->kind].name);
		add_text(object, "meaning", incident_kinds[trouble->kind].meaning);
		add_number(object, "count", trouble->count);
		add_spans(object, &trouble->spans);
	}
}

static void add_findings(struct json_object *to, const struct vec *findings)
{
	struct json_object *array = add_array(to, "findings");
	const struct advice *advice;

	vec_for_each(advice, findings) {
		struct json_object *object = add_object(array, NULL);

		add_text(object, "rule", advice->rule);
		add_text(object, "text", advice->text);
		add_text(object, "remedy", advice->remedy);
		add_text(object, "metric", advice->metric);
		add_text(object, "block", advice->block);
		add_text(object, "region", advice->region);
		add_number(object, "start", advice->start);
		add_number(object, "end", advice->end);
	}
	add_text(to, "findings_note", findings->len ? advice_caveat : NULL);
}

static void add_recording(const struct document *document, struct json_object *to,
			  const struct summary *summary, int side)
{
	const struct analysis *analysis = &summary->analyses[side];

	add_origin(to, analysis);
	add_figures(document, add_array(to, "metrics"), analysis, &analysis->series, NULL);
	add_regions(document, to, analysis);
	add_troubles(to, analysis);
	add_findings(to, &summary->advice[side]);
}

static void add_change(struct json_object *to, const char *key, const char *unit,
		       const struct change *change)
{
	struct json_object *object = add_object(to, key);

	add_number(object, "base", change->values[SIDE_BASE]);
	add_number(object, "new", change->values[SIDE_NEW]);
	add_text(object, "unit", unit);
	add_number(object, "change", change->percent);
	add_number(object, "base_spread", change->spreads[SIDE_BASE]);
	add_number(object, "new_spread", change->spreads[SIDE_NEW]);
	add_text(object, "noise", noise_names[change->noise]);
}

static void add_scope(const struct document *document, struct json_object *to,
		      const struct compared_scope *scope)
{
	const struct compared_row *row;
	struct json_object *array;

	add_change(to, "time", "s", &scope->seconds);
	array = add_array(to, "metrics");
	vec_for_each(row, &scope->rows) {
		const struct series *series = row->either;
		struct json_object *object;

		if (series->parent && !document->parts)
			continue;
		object = add_object(array, NULL);
		add_text(object, "name", series->row->name);
		add_text(object, "block", series->row->block);
		add_flag(object, "part", series->parent);
		add_change(object, "value", row_unit(series->row), &row->value);
		if (series->has_total)
			add_change(object, "total", series->total_unit, &row->total);
		else
			add(object, "total", NULL);
	}
}

static void add_comparison(const struct document *document, struct json_object *to,
			   const struct comparison *comparison)
{
	const struct compared_scope *scope;
	struct json_object *regions;

	add_texts(to, "notes", &comparison->notes);
	add_scope(document, to, comparison->scopes.items[0]);
	regions = add_array(to, "regions");
	vec_for_each(scope, &comparison->scopes) {
		struct json_object *object;

		if (!scope->name)
			continue;
		object = add_object(regions, NULL);
		add_text(object, "name", scope->name);
		add_flag(object, "too_short", scope_is_too_short(scope));
		add_scope(document, object, scope);
		freeze_last(regions);
	}
}

struct json_object *summary_json(const struct summary *summary, bool parts, bool timelines)
{
	struct json_object *root = xcheck(json_object_new_object());
	const struct document document = { parts, timelines };
	int side;

	if (summary->len == 1) {
		add_recording(&document, root, summary, 0);
		return root;
	}
	for (side = 0; side < NR_SIDES; side++)
		add_recording(&document, add_object(root, side_names[side]), summary, side);
	add_comparison(&document, add_object(root, "comparison"), &summary->comparison);
	return root;
}

static void json_write(const struct summary *summary, FILE *file)
{
	struct json_object *root = summary_json(summary, summary->per_unit, summary->timeline);

	fprintf(file, "%s\n", serialise(root));
	json_object_put(root);
}

const struct summary_format summary_json_format = {
	.name = "json",
	.write = json_write,
};
