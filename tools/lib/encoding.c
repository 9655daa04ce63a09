// SPDX-License-Identifier: GPL-2.0-only
/* Turning an event's terms into the config words of perf_event_attr. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lib/encoding.h"
#include "lib/syntax.h"
#include "lib/sysfs.h"

struct field {
	unsigned int word;
	unsigned int shift;
	uint64_t max;
};

/* A format file reads "config:0-7" or "config1:9". */
static int read_field(const struct pmu *pmu, const char *name, struct field *field,
		      struct error *error)
{
	char text[SYSFS_TEXT_SIZE], *end;
	unsigned long high;

	if (!sysfs_read(text, "%s/format/%s", pmu->dir, name))
		return error_input(error, ENODEV, "%s has gone away", pmu->name);
	field->word = strtoul(text + strcspn(text, "12:"), &end, 10);
	field->shift = strtoul(end + (*end == ':'), &end, 10);
	high = *end == '-' ? strtoul(end + 1, &end, 10) : field->shift;
	if (*end || field->word > 2 || high > 63 || high < field->shift)
		return error_system(error, EINVAL, "%s/format/%s: cannot understand '%s'",
				    pmu->dir, name, text);
	field->max = UINT64_MAX >> (63 - (high - field->shift));
	return 0;
}

/* @text is NULL for a term without a value, which stands for 1. */
static int encode_field(const struct pmu *pmu, const char *name, const char *text,
			struct encoding *encoding, struct error *error)
{
	struct field field = {};
	uint64_t value = 1;
	char flag[64];
	int ret;

	if (!pmu_has_field(pmu, name))
		return error_input(error, ENOENT, "%s has no %s '%s'", pmu->name,
				   text ? "field" : "event", name);
	ret = read_field(pmu, name, &field, error);
	if (ret)
		return ret;
	/* An event's file has "field=?" where the user may give a value, so there is none yet. */
	if (text && !strcmp(text, "?"))
		return 0;
	/* As in perf, a leading 0 does not mean octal. */
	if (text && !parse_number(text, strncasecmp(text, "0x", 2) ? 10 : 16, &value))
		return error_input(error, EINVAL, "%s=%s: not a number", name, text);
	if (value > field.max)
		return error_input(error, ERANGE, "%s=%s: the most that fits is %lu", name,
				   text, field.max);

	encoding->config[field.word] &= ~(field.max << field.shift);
	encoding->config[field.word] |= value << field.shift;
	if (!strcmp(name, "chain"))
		encoding->cost = value ? 2 : 1;

	/*
	 * A field that is left out is 0, so the idle PMU needs the flag "bycore" to tell "core=0"
	 * from "every core". Set such a flag for the user whenever its field is given.
	 */
	snprintf(flag, sizeof(flag), "by%s", name);
	if (pmu_has_field(pmu, flag))
		return encode_field(pmu, flag, NULL, encoding, error);
	return 0;
}

static int encode_terms(const struct pmu *pmu, const char *terms, struct encoding *encoding,
			struct error *error);

/* A named event's file holds the terms that it stands for. */
static int encode_name(const struct pmu *pmu, const char *event, struct encoding *encoding,
		       struct error *error)
{
	char text[SYSFS_TEXT_SIZE];

	encoding->snapshot = sysfs_read(text, "%s/events/%s.snapshot", pmu->dir, event);
	if (sysfs_read(text, "%s/events/%s.unit", pmu->dir, event))
		snprintf(encoding->unit, sizeof(encoding->unit), "%.*s",
			 (int)sizeof(encoding->unit) - 1, text);
	if (vec_has(&pmu->scaled, event)) {
		uint64_t scale;

		if (!sysfs_read(text, "%s/events/%s.scale", pmu->dir, event) ||
		    !parse_number(text, 10, &scale))
			return error_system(error, EINVAL, "%s/events/%s.scale is no whole number",
					    pmu->dir, event);
		encoding->scale = scale;
	}
	if (!sysfs_read(text, "%s/events/%s", pmu->dir, event))
		return error_input(error, ENODEV, "%s has gone away", pmu->name);
	return encode_terms(pmu, text, encoding, error);
}

static int encode_terms(const struct pmu *pmu, const char *terms, struct encoding *encoding,
			struct error *error)
{
	char *copy = strdup(terms), *rest = copy;
	bool named = false;
	int ret = 0;

	if (!copy)
		return -ENOMEM;
	while (rest && !ret) {
		char *value = strsep(&rest, ",");
		const char *name = strsep(&value, "=");
		const char *event = value ? NULL : pmu_find_event(pmu, name);

		if (event && named)
			ret = error_input(error, EINVAL,
					  "'%s' names two events; give each its own slashes",
					  terms);
		else if (event)
			ret = encode_name(pmu, event, encoding, error);
		else
			ret = encode_field(pmu, name, value, encoding, error);
		named |= !!event;
	}
	free(copy);
	return ret;
}

int encode_event(const struct pmu *pmu, const char *terms, struct encoding *encoding,
		 struct error *error)
{
	*encoding = (struct encoding){ .cost = 1, .scale = 1 };
	return pmu->like ? encode_terms(pmu->like, terms, encoding, error) : 0;
}
