/* SPDX-License-Identifier: GPL-2.0-only */
/* Going through a recording in order. Times are in ns since it began. */
#ifndef BFPMU_LIB_REPLAY_H
#define BFPMU_LIB_REPLAY_H

#include "recording/recording.h"
#include "regions/markers.h"

enum {
	COUNT_ENABLED,
	COUNT_RUNNING,
};

/* What casts doubt on a block's counts over some time. */
struct block_state {
	const char *marks[NR_MARKS];	/* the reasons, as in struct block_health */
	uint64_t incidents[NR_INCIDENT_KINDS];	/* those that were noticed in that time */
	unsigned int kinds;	/* a bit for each of those, and for others that reach into it */
	bool lived;		/* it had the hardware, and did not stand still */
};

struct replay_block {
	struct block_health *health;
	struct block_incidents *incidents;
	struct block_state state;	/* in the present interval */
	uint64_t unaudited_until;	/* as in struct unaudited */
};

struct replay_group {
	struct group *group;
	const struct stored_group *stored;
	struct replay_block *block;
	size_t len;
	uint64_t *scratch;	/* room for as many counts again */
	uint64_t counts[];	/* in the present interval: two times, then each counter's */
};

/* Each returns 0, or a negative errno that ends the replay. */
struct replay_handlers {
	/* The markers and incidents of an interval come before it. */
	int (*marker)(void *arg, const struct marker *marker);
	int (*interval)(void *arg);
	int (*run_end)(void *arg, int status);	/* -1 if the run was cut off */
};

struct replay {
	struct recording *recording;
	struct vec blocks;
	struct vec groups;	/* those that the rows need */
	uint64_t start_ns, end_ns;	/* of the present interval */
	uint64_t skew_ns;	/* the most by which a group's own time for it differs */
	uint64_t run_start_ns;
	uint64_t interval_ns;	/* that the recorder was keeping to */

	uint64_t *columns;
	size_t next_unaudited;
	struct replay_block **block_of;	/* for each stored group; NULL if it is not needed */
	struct vec incident_names, mark_names;	/* the file's, in its order */
	struct vec unknown;	/* those of them that have been met, and mean nothing to us */
	struct vec reasons;
	char *region_names[MARKERS_MAX_NAMES];
	bool in_run;
};

/* Fill a zeroed @replay, and call replay_free() even if that fails, with -ENOMEM. */
__must_check int replay_init(struct replay *replay, struct recording *recording);
__must_check int replay_run(struct replay *replay, const struct replay_handlers *handlers,
			    void *arg, struct error *error);
void replay_free(struct replay *replay);

/* Another driver's group has no time once its CPU or device has gone. */
bool replay_has_ended(const struct replay_group *group, const uint64_t *counts);
/* Have the rows that use a group see these counts and this state as a window. */
void replay_show(const struct replay_group *group, enum window window, const uint64_t *counts,
		 const struct block_state *state);

#endif
