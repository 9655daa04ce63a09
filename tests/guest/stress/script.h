/* SPDX-License-Identifier: GPL-2.0-only */
/* Scripts on the bfperf files. */
#ifndef STRESS_SCRIPT_H
#define STRESS_SCRIPT_H

#include "stress.h"

bool can_overfill(const struct block *block);
void run_scripts(void);
void stop_slots(const struct block *block);
/* Takes a flock() of @kind on the block's slots. Returns the file to close, or -1 and errno. */
int lock_slots(const struct block *block, int kind);

#endif
