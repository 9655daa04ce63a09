/* SPDX-License-Identifier: GPL-2.0-only */
/* Checking that the weights of the driver's samples add up to the count. */
#ifndef BFPMU_LIB_SAMPLE_CHECK_H
#define BFPMU_LIB_SAMPLE_CHECK_H

#include "doctor/findings.h"

#define CHECK_SAMPLES_MS	200

/* Call it after check_blocks(), which finds out whose clock can be counted. */
__must_check int check_samples(struct findings *findings, struct error *error);

#endif
