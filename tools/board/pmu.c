// SPDX-License-Identifier: GPL-2.0-only
/* One PMU, as sysfs or a recording describes it. */
#include <limits.h>

#include "board/board.h"

bool pmu_file(const struct pmu *pmu, char *text, const char *fmt, ...)
{
	struct json_object *file;
	char path[PATH_MAX];
	va_list args;

	va_start(args, fmt);
	vsnprintf(path, sizeof(path), fmt, args);
	va_end(args);
	if (!pmu->files)
		return sysfs_read(text, "%s/%s", pmu->dir, path);
	file = json_object_object_get(pmu->files, path);
	if (file)
		snprintf(text, SYSFS_TEXT_SIZE, "%s", json_object_get_string(file));
	return file;
}

void pmu_list(const struct pmu *pmu, const char *subdir, struct vec *names)
{
	size_t len = strlen(subdir);
	struct json_object_iter file;
	char dir[PATH_MAX];

	if (!pmu->files) {
		snprintf(dir, sizeof(dir), "%s/%s", pmu->dir, subdir);
		sysfs_list(dir, "*", names);
		return;
	}
	json_object_object_foreachC(pmu->files, file)
		if (!strncmp(file.key, subdir, len) && file.key[len] == '/')
			vec_add_text(names, "%s", file.key + len + 1);
}

static int read_numbers(struct pmu *pmu, struct error *error)
{
	uint64_t type, cpu, counters, width;
	int ret;

	ret = sysfs_read_number(pmu->dir, "type", UINT32_MAX, &type, error);
	if (ret)
		return ret;
	ret = sysfs_read_number(pmu->dir, "cpumask", 0, &cpu, error);
	if (ret)
		return ret;
	ret = sysfs_read_number(pmu->dir, "caps/counters", 0, &counters, error);
	if (ret)
		return ret;
	ret = sysfs_read_number(pmu->dir, "caps/counter_width", 64, &width, error);
	if (ret)
		return ret;

	pmu->type = type;
	pmu->cpu = cpu;
	pmu->counters = counters;
	pmu->width = width;
	return 0;
}

/* *@copy is left alone if the PMU has no such file. */
static void read_string(const struct pmu *pmu, const char *name, char **copy)
{
	char text[SYSFS_TEXT_SIZE];

	if (!sysfs_read(text, "%s/%s", pmu->dir, name))
		return;
	*copy = xstrdup(text);
}

void pmu_read_events(struct pmu *pmu)
{
	struct vec files = {};
	char *file;

	pmu->like = pmu;
	pmu_list(pmu, pmu_is_netdev(pmu) ? "statistics" : "events", &files);
	/*
	 * A name with a dot, such as "idle_residency.unit", is a property of another event.
	 * "bf_pmc_*" repeats an event for perf, which takes no globs.
	 */
	vec_for_each(file, &files)
		if (!strpbrk(file, ".*"))
			vec_add_text(&pmu->events, "%s", file);
	vec_for_each(file, &files) {
		char *dot = strchr(file, '.');
		const char *event;

		if (!dot || strcmp(dot, ".scale"))
			continue;
		*dot = '\0';
		event = pmu_find_event(pmu, file);
		if (event)
			vec_add(&pmu->scaled, event);
	}
	vec_free_items(&files);
}

static void read_idle_states(struct pmu *pmu)
{
	char text[SYSFS_TEXT_SIZE], *rest = text;

	if (!sysfs_read(text, "%s/states", pmu->dir))
		return;
	while (rest)
		vec_add_text(&pmu->idle_states, "%s", strsep(&rest, "\n"));
}

/* The length of a name such as "arm_dsu_0" without the number of the instance. */
static int unnumbered_length(const char *name)
{
	const char *last = strrchr(name, '_');
	uint64_t number;

	return last && parse_number(last + 1, 10, &number) ? last - name : (int)strlen(name);
}

static char *kind_of(const struct pmu *pmu)
{
	switch (pmu->origin) {
	case PMU_OURS:
		return xstrndup(pmu->block, strcspn(pmu->block, "_"));
	case PMU_CORE:
		return xstrdup("cpu");
	case PMU_UPLINK:
		return xstrdup("net");
	case PMU_INTERFACE:
		return xstrdup("netdev");
	default:
		return xstrndup(pmu->device, unnumbered_length(pmu->device));
	}
}

void pmu_set_name(struct pmu *pmu, enum pmu_origin origin, const char *name)
{
	const char *cpu;

	pmu->origin = origin;
	pmu->name = xstrdup(name);
	if (pmu_is_netdev(pmu)) {
		pmu->block = pmu->name + strlen(NET_PREFIX);
		pmu->dir = xasprintf(NET_ROOT "/%s", pmu->block);
	} else if (origin == PMU_OURS) {
		pmu->block = pmu->name + strlen(PMU_PREFIX);
		pmu->dir = xasprintf(PMU_ROOT "/%s", name);
	} else {
		cpu = strstr(pmu->name, ":cpu");
		pmu->block = cpu && origin != PMU_UNCORE ? cpu + 1 : pmu->name;
		pmu->dir = xasprintf(PMU_ROOT "/%.*s", cpu ? (int)(cpu - pmu->name) : NAME_MAX,
				     name);
	}
	pmu->device = strrchr(pmu->dir, '/') + 1;
	pmu->kind = kind_of(pmu);
}

void pmu_stand_in(struct pmu *pmu, const struct block_entry *entry)
{
	if (!strcmp(entry->status, "excluded"))
		pmu->absence = xstrdup("the module parameter skip leaves it out");
	else
		pmu->absence = xasprintf("the driver skipped it: %s",
					 entry->reason ?: entry->status);
	pmu->entry = entry;
	pmu_set_name(pmu, PMU_OURS, entry->pmu);
}

int pmu_read(struct pmu *pmu, const char *name, struct error *error)
{
	int ret;

	pmu_set_name(pmu, PMU_OURS, name);
	ret = read_numbers(pmu, error);
	if (ret)
		return ret;
	if (pmu->counters)
		read_string(pmu, "identifier", &pmu->chip);
	read_string(pmu, "rdma_port", &pmu->port);
	read_idle_states(pmu);
	pmu_read_events(pmu);
	return 0;
}

static void pmu_free(struct pmu *pmu)
{
	vec_free_items(&pmu->idle_states);
	vec_free(&pmu->scaled);
	vec_free_items(&pmu->events);
	free(pmu->absence);
	free(pmu->port);
	free(pmu->chip);
	free(pmu->kind);
	free(pmu->name);
	free(pmu->dir);
}

void pmus_free(struct vec *pmus)
{
	struct pmu *pmu;

	vec_for_each(pmu, pmus)
		pmu_free(pmu);
	vec_free_items(pmus);
}

bool pmu_matches(const struct pmu *pmu, const char *pattern)
{
	char unnumbered[NAME_MAX + 1];

	if (glob_matches(pattern, pmu->device) || glob_matches(pattern, pmu->kind))
		return true;
	/* The kernel's software events are counted on each CPU too, but "cpu3" means the core. */
	if (pmu->origin != PMU_KERNEL && glob_matches(pattern, pmu->block))
		return true;
	if (pmu->origin == PMU_OURS)
		snprintf(unnumbered, sizeof(unnumbered), PMU_PREFIX "%s", pmu->kind);
	else
		snprintf(unnumbered, sizeof(unnumbered), "%.*s", unnumbered_length(pmu->device),
			 pmu->device);
	return glob_matches(pattern, unnumbered);
}

void pmus_match(const struct vec *pmus, const char *pattern, struct vec *found)
{
	const struct pmu *pmu;

	vec_for_each(pmu, pmus)
		if (pmu_matches(pmu, pattern))
			vec_add(found, pmu);
}

const char *pmu_find_event(const struct pmu *pmu, const char *name)
{
	const char *event;

	vec_for_each(event, &pmu->events)
		if (!strcasecmp(event, name))
			return event;
	return NULL;
}

bool pmu_has_field(const struct pmu *pmu, const char *field)
{
	char text[SYSFS_TEXT_SIZE];

	return pmu_file(pmu, text, "format/%s", field);
}

const char *pmu_prefix(const struct pmu *pmu)
{
	return pmu->origin == PMU_OURS ? PMU_PREFIX : "";
}

bool pmu_is_netdev(const struct pmu *pmu)
{
	return pmu->origin == PMU_UPLINK || pmu->origin == PMU_INTERFACE;
}

bool pmu_is_pcie(const struct pmu *pmu)
{
	return !strcmp(pmu->kind, "pcie");
}

const char *pmu_label(const struct pmu *pmu)
{
	return pmu->port ?: pmu->block;
}
