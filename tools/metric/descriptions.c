// SPDX-License-Identifier: GPL-2.0-only
/* What is known about each block and event, from data/descriptions.json. */
#include "metric/metric.h"

int descriptions_init(struct descriptions *descriptions, struct error *error)
{
	return jsonfile_parse("descriptions.json", builtin_descriptions, &descriptions->entries,
			      error);
}

void descriptions_free(struct descriptions *descriptions)
{
	json_object_put(descriptions->entries);
}

static bool any_matches(const char *patterns, const char *name)
{
	struct vec list = {};
	const char *pattern;
	bool found = false;

	parse_list(patterns, ',', &list);
	vec_for_each(pattern, &list)
		found |= glob_matches(pattern, name);
	vec_free_items(&list);
	return found;
}

/* Several entries may fit, and the first one wins. */
void descriptions_find(const struct descriptions *descriptions, const struct pmu *pmu,
		       const char *event, struct description *found)
{
	size_t i, count = json_object_array_length(descriptions->entries);

	*found = (struct description){};
	for (i = 0; i < count; i++) {
		struct json_object *entry = json_object_array_get_idx(descriptions->entries, i);
		const char *events = jsonfile_text(entry, "EventName");

		/* An entry that names no events describes the block. */
		if (!event != !events)
			continue;
		if (any_matches(jsonfile_text(entry, "Block"), pmu->kind) &&
		    (!event || any_matches(events, event))) {
			found->brief = jsonfile_text(entry, "BriefDescription");
			found->caveat = jsonfile_text(entry, "Caveat");
			break;
		}
	}
}
