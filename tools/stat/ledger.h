/* SPDX-License-Identifier: GPL-2.0-only */
/* Running totals by name, which outlive the measurements that feed them and never fall. */
#ifndef BFPMU_LIB_LEDGER_H
#define BFPMU_LIB_LEDGER_H

#include <stdbool.h>

#include "util/macros.h"

/* All zeroes is an empty one. */
struct ledger {
	void *accounts;		/* a tree of tsearch(3) */
	unsigned long page;
};

/*
 * *@count is what the present measurement has counted, or if @absolute a number that the driver
 * keeps and may have set back to 0. Replace it with the total. Returns 0 or -ENOMEM.
 */
__must_check int ledger_enter(struct ledger *ledger, const char *name, bool absolute,
			      long double *count);
/* The counts that follow are those of a new measurement, and start from 0. */
void ledger_turn_page(struct ledger *ledger);
void ledger_free(struct ledger *ledger);

#endif
