/* SPDX-License-Identifier: GPL-2.0-only */
/* What the rules share. */
#ifndef BFPMU_REPORT_FINDINGS_INTERNAL_H
#define BFPMU_REPORT_FINDINGS_INTERNAL_H

#include "report/findings/findings.h"

/* scope.c: the part of a recording that a finding is about. */

/* A region, some steps of the axis or some samples; or with none of these, the whole recording. */
struct scope {
	const struct analysis *analysis;
	const struct region *region;
	size_t first, end;	/* of the steps */
	const bool *chosen;	/* which of those, by their place on the axis; NULL for all */
	struct span samples;	/* their time; only series that keep theirs have a value there */
};

struct scope scope_of_step(const struct analysis *analysis, size_t step);
struct scope scope_of_steps(const struct analysis *analysis, const bool *chosen);
/* Set the flag of each step that overlaps any of @spans. */
void scope_flag_spans(const struct axis *axis, const struct spans *spans, bool *flags, bool value);

/* In the row's rate_unit. NaN if it has no value there. */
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

/* wording.c: the wording of a finding. */

/* Findings are to be few, so a rule stops at this many. */
#define RULE_MAX_FINDINGS	3
/* The kernel's times for an event that was never multiplexed still differ a little. */
#define EXACT			0.99

struct rule {
	const char *name, *remedy;
};

struct finder {
	const struct analysis *analysis;
	struct vec *findings;
	struct vec phrases;
};

/* What a finding is about. The last two may be NULL. */
struct subject {
	struct scope scope;
	const struct series *series;
	const char *block;
};

/* Pieces of a sentence, which last as long as the finder. */
const char *where(struct finder *finder, const struct scope *scope);
const char *in_unit(struct finder *finder, double value, const struct series *series);
/* As in "a, b, c and 4 more". */
const char *some_of(struct finder *finder, const struct vec *names);

__printf(4, 5) void say(struct finder *finder, const struct rule *rule,
			const struct subject *subject, const char *fmt, ...);
/* How many findings the rule has made: about @block, unless that is NULL. */
size_t said(const struct finder *finder, const struct rule *rule, const char *block);

/* The rules, by file. */
void find_traffic(struct finder *finder);
void find_bursts(struct finder *finder);
void find_in_sweep(struct finder *finder);
void find_drops(struct finder *finder);
void find_rdma_errors(struct finder *finder);
void find_doubts(struct finder *finder);

#endif
