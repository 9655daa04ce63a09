// SPDX-License-Identifier: GPL-2.0-only
/* The BlueField PMUs that sysfs describes, and how their events are encoded. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lib/pmu.h"

#define PMU_ROOT	"/sys/bus/event_source/devices"

static struct pmu *pmu_read(const char *name)
{
	struct pmu *pmu = zalloc(sizeof(*pmu));
	char *dir, *event;
	struct vec files;

	pmu->name = name;
	pmu->block = name + strlen(PMU_PREFIX);
	pmu->kind = must(strndup(pmu->block, strcspn(pmu->block, "_")));
	pmu->dir = format(PMU_ROOT "/%s", name);
	pmu->type = read_number(pmu->dir, "type", UINT32_MAX);
	pmu->cpu = read_number(pmu->dir, "cpumask", 0);
	pmu->counters = read_number(pmu->dir, "caps/counters", 0);
	pmu->width = read_number(pmu->dir, "caps/counter_width", 64);
	pmu->clock_hz = read_number(pmu->dir, "caps/clock_hz", 0);
	if (pmu->counters)
		pmu->chip = read_text(pmu->dir, "identifier");
	pmu->port = read_text(pmu->dir, "rdma_port");

	dir = format("%s/events", pmu->dir);
	files = list_dir(dir, "*");
	vec_for_each(event, &files)
		if (!strchr(event, '.'))
			vec_add(&pmu->events, event);
	free(files.items);
	free(dir);
	return pmu;
}

const struct vec *pmus(void)
{
	static struct vec names, all;
	const char *name;

	if (!names.len) {
		names = list_dir(PMU_ROOT, PMU_PREFIX "*_[0-9]*");
		vec_for_each(name, &names)
			vec_add(&all, pmu_read(name));
	}
	return &all;
}

const char *pmus_chip(void)
{
	const struct pmu *pmu;

	vec_for_each(pmu, pmus())
		if (pmu->chip)
			return pmu->chip;
	return NULL;
}

bool pmu_matches(const struct pmu *pmu, const char *pattern)
{
	char unnumbered[64];

	snprintf(unnumbered, sizeof(unnumbered), PMU_PREFIX "%s", pmu->kind);
	return matches(pattern, pmu->name) || matches(pattern, unnumbered) ||
	       matches(pattern, pmu->block) || matches(pattern, pmu->kind);
}

struct vec pmus_matching(const char *pattern)
{
	struct vec found = {};
	const struct pmu *pmu;

	vec_for_each(pmu, pmus())
		if (pmu_matches(pmu, pattern))
			vec_add(&found, pmu);
	return found;
}

const char *pmu_find_event(const struct pmu *pmu, const char *name)
{
	const char *event;

	vec_for_each(event, &pmu->events)
		if (!strcasecmp(event, name))
			return event;
	return NULL;
}

static char *read_entry(const struct pmu *pmu, const char *folder, const char *name,
			const char *suffix)
{
	char *path = format("%s/%s%s", folder, name, suffix);
	char *text = read_text(pmu->dir, path);

	free(path);
	return text;
}

struct field {
	unsigned int word;
	unsigned int shift;
	uint64_t max;
};

/* A format file reads "config:0-7" or "config1:9". */
static bool read_field(const struct pmu *pmu, const char *name, struct field *field)
{
	char *text = read_entry(pmu, "format", name, "");
	unsigned long high;
	char *end;

	if (!text)
		return false;
	field->word = strtoul(text + strcspn(text, "12:"), &end, 10);
	field->shift = strtoul(end + (*end == ':'), &end, 10);
	high = *end == '-' ? strtoul(end + 1, &end, 10) : field->shift;
	if (*end || field->word > 2 || high > 63 || high < field->shift)
		die("%s/format/%s: cannot understand '%s'", pmu->dir, name, text);
	field->max = UINT64_MAX >> (63 - (high - field->shift));
	free(text);
	return true;
}

bool pmu_has_field(const struct pmu *pmu, const char *name)
{
	struct field field;

	return read_field(pmu, name, &field);
}

static char *encode_field(const struct pmu *pmu, const char *name, const char *text,
			  struct encoding *encoding)
{
	struct field field;
	uint64_t value = 1;
	char flag[64];

	if (!*name || !read_field(pmu, name, &field))
		return format("%s has no %s '%s'", pmu->name, text ? "field" : "event", name);
	/* An event's file says so of a field that the user is to fill in. */
	if (text && !strcmp(text, "?"))
		return NULL;
	/* As in perf, a leading 0 does not mean octal. */
	if (text && !parse_number(text, strncasecmp(text, "0x", 2) ? 10 : 16, &value))
		return format("%s=%s: not a number", name, text);
	if (value > field.max)
		return format("%s=%s: the most that fits is %lu", name, text, field.max);

	encoding->config[field.word] &= ~(field.max << field.shift);
	encoding->config[field.word] |= value << field.shift;
	if (!strcmp(name, "chain"))
		encoding->cost = value ? 2 : 1;

	/* The idle PMU tells "core=0" from "every core" by the flag "bycore". */
	snprintf(flag, sizeof(flag), "by%s", name);
	if (read_field(pmu, flag, &field))
		encoding->config[field.word] |= UINT64_C(1) << field.shift;
	return NULL;
}

static char *encode_terms(const struct pmu *pmu, const char *terms, struct encoding *encoding);

static char *encode_event(const struct pmu *pmu, const char *event, struct encoding *encoding)
{
	char *terms = read_entry(pmu, "events", event, "");
	char *snapshot = read_entry(pmu, "events", event, ".snapshot");
	char *error = terms ? encode_terms(pmu, terms, encoding) :
			      format("%s has gone away", pmu->name);

	encoding->unit = read_entry(pmu, "events", event, ".unit");
	encoding->snapshot = snapshot;
	free(snapshot);
	free(terms);
	return error;
}

static char *encode_terms(const struct pmu *pmu, const char *terms, struct encoding *encoding)
{
	char *copy = format("%s", terms), *rest = copy, *error = NULL;
	bool named = false;

	while (rest && !error) {
		char *value = strsep(&rest, ",");
		const char *name = strsep(&value, "=");
		const char *event = value ? NULL : pmu_find_event(pmu, name);

		if (event && named)
			error = format("'%s' names two events; give each its own slashes", terms);
		else if (event)
			error = encode_event(pmu, event, encoding);
		else
			error = encode_field(pmu, name, value, encoding);
		named |= !!event;
	}
	free(copy);
	return error;
}

char *pmu_encode(const struct pmu *pmu, const char *terms, struct encoding *encoding)
{
	*encoding = (struct encoding){ .cost = 1 };
	return encode_terms(pmu, terms, encoding);
}
