// SPDX-License-Identifier: GPL-2.0-only
/* Choosing rows on a recording's board, and finding their counters among its columns. */
#include "recording/internal.h"

#define MAX_GROUPS	10000
/* A glob may match thousands of events that were not recorded. */
#define MAX_WARNINGS	5
#define SHARE_OF_PEAK	"dram_utilization"

static int restore(struct recording *recording, struct error *error)
{
	struct json_object *header = recording->header;
	int ret;

	ret = board_restore(&recording->board, json_object_object_get(header, "board"), error);
	if (!ret)
		ret = catalogue_restore(&recording->catalogue, &recording->board,
					json_object_object_get(header, "catalogue"), error);
	if (ret)
		return error_input(error, EBADMSG, "%s is damaged: %s", recording->path,
				   error->message);
	return ret;
}

/* What was recorded, and what the options have made possible since: the metrics from @first on. */
static void list_defaults(const struct recording *recording, const struct choice *choice,
			  size_t first, struct vec *metrics, struct vec *events,
			  struct vec *warnings)
{
	const struct metric *metric;

	recording_header_list(recording->header, "metrics", metrics);
	recording_header_list(recording->header, "events", events);
	if (choice->dram_peak && catalogue_find(&recording->catalogue, SHARE_OF_PEAK))
		vec_add(metrics, SHARE_OF_PEAK);
	while ((metric = vec_at(&recording->catalogue.metrics, first++))) {
		struct binding binding = {};
		struct error error = {};

		if (!metric->on_this_chip || metric->replaced)
			continue;
		if (resolve_with_stand_ins(&recording->catalogue, metric, &binding, &error))
			vec_add_text(warnings, "leaving out %s", error.message);
		else
			vec_add(metrics, metric->name);
		binding_free(&binding);
		error_clear(&error);
	}
}

static int select_chosen(struct recording *recording, const struct choice *choice,
			 struct vec *warnings, struct error *error)
{
	struct measurement *measurement = &recording->measurement;
	size_t first_added = recording->catalogue.metrics.len;
	struct vec metrics = {}, events = {};
	const char *file;
	int ret;

	vec_for_each(file, &choice->files) {
		ret = catalogue_add_file(&recording->catalogue, file, warnings, error);
		if (ret)
			return ret;
	}
	measurement_init(measurement, &recording->catalogue);
	if (choice->metrics.len || choice->events.len) {
		ret = select_rows(measurement, &choice->metrics, &choice->events, warnings, error);
	} else {
		list_defaults(recording, choice, first_added, &metrics, &events, warnings);
		ret = select_rows(measurement, &metrics, &events, warnings, error);
	}
	vec_free(&metrics);
	vec_free(&events);
	ret = ret ?: select_conditions(measurement, &choice->conditions, error);
	/* "This board" in the message is the recording's. */
	if (ret)
		return error_input(error, -ret, "%s: %s", recording->path, error->message);
	return ret;
}

/*
 * The place of a counter's event in a group's list, or the list's length if it is not there. The
 * config finds it under any name, unless the session added to that, as it does for RDMA ports.
 */
static size_t find_counter(struct json_object *list, const struct counter *counter)
{
	char config[STORED_CONFIG_SIZE];
	size_t i;

	stored_config(config, &counter->encoding);
	for (i = 0; i < json_object_array_length(list); i++) {
		struct json_object *entry = json_object_array_get_idx(list, i);

		if (!strcmp(jsonfile_text(entry, "config"), config) ||
		    !strcasecmp(jsonfile_text(entry, "name"), counter->name))
			break;
	}
	return i;
}

static void add_to_group(struct session *session, struct stored_group *stored,
			 struct counter *counter, size_t column)
{
	if (!stored->group)
		stored->group = vec_add_new(&session->groups, sizeof(*stored->group));
	stored->group->pmu = stored->pmu;
	stored->columns[stored->group->counters.len] = column;
	counter->group = stored->group;
	vec_add(&stored->group->counters, counter);
}

static int add_stored_group(struct recording *recording, struct json_object *entry,
			    struct error *error)
{
	struct json_object *list = json_object_object_get(entry, "counters");
	const struct pmu *pmu = board_pmu(&recording->board, jsonfile_text(entry, "pmu"));
	struct session *session = &recording->measurement.session;
	size_t len = json_object_array_length(list), most = 0;
	struct stored_group *stored;
	struct counter *counter;

	if (!pmu)
		return error_input(error, EBADMSG, "%s is damaged: its board has no PMU '%.64s'",
				   recording->path, jsonfile_text(entry, "pmu"));
	if (len > GROUP_MAX_COUNTERS)
		return error_input(error, EBADMSG, "%s is damaged: a group has %zu counters",
				   recording->path, len);
	/* An event and its twin in bytes may both be wanted, and share a column. */
	vec_for_each(counter, &session->counters)
		most += counter->pmu == pmu;
	stored = vec_add_new(&recording->stored_groups, sizeof(*stored) + most * sizeof(size_t));
	stored->pmu = pmu;
	stored->first_column = recording->columns;
	recording->columns += GROUP_TIMES + len;

	vec_for_each(counter, &session->counters) {
		size_t place = counter->pmu == pmu && !counter->group ?
			       find_counter(list, counter) : len;

		if (place < len)
			add_to_group(session, stored, counter,
				     stored->first_column + GROUP_TIMES + place);
	}
	if (stored->group)
		stored->group->closed = json_object_get_boolean(json_object_object_get(entry,
										       "closed"));
	return 0;
}

static const struct counter *find_unrecorded(const struct row *row)
{
	const struct counter *counter;
	const struct vec *operand;

	vec_for_each(operand, &row->operands)
		vec_for_each(counter, operand)
			if (!counter->group)
				return counter;
	return NULL;
}

static bool is_named(const struct row *row, const struct vec *patterns)
{
	const char *pattern;

	vec_for_each(pattern, patterns)
		if (!strcasecmp(pattern, row->name))
			return true;
	return false;
}

static int drop_unrecorded(struct recording *recording, const struct choice *choice,
			   struct vec *warnings, struct error *error)
{
	struct vec *rows = &recording->measurement.rows;
	const char *path = recording->path;
	size_t i = 0, dropped = 0;

	while (i < rows->len) {
		struct row *row = rows->items[i];
		const struct counter *counter = find_unrecorded(row);
		struct vec gone = {};

		if (!counter) {
			i++;
			continue;
		}
		if (is_named(row, &choice->metrics) || (rows->len == 1 && !dropped))
			return error_input(error, ENOENT,
					   "%s: %s needs %s/%s/, which was not recorded", path,
					   row->name, counter->pmu->name, counter->name);
		if (dropped++ < MAX_WARNINGS)
			vec_add_text(warnings, "%s: leaving out %s: %s/%s/ was not recorded", path,
				     row->name, counter->pmu->name, counter->name);
		vec_add(&gone, row);
		rows_free(&gone);
		memmove(&rows->items[i], &rows->items[i + 1], (--rows->len - i) * sizeof(void *));
	}
	if (dropped > MAX_WARNINGS)
		vec_add_text(warnings, "%s: and %zu more", path, dropped - MAX_WARNINGS);
	if (!rows->len)
		return error_input(error, ENOENT, "%s has nothing of what was asked for", path);
	return 0;
}

int choose_recorded_rows(struct recording *recording, const struct choice *choice,
			 struct vec *warnings, struct error *error)
{
	struct json_object *groups = json_object_object_get(recording->header, "groups");
	size_t i;
	int ret;

	if (json_object_array_length(groups) > MAX_GROUPS)
		return error_input(error, E2BIG, "%s has more than %d groups of counters",
				   recording->path, MAX_GROUPS);
	ret = restore(recording, error);
	if (!ret && choice->dram_peak)
		ret = dram_peak_parse(&recording->board.peak, choice->dram_peak, error);
	if (!ret)
		ret = select_chosen(recording, choice, warnings, error);
	for (i = 0; !ret && i < json_object_array_length(groups); i++)
		ret = add_stored_group(recording, json_object_array_get_idx(groups, i), error);
	if (ret)
		return ret;
	return drop_unrecorded(recording, choice, warnings, error);
}
