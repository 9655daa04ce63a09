// SPDX-License-Identifier: GPL-2.0-only
/* The rules about what weakens the figures. */
#include "report/findings/internal.h"

#define ROUGH_PERCENT	30
#define BRIEF_SECONDS	0.2

static const struct rule estimates = {
	"estimates",
	"Record fewer metrics at once with -M, or stop whatever else uses the counters.",
};

static const struct rule brief_estimates = {
	"brief_estimates",
	"Record one group at a time, such as -M dram, or repeat the run with -r.",
};

static const struct rule not_counted = {
	"not_counted",
	"Run bfpmu doctor to see who holds the counters, or record for longer if events are multiplexed.",
};

static const struct rule impossible = {
	"impossible_share",
	"Check the memory's speed and channels, and give the true peak with --dram-peak.",
};

static const struct rule lacking = {
	"lacking_blocks", "Run bfpmu doctor on the card, which says why.",
};

/* Each incident is a rule of its name. The sentence is these words around the blocks and time. */
static const struct {
	const char *before, *between, *after, *remedy;
} incidents[NR_INCIDENT_KINDS] = {
	[DOUBT_LATE_POLLS] = {
		"The driver read ", " too late to rule out a missed wrap",
		"Their figures may be too low.",
		"Something kept interrupts from the driver's CPU. Choose a quieter one in the PMUs' cpumask file.",
	},
	[DOUBT_ACCESS_ERRORS] = {
		"Reading ", " failed", "Counts from then are late or lost.",
		"Look at the kernel's log, and run bfpmu doctor.",
	},
	[DOUBT_INTERFERENCE] = {
		"Something else cleared, stopped or retargeted the counters of ", "",
		"Their figures from then may be wrong.",
		"Stop other users of the counters, such as telemetry that goes through the firmware, and record again.",
	},
	[DOUBT_STRANDED_EVENTS] = {
		"Events of ", " stopped when their CPU went offline", "Counts from then are lost.",
		"Record again, and meanwhile leave the CPUs online.",
	},
	[DOUBT_DEVICE_GONE] = {
		"The RDMA device of ", " was gone", "Its errors are unknown from then on.",
		"Look in the kernel's log for a reset, or for a driver that was reloaded.",
	},
	[DOUBT_STALE] = {
		"The firmware of ", " did not answer",
		"Its errors show later than they happened, or not at all.",
		"Look in the kernel's log for firmware commands that timed out.",
	},
};

/*
 * Name the figures whose events had more than @least of the time and no more than @most, or return
 * NULL. The subject becomes the worst of them, which had *@share.
 */
static const char *counted_between(struct finder *finder, struct subject *subject, double least,
				   double most, double *share)
{
	const struct series *series;
	struct vec names = {};
	const char *text;

	*share = 1;
	vec_for_each(series, &finder->analysis->series) {
		struct figure figure;

		if (series->quiet || series->row->per)
			continue;
		figure = series_result(finder->analysis, series, subject->scope.region).mean.figure;
		/* A figure whose blocks are all missing has another rule. */
		if (figure.counted <= least || figure.counted > most ||
		    (figure.doubts & (BIT(DOUBT_MISSING) | BIT(DOUBT_STILL)) && !figure.counted))
			continue;
		vec_add(&names, series->row->name);
		if (figure.counted < *share) {
			*share = figure.counted;
			subject->series = series;
		}
	}
	text = names.len ? some_of(finder, &names) : NULL;
	vec_free(&names);
	return text;
}

static void judge_brief(struct finder *finder, const struct region *region)
{
	struct subject subject = { { finder->analysis, region } };
	double share;
	const char *names = counted_between(finder, &subject, 0, EXACT, &share);

	if (names)
		say(finder, &brief_estimates, &subject,
		    "The events of %s were multiplexed and had as little as %.0f%% of the time %s. That is too brief for a good estimate.",
		    names, 100 * share, where(finder, &subject.scope));
}

static void find_estimates(struct finder *finder)
{
	const struct analysis *analysis = finder->analysis;
	struct subject subject = { { analysis } };
	const struct region *region;
	const char *names;
	double share;

	names = counted_between(finder, &subject, 0, ROUGH_PERCENT / 100.0, &share);
	if (names)
		say(finder, &estimates, &subject,
		    "The events of %s had counters for as little as %.0f%% of the time %s, so these figures are rough estimates that can miss a burst.",
		    names, 100 * share, where(finder, &subject.scope));
	if (analysis->seconds < BRIEF_SECONDS)
		judge_brief(finder, NULL);
	/* A region that is too short for the interval has a doubt of its own. */
	vec_for_each(region, &analysis->regions)
		if (region->runs && !region->too_short && !said(finder, &brief_estimates, NULL) &&
		    region->seconds.mean * region->seconds.runs < BRIEF_SECONDS)
			judge_brief(finder, region);
	names = counted_between(finder, &subject, -1, 0, &share);
	if (names)
		say(finder, &not_counted, &subject,
		    "There is no figure for %s: an event had no counter %s.", names,
		    where(finder, &subject.scope));
}

static void find_impossible(struct finder *finder)
{
	const struct series *series;

	vec_for_each(series, &finder->analysis->series)
		if (series->whole.mean.figure.doubts & BIT(DOUBT_IMPOSSIBLE))
			say(finder, &impossible, &(struct subject){ { finder->analysis }, series },
			    "%s reached %s, which is impossible. It rests on the %s.",
			    series->row->name, in_unit(finder, series->whole.peak, series),
			    series->row->basis);
}

/* One finding for all the blocks, as a single cause often strikes many. */
static void find_trouble(struct finder *finder, enum doubt kind)
{
	const struct analysis *analysis = finder->analysis;
	bool *steps = xcalloc(analysis->axis.len, sizeof(*steps));
	struct subject subject = { scope_of_steps(analysis, steps) };
	const char *why = NULL, *times = "";
	const struct trouble *trouble;
	struct vec blocks = {};
	uint64_t count = 0;
	double seconds;

	vec_for_each(trouble, &analysis->troubles) {
		/* A recording may have that mark on a PCIe link that is merely unused. */
		if (trouble->kind != kind || (kind == DOUBT_STILL && pmu_is_pcie(trouble->pmu)))
			continue;
		vec_add(&blocks, pmu_label(trouble->pmu));
		scope_flag_spans(&analysis->axis, &trouble->spans, steps, true);
		count += trouble->count;
		why = !why || why == trouble->meaning ? trouble->meaning : "for several reasons";
	}
	subject.block = blocks.len == 1 ? blocks.items[0] : NULL;
	seconds = scope_seconds(&subject.scope);
	if (seconds > analysis->seconds - analysis->axis.step / 2)
		subject.scope = (struct scope){ analysis };
	if (!(BIT(kind) & INCIDENT_STATES))
		times = vec_add_text(&finder->phrases, ", %lu time%s", count, plural(count));

	if (seconds && kind < NR_INCIDENT_KINDS)
		say(finder, &(struct rule){ doubt_kinds[kind].name, incidents[kind].remedy },
		    &subject, "%s%s%s%s %s. %s", incidents[kind].before, some_of(finder, &blocks),
		    incidents[kind].between, times, where(finder, &subject.scope),
		    incidents[kind].after);
	else if (seconds)
		say(finder, &lacking, &subject,
		    "%s did not count %s (%s). The sums lack %s then, so the true traffic may be higher.",
		    some_of(finder, &blocks), where(finder, &subject.scope), why,
		    blocks.len == 1 ? "it" : "them");
	vec_free(&blocks);
	free(steps);
}

void find_doubts(struct finder *finder)
{
	int kind;

	find_estimates(finder);
	find_impossible(finder);
	for (kind = 0; kind < NR_BLOCK_DOUBTS; kind++)
		find_trouble(finder, kind);
}
