/* SPDX-License-Identifier: GPL-2.0-only */
/* Each check ends the program if it fails. */
#ifndef STRESS_WITNESS_H
#define STRESS_WITNESS_H

#include "stress.h"

void witnesses_open(void);
void witness_check(const struct block *block);
bool witness_is_on(const struct block *block, unsigned int cpu);
bool enable_late(const struct block *block, int fd, unsigned int mark);
void witnesses_check_exactly(void);
void witnesses_close(void);
void check_no_leak(const struct block *block);

#endif
