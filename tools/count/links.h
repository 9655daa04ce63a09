/* SPDX-License-Identifier: GPL-2.0-only */
/* Which PCIe link a block counts, and the note that a reader of a row needs. */
#ifndef BFPMU_LIB_LINKS_H
#define BFPMU_LIB_LINKS_H

#include "board/board.h"
#include "count/row.h"

struct link {
	const char *name;	/* host or arm; NULL for a sum, and where it is not known */
	const char *note;	/* for people; NULL if there is nothing to say */
};

struct link pmu_link(const struct board *board, const struct pmu *pmu);
/* The note may also tell where a constant came from, or that a CPU or an interface has gone. */
struct link row_link(const struct board *board, const struct row *row);

#endif
