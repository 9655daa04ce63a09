/* SPDX-License-Identifier: GPL-2.0-only */
/* The file of bfpmu doctor --report. docs/doctor.md has its format. */
#ifndef BFPMU_OUTPUT_REPORT_H
#define BFPMU_OUTPUT_REPORT_H

#include "board/machine.h"
#include "doctor/findings.h"

/* Its text, to be freed. */
char *report_text(const struct machine *machine, const struct findings *findings);

#endif
