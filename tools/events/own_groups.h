/* SPDX-License-Identifier: GPL-2.0-only */
/* Reading the groups of our own PMUs, which migrate when their CPU goes offline. */
#ifndef BFPMU_LIB_OWN_GROUPS_H
#define BFPMU_LIB_OWN_GROUPS_H

#include "events/counter.h"

/* Fill @group->reading. Returns 1 if that was held up, 0 if not, or a negative errno. */
__must_check int own_read(struct group *group, struct error *error);
/* Close a group that has just been read. Once it is open again, its readings go on from there. */
void own_close(struct group *group);
/* Whether the PMU's events would go to another CPU if the @events of ours were opened again. */
bool own_pmu_would_move(const struct pmu *pmu, size_t events);

#endif
