// SPDX-License-Identifier: GPL-2.0-only
/* What the formats of bfpmu report share. */
#include "report/format/format.h"

#define ON_REFILLS	\
	"Stacks were sampled on the cores' cache refills. What ran then is evidence, not proof."
#define ON_CLOCK	\
	"Stacks were sampled on the clock, not on cache refills. What ran then is evidence, not proof."

const char *const noise_names[] = {
	[NOISE_UNKNOWN] = "unknown",
	[NOISE_WITHIN] = "within",
	[NOISE_BEYOND] = "beyond",
};

void summary_analyse(struct summary *summary, size_t side, bool parts,
		     const struct listener *listener)
{
	analyse(&summary->analyses[side], &summary->recordings[side],
		&(struct request){ summary->style->time, parts, listener });
}

bool summary_shows(const struct summary *summary, const struct series *series)
{
	return summary->style->per_unit || !series->parent;
}

bool scope_is_too_short(const struct compared_scope *scope)
{
	const struct region *base = scope->regions[SIDE_BASE], *other = scope->regions[SIDE_NEW];

	return (base && base->too_short) || (other && other->too_short);
}

void describe_backgrounds(const struct analysis *analysis, struct vec *sentences)
{
	struct background_doubts doubts = {};
	const struct series *series;

	vec_for_each(series, &analysis->series)
		background_doubts_add(&doubts, series->row, &series->whole.mean.figure);
	background_doubts_flush(&doubts, sentences);
}

const char *code_caveat(const struct recording *recording)
{
	if (strcmp(recording->stack_event, STACKS_CLOCK))
		return ON_REFILLS;
	return ON_CLOCK;
}
