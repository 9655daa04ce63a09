// SPDX-License-Identifier: GPL-2.0-only
/* The raw counts of some groups, added up over some of a recording's intervals. */
#include "report/internal.h"

void tally_init(struct tally *tally, const struct vec *groups, bool whole_intervals)
{
	const struct replay_group *group;

	*tally = (struct tally){ groups, .states = xcalloc(groups->len, sizeof(*tally->states)) };
	vec_for_each(group, groups)
		tally->len += group->len;
	if (whole_intervals)
		tally->whole = xcalloc(tally->len, sizeof(*tally->whole));
	else
		tally->shares = xcalloc(tally->len, sizeof(*tally->shares));
}

void tally_free(struct tally *tally)
{
	free(tally->whole);
	free(tally->shares);
	free(tally->states);
}

void tally_add(struct tally *tally, double share)
{
	const struct replay_group *group;
	size_t i, at = 0;

	vec_for_each(group, tally->groups) {
		struct block_state *state = &tally->states[group_i];
		size_t len = group->len;

		if (tally->whole)
			for (i = 0; i < len; i++)
				tally->whole[at + i] += group->counts[i];
		else
			for (i = 0; i < (group->stored ? len : GROUP_TIMES); i++)
				tally->shares[at + i] += share * group->counts[i];
		at += len;
		/* The counts catch up once a silent device answers, so only its end matters. */
		state->doubts = (state->doubts & ~BIT(DOUBT_STALE)) | group->block->state.doubts;
		state->lived |= group->block->state.lived;
	}
}

void tally_clear(struct tally *tally)
{
	if (tally->whole)
		memset(tally->whole, 0, tally->len * sizeof(*tally->whole));
	else
		memset(tally->shares, 0, tally->len * sizeof(*tally->shares));
	memset(tally->states, 0, tally->groups->len * sizeof(*tally->states));
}

static uint64_t rounded(double count)
{
	return count < 0x1p64 ? (uint64_t)(count + 0.5) : UINT64_MAX;
}

static void show_group(const struct tally *tally, const struct replay_group *group, size_t index,
		       size_t at, enum window window)
{
	const struct counter *counter;
	uint64_t counts[group->len];
	size_t i;

	for (i = 0; i < group->len; i++)
		counts[i] = tally->whole ? tally->whole[at + i] : rounded(tally->shares[at + i]);
	/* A state cannot be added up, so it is the latest, as in bfpmu stat. */
	vec_for_each(counter, &group->group->counters)
		if (counter->encoding.snapshot)
			counts[GROUP_TIMES + counter_i] = group->counts[GROUP_TIMES + counter_i];
	replay_show(group, window, counts, &tally->states[index]);
}

void tally_show(const struct tally *tally, enum window window)
{
	const struct replay_group *group;
	size_t at = 0;

	vec_for_each(group, tally->groups) {
		show_group(tally, group, group_i, at, window);
		at += group->len;
	}
}

void tally_show_some(const struct tally *tally, const struct vec *groups, enum window window)
{
	const struct replay_group *group;

	vec_for_each(group, groups)
		show_group(tally, group, group->index, group->offset, window);
}
