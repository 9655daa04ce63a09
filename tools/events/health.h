/* SPDX-License-Identifier: GPL-2.0-only */
/* Which of a session's blocks are missing from its figures, stand still, or lack counters. */
#ifndef BFPMU_LIB_HEALTH_H
#define BFPMU_LIB_HEALTH_H

#include "events/holders.h"
#include "events/incidents.h"
#include "events/session.h"

enum mark {
	MARK_MISSING,		/* the firmware lists the block, but it cannot be counted */
	MARK_STILL,		/* it counted nothing, and showed no other sign of life */
	NR_MARKS
};

struct block_health {
	const struct pmu *pmu;
	struct vec groups;
	/* Why the block has each mark in a window, or NULL if it has not. */
	const char *marks[NR_WINDOWS][NR_MARKS];
	const char *stillness;	/* what the last check found; NULL for life */
	uint64_t checked_ns;	/* when that was; 0 if the block has counted since */
	bool disturbed;		/* by interference, and it has not been checked since */
	bool lived;		/* in any interval */
	struct holders holders;	/* nobody, unless our events have lacked a counter */
	uint64_t holders_ns;	/* when they were looked for */
};

/* All zeroes is an empty one. */
struct health {
	struct vec blocks;	/* of struct block_health, in the board's order */
};

/* Follow the chip's blocks among those of a session. Call it before session_start(). */
__must_check int health_watch(struct health *health, const struct board *board,
			      const struct session *session);
/* Call these after session_start() and after each incidents_read(). */
__must_check int health_start(struct health *health, const struct session *session);
__must_check int health_update(struct health *health, const struct session *session,
			       const struct incidents *incidents);
void health_free(struct health *health);

#endif
