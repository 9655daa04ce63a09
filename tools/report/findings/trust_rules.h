/* SPDX-License-Identifier: GPL-2.0-only */
/* The tests of rules about what weakens the figures. */
#ifndef BFPMU_LIB_TRUST_RULES_H
#define BFPMU_LIB_TRUST_RULES_H

#include "report/findings/rule.h"

/* A figure's events had counters for some of the time, but for less than "Share" of it. */
__must_check int test_estimate(struct rule *rule);
/* They took turns, and the recording or a region is shorter than "Seconds". */
__must_check int test_brief_estimate(struct rule *rule);
/* They never had a counter. */
__must_check int test_uncounted(struct rule *rule);
/* A block had the kind of incident called "Incident". */
__must_check int test_incident(struct rule *rule);
/* A block is missing or stands still, and is none of "Except". */
__must_check int test_lacking(struct rule *rule);

#endif
