/* SPDX-License-Identifier: GPL-2.0-only */
/* The metrics of the idle and RDMA modules, which have a row for each core or port. */
#ifndef BFPMU_SYSTEM_H
#define BFPMU_SYSTEM_H

#include "lib/metric.h"

/* Ends with one that has no name. */
extern struct metric system_metrics[];

const char *system_state_name(unsigned int state);

#endif
