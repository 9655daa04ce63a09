// SPDX-License-Identifier: GPL-2.0-only
/* Checking each block: that it is there and open to us, that it counts, and at its clock's rate. */
#include <limits.h>
#include <math.h>
#include <unistd.h>

#include "doctor/internal.h"

#define CLOCK_EVENT	"clock_cycles"
#define CLOCK_TOLERANCE	0.01
#define CHAIN_TOLERANCE	0.001
#define SLOWEST_HZ	50e6
#define FASTEST_HZ	5e9

/* The counters on one patient. */
struct trial {
	struct patient *patient;
	const struct counter *polled, *chained;	/* its cycles; NULL if it cannot count them so */
	struct vec counters;			/* those two, then its events */
};

static bool is_default_formula(const struct metric *metric)
{
	return !metric_is_optional(metric) && metric->on_this_chip && metric_is_default(metric);
}

/* Whether a default metric sums over blocks of this PMU's type. The PMU need not exist. */
static bool is_needed(const struct catalogue *catalogue, const char *pmu_name)
{
	size_t len = strrchr(pmu_name, '_') - pmu_name;
	const struct metric *metric;

	vec_for_each(metric, &catalogue->metrics)
		if (is_default_formula(metric) && metric->pmu && strlen(metric->pmu) == len &&
		    !strncmp(metric->pmu, pmu_name, len))
			return true;
	return false;
}

/* Give each patient the events that @metric counts on it. */
static int take_events(struct findings *findings, const struct metric *metric, struct error *error)
{
	struct binding binding = {};
	const struct source *source;
	struct patient *patient;
	int ret;

	ret = resolve_metric(findings->catalogue, metric, &binding, error);
	if (ret == -EUNRESOLVED) {
		findings_add(findings, VERDICT_FAILED, metric->name, "cannot be computed:%s",
			     strrchr(error->message, ':') + 1);
		error_clear(error);
		ret = 0;
	}
	vec_for_each(source, &binding.sources)
		vec_for_each(patient, &findings->patients)
			if (vec_has(&source->pmus, patient->pmu))
				vec_add_text(&patient->events, "%s", source->terms);
	binding_free(&binding);
	return ret;
}

static void add_patient(struct findings *findings, const struct pmu *pmu, bool needed)
{
	struct patient *patient = vec_add_new(&findings->patients, sizeof(*patient));
	const char *event;

	*patient = (struct patient){ .pmu = pmu, .needed = needed, .clock_hz = NAN };
	if (needed)
		return;
	/* Nobody knows which of its events are common, so any will do. */
	vec_for_each(event, &pmu->events)
		if (strcmp(event, CLOCK_EVENT))
			vec_add_text(&patient->events, "%s", event);
}

int choose_patients(struct findings *findings, struct error *error)
{
	const struct catalogue *catalogue = findings->catalogue;
	const struct metric *metric;
	const struct pmu *pmu;
	int ret = 0;

	vec_for_each(pmu, &catalogue->board->pmus) {
		bool needed = is_needed(catalogue, pmu->name);

		if (pmu->chip && (needed || findings->all_blocks))
			add_patient(findings, pmu, needed);
	}
	vec_for_each(metric, &catalogue->metrics)
		if (!ret && is_default_formula(metric))
			ret = take_events(findings, metric, error);
	return ret;
}

/* A block that the chip lacks is not missed, nor is the second entry of one that is there. */
static void judge_presence(struct findings *findings, const struct block_entry *entry)
{
	if (!entry->pmu || !is_needed(findings->catalogue, entry->pmu) ||
	    !strcmp(entry->status, "fused-off") ||
	    board_find(findings->catalogue->board, entry->pmu))
		return;
	findings_add(findings, VERDICT_FAILED, entry->pmu + strlen(PMU_PREFIX),
		     "is missing: %s",
		     why_left_out(entry) ?: "the driver could not register its PMU");
}

/* BlueField-1's published firmware ends its table halfway through the tiles. */
static void judge_tile_count(struct findings *findings)
{
	const char *text = block_fields_find(&findings->table.properties, "tile_num");
	const struct block_entry *entry;
	uint64_t tiles, listed = 0;

	vec_for_each(entry, &findings->table.entries)
		listed += entry->pmu && glob_matches(PMU_PREFIX "tile_*", entry->pmu);
	if (!text || !parse_number(text, 10, &tiles) || listed >= tiles)
		return;
	findings_add(findings, VERDICT_NOTE, "tile",
		     "the firmware lists %lu of the chip's %lu tiles, and sums lack the rest",
		     listed, tiles);
}

static int add_counter(struct measurement *measurement, struct trial *trial, const char *terms,
		       const struct counter **counter, struct error *error)
{
	const struct pmu *pmu = trial->patient->pmu;
	int ret = session_counter(&measurement->session, pmu, terms, counter, error);

	if (ret || vec_has(&trial->counters, *counter))
		return ret;
	vec_add(&trial->counters, *counter);
	return 0;
}

/*
 * The driver gets past a counter's wrap either by polling it or by chaining it to a second one,
 * so count the block's cycles in each way that it has. Events get the counters that are left.
 */
static int add_counters(struct measurement *measurement, struct trial *trial, struct error *error)
{
	const struct pmu *pmu = trial->patient->pmu;
	bool chains = pmu_has_field(pmu, "chain");
	const struct counter *counter;
	const char *terms;
	int ret = 0;

	if (pmu_find_event(pmu, CLOCK_EVENT))
		ret = add_counter(measurement, trial, chains ? CLOCK_EVENT ",chain=0" : CLOCK_EVENT,
				  &trial->polled, error);
	if (!ret && trial->polled && chains && pmu->counters >= 4)
		ret = add_counter(measurement, trial, CLOCK_EVENT ",chain=1", &trial->chained,
				  error);
	vec_for_each(terms, &trial->patient->events)
		if (!ret && trial->counters.len + !!trial->chained < pmu->counters)
			ret = add_counter(measurement, trial, terms, &counter, error);
	session_bundle(&measurement->session, measurement->board, &trial->counters);
	return ret;
}

static void judge_closed(struct findings *findings, struct patient *patient)
{
	patient->opened = false;
	patient->closed = true;
	findings_add(findings, VERDICT_FAILED, patient->pmu->block,
		     "is closed: the firmware keeps it from us");
}

/* One block's error would end the whole measurement, so each is tried alone first. */
static int add_trial(struct findings *findings, struct measurement *measurement,
		     struct patient *patient, struct vec *trials, struct error *error)
{
	const struct pmu *pmu = patient->pmu;
	int ret = session_probe(pmu);
	struct trial *trial;

	if (ret == -ENXIO)
		judge_closed(findings, patient);
	else if (ret)
		findings_add(findings, VERDICT_FAILED, pmu->block, "cannot be opened: %s",
			     strerror(-ret));
	if (ret)
		return 0;
	patient->opened = true;
	trial = vec_add_new(trials, sizeof(*trial));
	trial->patient = patient;
	ret = sysfs_read_number(pmu->dir, "caps/clock_hz", 0, &patient->monitor_hz, error);
	return ret ?: add_counters(measurement, trial, error);
}

/* Describe the cycles in @text, and return whether they are right. */
static bool judge_clock(const struct trial *trial, char *text, size_t size)
{
	const struct counter *polled = trial->polled;
	struct patient *patient = trial->patient;
	double cycles = counter_count(polled, WINDOW_TOTAL);
	double hz = cycles * NSEC_PER_SEC / polled->group->enabled[WINDOW_TOTAL];
	char monitor[48] = "no monitor", chain[48] = "", chaining[SYSFS_TEXT_SIZE];
	bool ok = hz >= SLOWEST_HZ && hz <= FASTEST_HZ;

	patient->clock_hz = hz;
	if (patient->monitor_hz) {
		ok = fabs(hz / patient->monitor_hz - 1) <= CLOCK_TOLERANCE;
		snprintf(monitor, sizeof(monitor), "monitor %.2f MHz", patient->monitor_hz / 1e6);
	}
	if (sysfs_read(chaining, "%s/chaining", patient->pmu->dir) && !strcmp(chaining, "no")) {
		strcpy(chain, ", does not chain");
	} else if (trial->chained && cycles) {
		double ratio = counter_count(trial->chained, WINDOW_TOTAL) / cycles;

		ok &= fabs(ratio - 1) <= CHAIN_TOLERANCE;
		snprintf(chain, sizeof(chain), ", chained / polled %.6f", ratio);
	}
	snprintf(text, size, "%7.2f MHz, %s%s, ", hz / 1e6, monitor, chain);
	return ok;
}

/* Say who holds counters of a block, and how to free them. Returns whether anybody does. */
static bool name_holders(struct findings *findings, const struct pmu *pmu, enum verdict verdict,
			 const char *lead)
{
	struct holders holders = {};

	holders_find(pmu, &holders);
	if (!holders.who)
		return false;
	findings_add(findings, verdict, pmu->block, "%s held by %s%s%s", lead, holders.who,
		     holders.remedy ? HOLDERS_TO_FREE " " : "", holders.remedy ?: "");
	findings->advice = findings->advice ?: holders.advice;
	holders_free(&holders);
	return true;
}

/* Those who left us enough, or hold a block that is not checked, may still starve other users. */
static void note_holders(struct findings *findings)
{
	const struct patient *patient;
	const struct pmu *pmu;

	vec_for_each(pmu, &findings->catalogue->board->pmus) {
		vec_for_each(patient, &findings->patients)
			if (patient->pmu == pmu && patient->held)
				break;
		if (!patient)
			name_holders(findings, pmu, VERDICT_NOTE, "has counters");
	}
	if (findings->advice)
		findings_add(findings, VERDICT_NOTE, "counters", "%s", findings->advice);
}

/*
 * Events get no counter while others hold them all, and also if the block drops our writes. If
 * no holder is known, a survey tells the two apart for root: the driver refuses one of a block
 * that is in use.
 */
static void judge_uncounted(struct findings *findings, struct patient *patient)
{
	const struct block_entry *entry = findings_entry(findings, patient);
	int ret;

	patient->held = name_holders(findings, patient->pmu, VERDICT_UNCLEAR,
				     "got no counter: they are");
	if (patient->held)
		return;
	ret = entry ? survey_block(entry) : -ENOENT;
	if (!ret || (entry && !strcmp(entry->status, "closed")))
		judge_closed(findings, patient);
	else
		findings_add(findings, VERDICT_UNCLEAR, patient->pmu->block,
			     "got no counter: others are using them%s",
			     ret == -EBUSY ? "" : ", or it has been closed");
}

/* A link's totals run from boot. perf gives only their changes, so read the bfperf files. */
static bool had_packets(const struct pmu *pmu)
{
	char text[SYSFS_TEXT_SIZE], dir[PATH_MAX];
	struct vec files = {};
	const char *file;
	bool any = false;

	if (bfperf_dir(pmu, dir))
		sysfs_list(dir, "*_PKT_CNT", &files);
	vec_for_each(file, &files)
		any |= sysfs_read(text, "%s/%s", dir, file) && strcmp(text, "0x0");
	vec_free_items(&files);
	return any;
}

static void judge_quiet_link(struct findings *findings, struct patient *patient)
{
	patient->still = !had_packets(patient->pmu);
	if (patient->still)
		findings_add(findings, VERDICT_NOTE, patient->pmu->block,
			     "seems unused, so it is not checked; traffic over the link would check it");
	else
		findings_add(findings, VERDICT_PASSED, patient->pmu->block,
			     "is idle, but has counted packets since boot");
}

static void judge_trial(struct findings *findings, const struct trial *trial)
{
	struct patient *patient = trial->patient;
	enum verdict verdict = VERDICT_PASSED;
	const char *block = patient->pmu->block;
	const struct counter *counter;
	char clock[160] = "";
	uint64_t events = 0;

	vec_for_each(counter, &trial->counters) {
		if (!counter->group->running[WINDOW_TOTAL]) {
			judge_uncounted(findings, patient);
			return;
		}
		if (counter != trial->polled && counter != trial->chained)
			events += counter->counts[WINDOW_TOTAL];
	}
	if (trial->polled && !judge_clock(trial, clock, sizeof(clock)))
		verdict = VERDICT_FAILED;
	patient->still = !events;

	/* Other types may well be idle, and then a running clock is all that they can show. */
	if (events || (!patient->needed && trial->polled))
		findings_add(findings, verdict, block, "%s%lu events", clock, events);
	else if (pmu_is_pcie(patient->pmu))
		judge_quiet_link(findings, patient);
	else if (!patient->needed)
		findings_add(findings, VERDICT_UNCLEAR, block,
			     "counted nothing: it is idle or dead");
	else
		findings_add(findings, VERDICT_FAILED, block,
			     "%sis dead: it counted nothing while memory was in use", clock);
}

static int run_trials(struct findings *findings, struct measurement *measurement,
		      const struct vec *trials, struct error *error)
{
	const struct trial *trial;
	int ret;

	ret = measurement_start(measurement, error);
	if (ret)
		return ret;
	sleep(CHECK_CLOCK_SECONDS);
	stir_memory();
	ret = measurement_read(measurement, error) ?: findings_read_table(findings, error);
	if (ret)
		return ret;
	vec_for_each(trial, trials)
		judge_trial(findings, trial);
	findings_add_incidents(findings, measurement);
	return 0;
}

int check_blocks(struct findings *findings, struct error *error)
{
	const struct block_entry *entry;
	struct measurement measurement;
	struct patient *patient;
	struct vec trials = {};
	struct trial *trial;
	int ret = 0;

	judge_tile_count(findings);
	vec_for_each(entry, &findings->table.entries)
		judge_presence(findings, entry);

	measurement_init(&measurement, findings->catalogue);
	measurement.session.partial = true;
	vec_for_each(patient, &findings->patients)
		ret = ret ?: add_trial(findings, &measurement, patient, &trials, error);
	if (!ret && trials.len)
		ret = run_trials(findings, &measurement, &trials, error);
	vec_for_each(trial, &trials)
		vec_free(&trial->counters);
	vec_free_items(&trials);
	measurement_free(&measurement);
	if (!ret)
		note_holders(findings);
	return ret;
}
