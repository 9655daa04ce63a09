// SPDX-License-Identifier: GPL-2.0-only
/* What the formats of bfpmu report share. */
#include "report/format/summary.h"

const char *const noise_names[] = {
	[NOISE_UNKNOWN] = "unknown",
	[NOISE_WITHIN] = "within",
	[NOISE_BEYOND] = "beyond",
};

const char *const side_names[NR_SIDES] = { "base", "new" };

bool summary_shows(const struct summary *summary, const struct series *series)
{
	return summary->per_unit || !series->parent;
}

bool scope_is_too_short(const struct compared_scope *scope)
{
	const struct region *base = scope->regions[SIDE_BASE], *other = scope->regions[SIDE_NEW];

	return (base && base->too_short) || (other && other->too_short);
}
