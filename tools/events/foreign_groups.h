/* SPDX-License-Identifier: GPL-2.0-only */
/* Reading the groups of other drivers' PMUs and of network interfaces. */
#ifndef BFPMU_LIB_FOREIGN_GROUPS_H
#define BFPMU_LIB_FOREIGN_GROUPS_H

#include "events/counter.h"

/* Open the statistics of an interface's group. One that has gone is closed, which is no error. */
__must_check int netdev_open(struct group *group, struct error *error);
/*
 * Have the interfaces among @groups bring their statistics up to date: all if @always, or else
 * those that have not been read lately. If there are any, this sleeps for some milliseconds.
 */
void netdevs_refresh(const struct vec *groups, bool always);
/* Returns false if its CPU or its interface has gone. */
bool foreign_read(const struct group *group, struct group_reading *reading);

#endif
