/* SPDX-License-Identifier: GPL-2.0-only */
/* The names of regions: from a program's bytes to numbered text. */
#ifndef BFPMU_LIB_MARKER_NAMES_H
#define BFPMU_LIB_MARKER_NAMES_H

#include "regions/markers.h"
#include "regions/rings.h"

struct marker_name {
	char bytes[BFPMU_NAME_MAX + 2];
	unsigned int id;
	char text[4 * BFPMU_NAME_MAX + sizeof("...")];
};

/* All zeroes is an empty one. */
struct marker_names {
	void *tree;
	unsigned int count, cut;
};

/*
 * Find the name of a marker. Only a begin adds one. Returns 0, -ENOENT for the end of an unknown
 * region, -ENOSPC beyond MARKERS_MAX_NAMES, or -ENOMEM.
 */
__must_check int marker_names_find(struct marker_names *names, const struct bfpmu_slot *slot,
				   const struct marker_name **name);
void marker_names_free(struct marker_names *names);

#endif
