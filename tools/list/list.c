// SPDX-License-Identifier: GPL-2.0-only
/* bfpmu list: the blocks, metrics and events, and what is known about them. */
#include "list/list.h"

#define INDENT	6

struct listing {
	const struct board *board;
	const struct catalogue *catalogue;
	struct descriptions descriptions;
	struct vec patterns;
	const char *heading;	/* still to be printed */
	size_t found;
};

static bool wanted(const struct listing *listing, const char *name)
{
	const char *pattern;

	vec_for_each(pattern, &listing->patterns)
		if (glob_matches(pattern, name))
			return true;
	return false;
}

static bool pmu_wanted(const struct listing *listing, const struct pmu *pmu)
{
	const struct pmu *other;
	const char *pattern;

	vec_for_each(other, &listing->board->listed)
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
	whole = xasprintf("%s%s", label, text);
	terminal_put_wrapped(stdout, whole, INDENT);
	free(whole);
}

/* Of an event, or of its block if that is NULL. */
static void put_description(const struct listing *listing, const struct pmu *pmu,
			    const char *event)
{
	struct description description;

	descriptions_find(&listing->descriptions, pmu, event, &description);
	put_paragraph("", description.brief);
	put_paragraph("Caveat: ", description.caveat);
}

/* The instances of a type are alike, so the first stands for all. RDMA ports may each differ. */
static bool stands_for_its_kind(const struct listing *listing, const struct pmu *pmu)
{
	const struct pmu *other;

	vec_for_each(other, &listing->board->pmus)
		if (!strcmp(other->kind, pmu->kind))
			break;
	return other == pmu || pmu->port;
}

/* Why a block cannot be counted, as far as is known without touching it; or NULL. */
static const char *why_missing(const struct pmu *pmu)
{
	if (pmu->entry && !strcmp(pmu->entry->status, "closed"))
		return PMU_CLOSED;
	return pmu->absence;
}

static void put_block_note(const char *label, const struct pmu *pmu, const char *note)
{
	char *text = note ? xasprintf("%s: %s", pmu->block, note) : NULL;

	put_paragraph(label, text);
	free(text);
}

static void put_instances(const struct listing *listing, const char *kind)
{
	const struct pmu *pmu;

	vec_for_each(pmu, &listing->board->listed) {
		if (strcmp(pmu->kind, kind))
			continue;
		put_block_note("", pmu, pmu_link(listing->board, pmu).note);
		put_block_note("Missing: ", pmu, why_missing(pmu));
	}
}

/* A type that has no PMU is listed once, for the first of its stand-ins. */
static void list_missing_types(struct listing *listing)
{
	const struct pmu *pmu, *first;

	vec_for_each(pmu, &listing->board->stand_ins) {
		vec_for_each(first, &listing->board->stand_ins)
			if (!strcmp(first->kind, pmu->kind))
				break;
		if (pmu->like || first != pmu || !pmu_wanted(listing, pmu))
			continue;
		begin_item(listing);
		printf("  " PMU_PREFIX "%s  [no PMU]\n", pmu->kind);
		put_description(listing, pmu, NULL);
		put_instances(listing, pmu->kind);
	}
}

static void list_block(struct listing *listing, const struct pmu *pmu)
{
	const struct pmu *other;

	begin_item(listing);
	printf("  " PMU_PREFIX "%s_", pmu->kind);
	vec_for_each(other, &listing->board->pmus)
		if (other == pmu || (!pmu->port && !strcmp(other->kind, pmu->kind)))
			printf("%s%s", other == pmu ? "" : ",", strrchr(other->name, '_') + 1);
	printf("  [%zu events", pmu->events.len);
	if (pmu->counters)
		printf(", %u counters of %u bits", pmu->counters, pmu->width);
	if (pmu->clock_hz)
		printf(", %.0f MHz", pmu->clock_hz / 1e6);
	if (pmu->port) {
		fputs(", ", stdout);
		terminal_put_padded(stdout, pmu->port, 0);
	}
	puts("]");
	put_description(listing, pmu, NULL);
	put_instances(listing, pmu->kind);
}

static void put_missing(const struct listing *listing, const struct binding *binding)
{
	const struct source *source;
	const struct pmu *pmu;

	vec_for_each(pmu, &listing->board->listed) {
		vec_for_each(source, &binding->sources)
			if (vec_has(&source->pmus, pmu))
				break;
		if (source)
			put_block_note("Missing: ", pmu, why_missing(pmu));
	}
}

static void put_unavailable(const struct listing *listing, const struct metric *metric)
{
	struct binding binding = {};
	struct error error = {};
	int ret;

	ret = resolve_with_stand_ins(listing->catalogue, metric, &binding, &error);
	if (ret == -EUNRESOLVED)
		put_paragraph("Unavailable: ", error.message);
	else if (ret)
		die_error(&error);
	else
		put_missing(listing, &binding);
	error_clear(&error);
	binding_free(&binding);
}

static void list_metric(struct listing *listing, const struct metric *metric)
{
	char *groups = vec_join(&metric->groups, ", ");

	begin_item(listing);
	fputs("  ", stdout);
	terminal_put_padded(stdout, metric->name, 0);
	fputs("  [", stdout);
	terminal_put_padded(stdout, *metric->unit ? metric->unit : "no unit", 0);
	if (metric->compat && !listing->board->chip) {
		fputs(", ", stdout);
		terminal_put_padded(stdout, metric->compat, 0);
	}
	puts(metric_is_default(metric) ? ", default]" : "]");

	put_paragraph("", metric->brief);
	if (metric->kind == METRIC_FORMULA)
		put_paragraph("Formula: ", metric->formula);
	if (metric->kind == METRIC_FORMULA && metric->scale != 1)
		printf("%*sScale: %g\n", INDENT, "", metric->scale);
	put_paragraph("Groups: ", *groups ? groups : NULL);
	put_paragraph("Confidence: ", metric->confidence);
	put_paragraph("", metric->details);
	if (listing->board->chip || metric->problem)
		put_unavailable(listing, metric);
	free(groups);
}

/* Without a board there is no chip to choose by, so the metrics of every chip are listed. */
static bool is_listed(const struct listing *listing, const struct metric *metric)
{
	return !metric->replaced && (metric->on_this_chip || !listing->board->chip);
}

static void list_metrics(struct listing *listing)
{
	const struct metric *metric;
	const char *pattern;

	listing->heading = "Metrics (bfpmu stat -M)";
	vec_for_each(metric, &listing->catalogue->metrics) {
		vec_for_each(pattern, &listing->patterns) {
			if (is_listed(listing, metric) && metric_matches(metric, pattern)) {
				list_metric(listing, metric);
				break;
			}
		}
	}
}

static char *event_name(const struct pmu *pmu, const char *event)
{
	return xasprintf(PMU_PREFIX "%s/%s/", pmu->port ? pmu->block : pmu->kind, event);
}

static void list_events(struct listing *listing, const struct pmu *pmu)
{
	bool all = pmu_wanted(listing, pmu);
	const char *event;

	vec_for_each(event, &pmu->events) {
		char *name = event_name(pmu, event);
		char *numbered = xasprintf("%s/%s/", pmu->name, event);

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

static void list_event_names(const struct pmu *pmu)
{
	const char *event;

	vec_for_each(event, &pmu->events) {
		char *name = event_name(pmu, event);

		puts(name);
		free(name);
	}
}

void list_names(const struct choice *choice, bool metrics)
{
	struct context context = {};
	struct listing listing = { &context.board, &context.catalogue };
	const struct metric *metric;
	const struct pmu *pmu;

	context_open(&context, choice, false);
	vec_for_each(metric, &context.catalogue.metrics)
		if (metrics && is_listed(&listing, metric) && !metric->problem)
			puts(metric->name);
	vec_for_each(pmu, &context.board.pmus)
		if (!metrics && stands_for_its_kind(&listing, pmu))
			list_event_names(pmu);
	context_free(&context);
}

static void list_matches(struct listing *listing)
{
	const struct pmu *pmu;

	listing->heading = "Blocks";
	vec_for_each(pmu, &listing->board->pmus)
		if (stands_for_its_kind(listing, pmu) && pmu_wanted(listing, pmu))
			list_block(listing, pmu);
	list_missing_types(listing);
	list_metrics(listing);
	listing->heading = "Events (bfpmu stat -e)";
	vec_for_each(pmu, &listing->board->pmus)
		if (stands_for_its_kind(listing, pmu))
			list_events(listing, pmu);
}

/* A word that is not a glob matches any name that contains it. */
static void add_pattern(struct listing *listing, const char *word)
{
	vec_add_text(&listing->patterns, strpbrk(word, "*?[") ? "%s" : "*%s*", word);
}

void list_describe(const struct choice *choice, char **words)
{
	struct context context = {};
	struct listing listing = { &context.board, &context.catalogue };
	struct error error = {};
	char **word;

	context_open(&context, choice, false);
	if (board_read_clocks(&context.board, &error) ||
	    descriptions_init(&listing.descriptions, &error))
		die_error(&error);
	for (word = words; *word; word++)
		add_pattern(&listing, *word);
	if (!listing.patterns.len)
		add_pattern(&listing, "*");
	if (!listing.board->chip)
		warning("no BlueField counters found, so these are the metrics of every chip");
	list_matches(&listing);
	vec_free_items(&listing.patterns);
	descriptions_free(&listing.descriptions);
	context_free(&context);
	if (!listing.found)
		die("no block, metric or event matches '%s'", words[0]);
}
