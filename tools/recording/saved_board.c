// SPDX-License-Identifier: GPL-2.0-only
/*
 * A board as JSON, so that a recording of it can be read on any machine:
 *
 *	cores		the names of the CPUs
 *	dram_peak	bytes_per_s, origin and basis
 *	dram_reached	the same; it may be absent
 *	blocks		the firmware's table: for each block, its KEY=value lines
 *	files		sets of sysfs files, by their paths in a PMU's directory
 *	pmus		name, origin, counters, width, the index of its set of files, and
 *			any chip, port and idle_states
 */
#include <limits.h>

#include "recording/internal.h"

/* Far beyond any card. PMUs share their sets, so a small text could otherwise fill the memory. */
#define MAX_ITEMS	8192
#define MAX_FILES	2048
#define MAX_ALL_FILES	(1 << 18)

static const char *const origin_names[NR_PMU_ORIGINS] = {
	[PMU_OURS] = "ours",
	[PMU_CORE] = "core",
	[PMU_UNCORE] = "uncore",
	[PMU_KERNEL] = "kernel",
	[PMU_UPLINK] = "uplink",
	[PMU_INTERFACE] = "interface",
};

static void save_peak(struct json_object *object, const struct dram_peak *peak)
{
	json_put_number(object, "bytes_per_s", (uint64_t)(peak->bytes_per_s + 0.5));
	json_put_text(object, "origin", peak->origin);
	json_put_text(object, "basis", peak->basis);
}

static void save_table(struct json_object *array, const struct block_table *table)
{
	const struct block_entry *entry;
	char text[SYSFS_TEXT_SIZE];

	vec_for_each(entry, &table->entries) {
		snprintf(text, sizeof(text), "name=%s\nstatus=%s%s%s%s%s", entry->name,
			 entry->status, entry->pmu ? "\npmu=" : "", entry->pmu ?: "",
			 entry->reason ? "\nreason=" : "", entry->reason ?: "");
		json_put_text(array, NULL, text);
	}
}

static void save_subdir(struct json_object *set, const struct pmu *pmu, const char *subdir)
{
	char text[SYSFS_TEXT_SIZE], path[PATH_MAX];
	struct vec names = {};
	const char *name;

	pmu_list(pmu, subdir, &names);
	vec_for_each(name, &names) {
		snprintf(path, sizeof(path), "%s/%s", subdir, name);
		if (pmu_file(pmu, text, "%s", path))
			json_put_text(set, path, text);
	}
	vec_free_items(&names);
}

static void save_set(struct json_object *set, const struct pmu *pmu)
{
	char path[PATH_MAX];
	const char *name;

	if (!pmu_is_netdev(pmu)) {
		save_subdir(set, pmu, "events");
		save_subdir(set, pmu, "format");
		return;
	}
	/* Of a statistic only the name matters. */
	vec_for_each(name, &pmu->events) {
		snprintf(path, sizeof(path), "statistics/%s", name);
		json_put_text(set, path, "");
	}
}

/* Blocks of one type have the same files. RDMA ports do if their counters have the same names. */
static bool has_same_files(const struct pmu *a, const struct pmu *b)
{
	const char *event;

	if (a->origin != PMU_OURS || b->origin != PMU_OURS)
		return a->like == b->like;
	if (strcmp(a->kind, b->kind) || a->events.len != b->events.len ||
	    pmu_has_field(a, "chain") != pmu_has_field(b, "chain"))
		return false;
	vec_for_each(event, &a->events)
		if (strcmp(event, b->events.items[event_i]))
			return false;
	return true;
}

static void save_pmus(struct json_object *array, struct json_object *sets, const struct vec *pmus)
{
	const struct pmu *pmu, *previous = NULL;
	struct json_object *object;

	vec_for_each(pmu, pmus) {
		if (!previous || !has_same_files(previous, pmu))
			save_set(json_put_object(sets, NULL), pmu->like);
		previous = pmu;
		object = json_put_object(array, NULL);
		json_put_text(object, "name", pmu->name);
		json_put_text(object, "origin", origin_names[pmu->origin]);
		json_put_number(object, "counters", pmu->counters);
		json_put_number(object, "width", pmu->width);
		json_put_number(object, "files", json_object_array_length(sets) - 1);
		if (pmu->chip)
			json_put_text(object, "chip", pmu->chip);
		if (pmu->port)
			json_put_text(object, "port", pmu->port);
		if (pmu->idle_states.len)
			json_put_texts(object, "idle_states", &pmu->idle_states);
	}
}

void board_save(const struct board *board, struct json_object *saved)
{
	struct json_object *pmus = json_put_array(saved, "pmus");
	struct json_object *sets = json_put_array(saved, "files");

	json_put_texts(saved, "cores", &board->cores);
	save_peak(json_put_object(saved, "dram_peak"), &board->peak);
	save_peak(json_put_object(saved, "dram_reached"), &board->reached);
	save_table(json_put_array(saved, "blocks"), &board->table);
	save_pmus(pmus, sets, &board->pmus);
	save_pmus(pmus, sets, &board->foreign->pmus);
	save_pmus(pmus, sets, &board->foreign->netdevs);
}

static int damaged(struct error *error, const char *key)
{
	return error_input(error, EINVAL, "the description of the board has a bad '%s'", key);
}

/* A member that is an array of at most MAX_ITEMS, all of that type; or else NULL. */
static struct json_object *array_of(struct json_object *object, const char *key,
				    enum json_type type)
{
	struct json_object *array = jsonfile_member(object, key, json_type_array);
	size_t i;

	if (!array || json_object_array_length(array) > MAX_ITEMS)
		return NULL;
	for (i = 0; i < json_object_array_length(array); i++)
		if (!json_object_is_type(json_object_array_get_idx(array, i), type))
			return NULL;
	return array;
}

static const char *text_of(struct json_object *object, const char *key)
{
	return json_object_get_string(jsonfile_member(object, key, json_type_string));
}

static int64_t number_of(struct json_object *object, const char *key)
{
	struct json_object *number = jsonfile_member(object, key, json_type_int);

	return number ? json_object_get_int64(number) : -1;
}

/* Whether @text could be the name of a file in sysfs, and matches the glob. */
static bool is_name(const char *text, const char *pattern)
{
	return text && strlen(text) <= NAME_MAX && glob_matches(pattern, text);
}

static int restore_names(struct json_object *object, const char *key, const char *pattern,
			 struct vec *names, struct error *error)
{
	struct json_object *array = array_of(object, key, json_type_string);
	const char *name;
	size_t i;

	if (!array)
		return damaged(error, key);
	for (i = 0; i < json_object_array_length(array); i++) {
		name = json_object_get_string(json_object_array_get_idx(array, i));
		if (!is_name(name, pattern))
			return damaged(error, key);
		vec_add_text(names, "%s", name);
	}
	return 0;
}

static int restore_peak(struct dram_peak *peak, struct json_object *root, const char *key,
			struct error *error)
{
	struct json_object *object = jsonfile_member(root, key, json_type_object);
	const char *origin = text_of(object, "origin"), *basis = text_of(object, "basis");

	peak->bytes_per_s = number_of(object, "bytes_per_s");
	if (peak->bytes_per_s < 0 || !origin || !basis)
		return damaged(error, key);
	snprintf(peak->origin, sizeof(peak->origin), "%s", origin);
	snprintf(peak->basis, sizeof(peak->basis), "%s", basis);
	return 0;
}

static int restore_table(struct block_table *table, struct json_object *root, struct error *error)
{
	struct json_object *array = array_of(root, "blocks", json_type_string);
	const struct block_entry *entry;
	char text[SYSFS_TEXT_SIZE];
	size_t i;

	if (!array)
		return damaged(error, "blocks");
	for (i = 0; i < json_object_array_length(array); i++) {
		snprintf(text, sizeof(text), "%s",
			 json_object_get_string(json_object_array_get_idx(array, i)));
		entry = block_table_add(table, text);
		if (entry->pmu && !is_name(entry->pmu, PMU_PREFIX "*_[0-9]*"))
			return damaged(error, "blocks");
	}
	return 0;
}

static bool is_set(struct json_object *set)
{
	struct json_object_iter file;

	if (json_object_object_length(set) > MAX_FILES)
		return false;
	json_object_object_foreachC(set, file)
		if (!is_name(file.key, "*/*") || !json_object_is_type(file.val, json_type_string))
			return false;
	return true;
}

/* Add a PMU that has no more than its names to the list that its origin calls for. */
static int add_named(struct board *board, struct json_object *object, struct pmu **pmu,
		     struct error *error)
{
	const char *name = text_of(object, "name"), *pattern = "?*";
	struct vec *list = &board->foreign->pmus;
	enum pmu_origin origin;

	for (origin = 0; origin < NR_PMU_ORIGINS; origin++)
		if (!strcmp(origin_names[origin], text_of(object, "origin") ?: ""))
			break;
	if (origin == NR_PMU_ORIGINS)
		return damaged(error, "origin");
	if (origin == PMU_OURS) {
		list = &board->pmus;
		pattern = PMU_PREFIX "*_[0-9]*";
	} else if (origin == PMU_UPLINK || origin == PMU_INTERFACE) {
		list = &board->foreign->netdevs;
		pattern = NET_PREFIX "?*";
	}
	if (!is_name(name, pattern))
		return damaged(error, "name");
	*pmu = vec_add_new(list, sizeof(**pmu));
	pmu_set_name(*pmu, origin, name);
	return 0;
}

/* *@copy is left alone if there is no such member. */
static int restore_text(struct json_object *object, const char *key, char **copy,
			struct error *error)
{
	if (!json_object_object_get(object, key))
		return 0;
	if (!is_name(text_of(object, key), "?*"))
		return damaged(error, key);
	*copy = xstrdup(text_of(object, key));
	return 0;
}

static int restore_pmu(struct board *board, struct json_object *object, struct json_object *set,
		       struct error *error)
{
	int64_t counters = number_of(object, "counters"), width = number_of(object, "width");
	struct pmu *pmu = NULL;
	int ret;

	if (counters < 0 || counters > MAX_ITEMS)
		return damaged(error, "counters");
	if (width < 0 || width > 64)
		return damaged(error, "width");
	ret = add_named(board, object, &pmu, error);
	if (ret)
		return ret;
	pmu->counters = counters;
	pmu->width = width;
	pmu->files = set;
	ret = restore_text(object, "chip", &pmu->chip, error);
	if (!ret)
		ret = restore_text(object, "port", &pmu->port, error);
	if (!ret && json_object_object_get(object, "idle_states"))
		ret = restore_names(object, "idle_states", "*", &pmu->idle_states, error);
	if (ret)
		return ret;
	if (!board->chip)
		board->chip = pmu->chip;
	pmu_read_events(pmu);
	return 0;
}

static int restore_pmus(struct board *board, struct json_object *root, struct error *error)
{
	struct json_object *pmus = array_of(root, "pmus", json_type_object);
	struct json_object *sets = array_of(root, "files", json_type_object);
	size_t i, files = 0;
	int ret = 0;

	if (!pmus || !sets)
		return damaged(error, pmus ? "files" : "pmus");
	for (i = 0; !ret && i < json_object_array_length(pmus); i++) {
		struct json_object *object = json_object_array_get_idx(pmus, i);
		struct json_object *set = json_object_array_get_idx(sets,
								    number_of(object, "files"));

		if (!set || !is_set(set))
			return damaged(error, "files");
		files += json_object_object_length(set);
		if (files > MAX_ALL_FILES)
			return damaged(error, "files");
		ret = restore_pmu(board, object, set, error);
	}
	return ret;
}

int board_restore(struct board *board, struct json_object *saved, struct error *error)
{
	int ret;

	board->saved = json_object_get(saved);
	board->foreign = xzalloc(sizeof(*board->foreign));
	/* What the recording lacks must not be looked for on this machine. */
	*board->foreign = (struct foreign){ .has_pmus = true, .has_netdevs = true };

	ret = restore_names(saved, "cores", "cpu[0-9]*", &board->cores, error);
	/* Every machine has a core, and a sum over the cores counts on that. */
	if (!ret && !board->cores.len)
		ret = damaged(error, "cores");
	if (!ret)
		ret = restore_peak(&board->peak, saved, "dram_peak", error);
	strcpy(board->reached.basis, "the recording has no measured peak of the DRAM");
	if (!ret && json_object_object_get(saved, "dram_reached"))
		ret = restore_peak(&board->reached, saved, "dram_reached", error);
	if (!ret)
		ret = restore_table(&board->table, saved, error);
	if (!ret)
		ret = restore_pmus(board, saved, error);
	if (!ret)
		board_list_blocks(board);
	return ret;
}
