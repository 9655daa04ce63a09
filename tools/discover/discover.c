// SPDX-License-Identifier: GPL-2.0-only
/*
 * bfpmu discover: running a command until every event has been counted, and judging each.
 *
 * Any two totals have a ratio. So an event is said to track a metric only if it kept to that ratio
 * from one interval to the next, in a run that counted both.
 */
#include <math.h>

#include "discover/internal.h"

#define INTERVAL_NS	(10 * NSEC_PER_MSEC)
#define LINE_BYTES	64
/* To have moved, an event must be off its background by these deviations, this share and more. */
#define MOVED_DEVIATIONS	5
#define MOVED_SHARE		0.01
#define MOVED_COUNTS		100
/* How much of its course a metric must explain, and by how little two metrics count as alike. */
#define TRACKS		0.98
#define ALIKE		0.002
#define LEAST_INTERVALS	3

struct search {
	struct discovery discovery;
	struct measurement measurement;	/* of the present run */
	struct candidate known[MAX_REFERENCES];	/* the references, as if they were events */
	size_t intervals;
};

static void begin_run(struct run *run)
{
	struct search *search = run->arg;
	struct discovery *discovery = &search->discovery;
	struct error error = {};
	size_t i;

	warning("run %zu of %zu", run->begun + 1, discovery->runs);
	measurement_free(&search->measurement);
	if (discovery_measure(discovery, run->begun, &search->measurement, &error))
		run_fail(run, &error);
	search->measurement.incidents.audit_period_ns = NSEC_PER_SEC;
	for (i = 0; i < discovery->references.len; i++)
		search->known[i] = (struct candidate){
			.row = vec_at(&search->measurement.rows, i),
		};
	search->intervals = 0;
}

static void take_background(struct run *run)
{
	struct search *search = run->arg;
	struct candidate *candidate;
	size_t i;

	for (i = 0; i < search->discovery.references.len; i++)
		background_add(&search->known[i].background, run->measurement,
			       search->known[i].row);
	vec_for_each(candidate, &search->discovery.candidates)
		if (candidate->run == run->begun)
			background_add(&candidate->background, run->measurement, candidate->row);
}

static struct figure net_figure(const struct run *run, const struct candidate *candidate,
				enum window window)
{
	struct figure figure = row_evaluate(run->measurement, candidate->row, window);

	figure_take_background(&figure, candidate->row, window, &candidate->background);
	return figure;
}

static void take_interval(struct run *run, bool last)
{
	struct search *search = run->arg;
	size_t i, references = search->discovery.references.len;
	double known[MAX_REFERENCES], net;
	struct candidate *candidate;

	for (i = 0; i < references; i++) {
		known[i] = net_figure(run, &search->known[i], WINDOW_INTERVAL).net_total;
		search->known[i].squares += known[i] * known[i];
	}
	vec_for_each(candidate, &search->discovery.candidates) {
		if (candidate->run != run->begun)
			continue;
		net = net_figure(run, candidate, WINDOW_INTERVAL).net_total;
		candidate->squares += net * net;
		for (i = 0; i < references; i++)
			candidate->products[i] += net * known[i];
	}
	search->intervals++;
}

static void judge_move(const struct run *run, struct candidate *candidate, double least)
{
	struct figure *figure = &candidate->figure;

	*figure = net_figure(run, candidate, WINDOW_TOTAL);
	candidate->is_counted = true;
	candidate->has_moved = fabsl(figure->net_total) > least + figure->seconds *
			       (MOVED_DEVIATIONS * spread_deviation(&candidate->background) +
				MOVED_SHARE * figure->background);
}

/* Of metrics that explain it alike, as all do in a steady program, the simplest ratio is taken. */
static void judge_tracking(const struct search *search, struct candidate *candidate)
{
	const struct reference *reference;
	double best = 0;

	vec_for_each(reference, &search->discovery.references) {
		const struct candidate *known = &search->known[reference_i];
		double lines = known->figure.net_total * unit_bytes(known->row->total_unit) /
			       LINE_BYTES;
		double fit = pow(candidate->products[reference_i], 2) / candidate->squares /
			     known->squares;
		double ratio = candidate->figure.net_total / lines;

		if (!known->has_moved || known->figure.doubts || !(ratio > 0 && fit >= TRACKS) ||
		    fit < best - ALIKE ||
		    (fit < best + ALIKE &&
		     fabs(log(ratio)) > fabs(log(candidate->ratio)) - MOVED_SHARE))
			continue;
		best = fit;
		candidate->tracks = reference;
		candidate->ratio = ratio;
	}
}

static void end_run(struct run *run, int status)
{
	struct search *search = run->arg;
	struct discovery *discovery = &search->discovery;
	struct candidate *candidate;
	size_t i;

	if (status)
		return;
	for (i = 0; i < discovery->references.len; i++)
		judge_move(run, &search->known[i], 0);
	vec_for_each(candidate, &discovery->candidates) {
		if (candidate->run != discovery->whole_runs)
			continue;
		judge_move(run, candidate, MOVED_COUNTS);
		if (candidate->has_moved && !candidate->figure.doubts &&
		    search->intervals >= LEAST_INTERVALS)
			judge_tracking(search, candidate);
	}
	discovery->whole_runs++;
}

int discover_run(const struct choice *choice, const struct run_plan *plan, size_t format,
		 const char *path)
{
	static const struct run_ops ops = {
		.before = begin_run, .background = take_background, .interval = take_interval,
		.end = end_run,
	};
	struct search search = {};
	struct discovery *discovery = &search.discovery;
	struct error error = {};
	struct outfile out;
	struct run run;

	context_open(&discovery->context, choice, false);
	if (outfile_open(&out, path, 0, &error))
		die_error(&error);
	run_init(&run, &ops, &search, plan, &search.measurement);
	discovery_plan(discovery, &choice->events);
	run.plan.interval_ns = INTERVAL_NS;
	run.plan.repeat = discovery->runs;
	warning("%zu event%s will take %zu run%s of the command; Ctrl-C keeps what there is",
		discovery->candidates.len, plural(discovery->candidates.len), discovery->runs,
		plural(discovery->runs));
	run_loop(&run);

	if (discovery->whole_runs) {
		discovery_write(discovery, format, out.file);
		if (outfile_finish(&out, &error))
			run_fail(&run, &error);
	}
	outfile_discard(&out);
	measurement_free(&search.measurement);
	vec_free_items(&discovery->candidates);
	vec_free(&discovery->references);
	context_free(&discovery->context);
	return run_status(&run);
}
