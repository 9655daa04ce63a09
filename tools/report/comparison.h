/* SPDX-License-Identifier: GPL-2.0-only */
/* Two analysed recordings side by side, by metric and by region. */
#ifndef BFPMU_LIB_COMPARISON_H
#define BFPMU_LIB_COMPARISON_H

#include "report/analysis.h"

enum side {
	SIDE_BASE,
	SIDE_NEW,
	NR_SIDES
};

struct change {
	long double values[NR_SIDES];	/* NaN where a side has none */
	double spreads[NR_SIDES];	/* as spread_percent() */
	double percent;		/* from the base to the new; NaN if the base is none, or 0 alone */
	enum noise noise;
};

/* One row. What a side lacks is NULL, here and below. */
struct compared_row {
	const struct series *series[NR_SIDES];
	const struct series *either;	/* for its name, block and units */
	const struct figure *figures[NR_SIDES];
	struct change value;	/* in row_unit(): as bfpmu stat would give it */
	struct change total;	/* in total_unit: a faster program has higher rates for like work */
};

/* The whole recordings, or one region of each. */
struct compared_scope {
	const char *name;	/* the region's; NULL for the whole */
	const struct region *regions[NR_SIDES];
	struct change seconds;
	struct vec rows;	/* of struct compared_row, parts included */
};

struct comparison {
	const struct analysis *sides[NR_SIDES];
	struct vec scopes;	/* the whole, and then the regions */
	struct vec notes;	/* sentences: the chips differ, or a formula does, ... */
};

/* Fill a zeroed @comparison, and call comparison_free() even if that fails, with -ENOMEM. */
__must_check int compare_analyses(struct comparison *comparison, const struct analysis *base,
				  const struct analysis *other);
void comparison_free(struct comparison *comparison);

#endif
