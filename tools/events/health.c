// SPDX-License-Identifier: GPL-2.0-only
/*
 * Which of a session's blocks are missing from its figures, stand still, or lack counters.
 *
 * A dead block and an idle one both count nothing. So a block that has counted nothing in an
 * interval is asked for a sign of life that needs no traffic. One that counts costs nothing here.
 * A PCIe block has no such sign, and a link may well be unused, so it passes for idle.
 */
#include "events/events.h"

#define SAMPLE_US	1000
/* A wait of this much for each group may be only for its slice, and needs no look at sysfs. */
#define LONG_SLICE_MS	250
/* How many groups of other users to allow for, in a round of rotations. */
#define OTHER_GROUPS	4

/* A tile cannot count its clock, but in any cycle it either has a request or has none. */
static const char *const pulses[] = { "clock_cycles", "req_buf_empty", "hnf_requests" };

/* Without a pulse to take, or a counter to take it with, the last finding stands. */
static void take_pulse(struct block_health *block)
{
	const struct pmu *pmu = block->pmu;
	bool taken = false;
	char terms[64];
	uint64_t count;
	size_t i;

	for (i = 0; i < ARRAY_SIZE(pulses); i++) {
		if (!pmu_find_event(pmu, pulses[i]))
			continue;
		snprintf(terms, sizeof(terms), "%s%s", pulses[i],
			 pmu_has_field(pmu, "chain") ? ",chain=0" : "");
		if (session_sample(pmu, terms, SAMPLE_US, &count))
			return;
		if (count) {
			block->stillness = NULL;
			return;
		}
		taken = true;
	}
	if (taken)
		block->stillness = "it counted nothing, not even cycles";
}

/* Whether our events just fit, so that one more would make estimates of their exact counts. */
static bool is_full(const struct block_health *block)
{
	const struct group *group;
	unsigned int cost = 0;

	vec_for_each(group, &block->groups)
		cost += group->cost;
	return cost == block->pmu->counters;
}

static void check(struct block_health *block, uint64_t now)
{
	if (block->checked_ns && now - block->checked_ns < NSEC_PER_SEC)
		return;
	block->checked_ns = now;
	if (!is_full(block))
		take_pulse(block);
}

/* A user without CAP_PERFMON gets no error from a closed block at first, just no counter. */
static bool turned_out_closed(const struct block_health *block)
{
	const struct block_entry *entry = block->pmu->entry;
	char text[SYSFS_TEXT_SIZE];
	const struct group *group;

	vec_for_each(group, &block->groups) {
		if (group->closed)
			return true;
		if (group->running[WINDOW_TOTAL])
			return false;
	}
	return entry && sysfs_read(text, "%s", entry->path) && strstr(text, "\nstatus=closed");
}

static void mark_missing(struct block_health *block)
{
	struct group *group;
	int window;

	for (window = 0; window < NR_WINDOWS; window++)
		block->marks[window][MARK_MISSING] = block->pmu->absence ?: PMU_CLOSED;
	vec_for_each(group, &block->groups)
		group->closed = true;
}

static void mark_still(struct block_health *block, const char *why)
{
	struct group *group;
	int window;

	for (window = 0; window < NR_WINDOWS; window++) {
		if (why || window == WINDOW_INTERVAL)
			block->marks[window][MARK_STILL] = why;
		/* What a block counted before it stopped still belongs in the totals. */
		vec_for_each(group, &block->groups)
			group->lifeless[window] = block->marks[window][MARK_STILL] &&
						  (window == WINDOW_INTERVAL || !block->lived);
	}
}

static void update_block(struct block_health *block, bool interference, uint64_t now)
{
	bool ran = false, moved = false;
	const struct counter *counter;
	const struct group *group;

	if (block->marks[WINDOW_TOTAL][MARK_MISSING])
		return;
	if (turned_out_closed(block)) {
		mark_missing(block);
		return;
	}
	vec_for_each(group, &block->groups) {
		ran |= group->running[WINDOW_INTERVAL] > 0;
		vec_for_each(counter, &group->counters)
			moved |= counter->counts[WINDOW_INTERVAL] > 0;
	}
	if (moved) {
		block->stillness = NULL;
		block->checked_ns = 0;
		block->disturbed = false;
	}
	block->disturbed |= interference;
	if (ran && !moved) {
		/* A block that was closed meanwhile gives no pulse, so presume the worst. */
		if (block->disturbed) {
			block->stillness = "it has counted nothing since it was interfered with";
			block->checked_ns = 0;
			block->disturbed = false;
		}
		check(block, now);
	}
	block->lived |= ran && !block->stillness;
	mark_still(block, block->stillness);
}

/* A group that waits for longer than a whole round of rotations will not be scheduled. */
static bool is_starved(const struct block_health *block, const struct group *group)
{
	uint64_t waited_ms = group->waited / NSEC_PER_MSEC / (block->groups.len + OTHER_GROUPS);
	char mux_ms[SYSFS_TEXT_SIZE];

	if (waited_ms <= LONG_SLICE_MS)
		return false;
	return !sysfs_read(mux_ms, "%s/perf_event_mux_interval_ms", block->pmu->dir) ||
	       waited_ms > strtoull(mux_ms, NULL, 10);
}

static void update_shortage(struct block_health *block, uint64_t now)
{
	bool lacking = false;
	struct group *group;

	vec_for_each(group, &block->groups) {
		if (group->closed)
			continue;
		lacking |= group->running[WINDOW_INTERVAL] < group->enabled[WINDOW_INTERVAL];
		group->starved = is_starved(block, group);
	}
	/* A scheduled group lacks nothing, so holders are followed until they let go. */
	if (!lacking && !block->holders.who)
		return;
	if (block->holders_ns && now - block->holders_ns < NSEC_PER_SEC / 2)
		return;
	block->holders_ns = now;
	holders_find(block->pmu, &block->holders);
}

void health_update(struct health *health, const struct session *session,
		   const struct incidents *incidents)
{
	struct block_health *block;

	vec_for_each(block, &health->blocks) {
		unsigned int kinds = incidents_mask(incidents, block->pmu, WINDOW_INTERVAL);

		update_block(block, kinds & BIT(DOUBT_INTERFERENCE), session->read_ns);
		update_shortage(block, session->read_ns);
	}
}

void health_watch(struct health *health, const struct board *board, const struct session *session)
{
	const struct counter *counter;
	struct block_health *block;
	const struct pmu *pmu;

	vec_for_each(pmu, &board->listed) {
		unsigned int cost = 0;

		vec_for_each(counter, &session->counters)
			if (counter->pmu == pmu)
				cost += counter->encoding.cost;
		if (!cost || !(pmu->chip || pmu->absence))
			continue;
		block = vec_add_new(&health->blocks, sizeof(*block));
		block->pmu = pmu;
		/* Later there will be no counter to spare. */
		if (cost >= pmu->counters && !pmu->absence)
			take_pulse(block);
	}
}

void health_start(struct health *health, const struct session *session)
{
	struct block_health *block;
	const struct group *group;

	vec_for_each(block, &health->blocks) {
		vec_for_each(group, &session->groups)
			if (group->pmu == block->pmu)
				vec_add(&block->groups, group);
		group = block->groups.items[0];
		if (group->closed)
			mark_missing(block);
	}
}

void health_free(struct health *health)
{
	struct block_health *block;

	vec_for_each(block, &health->blocks) {
		vec_free(&block->groups);
		holders_free(&block->holders);
	}
	vec_free_items(&health->blocks);
}
