// SPDX-License-Identifier: GPL-2.0-only
/* The raw counts of some groups, added up over some of a recording's intervals. */
#include "report/tally.h"

static size_t size_of_counts(const struct replay_group *group)
{
	return group->len * (sizeof(uint64_t) + sizeof(double));
}

void tally_follow(struct tally *tally, const struct replay_group *group)
{
	struct group_sum *sum = vec_add_new(&tally->sums, sizeof(*sum) + size_of_counts(group));

	sum->source = group;
	sum->fractions = (double *)(sum->counts + group->len);
}

void tally_follow_all(struct tally *tally, const struct replay *replay)
{
	const struct replay_group *group;

	vec_for_each(group, &replay->groups)
		tally_follow(tally, group);
}

void tally_free(struct tally *tally)
{
	vec_free_items(&tally->sums);
}

static void add_state(struct block_state *sum, const struct block_state *state)
{
	int i;

	sum->lived |= state->lived;
	for (i = 0; i < NR_MARKS; i++)
		sum->marks[i] = state->marks[i] ?: sum->marks[i];
	/* The counts catch up once a silent device answers, so only its last state matters. */
	sum->incidents[INCIDENT_STALE] = 0;
	sum->kinds = (sum->kinds & ~(1U << INCIDENT_STALE)) | state->kinds;
	for (i = 0; state->kinds && i < NR_INCIDENT_KINDS; i++)
		sum->incidents[i] += state->incidents[i];
}

void tally_add(struct tally *tally, double share)
{
	struct group_sum *sum;
	size_t i;

	vec_for_each(sum, &tally->sums) {
		const struct replay_block *block = sum->source->block;
		const uint64_t *counts = sum->source->counts;
		size_t len = sum->source->len;

		if (share == 1)
			for (i = 0; i < len; i++)
				sum->counts[i] += counts[i];
		else
			for (i = 0; i < len; i++)
				sum->fractions[i] += share * counts[i];
		add_state(&sum->state, &block->state);
	}
}

void tally_merge(struct tally *tally, const struct tally *other)
{
	struct group_sum *sum;
	size_t i;

	vec_for_each(sum, &tally->sums) {
		const struct group_sum *more = other->sums.items[sum_i];

		for (i = 0; i < sum->source->len; i++)
			sum->counts[i] += more->counts[i];
		add_state(&sum->state, &more->state);
	}
}

void tally_clear(struct tally *tally)
{
	struct group_sum *sum;

	vec_for_each(sum, &tally->sums) {
		memset(sum->counts, 0, size_of_counts(sum->source));
		sum->state = (struct block_state){};
	}
}

static uint64_t rounded(double count)
{
	return count < 0x1p64 ? (uint64_t)(count + 0.5) : UINT64_MAX;
}

void tally_show(const struct tally *tally, enum window window)
{
	const struct counter *counter;
	const struct group_sum *sum;
	size_t i;

	vec_for_each(sum, &tally->sums) {
		const struct replay_group *source = sum->source;
		uint64_t *counts = source->scratch;

		for (i = 0; i < source->len; i++)
			counts[i] = sum->counts[i] + rounded(sum->fractions[i]);
		/* A state cannot be added up, so it is the latest, as in bfpmu stat. */
		vec_for_each(counter, &source->group->counters) {
			i = GROUP_TIMES + counter_i;
			if (counter->encoding.snapshot)
				counts[i] = source->counts[i];
		}
		replay_show(source, window, counts, &sum->state);
	}
}
