/* SPDX-License-Identifier: GPL-2.0-only */
/* Choosing rows on a recording's board, and finding their counters among its columns. */
#ifndef BFPMU_LIB_RECORDED_ROWS_H
#define BFPMU_LIB_RECORDED_ROWS_H

#include "recording/recording.h"

/* Fill the board, catalogue, measurement and stored groups of a recording that has its header. */
__must_check int choose_recorded_rows(struct recording *recording,
				      const struct recording_choice *choice, struct vec *warnings,
				      struct error *error);

#endif
