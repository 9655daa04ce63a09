// SPDX-License-Identifier: GPL-2.0-only
/*
 * perf divides a count by the event's times, so steady traffic reads as steady only if
 * those are right too. The host can stop an emulated CPU anywhere and for long, and no
 * check here may take that for a fault.
 */
#include <math.h>
#include <stdio.h>
#include <sys/utsname.h>

#include "rates.h"

#define PACE_SLACK	MILLISECOND

#define SHORTEST	(10 * MILLISECOND)
#define RATE_SLACK	(2 * MILLISECOND)
#define RATE_ERROR	0.01
#define ENOUGH		50

/*
 * Before Linux 6.12 the core stops the time of a CPU's events whenever it adds or enables
 * one. That takes microseconds on a card, but here as long as the host likes.
 */
static bool core_stops_time(void)
{
	static unsigned int major, minor;
	struct utsname system;

	if (!major && (uname(&system) || sscanf(system.release, "%u.%u", &major, &minor) != 2))
		errx(1, "cannot tell the kernel's version");
	return major < 6 || (major == 6 && minor < 12);
}

/* A stop inside the core makes an event's time slip. That is rare, whereas a fault is not. */
static void slipped(const struct block *block, const char *how, int64_t ns)
{
	if (shared->unloading)
		return;
	warnx("the enabled time of an event of %s %s %ld us", block->pmu, how, ns / 1000);
	shared->slips++;
	if (++shared->slips_of[block - blocks] > 2 + shared->rounds / 8)
		errx(1, "the times of %s slip too often", block->pmu);
}

/*
 * For an event that stays enabled, and was read between the start of @call and @after. The core
 * leaves a migration out of its time.
 */
void check_pace(const struct block *block, struct pace *pace, uint64_t enabled,
		const struct interval *call, int64_t after)
{
	int64_t least = call->began - enabled, most = after - enabled;

	if (pace->known) {
		expect(enabled > pace->enabled, "the time of an event of %s has stopped",
		       block->pmu);
		if (least > pace->most + PACE_SLACK && !core_stops_time() &&
		    calm_since(pace->moving, shared->moving))
			slipped(block, "stood still for", least - pace->most);
		if (most < pace->least - PACE_SLACK)
			slipped(block, "jumped by", pace->least - most);
		/* Otherwise it has slipped, and is judged afresh from here. */
		if (least <= pace->most && most >= pace->least &&
		    calm_since(pace->moving, shared->moving)) {
			least = least > pace->least ? least : pace->least;
			most = most < pace->most ? most : pace->most;
		}
	}
	*pace = (struct pace){ true, least, most, enabled, call->moving };
}

struct interval interval_now(void)
{
	return (struct interval){
		.moving = shared->moving, .pausing = shared->pausing, .began = now(),
	};
}

/* The core enables an event as it migrates, so then its times run for a moment. */
void check_disabled(const struct block *block, const struct interval *interval,
		    const struct reading *end)
{
	expect(end->value == interval->start.value &&
	       (!calm_since(interval->moving, shared->moving) ||
		!memcmp(end, &interval->start, sizeof(*end))),
	       "a disabled event of %s has come on, and counted %lu in %lu ns", block->pmu,
	       end->value - interval->start.value, end->enabled - interval->start.enabled);
}

/* For any event, whether it took turns or not. */
void check_interval(const struct block *block, uint64_t config, const struct interval *interval,
		    const struct reading *end)
{
	int64_t enabled = end->enabled - interval->start.enabled;
	int64_t running = end->running - interval->start.running;
	uint64_t count = end->value - interval->start.value, rate;
	double excess, slack;

	expect(running >= 0 && running <= enabled,
	       "an event of %s ran for %ld ns of %ld", block->pmu, running, enabled);
	expect(running || count <= interval->most_lag,
	       "an event of %s counted %lu in no time", block->pmu, count);

	/* Only the model's traffic is steady, and a rare event's count is too coarse. */
	if (!on_chip(block) || running < SHORTEST ||
	    !calm_since(interval->pausing, shared->pausing))
		return;
	rate = bfsim(BFSIM_TRUTH, block->model,
		     config & CONFIG_CLOCK ? BFSIM_CLOCK : config & 0xff).value[1];
	if (rate * RATE_SLACK < 10 * BFSIM_SECOND)
		return;

	excess = (double)count / rate * BFSIM_SECOND - running;
	slack = RATE_SLACK + running * RATE_ERROR;
	if (calm_since(interval->moving, shared->moving)) {
		shared->intervals++;
		shared->uneven_intervals += fabs(excess) > slack;
	} else {
		/* A count may go on through a migration, which the times leave out. */
		shared->moved_intervals++;
		shared->uneven_moved_intervals +=
			excess < -slack || excess > slack + now() - interval->began - enabled;
	}
}

static void check_share(const char *what, unsigned long uneven, unsigned long all)
{
	if (all >= ENOUGH && uneven > all / 2)
		errx(1, "count and running time disagree in %lu of %lu %s", uneven, all, what);
}

/*
 * A stop between the core's look at the clock and the driver's at the counter skews one
 * interval. A fault skews most of them.
 */
void check_rates(void)
{
	check_share("intervals", shared->uneven_intervals, shared->intervals);
	check_share("intervals with a move", shared->uneven_moved_intervals,
		    shared->moved_intervals);
}
