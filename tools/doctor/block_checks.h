/* SPDX-License-Identifier: GPL-2.0-only */
/* Checking each block: that it is there and open to us, that it counts, and at its clock's rate. */
#ifndef BFPMU_LIB_BLOCK_CHECKS_H
#define BFPMU_LIB_BLOCK_CHECKS_H

#include "doctor/findings.h"

/* Long enough for a 32-bit counter to wrap at 1 GHz, so that the handling of wraps is checked. */
#define CHECK_CLOCK_SECONDS	5

/* Fill findings->patients. This touches no block. */
__must_check int choose_patients(struct findings *findings, struct error *error);
/* A check that fails is a finding; an error means that it could not be made. */
__must_check int check_blocks(struct findings *findings, struct error *error);

#endif
