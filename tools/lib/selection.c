// SPDX-License-Identifier: GPL-2.0-only
/* Turning the arguments of -M and -e into a report's rows. */
#include <stdlib.h>
#include <string.h>

#include "lib/selection.h"

#define NO_DRIVER	"no BlueField counters found; 'bfpmu doctor' tells why"

/* One that was not asked for by name may be missing from a board without spoiling the rest. */
static void add_metric(struct report *report, const struct metric *metric, bool by_name)
{
	const char *error = report_add_metric(report, metric);

	if (error && (by_name || metric->file))
		die_usage("%s", error);
	if (error && !metric->add_rows)
		warning("leaving out %s:%s", metric->name, strrchr(error, ':') + 1);
}

static void select_metrics(struct report *report, const char *pattern)
{
	const struct metric *metric = metric_find(pattern, NULL), *elsewhere = NULL;
	bool found = false;

	if (metric) {
		add_metric(report, metric, true);
		return;
	}
	vec_for_each(metric, metrics()) {
		if (metric->replaced || !metric_matches(metric, pattern))
			continue;
		if (!metric->on_this_chip) {
			elsewhere = metric;
			continue;
		}
		/* The groups idle and rdma are all or nothing. */
		add_metric(report, metric, metric->add_rows && matches(metric->pmu, pattern));
		found = true;
	}
	if (found)
		return;
	if (!elsewhere)
		die_usage("no metric or group matches '%s'; see 'bfpmu list'", pattern);
	if (!pmus_chip())
		die(NO_DRIVER);
	die_usage("'%s' is for %s, and this is a %s", pattern, elsewhere->compat, pmus_chip());
}

static void select_defaults(struct report *report)
{
	const struct metric *metric;

	if (!pmus_chip())
		warning(NO_DRIVER);
	vec_for_each(metric, metrics())
		if (metric->on_this_chip && !metric->replaced && metric_is_default(metric))
			add_metric(report, metric, false);
}

/* The instances of a block type share a row, and each has a part of it. */
static void add_event(struct report *report, const struct pmu *pmu, const char *terms)
{
	const struct counter *counter = session_counter(&report->session, pmu, terms);
	char *name = format(PMU_PREFIX "%s/%s/", pmu->kind, terms);
	struct row *row, *part;

	vec_for_each(row, &report->rows)
		if (!strcmp(row->name, name))
			break;
	if (row) {
		free(name);
		if (vec_has(row->operands.items[0], counter))
			return;
	} else {
		row = row_new(ROW_EVENT, name, NULL);
		vec_add(&report->rows, row);
	}
	part = row_new(ROW_EVENT, row->name, pmu->port ?: pmu->block);
	row_add_counter(part, 0, counter);
	row_add_counter(row, 0, counter);
	vec_add(&row->parts, part);
}

/* Add the events that match the first term, each with the other terms. Returns whether any do. */
static bool add_matching(struct report *report, const struct pmu *pmu, const char *terms)
{
	const char *rest = terms + strcspn(terms, ","), *event;
	char *pattern = must(strndup(terms, rest - terms));
	bool found = false;

	vec_for_each(event, &pmu->events) {
		char *full;

		if (!matches(pattern, event))
			continue;
		found = true;
		full = format("%s%s", event, rest);
		/* There is no state of all cores together. */
		if (!strcmp(full, "idle_state"))
			add_metric(report, metric_find(full, &(struct metric){}), true);
		else
			add_event(report, pmu, full);
		free(full);
	}
	free(pattern);
	return found;
}

static bool select_qualified(struct report *report, const char *item)
{
	const char *first = strchr(item, '/'), *last = strchrnul(first + 1, '/');
	char *pattern = must(strndup(item, first - item));
	char *terms = must(strndup(first + 1, last - first - 1));
	struct vec chosen = pmus_matching(pattern);
	const struct pmu *pmu;
	bool found = false;

	if (!*terms || !*last || last[1])
		die_usage("'%s' is not of the form pmu/event/", item);
	if (!chosen.len)
		die_usage("no PMU matches '%s'; see 'bfpmu list'", pattern);
	vec_for_each(pmu, &chosen) {
		if (terms[strcspn(terms, ",=")] == '=') {
			add_event(report, pmu, terms);
			found = true;
		} else {
			found |= add_matching(report, pmu, terms);
		}
	}
	return found;
}

static void select_events(struct report *report, const char *item)
{
	const struct pmu *pmu;
	bool found = false;

	if (strchr(item, '/'))
		found = select_qualified(report, item);
	else
		vec_for_each(pmu, pmus())
			found |= add_matching(report, pmu, pmu_matches(pmu, item) ? "*" : item);
	if (!found && metric_find(item, NULL))
		die_usage("'%s' is a metric; use -M", item);
	if (!found)
		die_usage("no event matches '%s'; see 'bfpmu list'", item);
}

/* A sum over only some of the instances says which. */
static void name_blocks(struct row *row)
{
	const struct counter *first = vec_at(row->operands.items[0], 0);
	struct vec instances = pmus_matching(first->pmu->kind);
	const struct row *part;
	char *names = zalloc(1);

	if (row->parts.len > 1 && row->parts.len == instances.len)
		append(&names, "", ALL_BLOCKS);
	else
		vec_for_each(part, &row->parts)
			append(&names, "+", part->block);
	row->block = names;
	if (row->parts.len == 1)
		row->parts.len = 0;
	free(instances.items);
}

void select_rows(struct report *report, const struct vec *metric_patterns,
		 const struct vec *event_patterns)
{
	const char *pattern;
	struct row *row;

	if (!pmus()->len)
		die(NO_DRIVER);
	if (!metric_patterns->len && !event_patterns->len)
		select_defaults(report);
	vec_for_each(pattern, metric_patterns)
		select_metrics(report, pattern);
	vec_for_each(pattern, event_patterns)
		select_events(report, pattern);
	vec_for_each(row, &report->rows)
		if (row->kind == ROW_EVENT)
			name_blocks(row);
	if (!report->rows.len)
		die("this board has nothing of what was asked for; see 'bfpmu list'");
}
