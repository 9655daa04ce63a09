/* SPDX-License-Identifier: GPL-2.0-only */
/* The two halves of bfpmu doctor. */
#ifndef BFPMU_DOCTOR_H
#define BFPMU_DOCTOR_H

#include "lib/util.h"

/* Print why this user cannot count, with the remedies. Returns how many causes there are. */
int diagnose(void);
/* Print what the driver has logged. */
void diagnose_print_log(void);

struct verdicts {
	int passed, failed, unclear;
};

/* Print how the counters do against what is known by other means. */
struct verdicts self_check(void);

#endif
