/* SPDX-License-Identifier: GPL-2.0-only */
/* What keeps a block's counters from our events, and the command that frees them. */
#ifndef BFPMU_LIB_HOLDERS_H
#define BFPMU_LIB_HOLDERS_H

#include "board/pmu.h"

/* All zeroes is nobody. */
struct holders {
	char *who;	/* "bfperf slots 0-3 and pinned events of process 812 (perf)" */
	char *remedy;	/* one line for root's shell; NULL if no command can free any */
};

/*
 * Replace @holders with the present ones: the bfperf slots and pinned events, which take no
 * turns. This touches no block. Returns 0 or -ENOMEM.
 */
__must_check int holders_find(const struct pmu *pmu, struct holders *holders);
void holders_free(struct holders *holders);

/*
 * Set @dir, which has PATH_MAX bytes, to the block's folder of bfperf files. Returns false if
 * there is none.
 */
bool bfperf_folder(const struct pmu *pmu, char *dir);

#endif
