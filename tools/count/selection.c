// SPDX-License-Identifier: GPL-2.0-only
/* Finding the metrics and events that the arguments of -M and -e stand for. */
#include "count/internal.h"

#define NO_DRIVER	"no BlueField counters found; 'bfpmu doctor' tells why"
#define NOTHING		"this board has nothing of what was asked for; see 'bfpmu list'"

struct selector {
	struct measurement *measurement;
	struct vec *warnings;
	struct error *error;
	bool found;		/* an event for the current argument of -e */
};

/* Turn the error into a warning, and return 0 to go on. */
static int leave_out(struct selector *selector, const char *what)
{
	const char *last = vec_at(selector->warnings, selector->warnings->len - 1);

	if (!last || strcmp(last, selector->error->message))
		vec_add_text(selector->warnings, "%s%s", what, selector->error->message);
	error_clear(selector->error);
	return 0;
}

/* @ret says that the machine lacks something. A patient measurement waits for that to come. */
static int lacking(struct selector *selector, int ret)
{
	return selector->measurement->patient ? leave_out(selector, "") : ret;
}

/* Whether a metric that cannot be resolved is at fault itself, so that waiting will not help. */
static bool is_faulty(const struct selector *selector, const struct metric *metric)
{
	struct binding binding = {};
	struct error error = {};
	bool faulty = resolve_metric(selector->measurement->catalogue, metric, &binding, &error) &&
		      !binding.may_come;

	binding_free(&binding);
	error_clear(&error);
	return faulty;
}

/* A metric that cannot be computed here should cost only itself, unless it is @required. */
static int add_metric(struct selector *selector, const struct metric *metric, bool required)
{
	struct error *error = selector->error;
	int ret;

	ret = add_metric_rows(selector->measurement, metric, error);
	if (ret != -EUNRESOLVED)
		return ret;
	if (required)
		return !metric->builtin && is_faulty(selector, metric) ?
		       ret : lacking(selector, ret);
	if (!metric->builtin)
		return leave_out(selector, "leaving out ");

	/* Many machines lack what an optional metric needs, so that is not worth a warning. */
	if (!metric_is_optional(metric)) {
		const char *cause = strrchr(error->message, ':') + 1;

		vec_add_text(selector->warnings, "leaving out %s:%s", metric->name, cause);
	}
	error_clear(error);
	return 0;
}

/* A group that gives no row at all must not pass in silence, so tell why @metric gave none. */
static int explain_absence(struct selector *selector, const struct metric *metric)
{
	int ret = add_metric_rows(selector->measurement, metric, selector->error);

	return ret == -EUNRESOLVED ? leave_out(selector, "leaving out ") : ret;
}

/* Nobody is known to have touched a prnf block, which might hang the chip, so '*' must not. */
static bool is_asked_for(const struct metric *metric, const char *pattern)
{
	return metric_matches(metric, pattern) &&
	       (!metric->builtin || !glob_matches("*prnf", metric->pmu ?: "") ||
		glob_matches("pcie*", pattern));
}

static int select_metrics(struct selector *selector, const char *pattern)
{
	const struct catalogue *catalogue = selector->measurement->catalogue;
	const struct metric *metric = catalogue_find(catalogue, pattern), *elsewhere = NULL;
	const struct metric *first = NULL;
	const char *chip = catalogue->board->chip;
	bool any = false, required;
	int ret;

	if (metric)
		return add_metric(selector, metric, true);
	vec_for_each(metric, &catalogue->metrics) {
		if (metric->replaced || !is_asked_for(metric, pattern))
			continue;
		if (!metric->on_this_chip) {
			elsewhere = metric;
			continue;
		}
		/* Whoever asks for the group idle or rdma must hear that its module is missing. */
		required = metric->kind != METRIC_FORMULA && glob_matches(metric->pmu, pattern);
		ret = add_metric(selector, metric, required);
		if (ret)
			return ret;
		first = first ?: metric;
		any |= required || !metric_is_optional(metric) ||
		       vec_has(&selector->measurement->metrics, metric);
	}
	if (first)
		return any ? 0 : explain_absence(selector, first);
	if (!elsewhere && (strchr(pattern, '/') || glob_matches("*.json", pattern)))
		return error_input(selector->error, ENOENT,
				   "no metric or group matches '%s'; a file of metrics is given with --metrics",
				   pattern);
	if (!elsewhere)
		return error_input(selector->error, ENOENT,
				   "no metric or group matches '%s'; see 'bfpmu list'", pattern);
	if (!chip)
		return lacking(selector, error_system(selector->error, ENODEV, NO_DRIVER));
	return error_input(selector->error, ENODEV, "'%s' is for %s, and this is a %s", pattern,
			   elsewhere->compat, chip);
}

/* Reading the drops takes firmware commands, so only the service has them by default. */
static int select_defaults(struct selector *selector)
{
	const struct catalogue *catalogue = selector->measurement->catalogue;
	const struct metric *metric;
	int ret;

	if (!catalogue->board->chip)
		vec_add_text(selector->warnings, NO_DRIVER);
	vec_for_each(metric, &catalogue->metrics) {
		bool wanted = metric_is_default(metric) ||
			      (selector->measurement->patient && metric_matches(metric, "drops"));

		if (!metric->on_this_chip || metric->replaced || !wanted)
			continue;
		ret = add_metric(selector, metric, false);
		if (ret)
			return ret;
	}
	return 0;
}

static int add_event(struct selector *selector, const struct pmu *pmu, const char *terms)
{
	struct measurement *measurement = selector->measurement;

	selector->found = true;
	/* States cannot be summed over the cores, so show each core's, as the metric does. */
	if (!strcmp(terms, "idle_state"))
		return add_metric(selector, catalogue_find_builtin(measurement->catalogue, terms),
				  true);
	return add_event_row(measurement, pmu, terms, selector->error);
}

/* Whether @event is one in bytes, and the glob also matches the plain event behind it. */
static bool is_repeat(const struct pmu *pmu, const char *event, const char *pattern)
{
	char own[SYSFS_TEXT_SIZE], text[SYSFS_TEXT_SIZE];
	const char *other;

	if (!vec_has(&pmu->scaled, event) || !pmu_file(pmu, own, "events/%s", event))
		return false;
	vec_for_each(other, &pmu->events)
		if (!vec_has(&pmu->scaled, other) && glob_matches(pattern, other) &&
		    pmu_file(pmu, text, "events/%s", other) && !strcmp(text, own))
			return true;
	return false;
}

/* The first of @terms is a glob. Add the events that it matches, each with the other terms. */
static int add_matching(struct selector *selector, const struct pmu *pmu, const char *terms)
{
	const char *rest = strchrnul(terms, ',');
	char *full, *pattern = xstrndup(terms, rest - terms);
	int ret = 0;
	size_t i;

	for (i = 0; !ret && pmu->like && i < pmu->like->events.len; i++) {
		const char *event = pmu->like->events.items[i];

		if (!glob_matches(pattern, event) || is_repeat(pmu->like, event, pattern))
			continue;
		full = xasprintf("%s%s", event, rest);
		ret = add_event(selector, pmu, full);
		free(full);
	}
	free(pattern);
	return ret;
}

static int select_on_pmus(struct selector *selector, const char *pattern, const char *terms)
{
	const struct board *board = selector->measurement->board;
	/* As in "event=0x57": the first term sets a field, and names no event. */
	bool raw = terms[strcspn(terms, ",=")] == '=';
	const struct pmu *pmu;
	struct vec pmus = {};
	int ret = 0;

	pmus_match(&board->listed, pattern, &pmus);
	if (!pmus.len)
		board_find_foreign(board, pattern, &pmus);
	if (!pmus.len)
		ret = error_input(selector->error, ENODEV, "no PMU matches '%s'; see 'bfpmu list'",
				  pattern);
	vec_for_each(pmu, &pmus) {
		if (ret)
			break;
		/* The events of a type that is wholly left out are unknown, so no glob expands. */
		if (raw || !pmu->like)
			ret = add_event(selector, pmu, terms);
		else
			ret = add_matching(selector, pmu, terms);
	}
	vec_free(&pmus);
	return ret;
}

/* "pmu/terms/" */
static int select_qualified(struct selector *selector, const char *item)
{
	char *copy = xstrdup(item), *rest = copy;
	const char *pattern, *terms;
	int ret;

	pattern = strsep(&rest, "/");
	terms = strsep(&rest, "/");
	if (!*terms || !rest || *rest)
		ret = error_input(selector->error, EINVAL, "'%s' is not of the form pmu/event/",
				  item);
	else
		ret = select_on_pmus(selector, pattern, terms);
	free(copy);
	return ret;
}

/* Without slashes: a PMU, which stands for all its events, or an event of any PMU. */
static int select_bare(struct selector *selector, const char *item)
{
	const struct pmu *pmu;
	int ret;

	vec_for_each(pmu, &selector->measurement->board->listed) {
		if (!pmu->like && pmu_matches(pmu, item))
			ret = add_event(selector, pmu, "*");
		else
			ret = add_matching(selector, pmu, pmu_matches(pmu, item) ? "*" : item);
		if (ret)
			return ret;
	}
	return 0;
}

static int select_events(struct selector *selector, const char *item)
{
	const struct pmu *pmu;
	int ret;

	selector->found = false;
	ret = strchr(item, '/') ? select_qualified(selector, item) : select_bare(selector, item);
	if (ret || selector->found)
		return ret;
	if (catalogue_find(selector->measurement->catalogue, item))
		return error_input(selector->error, EINVAL, "'%s' is a metric; use -M", item);
	vec_for_each(pmu, &selector->measurement->board->stand_ins)
		if (!pmu->like && !strchr(item, '/'))
			return error_input(selector->error, ENOENT,
					   "no event matches '%s', unless on %s, which is missing: %s",
					   item, pmu->block, pmu->absence);
	return error_input(selector->error, ENOENT, "no event matches '%s'; see 'bfpmu list'",
			   item);
}

int select_rows(struct measurement *measurement, const struct vec *metric_patterns,
		const struct vec *event_patterns, struct vec *warnings, struct error *error)
{
	struct selector selector = { measurement, warnings, error };
	bool has_driver = measurement->board->pmus.len;
	int ret = 0;
	size_t i;

	measurement->session.partial = true;
	if (!metric_patterns->len && !event_patterns->len)
		ret = has_driver ? select_defaults(&selector) : 0;
	for (i = 0; !ret && i < metric_patterns->len; i++)
		ret = select_metrics(&selector, metric_patterns->items[i]);
	for (i = 0; !ret && i < event_patterns->len; i++) {
		ret = select_events(&selector, event_patterns->items[i]);
		if (ret == -EUNRESOLVED || event_may_come(event_patterns->items[i], ret))
			ret = lacking(&selector, ret);
	}
	/* The cores and the network need no module of ours, but most of what is asked for does. */
	if (ret && !has_driver && error->bad_input)
		return error_input(error, -ret, "%s (and " NO_DRIVER ")", error->message);
	if (ret)
		return ret;
	if (!measurement->rows.len)
		return lacking(&selector, error_system(error, ENODEV, "%s",
						       has_driver ? NOTHING : NO_DRIVER));
	finish_event_rows(measurement);
	rows_set_units(&measurement->rows);
	return 0;
}
