// SPDX-License-Identifier: GPL-2.0-only
/* One BlueField PMU, as sysfs describes it. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lib/pmu.h"
#include "lib/syntax.h"
#include "lib/sysfs.h"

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
static int read_string(const struct pmu *pmu, const char *name, char **copy)
{
	char text[SYSFS_TEXT_SIZE];

	if (!sysfs_read(text, "%s/%s", pmu->dir, name))
		return 0;
	*copy = strdup(text);
	return *copy ? 0 : -ENOMEM;
}

static int read_events(struct pmu *pmu)
{
	struct vec files = {};
	char *dir, *file;
	int ret;

	if (asprintf(&dir, "%s/events", pmu->dir) < 0)
		return -ENOMEM;
	ret = sysfs_list(dir, "*", &files);
	/*
	 * A name with a dot, such as "idle_residency.unit", is a property of another event.
	 * "bf_pmc_*" repeats an event for perf, which takes no globs.
	 */
	vec_for_each(file, &files)
		if (!strpbrk(file, ".*") && !vec_add_text(&pmu->events, "%s", file))
			ret = -ENOMEM;
	vec_for_each(file, &files) {
		char *dot = strchr(file, '.');
		const char *event;

		if (!dot || strcmp(dot, ".scale"))
			continue;
		*dot = '\0';
		event = pmu_find_event(pmu, file);
		if (event && vec_add(&pmu->scaled, event))
			ret = -ENOMEM;
	}
	vec_free_items(&files);
	free(dir);
	return ret;
}

static int read_idle_states(struct pmu *pmu)
{
	char text[SYSFS_TEXT_SIZE], *rest = text;

	if (!sysfs_read(text, "%s/states", pmu->dir))
		return 0;
	while (rest)
		if (!vec_add_text(&pmu->idle_states, "%s", strsep(&rest, "\n")))
			return -ENOMEM;
	return 0;
}

static int set_names(struct pmu *pmu, const char *name)
{
	char *dir;

	if (asprintf(&dir, PMU_ROOT "/%s", name) < 0)
		return -ENOMEM;
	pmu->dir = dir;
	pmu->name = dir + strlen(PMU_ROOT "/");
	pmu->block = pmu->name + strlen(PMU_PREFIX);
	pmu->kind = strndup(pmu->block, strcspn(pmu->block, "_"));
	return pmu->kind ? 0 : -ENOMEM;
}

int pmu_stand_in(struct pmu *pmu, const struct block_entry *entry)
{
	char *why;

	if (!strcmp(entry->status, "excluded"))
		why = strdup("the module parameter skip leaves it out");
	else if (asprintf(&why, "the driver skipped it: %s", entry->reason ?: entry->status) < 0)
		why = NULL;
	pmu->absence = why;
	pmu->entry = entry;
	return why ? set_names(pmu, entry->pmu) : -ENOMEM;
}

int pmu_read(struct pmu *pmu, const char *name, struct error *error)
{
	int ret;

	pmu->like = pmu;
	ret = set_names(pmu, name);
	if (ret)
		return ret;
	ret = read_numbers(pmu, error);
	if (ret)
		return ret;
	if (pmu->counters) {
		ret = read_string(pmu, "identifier", &pmu->chip);
		if (ret)
			return ret;
	}
	ret = read_string(pmu, "rdma_port", &pmu->port);
	if (ret)
		return ret;
	ret = read_idle_states(pmu);
	if (ret)
		return ret;
	return read_events(pmu);
}

void pmu_free(struct pmu *pmu)
{
	vec_free_items(&pmu->idle_states);
	vec_free(&pmu->scaled);
	vec_free_items(&pmu->events);
	free(pmu->absence);
	free(pmu->port);
	free(pmu->chip);
	free(pmu->kind);
	free(pmu->dir);
}

bool pmu_matches(const struct pmu *pmu, const char *pattern)
{
	char unnumbered[64];

	snprintf(unnumbered, sizeof(unnumbered), PMU_PREFIX "%s", pmu->kind);
	return glob_matches(pattern, pmu->name) || glob_matches(pattern, unnumbered) ||
	       glob_matches(pattern, pmu->block) || glob_matches(pattern, pmu->kind);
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

	return sysfs_read(text, "%s/format/%s", pmu->dir, field);
}

bool pmu_is_pcie(const struct pmu *pmu)
{
	return !strcmp(pmu->kind, "pcie");
}

const char *pmu_label(const struct pmu *pmu)
{
	return pmu->port ?: pmu->block;
}
