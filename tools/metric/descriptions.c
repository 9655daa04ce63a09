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

/* Returns 1 if one of the globs between the commas matches, 0 if none does, or -ENOMEM. */
static int any_matches(const char *patterns, const char *name)
{
	struct vec list = {};
	size_t i;
	int ret;

	ret = parse_list(patterns, ',', &list);
	for (i = 0; !ret && i < list.len; i++)
		ret = glob_matches(list.items[i], name);
	vec_free_items(&list);
	return ret;
}

/* Several entries may fit, and the first one wins. */
int descriptions_find(const struct descriptions *descriptions, const struct pmu *pmu,
		      const char *event, struct description *found)
{
	size_t i, count = json_object_array_length(descriptions->entries);

	*found = (struct description){};
	for (i = 0; i < count; i++) {
		struct json_object *entry = json_object_array_get_idx(descriptions->entries, i);
		const char *events = jsonfile_text(entry, "EventName");
		int fits;

		/* An entry that names no events describes the block. */
		if (!event != !events)
			continue;
		fits = any_matches(jsonfile_text(entry, "Block"), pmu->kind);
		if (fits > 0 && event)
			fits = any_matches(events, event);
		if (fits < 0)
			return fits;
		if (fits) {
			found->brief = jsonfile_text(entry, "BriefDescription");
			found->caveat = jsonfile_text(entry, "Caveat");
			break;
		}
	}
	return 0;
}
