// SPDX-License-Identifier: GPL-2.0-only
/* The JSON at the start of a recording, which tells what its numbers are. */
#include <time.h>

#include "recording/internal.h"

static void add_origin(struct json_object *header, char *const *command)
{
	struct json_object *words;
	struct machine machine;

	machine_read(&machine);
	json_put_text(header, "tool", BFPMU_VERSION);
	json_put_text(header, "host", machine.system.nodename);
	json_put_text(header, "kernel", machine.system.release);
	json_put_text(header, "product", machine.product);
	json_put_text(header, "firmware", machine.firmware);
	json_put_text(header, "driver", machine.driver);
	words = json_put_array(header, "command");
	for (; *command; command++)
		json_put_text(words, NULL, *command);
}

static void add_times(struct json_object *header, uint64_t start_ns, uint64_t interval_ns)
{
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	json_put_number(header, "start_ns", start_ns);
	json_put_number(header, "start_unix_ns",
			(int64_t)(now.tv_sec * NSEC_PER_SEC + now.tv_nsec - (now_ns() - start_ns)));
	json_put_number(header, "interval_ns", interval_ns);
}

static void add_lists(struct json_object *header, const struct measurement *measurement,
		      const struct vec *events)
{
	struct json_object *list = json_put_array(header, "metrics");
	const struct metric *metric;
	int i;

	vec_for_each(metric, &measurement->metrics)
		json_put_text(list, NULL, metric->name);
	json_put_texts(header, "events", events);
	list = json_put_array(header, "incidents");
	for (i = 0; i < NR_INCIDENT_KINDS; i++)
		json_put_text(list, NULL, doubt_kinds[i].name);
	list = json_put_array(header, "marks");
	for (i = 0; i < NR_MARKS; i++)
		json_put_text(list, NULL, doubt_kinds[MARK_DOUBT(i)].name);
}

static void add_group(struct json_object *entry, const struct group *group)
{
	struct json_object *counters, *item;
	const struct counter *counter;
	char config[STORED_CONFIG_SIZE];

	json_put_text(entry, "pmu", group->pmu->name);
	json_put_flag(entry, "closed", group->closed);
	counters = json_put_array(entry, "counters");
	vec_for_each(counter, &group->counters) {
		item = json_put_object(counters, NULL);
		json_put_text(item, "name", counter->name);
		json_put_text(item, "config", stored_config(config, &counter->encoding));
	}
}

const char *stored_config(char *buffer, const struct encoding *encoding)
{
	snprintf(buffer, STORED_CONFIG_SIZE, "%lx,%lx,%lx", encoding->config[0],
		 encoding->config[1], encoding->config[2]);
	return buffer;
}

static void add_sweep(struct json_object *object, const struct sweep *sweep)
{
	json_put_text(object, "name", sweep->name);
	json_put_texts(object, "values", &sweep->values);
	json_put_text(object, "result", sweep->result ?: "");
	json_put_flag(object, "lower_is_better", sweep->lower_is_better);
}

struct json_object *recording_header_make(const struct measurement *measurement,
					  const struct vec *events, const struct run_plan *plan,
					  const char *stack_event)
{
	struct json_object *header = json_new(), *groups;
	const struct group *group;

	json_put_number(header, "version", RECORDING_VERSION);
	add_origin(header, plan->command);
	add_times(header, measurement->session.start_ns, plan->interval_ns);
	if (stack_event)
		json_put_text(header, "stack_event", stack_event);
	if (plan->sweep.name)
		add_sweep(json_put_object(header, "sweep"), &plan->sweep);
	add_lists(header, measurement, events);
	groups = json_put_array(header, "groups");
	vec_for_each(group, &measurement->session.groups)
		add_group(json_put_object(groups, NULL), group);
	board_save(measurement->board, json_put_object(header, "board"));
	catalogue_save(measurement->catalogue, json_put_object(header, "catalogue"));
	return header;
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

static const struct member sweep_members[] = {
	{ "name", json_type_string },
	{ "values", json_type_array, json_type_string },
	{ "result", json_type_string },
	{ "lower_is_better", json_type_boolean },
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
	struct json_object *version, *sweep;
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
	sweep = json_object_object_get(*header, "sweep");
	if (sweep && (find_bad_member(sweep, sweep_members) ||
		      json_object_array_length(json_object_object_get(sweep, "values")) - 1 >=
		      SWEEP_MAX_VALUES))
		key = "sweep";
	if (key)
		return error_input(error, EBADMSG, "%s is damaged: its header has no valid '%s'",
				   path, key);
	return 0;
}

void recording_header_list(struct json_object *header, const char *key, struct vec *strings)
{
	struct json_object *list = json_object_object_get(header, key);
	size_t i;

	for (i = 0; i < json_object_array_length(list); i++)
		vec_add(strings, json_object_get_string(json_object_array_get_idx(list, i)));
}
