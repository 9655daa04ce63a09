// SPDX-License-Identifier: GPL-2.0-only
/* Turning an event's terms into the config words of perf_event_attr. */
#include <math.h>

#include "metric/metric.h"

struct field {
	unsigned int word;
	uint64_t mask;
};

static const char *const word_names[] = { "config", "config1", "config2" };

/* Whether @name is that of a whole word, which perf takes as a field of any PMU. */
static bool find_word(const char *name, size_t len, struct field *field)
{
	for (field->word = 0; field->word < ARRAY_SIZE(word_names); field->word++)
		if (strlen(word_names[field->word]) == len &&
		    !strncmp(word_names[field->word], name, len))
			return true;
	return false;
}

/* A format file reads "config:0-7", "config1:9" or "config:0-7,32-35". */
static bool parse_format(char *text, struct field *field)
{
	char *end = strchr(text, ':');
	unsigned long low, high;

	if (!end || !find_word(text, end - text, field))
		return false;
	do {
		low = strtoul(end + 1, &end, 10);
		high = *end == '-' ? strtoul(end + 1, &end, 10) : low;
		if (high > 63 || high < low)
			return false;
		field->mask |= UINT64_MAX >> (63 - (high - low)) << low;
	} while (*end == ',');
	return !*end;
}

/* @what is the word for @name in a message. */
static int read_field(const struct pmu *pmu, const char *name, const char *what,
		      struct field *field, struct error *error)
{
	char text[SYSFS_TEXT_SIZE];

	if (pmu_file(pmu, text, "format/%s", name)) {
		if (parse_format(text, field))
			return 0;
		return error_system(error, EINVAL, "%s/format/%s: cannot understand '%s'",
				    pmu->dir, name, text);
	}
	/* In ours a whole word could set "chain", which must be known to plan the groups. */
	if (pmu->origin == PMU_OURS || !find_word(name, strlen(name), field))
		return error_input(error, ENOENT, "%s has no %s '%s'", pmu->device, what, name);
	field->mask = UINT64_MAX;
	return 0;
}

/* Spread the bits of @value over those of the mask, from the lowest up. */
static uint64_t deposit(uint64_t value, uint64_t mask)
{
	uint64_t bits = 0;

	for (; mask; mask &= mask - 1, value >>= 1)
		if (value & 1)
			bits |= mask & -mask;
	return bits;
}

/* @text is NULL for a term without a value, which stands for 1. */
static int encode_field(const struct pmu *pmu, const char *name, const char *text,
			struct encoding *encoding, struct error *error)
{
	struct field field = {};
	uint64_t value = 1, max;
	char flag[64];
	int ret;

	ret = read_field(pmu, name, text ? "field" : "event", &field, error);
	if (ret)
		return ret;
	/* An event's file has "field=?" where the user may give a value, so there is none yet. */
	if (text && !strcmp(text, "?"))
		return 0;
	/* As in perf, a leading 0 does not mean octal. */
	if (text && !parse_number(text, strncasecmp(text, "0x", 2) ? 10 : 16, &value))
		return error_input(error, EINVAL, "%s=%s: not a number", name, text);
	max = UINT64_MAX >> (64 - __builtin_popcountll(field.mask));
	if (value > max)
		return error_input(error, ERANGE, "%s=%s: the most that fits is %lu", name, text,
				   max);

	encoding->config[field.word] &= ~field.mask;
	encoding->config[field.word] |= deposit(value, field.mask);
	if (pmu->origin != PMU_OURS)
		return 0;
	if (!strcmp(name, "chain"))
		encoding->cost = value ? 2 : 1;

	/*
	 * A field that is left out is 0, so the idle PMU needs the flag "bycore" to tell "core=0"
	 * from "every core". Set such a flag for the user whenever its field is given.
	 */
	snprintf(flag, sizeof(flag), "by%s", name);
	if (strncmp(name, "by", 2) && pmu_has_field(pmu, flag))
		return encode_field(pmu, flag, NULL, encoding, error);
	return 0;
}

/* A named event's file holds the fields that it stands for. */
static int encode_name(const struct pmu *pmu, const char *event, struct encoding *encoding,
		       struct error *error)
{
	char text[SYSFS_TEXT_SIZE], *rest = text;
	int ret = 0;

	encoding->snapshot = pmu_file(pmu, text, "events/%s.snapshot", event);
	if (pmu_file(pmu, text, "events/%s.unit", event))
		snprintf(encoding->unit, sizeof(encoding->unit), "%.*s",
			 (int)sizeof(encoding->unit) - 1, text);
	if (vec_has(&pmu->scaled, event)) {
		encoding->scale = pmu_file(pmu, text, "events/%s.scale", event) ? atof(text) : 0;
		if (!(encoding->scale > 0 && isfinite(encoding->scale)))
			return error_system(error, EINVAL,
					    "%s/events/%s.scale is no positive number", pmu->dir,
					    event);
	}
	if (!pmu_file(pmu, text, "events/%s", event))
		return error_input(error, ENODEV, "%s has gone away", pmu->name);
	while (rest && !ret) {
		char *value = strsep(&rest, ",");
		const char *name = strsep(&value, "=");

		ret = encode_field(pmu, name, value, encoding, error);
	}
	return ret;
}

static int encode_terms(const struct pmu *pmu, const char *terms, struct encoding *encoding,
			struct error *error)
{
	char *copy = xstrdup(terms), *rest = copy;
	bool named = false;
	int ret = 0;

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

/* perf has no part in an interface's statistics, so the config is only the index of one. */
static int encode_statistic(const struct pmu *pmu, const char *name, struct encoding *encoding,
			    struct error *error)
{
	const char *event;

	vec_for_each(event, &pmu->like->events) {
		if (!strcasecmp(event, name)) {
			encoding->config[0] = event_i;
			return 0;
		}
	}
	return error_input(error, ENOENT, "%s has no statistic '%s'", pmu->device, name);
}

int encode_event(const struct pmu *pmu, const char *terms, struct encoding *encoding,
		 struct error *error)
{
	*encoding = (struct encoding){ .cost = 1, .scale = 1 };
	if (pmu_is_netdev(pmu))
		return encode_statistic(pmu, terms, encoding, error);
	return pmu->like ? encode_terms(pmu->like, terms, encoding, error) : 0;
}
