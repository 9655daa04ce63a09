/* SPDX-License-Identifier: GPL-2.0-only */
/* bfpmu report: from one recording or two to a format. It needs nothing of a card. */
#ifndef BFPMU_REPORT_H
#define BFPMU_REPORT_H

#include "report/format/format.h"

/* The first is the default, and NULL ends them. */
extern const char *const report_formats[];

/* @paths are those of one recording or two, and end with NULL. Returns the exit status. */
int report_run(const struct choice *choice, char *const *paths, const struct report_style *style);

#endif
