/* SPDX-License-Identifier: GPL-2.0-only */
/* Why the RDMA modules cannot work with the RDMA stack that is installed, and what to do. */
#ifndef BFPMU_LIB_OFED_H
#define BFPMU_LIB_OFED_H

#include "doctor/setup_problems.h"

/* Adds a struct setup_problem, unless they work or nobody has tried to load them. */
__must_check int ofed_problems(const struct machine *machine, struct vec *problems);

#endif
