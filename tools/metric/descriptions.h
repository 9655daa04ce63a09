/* SPDX-License-Identifier: GPL-2.0-only */
/* What is known about each block and event, from data/descriptions.json. */
#ifndef BFPMU_LIB_DESCRIPTIONS_H
#define BFPMU_LIB_DESCRIPTIONS_H

#include "board/pmu.h"

struct json_object;

struct descriptions {
	struct json_object *entries;
};

/* Either is NULL if nothing is known. */
struct description {
	const char *brief;
	const char *caveat;
};

__must_check int descriptions_init(struct descriptions *descriptions, struct error *error);
void descriptions_free(struct descriptions *descriptions);
/* Describe an event of @pmu, or the block itself if @event is NULL. */
__must_check int descriptions_find(const struct descriptions *descriptions, const struct pmu *pmu,
				   const char *event, struct description *found);

#endif
