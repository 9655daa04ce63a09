/* SPDX-License-Identifier: GPL-2.0-only */
/* What NVIDIA's sources leave open about the hardware, and how a card can be asked. */
#ifndef BFPMU_LIB_QUESTIONS_H
#define BFPMU_LIB_QUESTIONS_H

#include "doctor/findings.h"

/* The layouts of a block's registers. */
#define LAYOUT_PERFMON	1U
#define LAYOUT_L3	2U
#define LAYOUT_CRSPACE	4U
#define LAYOUT_FIXED	8U

/* Exactly one of the last three is set. */
struct question {
	const char *id;
	const char *text;
	unsigned int layouts;	/* whose survey answers it, in the table's key of the same name */
	const char *see;	/* the part of the report that answers it */
	const char *not_asked;	/* why */
};

/* Ends with an entry whose id is NULL. */
extern const struct question questions[];

/* Why no survey has answered @question, or a "see" has nothing to show; NULL if one has. */
const char *why_unanswered(const struct findings *findings, const struct question *question);

#endif
