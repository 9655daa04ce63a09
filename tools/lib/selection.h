/* SPDX-License-Identifier: GPL-2.0-only */
/* Turning the arguments of -M and -e into a report's rows. */
#ifndef BFPMU_SELECTION_H
#define BFPMU_SELECTION_H

#include "lib/measurement.h"

/* With neither metrics nor events, the defaults. Exits on an error. */
void select_rows(struct report *report, const struct vec *metric_patterns,
		 const struct vec *event_patterns);

#endif
