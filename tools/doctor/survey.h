/* SPDX-License-Identifier: GPL-2.0-only */
/* Having the driver put its questions to one block of each type. */
#ifndef BFPMU_CMD_SURVEY_H
#define BFPMU_CMD_SURVEY_H

#include "doctor/findings.h"

#define SURVEY_SECONDS	13

/* Only patients are touched. The answers are in the table once it has been read anew. */
void survey_patients(struct findings *findings);

#endif
