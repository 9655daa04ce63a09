/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The tests of rules about each RDMA port's errors, but for the counters of "Except". Each
 * returns 0 or -ENOMEM.
 */
#ifndef BFPMU_LIB_RDMA_RULES_H
#define BFPMU_LIB_RDMA_RULES_H

#include "report/findings/rule.h"

/*
 * At least "Share" of them came in bursts of one of "Metrics", from "Lead" seconds before to
 * "Lag" after. In a burst the metric is at least "Floor", and "Factor" times its median.
 */
__must_check int test_errors_in_burst(struct rule *rule);
/* It had any, and the rule called "Unless" has not named it. */
__must_check int test_errors(struct rule *rule);

#endif
