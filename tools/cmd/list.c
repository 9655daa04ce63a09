// SPDX-License-Identifier: GPL-2.0-only
/* bfpmu list: the blocks, metrics and events, and what is known about them. */
#include <stdlib.h>
#include <string.h>

#include "lib/resolve.h"
#include "lib/builtin.h"
#include "lib/jsonfile.h"
#include "cmd/options.h"
#include "output/terminal.h"

#define INDENT	6

struct listing {
	struct vec patterns;
	struct json_object *descriptions;
	const char *heading;	/* still to be printed */
	size_t found;
};

static bool wanted(const struct listing *listing, const char *name)
{
	const char *pattern;

	vec_for_each(pattern, &listing->patterns)
		if (matches(pattern, name))
			return true;
	return false;
}

static bool pmu_wanted(const struct listing *listing, const struct pmu *pmu)
{
	const struct pmu *other;
	const char *pattern;

	vec_for_each(other, pmus())
		vec_for_each(pattern, &listing->patterns)
			if (!strcmp(other->kind, pmu->kind) && pmu_matches(other, pattern))
				return true;
	return false;
}

static void begin_item(struct listing *listing)
{
	if (listing->heading)
		printf("%s%s:\n", listing->found ? "\n" : "", listing->heading);
	listing->heading = NULL;
	listing->found++;
}

static void put_paragraph(const char *label, const char *text)
{
	char *whole;

	if (!text)
		return;
	whole = format("%s%s", label, text);
	text_put_wrapped(stdout, whole, INDENT);
	free(whole);
}

static bool any_matches(const char *patterns, const char *name)
{
	struct vec list = split_list(patterns, ',');
	bool found = false;
	char *pattern;

	vec_for_each(pattern, &list) {
		found |= matches(pattern, name);
		free(pattern);
	}
	free(list.items);
	return found;
}

/* The first entry that fits an event, or its block if that is NULL. */
static void put_description(const struct listing *listing, const struct pmu *pmu,
			    const char *event)
{
	size_t i;

	for (i = 0; i < json_object_array_length(listing->descriptions); i++) {
		struct json_object *entry = json_object_array_get_idx(listing->descriptions, i);
		const char *pattern = jsonfile_text(entry, "EventName");

		if (!event != !pattern || !any_matches(jsonfile_text(entry, "Block"), pmu->kind) ||
		    (event && !any_matches(pattern, event)))
			continue;
		put_paragraph("", jsonfile_text(entry, "BriefDescription"));
		put_paragraph("Caveat: ", jsonfile_text(entry, "Caveat"));
		return;
	}
}

/* The instances of a block type are alike, except that each RDMA port has its own events. */
static bool stands_for_its_kind(const struct pmu *pmu)
{
	const struct pmu *other;

	vec_for_each(other, pmus())
		if (!strcmp(other->kind, pmu->kind))
			break;
	return other == pmu || pmu->port;
}

static void list_block(struct listing *listing, const struct pmu *pmu)
{
	const struct pmu *other;

	begin_item(listing);
	printf("  " PMU_PREFIX "%s_", pmu->kind);
	vec_for_each(other, pmus())
		if (other == pmu || (!pmu->port && !strcmp(other->kind, pmu->kind)))
			printf("%s%s", other == pmu ? "" : ",", strrchr(other->name, '_') + 1);
	printf("  [%zu events", pmu->events.len);
	if (pmu->counters)
		printf(", %u counters of %u bits", pmu->counters, pmu->width);
	if (pmu->clock_hz)
		printf(", %.0f MHz", pmu->clock_hz / 1e6);
	if (pmu->port) {
		fputs(", ", stdout);
		text_put_padded(stdout, pmu->port, 0);
	}
	puts("]");
	put_description(listing, pmu, NULL);
}

static void list_metric(struct listing *listing, const struct metric *metric)
{
	const char *group, *error = pmus_chip() ? bind_metric(metric)->error : NULL;
	char *groups = zalloc(1);

	begin_item(listing);
	printf("  %s  [", metric->name);
	text_put_padded(stdout, *metric->unit ? metric->unit : "no unit", 0);
	if (metric->compat && !pmus_chip()) {
		fputs(", ", stdout);
		text_put_padded(stdout, metric->compat, 0);
	}
	puts(metric_is_default(metric) ? ", default]" : "]");

	put_paragraph("", metric->brief);
	if (!metric->add_rows)
		put_paragraph("Formula: ", metric->formula);
	if (!metric->add_rows && metric->scale != 1)
		printf("%*sScale: %g\n", INDENT, "", metric->scale);
	vec_for_each(group, &metric->groups)
		append(&groups, ", ", group);
	put_paragraph("Groups: ", *groups ? groups : NULL);
	put_paragraph("Confidence: ", metric->confidence);
	put_paragraph("", metric->details);
	put_paragraph("Unavailable: ", error);
	free(groups);
}

/* Without a board, those of every chip. */
static bool is_listed(const struct metric *metric)
{
	return !metric->replaced && (metric->on_this_chip || !pmus_chip());
}

static void list_metrics(struct listing *listing)
{
	const struct metric *metric;
	const char *pattern;

	listing->heading = "Metrics (bfpmu stat -M)";
	vec_for_each(metric, metrics()) {
		vec_for_each(pattern, &listing->patterns) {
			if (is_listed(metric) && metric_matches(metric, pattern)) {
				list_metric(listing, metric);
				break;
			}
		}
	}
}

static char *event_name(const struct pmu *pmu, const char *event)
{
	return format(PMU_PREFIX "%s/%s/", pmu->port ? pmu->block : pmu->kind, event);
}

static void list_events(struct listing *listing, const struct pmu *pmu)
{
	bool all = pmu_wanted(listing, pmu);
	const char *event;

	vec_for_each(event, &pmu->events) {
		char *name = event_name(pmu, event);
		char *numbered = format("%s/%s/", pmu->name, event);

		if (all || wanted(listing, event) || wanted(listing, name) ||
		    wanted(listing, numbered)) {
			begin_item(listing);
			printf("  %s\n", name);
			put_description(listing, pmu, event);
		}
		free(numbered);
		free(name);
	}
}

static void list_names(const char *kind)
{
	const struct metric *metric;
	const struct pmu *pmu;
	const char *event;

	if (!strcmp(kind, "metrics")) {
		vec_for_each(metric, metrics())
			if (is_listed(metric))
				puts(metric->name);
	} else if (!strcmp(kind, "events")) {
		vec_for_each(pmu, pmus())
			if (stands_for_its_kind(pmu))
				vec_for_each(event, &pmu->events)
					puts(event_name(pmu, event));
	} else {
		die_usage("--names takes metrics or events, not '%s'", kind);
	}
}

int cmd_list(const struct options *options)
{
	struct listing listing = { .heading = "Blocks" };
	const struct pmu *pmu;
	char **word;

	if (options->names && options->arguments[0])
		die_usage("--names takes no pattern");
	if (options->names) {
		list_names(options->names);
		return EXIT_SUCCESS;
	}
	listing.descriptions = jsonfile_parse("descriptions.json", builtin_descriptions);
	for (word = options->arguments; *word; word++)
		vec_add(&listing.patterns, strpbrk(*word, "*?[") ? *word : format("*%s*", *word));
	if (!listing.patterns.len)
		vec_add(&listing.patterns, "*");
	if (!pmus_chip())
		warning("no BlueField counters found, so these are the metrics of every chip");

	vec_for_each(pmu, pmus())
		if (stands_for_its_kind(pmu) && pmu_wanted(&listing, pmu))
			list_block(&listing, pmu);
	list_metrics(&listing);
	listing.heading = "Events (bfpmu stat -e)";
	vec_for_each(pmu, pmus())
		if (stands_for_its_kind(pmu))
			list_events(&listing, pmu);
	if (!listing.found)
		die("no block, metric or event matches '%s'", options->arguments[0]);
	return EXIT_SUCCESS;
}
