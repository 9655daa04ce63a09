/* SPDX-License-Identifier: GPL-2.0-only */
/* Checking the DRAM metrics against known amounts of memory traffic. */
#ifndef BFPMU_LIB_MEMORY_CHECKS_H
#define BFPMU_LIB_MEMORY_CHECKS_H

#include "doctor/findings.h"

/* Eight times the largest last-level cache, so that nearly all of a buffer must come from DRAM. */
#define CHECK_BUFFER_MIB	128

/* Cause traffic in every cache and memory controller. Returns 0 or -ENOMEM. */
__must_check int stir_memory(void);
/* A check that fails is a finding; an error means that it could not be made. */
__must_check int check_memory(struct findings *findings, struct error *error);

#endif
