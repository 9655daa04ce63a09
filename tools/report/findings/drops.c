// SPDX-License-Identifier: GPL-2.0-only
/*
 * The rules about why a port drops packets.
 *
 * A packet needs room in the port's own buffer, then credit on PCIe, and then a buffer that the
 * cores have posted. A stall of PCIe fills the port's buffer too, so the path to memory gets the
 * blame only for the times without one.
 */
#include <math.h>

#include "report/findings/internal.h"

#define STALLED_PERCENT		30
/* The firmware gives a stall as a share of the last second. */
#define STALL_LAG_SECONDS	1
/* A lower share may still be one brief, total stall. */
#define BRIEF_STALL_PERCENT	5
/* A few pauses are routine with flow control. */
#define LEAST_ALARMS		10

#define NO_MEMORY	" Record -M summary,drops to see what DRAM and the cache did then."

static const struct rule cores_behind = {
	"drops_cores_behind",
	"Give the receive queues more buffers (ethtool -G) or more cores, or make the work for each packet cheaper.",
};

static const struct rule memory_behind = {
	"drops_memory_behind",
	"If DRAM was busy or the hit rate fell, keep fewer buffers in flight so that they stay in the cache, and move other memory traffic away. Otherwise look at the host, whose memory the port also writes to.",
};

static const struct rule pcie_stalled = {
	"drops_pcie_stalled",
	"Check the link's speed and width with lspci -vv, and what else uses it. Whoever is at its other end may be slow to accept data.",
};

static const char *const levels[] = { "outbound_pci_stalled_wr", "outbound_pci_stalled_rd", NULL };

struct evidence {
	const char *metric, *words;
};

/* The steps in which any of some counters of a port moved, and words for those that did. */
struct trace {
	bool *steps;
	const struct series *first;
	struct vec phrases;
	double total;
};

/* Follow one more counter, but not in the steps of @except. */
static void follow(struct finder *finder, struct trace *trace, const struct series *series,
		   const char *words, const bool *except)
{
	const struct analysis *analysis = finder->analysis;
	double total = 0;
	size_t step;

	for (step = 0; series && step < analysis->axis.len; step++) {
		const struct point *point = &series->points[step];

		if (!(point->mean > 0) || analysis->left_out[step] || (except && except[step]))
			continue;
		trace->steps[step] = true;
		total += (double)point->mean * point->seconds;
	}
	if (!total)
		return;
	trace->first = trace->first ?: series;
	trace->total += total;
	vec_add(&trace->phrases, vec_add_text(&finder->phrases, "%.0f %s (%s)", total, words,
					      series->row->name));
}

/* Sentences on what these metrics were then, and at the other times. @metrics ends with NULL. */
static const char *then_and_else(struct finder *finder, const bool *steps,
				 const char *const *metrics)
{
	const struct analysis *analysis = finder->analysis;
	bool *others = xcalloc(analysis->axis.len, sizeof(*others));
	struct scope then = scope_of_steps(analysis, steps);
	struct scope rest = scope_of_steps(analysis, others);
	const char *text = "";
	size_t step;

	for (step = 0; step < analysis->axis.len; step++)
		others[step] = !steps[step];
	for (; *metrics; metrics++) {
		const struct series *series = analysis_find(analysis, *metrics, ALL_BLOCKS);

		if (!series || isnan(scope_mean(&then, series)))
			continue;
		text = vec_add_text(&finder->phrases, "%s%s %s was %s", text, *text ? ";" : " Then",
				    *metrics, in_unit(finder, scope_mean(&then, series), series));
		if (!isnan(scope_mean(&rest, series)))
			text = vec_add_text(&finder->phrases, "%s, against %s at other times", text,
					    in_unit(finder, scope_mean(&rest, series), series));
	}
	free(others);
	return *text ? vec_add_text(&finder->phrases, "%s.", text) : "";
}

static void trace_init(struct trace *trace, const struct analysis *analysis)
{
	*trace = (struct trace){ xcalloc(analysis->axis.len, sizeof(*trace->steps)) };
}

static void trace_free(struct trace *trace)
{
	vec_free(&trace->phrases);
	free(trace->steps);
}

static void tell(struct finder *finder, const struct rule *rule, const struct trace *trace,
		 const char *port, const char *verdict, const char *evidence)
{
	struct subject subject = {
		scope_of_steps(finder->analysis, trace->steps), trace->first, port,
	};

	if (trace->first)
		say(finder, rule, &subject, "%s %s: %s had %s.%s", verdict,
		    where(finder, &subject.scope), port ?: "the ports' link",
		    some_of(finder, &trace->phrases), evidence);
}

/* Flag the steps in which PCIe may have been stalled, and tell of them. */
static void judge_link(struct finder *finder, bool *stalled)
{
	const struct analysis *analysis = finder->analysis;
	const struct axis *axis = &analysis->axis;
	struct scope while_stalled = { analysis, .end = axis->len, .chosen = stalled };
	const struct series *series;
	const char *const *name;
	struct trace trace;
	size_t step;

	trace_init(&trace, analysis);
	follow(finder, &trace, analysis_find(analysis, "outbound_pci_buffer_overflow", ALL_BLOCKS),
	       "packets lost to a full buffer", NULL);
	memcpy(stalled, trace.steps, axis->len * sizeof(*stalled));
	for (name = levels; *name; name++) {
		series = analysis_find(analysis, *name, ALL_BLOCKS);
		for (step = 0; series && step < axis->len; step++) {
			struct span span = { axis_time(axis, step) - STALL_LAG_SECONDS,
					     axis_time(axis, step + 1) };

			if (!(series->points[step].max >= STALLED_PERCENT) ||
			    analysis->left_out[step])
				continue;
			trace.steps[step] = true;
			trace.first = trace.first ?: series;
			axis_flag(axis, span, stalled, true);
		}
	}
	if (!trace.phrases.len)
		vec_add(&trace.phrases, "no credit for much of that time");
	vec_for_each(series, &analysis->all)
		if (series->parent && !strcmp(series->row->name, "rx_discards_phy") &&
		    scope_mean(&while_stalled, series) > 0)
			vec_add(&trace.phrases, vec_add_text(&finder->phrases,
							     "drops at %s (rx_discards_phy)",
							     series->row->block));
	tell(finder, &pcie_stalled, &trace, NULL, "PCIe was stalled",
	     then_and_else(finder, trace.steps, levels));
	trace_free(&trace);
}

/* A sentence on how far a stall of PCIe may yet explain these steps. Empty if it cannot. */
static const char *doubt_of_link(struct finder *finder, const bool *steps)
{
	const struct analysis *analysis = finder->analysis;
	const struct axis *axis = &analysis->axis;
	double most = 0, until = 0;
	const char *const *name;
	bool is_known = true;
	size_t step;

	for (name = levels; *name; name++) {
		const struct series *series = analysis_find(analysis, *name, ALL_BLOCKS);

		is_known &= !!series;
		for (step = 0, until = 0; series && step < axis->len; step++) {
			if (steps[step])
				until = axis_time(axis, step + 1) + STALL_LAG_SECONDS;
			if (axis_time(axis, step) < until)
				most = fmax(most, series->points[step].max);
		}
	}
	if (most >= BRIEF_STALL_PERCENT)
		return vec_add_text(&finder->phrases,
				    " But PCIe had no credit for %.0f%% of a second then, which may be the cause.",
				    most);
	if (!is_known || until > analysis->span.end)
		return " A stall of PCIe is not ruled out, as it would show up to a second later.";
	return "";
}

static void judge_memory(struct finder *finder, const char *port, const bool *stalled)
{
	static const struct evidence counters[] = {
		{ "rx_discards_phy", "packets dropped from its own full buffer" },
		{ "tx_pause_ctrl_phy", "pause frames" },
		{ "rx_buffer_passed_thres_phy", "warnings of a nearly full buffer" },
	};
	static const char *const memory[] = {
		"dram_read_bw", "dram_write_bw", "dram_saturation", "llc_hit_rate", NULL,
	};
	struct trace trace;
	const char *then;
	size_t i;

	trace_init(&trace, finder->analysis);
	for (i = 0; i < ARRAY_SIZE(counters); i++)
		follow(finder, &trace, analysis_find(finder->analysis, counters[i].metric, port),
		       counters[i].words, stalled);
	then = then_and_else(finder, trace.steps, memory);
	then = vec_add_text(&finder->phrases, "%s%s", *then ? then : NO_MEMORY,
			    doubt_of_link(finder, trace.steps));
	if (trace.total >= LEAST_ALARMS ||
	    trace.first == analysis_find(finder->analysis, counters[0].metric, port))
		tell(finder, &memory_behind, &trace, port, "The path to memory was behind", then);
	trace_free(&trace);
}

static void judge_cores(struct finder *finder, const char *port)
{
	static const char *const load[] = { "net_rx_bw", "cpu_memory_stall", NULL };
	struct trace trace;

	trace_init(&trace, finder->analysis);
	follow(finder, &trace, analysis_find(finder->analysis, "rx_out_of_buffer", port),
	       "packets dropped for lack of a receive buffer", NULL);
	tell(finder, &cores_behind, &trace, port, "The cores were behind",
	     then_and_else(finder, trace.steps, load));
	trace_free(&trace);
}

void find_drops(struct finder *finder)
{
	const struct analysis *analysis = finder->analysis;
	bool *stalled = xcalloc(analysis->axis.len, sizeof(*stalled));
	const struct pmu *pmu;

	judge_link(finder, stalled);
	vec_for_each(pmu, &analysis->recording->board.foreign->netdevs) {
		if (pmu->origin != PMU_UPLINK)
			continue;
		judge_memory(finder, pmu->block, stalled);
		judge_cores(finder, pmu->block);
	}
	free(stalled);
}
