// SPDX-License-Identifier: GPL-2.0-only
/* What the formats of bfpmu report share. */
#include "report/format/format.h"

const char *const noise_names[] = {
	[NOISE_UNKNOWN] = "unknown",
	[NOISE_WITHIN] = "within",
	[NOISE_BEYOND] = "beyond",
};

bool summary_shows(const struct summary *summary, const struct series *series)
{
	return summary->style->per_unit || !series->parent;
}

bool scope_is_too_short(const struct compared_scope *scope)
{
	const struct region *base = scope->regions[SIDE_BASE], *other = scope->regions[SIDE_NEW];

	return (base && base->too_short) || (other && other->too_short);
}

bool pair_is_quiet(const struct pair *pair)
{
	const struct series *other = pair->series[SIDE_NEW];

	return pair->either->quiet && (!other || other->quiet);
}
