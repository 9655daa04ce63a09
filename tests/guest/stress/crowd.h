/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef STRESS_CROWD_H
#define STRESS_CROWD_H

#include "stress.h"

/* More events on one block than it has counters. Returns that block. */
const struct block *crowd_open(bool long_interval);
/* Each must get a counter again, and is then closed. */
void crowd_check(bool long_interval);

#endif
