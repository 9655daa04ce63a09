/* SPDX-License-Identifier: GPL-2.0-only */
/* The part of a recording that a finding is about: its figures, and words for it. */
#ifndef BFPMU_LIB_SCOPE_H
#define BFPMU_LIB_SCOPE_H

#include "report/analysis.h"

/* A region, or some steps of the axis, or with neither the whole recording. */
struct scope {
	const struct analysis *analysis;
	const struct region *region;
	size_t first, end;	/* of the steps */
	const bool *chosen;	/* which of those, by their place on the axis; NULL for all */
};

struct scope scope_of_step(const struct analysis *analysis, size_t step);
struct scope scope_of_steps(const struct analysis *analysis, const bool *chosen);
bool scope_has_step(const struct scope *scope, size_t step);
/* Set the flag of each step that overlaps any of @spans. */
void scope_flag_spans(const struct axis *axis, const struct spans *spans, bool *flags, bool value);

/* In the series' unit. NaN if it has no value there. */
double scope_mean(const struct scope *scope, const struct series *series);
/* The share of the time that the series' events had. */
double scope_counted(const struct scope *scope, const struct series *series);

double scope_seconds(const struct scope *scope);
/* Of steps, the longest unbroken stretch. Of a region, from its first start to its last end. */
struct span scope_span(const struct scope *scope);
/* Its own region, or the shortest that holds nearly all of its steps, or NULL. */
const struct region *scope_region(const struct scope *scope);
/* Such as "from 1.20 to 1.85 s", to be freed. */
char *scope_describe(const struct scope *scope);

#endif
