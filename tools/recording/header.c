// SPDX-License-Identifier: GPL-2.0-only
/* The JSON at the start of a recording, which tells what its numbers are. */
#include <time.h>

#include "recording/internal.h"

const char *const mark_names[NR_MARKS] = {
	[MARK_MISSING] = "missing",
	[MARK_STILL] = "still",
};

/*
 * Give @value to an object, or to an array if @key is NULL, and return it. Either may be NULL for
 * lack of memory, which sets *@failed.
 */
static struct json_object *add(struct json_object *to, const char *key, struct json_object *value,
			       bool *failed)
{
	if (to && value &&
	    !(key ? json_object_object_add(to, key, value) : json_object_array_add(to, value)))
		return value;
	json_object_put(value);
	*failed = true;
	return NULL;
}

static void add_text(struct json_object *to, const char *key, const char *text, bool *failed)
{
	add(to, key, utf8_json_string(text), failed);
}

static void add_origin(struct json_object *header, char *const *command, bool *failed)
{
	struct json_object *words;
	struct machine machine;

	*failed |= !!machine_read(&machine);
	add_text(header, "tool", BFPMU_VERSION, failed);
	add_text(header, "host", machine.system.nodename, failed);
	add_text(header, "kernel", machine.system.release, failed);
	add_text(header, "product", machine.product, failed);
	add_text(header, "firmware", machine.firmware, failed);
	add_text(header, "driver", machine.driver, failed);
	words = add(header, "command", json_object_new_array(), failed);
	for (; *command; command++)
		add_text(words, NULL, *command, failed);
}

static void add_times(struct json_object *header, uint64_t start_ns, uint64_t interval_ns,
		      bool *failed)
{
	struct timespec now;
	int64_t unix_ns;

	clock_gettime(CLOCK_REALTIME, &now);
	unix_ns = now.tv_sec * NSEC_PER_SEC + now.tv_nsec - (now_ns() - start_ns);
	add(header, "start_ns", json_object_new_int64(start_ns), failed);
	add(header, "start_unix_ns", json_object_new_int64(unix_ns), failed);
	add(header, "interval_ns", json_object_new_int64(interval_ns), failed);
}

static void add_lists(struct json_object *header, const struct measurement *measurement,
		      const struct vec *events, bool *failed)
{
	const struct metric *metric;
	struct json_object *list;
	const char *pattern;
	int i;

	list = add(header, "metrics", json_object_new_array(), failed);
	vec_for_each(metric, &measurement->metrics)
		add_text(list, NULL, metric->name, failed);
	list = add(header, "events", json_object_new_array(), failed);
	vec_for_each(pattern, events)
		add_text(list, NULL, pattern, failed);
	list = add(header, "incidents", json_object_new_array(), failed);
	for (i = 0; i < NR_INCIDENT_KINDS; i++)
		add_text(list, NULL, incident_kinds[i].name, failed);
	list = add(header, "marks", json_object_new_array(), failed);
	for (i = 0; i < NR_MARKS; i++)
		add_text(list, NULL, mark_names[i], failed);
}

static void add_group(struct json_object *groups, const struct group *group, bool *failed)
{
	struct json_object *entry = add(groups, NULL, json_object_new_object(), failed);
	struct json_object *counters, *item;
	const struct counter *counter;
	char config[STORED_CONFIG_SIZE];

	add_text(entry, "pmu", group->pmu->name, failed);
	add(entry, "closed", json_object_new_boolean(group->closed), failed);
	counters = add(entry, "counters", json_object_new_array(), failed);
	vec_for_each(counter, &group->counters) {
		item = add(counters, NULL, json_object_new_object(), failed);
		add_text(item, "name", counter->name, failed);
		add_text(item, "config", stored_config(config, &counter->encoding), failed);
	}
}

const char *stored_config(char *buffer, const struct encoding *encoding)
{
	snprintf(buffer, STORED_CONFIG_SIZE, "%lx,%lx,%lx", encoding->config[0],
		 encoding->config[1], encoding->config[2]);
	return buffer;
}

int recording_header_make(const struct measurement *measurement, const struct vec *events,
			  char *const *command, uint64_t interval_ns, struct json_object **made,
			  struct error *error)
{
	struct json_object *header = json_object_new_object(), *groups, *saved = NULL;
	const struct group *group;
	bool failed = false;
	int ret;

	add(header, "version", json_object_new_int(RECORDING_VERSION), &failed);
	add_origin(header, command, &failed);
	add_times(header, measurement->session.start_ns, interval_ns, &failed);
	add_lists(header, measurement, events, &failed);
	groups = add(header, "groups", json_object_new_array(), &failed);
	vec_for_each(group, &measurement->session.groups)
		add_group(groups, group, &failed);

	ret = board_save(measurement->board, &saved, error);
	if (!ret) {
		add(header, "board", saved, &failed);
		ret = catalogue_save(measurement->catalogue, &saved);
	}
	if (!ret)
		add(header, "catalogue", saved, &failed);
	if (ret || failed) {
		json_object_put(header);
		return ret ?: -ENOMEM;
	}
	*made = header;
	return 0;
}

/* A list has a type for its items too, and the members of those that are objects. */
struct member {
	const char *key;
	enum json_type type, item_type;
	const struct member *item_members;
};

static const struct member counter_members[] = {
	{ "name", json_type_string },
	{ "config", json_type_string },
	{}
};

static const struct member group_members[] = {
	{ "pmu", json_type_string },
	{ "closed", json_type_boolean },
	{ "counters", json_type_array, json_type_object, counter_members },
	{}
};

static const struct member header_members[] = {
	{ "version", json_type_int },
	{ "tool", json_type_string },
	{ "host", json_type_string },
	{ "kernel", json_type_string },
	{ "product", json_type_string },
	{ "firmware", json_type_string },
	{ "driver", json_type_string },
	{ "command", json_type_array, json_type_string },
	{ "start_ns", json_type_int },
	{ "start_unix_ns", json_type_int },
	{ "interval_ns", json_type_int },
	{ "metrics", json_type_array, json_type_string },
	{ "events", json_type_array, json_type_string },
	{ "incidents", json_type_array, json_type_string },
	{ "marks", json_type_array, json_type_string },
	{ "groups", json_type_array, json_type_object, group_members },
	{}
};

/* The key of the first member that is absent or of another type, or NULL. */
static const char *find_bad_member(struct json_object *object, const struct member *member)
{
	for (; member && member->key; member++) {
		struct json_object *value = json_object_object_get(object, member->key);
		size_t i;

		if (!json_object_is_type(value, member->type))
			return member->key;
		for (i = 0; member->item_type && i < json_object_array_length(value); i++) {
			struct json_object *item = json_object_array_get_idx(value, i);
			const char *key = member->key;

			if (json_object_is_type(item, member->item_type))
				key = find_bad_member(item, member->item_members);
			if (key)
				return key;
		}
	}
	return NULL;
}

int recording_header_parse(const char *path, const char *text, struct json_object **header,
			   struct error *error)
{
	struct json_object *version;
	const char *key;

	*header = json_tokener_parse(text);
	if (!json_object_is_type(*header, json_type_object))
		return error_input(error, EBADMSG, "%s is damaged: its header is no JSON object",
				   path);
	version = json_object_object_get(*header, "version");
	if (json_object_is_type(version, json_type_int) &&
	    json_object_get_int64(version) != RECORDING_VERSION)
		return error_input(error, EPROTO,
				   "%s is of format %s, from bfpmu %.32s; this is bfpmu %s, which reads format %d",
				   path, json_object_get_string(version),
				   jsonfile_text(*header, "tool") ?: "?", BFPMU_VERSION,
				   RECORDING_VERSION);
	key = find_bad_member(*header, header_members);
	if (key)
		return error_input(error, EBADMSG, "%s is damaged: its header has no valid '%s'",
				   path, key);
	return 0;
}

int recording_header_list(struct json_object *header, const char *key, struct vec *strings)
{
	struct json_object *list = json_object_object_get(header, key);
	size_t i;

	for (i = 0; i < json_object_array_length(list); i++)
		if (vec_add(strings, json_object_get_string(json_object_array_get_idx(list, i))))
			return -ENOMEM;
	return 0;
}
