/* SPDX-License-Identifier: GPL-2.0-only */
/* Each check ends the program if it fails. */
#ifndef STRESS_WITNESS_H
#define STRESS_WITNESS_H

struct block;

void witnesses_open(void);
void witness_check(const struct block *block);
void witnesses_check_exactly(void);
void witnesses_close(void);
void check_no_leak(const struct block *block);

#endif
