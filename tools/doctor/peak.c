// SPDX-License-Identifier: GPL-2.0-only
/*
 * Measuring the most DRAM traffic that the cores can cause.
 *
 * A process on each core streams through its own share of a buffer that is far larger than the
 * caches: first reading, then copying. The figure is what the counters see meanwhile, other
 * programs' traffic included, so it is in the same terms as those that it will be compared with.
 */
#include <math.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "doctor/internal.h"

#define SUBJECT		"peak"
#define ALL_BYTES	((size_t)2 * CHECK_BUFFER_MIB << 20)
/* A streamer looks at the phase after each piece of this size. */
#define PIECE		(64 << 10)
#define READY_SECONDS	30
/* Of the cores' time. A poller takes half of its core, and moves nothing that the checks see. */
#define LEAST_SHARE	0.9

#define ISOLATED	\
	"doctor keeps off the cores that are isolated; to use all, start it with 'taskset -c $(cat /sys/devices/system/cpu/online)'"

enum phase { PHASE_READ, PHASE_COPY, NR_PHASES };

/* In memory that the processes share. */
struct orders {
	enum phase phase;
	int ready;
	uint64_t had_ns, lasted_ns;	/* the CPU time that all have had, and could have had */
};

static __noreturn void stream(struct orders *orders, int cpu, size_t half)
{
	char *buffer = mmap(NULL, 2 * half, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			    -1, 0);
	cpu_set_t only = {};
	uint64_t cpu_ns, start_ns;
	enum phase phase;
	size_t at = 0;

	CPU_SET(cpu, &only);
	if (buffer == MAP_FAILED || sched_setaffinity(0, sizeof(only), &only))
		_exit(EXIT_FAILURE);
	memset(buffer, 1, 2 * half);
	__atomic_add_fetch(&orders->ready, 1, __ATOMIC_RELAXED);
	cpu_ns = cpu_time_ns();
	start_ns = now_ns();
	while ((phase = __atomic_load_n(&orders->phase, __ATOMIC_RELAXED)) < NR_PHASES) {
		if (phase == PHASE_READ)
			read_through(buffer + at, PIECE);
		else
			touch(memcpy(buffer + half + at % half, buffer + at % half, PIECE));
		at = (at + PIECE) % (2 * half);
	}
	__atomic_add_fetch(&orders->had_ns, cpu_time_ns() - cpu_ns, __ATOMIC_RELAXED);
	__atomic_add_fetch(&orders->lasted_ns, now_ns() - start_ns, __ATOMIC_RELAXED);
	_exit(EXIT_SUCCESS);
}

/* Fill @pids, which has room for one for each of @cpus. Returns whether all of them stream. */
static bool start_streamers(struct orders *orders, const cpu_set_t *cpus, pid_t *pids)
{
	uint64_t deadline = now_ns() + READY_SECONDS * NSEC_PER_SEC;
	int cpu, started = 0, all = CPU_COUNT(cpus);
	pid_t parent = getpid();

	for (cpu = 0; started < all; cpu++) {
		if (!CPU_ISSET(cpu, cpus))
			continue;
		pids[started] = fork();
		if (pids[started] < 0)
			return false;
		if (pids[started++])
			continue;
		if (prctl(PR_SET_PDEATHSIG, SIGKILL) || getppid() != parent)
			_exit(EXIT_FAILURE);
		stream(orders, cpu, ALL_BYTES / all / 2 / PIECE * PIECE);
	}
	while (__atomic_load_n(&orders->ready, __ATOMIC_RELAXED) < all && now_ns() < deadline)
		usleep(1000);
	return now_ns() < deadline;
}

/* Fill @rates, in bytes a second. One that has any doubt is NaN. */
static int take_phases(struct measurement *measurement, struct orders *orders, double *rates,
		       struct error *error)
{
	const struct row *row = measurement->rows.items[0];
	int phase, ret = session_skip(&measurement->session, error);
	struct figure figure;

	for (phase = 0; !ret && phase < NR_PHASES; phase++) {
		__atomic_store_n(&orders->phase, phase, __ATOMIC_RELAXED);
		usleep(PEAK_PHASE_MS * 1000);
		ret = measurement_read(measurement, error);
		figure = row_evaluate(measurement, row, WINDOW_INTERVAL);
		rates[phase] = figure.doubts ? NAN : figure.value / row->metric->scale;
	}
	return ret;
}

/* @share is how much of the cores the streamers and doctor itself had. */
static int measure(struct measurement *measurement, const cpu_set_t *cpus, double *rates,
		   double *share, struct error *error)
{
	struct orders *orders = mmap(NULL, sizeof(*orders), PROT_READ | PROT_WRITE,
				     MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	pid_t *pid, *pids = xcalloc(CPU_COUNT(cpus) + 1, sizeof(*pids));
	uint64_t own_ns = cpu_time_ns();
	int ret;

	xcheck(orders == MAP_FAILED ? NULL : orders);
	if (start_streamers(orders, cpus, pids))
		ret = take_phases(measurement, orders, rates, error);
	else
		ret = error_system(error, EAGAIN, "a process did not start on each core");
	__atomic_store_n(&orders->phase, NR_PHASES, __ATOMIC_RELAXED);
	for (pid = pids; ret && *pid > 0; pid++)
		kill(*pid, SIGKILL);
	for (pid = pids; *pid > 0; pid++)
		waitpid(*pid, NULL, 0);
	*share = (double)(orders->had_ns + cpu_time_ns() - own_ns) / orders->lasted_ns;
	munmap(orders, sizeof(*orders));
	free(pids);
	return ret;
}

/* A block that is unclear has no part in dram_bw, or else shows in the checks of memory. */
static const char *why_not_measured(const struct findings *findings, const cpu_set_t *cpus)
{
	const struct check *check;

	vec_for_each(check, &findings->checks)
		if (check->verdict == VERDICT_FAILED ||
		    (check->verdict == VERDICT_UNCLEAR && check_i >= findings->first_of_memory))
			return "the checks above have not shown that the DRAM's figures are right";
	if (CPU_COUNT(cpus) < sysconf(_SC_NPROCESSORS_ONLN))
		return ISOLATED;
	return NULL;
}

/* Whatever else runs on the cores can only lower the figure, so the best one so far is kept. */
static void keep(struct findings *findings, int cores, const double *rates)
{
	const struct board *board = findings->catalogue->board;
	double best = fmax(rates[PHASE_READ], rates[PHASE_COPY]);
	struct error error = {};

	findings_add(findings, VERDICT_NOTE, SUBJECT,
		     "%d core%s reached %.1f GB/s reading and %.1f copying", cores, plural(cores),
		     rates[PHASE_READ] / 1e9, rates[PHASE_COPY] / 1e9);
	if (best <= board->reached.bytes_per_s)
		findings_add(findings, VERDICT_NOTE, SUBJECT,
			     "the earlier %.1f GB/s stays the measured peak; to drop it, remove %s",
			     board->reached.bytes_per_s / 1e9, REACHED_FILE);
	else if (dram_reached_save(board, best, &error))
		findings_add(findings, VERDICT_NOTE, SUBJECT, "not kept: %s", error.message);
	else
		findings_add(findings, VERDICT_NOTE, SUBJECT,
			     "%.1f GB/s is now the measured peak, in " REACHED_FILE, best / 1e9);
	error_clear(&error);
}

int measure_peak(struct findings *findings, struct error *error)
{
	struct measurement measurement;
	double rates[NR_PHASES] = {}, share = 1;
	cpu_set_t cpus = {};
	const char *why;
	int ret = 0;

	sched_getaffinity(0, sizeof(cpus), &cpus);
	why = why_not_measured(findings, &cpus);
	measurement_init(&measurement, findings->catalogue);
	if (!why)
		ret = add_metric_rows(&measurement, catalogue_find(findings->catalogue, "dram_bw"),
				      error) ?:
		      measurement_start(&measurement, error) ?:
		      measure(&measurement, &cpus, rates, &share, error);
	measurement_free(&measurement);
	if (!why && isnan(rates[PHASE_READ] + rates[PHASE_COPY]))
		why = "dram_bw was not counted exactly";
	if (!why && share < LEAST_SHARE)
		why = "other programs were using the cores, so it would be too low";
	if (why)
		findings_add(findings, VERDICT_NOTE, SUBJECT, "not measured: %s", why);
	else if (!ret)
		keep(findings, CPU_COUNT(&cpus), rates);
	return ret;
}
