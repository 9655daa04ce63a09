/* SPDX-License-Identifier: GPL-2.0-only */
/* The tests of rules about a metric's level. */
#ifndef BFPMU_LIB_TRAFFIC_RULES_H
#define BFPMU_LIB_TRAFFIC_RULES_H

#include "report/findings/rule.h"

/* One of "Metrics" is at least "Level". */
__must_check int test_high(struct rule *rule);
/* It is under "Level" and "Drop" under its 90th percentile, while "While" is at least "Floor". */
__must_check int test_fall(struct rule *rule);
/* A block has at least "Floor" of it, and "Factor" times the mean of its peers. */
__must_check int test_uneven(struct rule *rule);

#endif
