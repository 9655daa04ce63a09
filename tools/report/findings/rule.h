/* SPDX-License-Identifier: GPL-2.0-only */
/* One entry of data/advice.json as it is applied to a recording, and the wording of a finding. */
#ifndef BFPMU_LIB_RULE_H
#define BFPMU_LIB_RULE_H

#include "report/findings/advice.h"
#include "report/findings/scope.h"

/* Findings are to be few, so a rule stops at this many. */
#define RULE_MAX_FINDINGS	3

struct rule {
	struct json_object *entry;
	const struct analysis *analysis;
	struct vec *advice;	/* the findings of all rules so far */
	size_t found;		/* by this one */
};

/* What a rule found, for the places in braces in its sentence. Whatever it has none for is 0. */
struct facts {
	struct scope scope;		/* {where}, and {beside} for the metrics of "Beside" */
	const struct series *series;	/* {metric}; also the unit of the next two */
	double value, reference;	/* {value}, {reference} */
	double share;			/* {share}, as a percentage */
	double count, total;		/* {count}, {total}; {s} is the plural of the latter */
	const char *block;		/* {block} */
	const char *detail;		/* {detail} */
};

/* NaN if the rule has no such number, so that no comparison with it holds. */
double rule_number(const struct rule *rule, const char *key);
/* Item @i of a list of names, or NULL past its end. */
const char *rule_name(const struct rule *rule, const char *key, size_t i);
/* Whether @name matches one of the globs of "Except". */
bool rule_excepts(const struct rule *rule, const char *name);
/* Whether the rule called @name has made a finding about @block. */
bool rule_has_named(const struct rule *rule, const char *name, const char *block);

/* Add a finding. */
__must_check int rule_say(struct rule *rule, const struct facts *facts);

#endif
