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
	return sysfs_read_number(pmu->dir, "caps/clock_hz", 0, &pmu->clock_hz, error);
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
	const char *file;
	char *dir;
	int ret;

	if (asprintf(&dir, "%s/events", pmu->dir) < 0)
		return -ENOMEM;
	ret = sysfs_list(dir, "*", &files);
	/* A name with a dot, such as "idle_residency.unit", is a property of another event. */
	vec_for_each(file, &files)
		if (!strchr(file, '.') && !vec_add_text(&pmu->events, "%s", file))
			ret = -ENOMEM;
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

int pmu_read(struct pmu *pmu, const char *name, struct error *error)
{
	char *dir;
	int ret;

	if (asprintf(&dir, PMU_ROOT "/%s", name) < 0)
		return -ENOMEM;
	pmu->dir = dir;
	pmu->name = dir + strlen(PMU_ROOT "/");
	pmu->block = pmu->name + strlen(PMU_PREFIX);
	pmu->kind = strndup(pmu->block, strcspn(pmu->block, "_"));
	if (!pmu->kind)
		return -ENOMEM;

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
	vec_free_items(&pmu->events);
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

const char *pmu_label(const struct pmu *pmu)
{
	return pmu->port ?: pmu->block;
}
