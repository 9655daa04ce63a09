// SPDX-License-Identifier: GPL-2.0-only
/* Sharing the events out among runs, so that none is multiplexed. */
#include <sys/param.h>
#include <unistd.h>

#include "discover/internal.h"

#define PROBE_US	1000

static const struct reference references[MAX_REFERENCES] = {
	{ "dram_read_bw", "64 bytes read from DRAM" },
	{ "dram_write_bw", "64 bytes written to DRAM" },
	{ "llc_read_bw", "64 bytes read from the last-level cache" },
	{ "llc_write_bw", "64 bytes written to the last-level cache" },
};

static const struct pmu *pmu_of(const struct candidate *candidate)
{
	return row_first_counter(candidate->source)->pmu;
}

static int add_references(const struct discovery *discovery, struct measurement *measurement,
			  struct error *error)
{
	const struct reference *reference;
	int ret = 0;

	measurement_init(measurement, &discovery->context.catalogue);
	measurement->session.partial = true;
	vec_for_each(reference, &discovery->references)
		ret = ret ?: add_metric_rows(measurement, catalogue_find(measurement->catalogue,
									 reference->metric), error);
	return ret;
}

static int add_candidate(struct measurement *measurement, struct candidate *candidate,
			 struct error *error)
{
	const struct row *source = candidate->source;
	struct row *row = rows_add(&measurement->rows, ROW_EVENT, source->name, source->block);
	const struct counter *counter;
	int ret = 0;

	vec_for_each(counter, source->operands.items[0])
		ret = ret ?: row_add_event(row, 0, &measurement->session, counter->pmu,
					   counter->name, error);
	candidate->row = row;
	return ret;
}

int discovery_measure(struct discovery *discovery, size_t run, struct measurement *measurement,
		      struct error *error)
{
	int ret = add_references(discovery, measurement, error);
	struct candidate *candidate;

	vec_for_each(candidate, &discovery->candidates)
		if (candidate->run == run)
			ret = ret ?: add_candidate(measurement, candidate, error);
	if (ret)
		return ret;
	rows_set_units(&measurement->rows);
	return measurement_start(measurement, error);
}

static unsigned int cost_on(const struct session *session, const struct pmu *pmu)
{
	const struct counter *counter;
	unsigned int cost = 0;

	vec_for_each(counter, &session->counters)
		cost += counter->pmu == pmu ? counter->encoding.cost : 0;
	return cost;
}

/* A reference is left out if it would leave a block less than half of its counters. */
static void choose_references(struct discovery *discovery)
{
	const struct reference *reference;
	const struct counter *counter;

	for (reference = references; reference < references + MAX_REFERENCES; reference++) {
		struct measurement trial;
		struct error error = {};
		bool fits;

		if (!catalogue_find(&discovery->context.catalogue, reference->metric))
			continue;
		vec_add(&discovery->references, reference);
		fits = !add_references(discovery, &trial, &error);
		vec_for_each(counter, &trial.session.counters)
			fits &= counter->pmu->absence ||
				2 * cost_on(&trial.session, counter->pmu) <= counter->pmu->counters;
		discovery->references.len -= !fits;
		measurement_free(&trial);
		error_clear(&error);
	}
}

/*
 * Try the references with the first @count of @kin. Returns how many counters those took beyond the
 * references' own, or 0 if they were not all counted at once.
 */
static unsigned int try_together(struct discovery *discovery, const struct vec *kin, size_t count)
{
	const struct pmu *pmu = pmu_of(kin->items[0]);
	unsigned int references_cost, cost;
	struct measurement trial;
	const struct group *group;
	struct error error = {};
	int ret = add_references(discovery, &trial, &error);
	bool fit;

	references_cost = cost_on(&trial.session, pmu);
	while (count--)
		ret = add_candidate(&trial, kin->items[count], &error) ?: ret;
	cost = cost_on(&trial.session, pmu);
	fit = !pmu->counters || cost <= pmu->counters;
	if (ret || (fit && (measurement_start(&trial, &error) || usleep(PROBE_US) ||
			    session_read(&trial.session, &error))))
		die_error(&error);
	vec_for_each(group, &trial.session.groups)
		if (!group->closed && !strcmp(group->pmu->kind, pmu->kind))
			fit &= group_counted(group, WINDOW_INTERVAL) == 1;
	measurement_free(&trial);
	return fit ? MAX(cost - references_cost, 1) : 0;
}

static __noreturn void die_of_holders(const struct pmu *pmu)
{
	struct holders holders = {};

	holders_find(pmu, &holders);
	if (holders.advice)
		warning("%s", holders.advice);
	die("%s has no counter to spare%s%s; stop whatever uses them, or name other blocks with -e",
	    pmu->name, holders.who ? ", as they are held by " : "", holders.who ?: "");
}

/* Others may be counting, so how many fit at once is found by trying. */
static void share_out(struct discovery *discovery, const struct vec *kin)
{
	const struct pmu *pmu = pmu_of(kin->items[0]);
	size_t run = 0, count = MIN(kin->len, pmu->counters ?: GROUP_MAX_COUNTERS);
	unsigned int room = 0, used = 0;
	struct candidate *candidate;

	while (count && !room)
		room = try_together(discovery, kin, count--);
	if (!room)
		die_of_holders(pmu);
	vec_for_each(candidate, kin) {
		unsigned int cost = row_first_counter(candidate->source)->encoding.cost;

		/* What was tried fits, even if some of it shares the references' counters. */
		if (used + cost > room && candidate_i > count) {
			run++;
			used = 0;
		}
		used += cost;
		candidate->run = run;
	}
	discovery->runs = MAX(discovery->runs, run + 1);
}

/* Those that the default metrics use. Nobody is known to have touched most of the others. */
static void list_default_blocks(const struct catalogue *catalogue, struct vec *patterns)
{
	const struct metric *metric;

	vec_for_each(metric, &catalogue->metrics)
		if (metric->on_this_chip && metric_is_default(metric) &&
		    !metric_is_optional(metric) &&
		    board_find(catalogue->board, metric->pmu))
			vec_add(patterns, metric->pmu);
}

static void add_candidates(struct discovery *discovery, const struct vec *patterns)
{
	struct measurement *all = &discovery->context.measurement;
	struct vec defaults = {}, warnings = {};
	struct candidate *candidate;
	struct error error = {};
	const struct row *row;

	list_default_blocks(all->catalogue, &defaults);
	if (select_rows(all, &(struct vec){}, patterns->len ? patterns : &defaults, &warnings,
			&error))
		die_error(&error);
	show_warnings(&warnings);
	vec_free(&defaults);
	vec_for_each(row, &all->rows) {
		if (row->kind != ROW_EVENT)
			continue;
		candidate = vec_add_new(&discovery->candidates, sizeof(*candidate));
		*candidate = (struct candidate){ row, SIZE_MAX };
	}
	if (!discovery->candidates.len)
		die("there are no events to count; 'bfpmu doctor' tells why");
}

void discovery_plan(struct discovery *discovery, const struct vec *patterns)
{
	const struct candidate *first, *other;
	struct vec kin = {};

	add_candidates(discovery, patterns);
	choose_references(discovery);
	vec_for_each(first, &discovery->candidates) {
		if (first->run != SIZE_MAX)
			continue;
		vec_for_each(other, &discovery->candidates)
			if (!strcmp(pmu_of(other)->kind, pmu_of(first)->kind))
				vec_add(&kin, other);
		share_out(discovery, &kin);
		vec_free(&kin);
	}
}
