// SPDX-License-Identifier: GPL-2.0-only
/* The result of bfpmu discover as text, CSV or JSON. */
#include <math.h>

#include "discover/internal.h"

const char *const discover_formats[] = { "text", "csv", "json", NULL };

/* Those that moved, the greatest first; then the others, by name. */
static int compare_candidates(const void *a, const void *b)
{
	const struct candidate *first = *(void *const *)a, *second = *(void *const *)b;

	if (first->has_moved != second->has_moved)
		return second->has_moved - first->has_moved;
	if (first->has_moved && fabsl(first->figure.net_total) != fabsl(second->figure.net_total))
		return fabsl(first->figure.net_total) > fabsl(second->figure.net_total) ? -1 : 1;
	return strcmp(first->source->name, second->source->name);
}

static void add_line(struct grid *grid, const struct candidate *candidate)
{
	const struct figure *figure = &candidate->figure;
	char *words = figure_words(figure, NULL);

	grid_add(grid, candidate->source->name);
	grid_addf(grid, "%+.0Lf", figure->net_total);
	grid_addf(grid, "%.0f", figure->background * figure->seconds);
	if (candidate->tracks)
		grid_addf(grid, "%#.3g for each %s", candidate->ratio, candidate->tracks->words);
	else
		grid_add(grid, words);
	free(words);
}

static void put_text(const struct discovery *discovery, const struct vec *counted, FILE *file)
{
	const struct candidate *candidate;
	struct grid grid = { "lrrl" };
	struct vec inexact = {};
	size_t moved = 0;
	char *names;

	grid_add(&grid, "event");
	grid_add(&grid, "by the command");
	grid_add(&grid, "background");
	grid_add(&grid, "");
	vec_for_each(candidate, counted) {
		moved += candidate->has_moved;
		if (candidate->has_moved)
			add_line(&grid, candidate);
		else if (candidate->figure.doubts)
			vec_add(&inexact, candidate->source->name);
	}
	fprintf(file, "The command moved %zu of %zu events, in %zu run%s%s\n", moved, counted->len,
		discovery->whole_runs, plural(discovery->whole_runs), moved ? ":" : ".");
	if (moved)
		grid_flush(&grid, file);
	vec_free_items(&grid.cells);
	names = vec_name_some(&inexact);
	if (*names)
		para(file, 0, "%s could not be counted exactly, and may have moved too.", names);
	free(names);
	vec_free(&inexact);
}

static void put_csv(const struct discovery *discovery, const struct vec *counted, FILE *file)
{
	const struct candidate *candidate;

	fputs("name,block,moved,total,seconds,tracks,ratio,counted,incidents,missing,still,doubts,"
	      BACKGROUND_COLUMNS "\n", file);
	vec_for_each(candidate, counted) {
		csv_put_cell(file, candidate->source->name);
		csv_put_cell(file, candidate->source->block);
		csv_put_number(file, candidate->has_moved);
		csv_put_number(file, candidate->figure.total);
		csv_put_number(file, candidate->figure.seconds);
		csv_put_cell(file, candidate->tracks ? candidate->tracks->metric : "");
		csv_put_number(file, candidate->tracks ? candidate->ratio : NAN);
		figure_put_csv(file, &candidate->figure);
		figure_end_csv(file, &candidate->figure);
	}
}

static void put_json(const struct discovery *discovery, const struct vec *counted, FILE *file)
{
	struct json_object *root = json_new(), *events, *object;
	const struct candidate *candidate;

	json_put_number(root, "runs", discovery->whole_runs);
	json_put_number(root, "planned_runs", discovery->runs);
	json_put_number(root, "uncounted", discovery->candidates.len - counted->len);
	events = json_put_array(root, "events");
	vec_for_each(candidate, counted) {
		object = json_put_object(events, NULL);
		json_put_text(object, "name", candidate->source->name);
		json_put_text(object, "block", candidate->source->block);
		json_put_flag(object, "moved", candidate->has_moved);
		json_put_number(object, "total", candidate->figure.total);
		json_put_number(object, "seconds", candidate->figure.seconds);
		json_put_text(object, "tracks",
			      candidate->tracks ? candidate->tracks->metric : NULL);
		json_put_number(object, "ratio", candidate->tracks ? candidate->ratio : NAN);
		figure_put_json(object, &candidate->figure);
	}
	fprintf(file, "%s\n", json_text(root));
	json_object_put(root);
}

void discovery_write(const struct discovery *discovery, size_t format, FILE *file)
{
	static typeof(put_text) *const writers[] = { put_text, put_csv, put_json };
	const struct candidate *candidate;
	struct vec counted = {};

	vec_for_each(candidate, &discovery->candidates)
		if (candidate->is_counted)
			vec_add(&counted, candidate);
	qsort(counted.items, counted.len, sizeof(void *), compare_candidates);
	writers[format](discovery, &counted, file);
	if (counted.len < discovery->candidates.len)
		warning("%zu of the %zu events were not counted, as the runs ended early",
			discovery->candidates.len - counted.len, discovery->candidates.len);
	vec_free(&counted);
}
