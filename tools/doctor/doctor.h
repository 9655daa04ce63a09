/* SPDX-License-Identifier: GPL-2.0-only */
/* bfpmu doctor: why nothing can be counted, or whether the counters are right. */
#ifndef BFPMU_DOCTOR_H
#define BFPMU_DOCTOR_H

#include "count/count.h"

/* Returns the exit status. @report is the path of the board report to write, or NULL. */
int doctor_run(const char *report, bool all_blocks);

#endif
