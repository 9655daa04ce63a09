/* SPDX-License-Identifier: GPL-2.0-only */
/* bfpmu list: the blocks, metrics and events, and what is known about them. */
#ifndef BFPMU_LIST_H
#define BFPMU_LIST_H

#include "count/count.h"

/* Describe what matches any of @words, which end with NULL, or everything if there are none. */
void list_describe(const struct choice *choice, char **words);
/* Print the bare names of the metrics, or else of the events. */
void list_names(const struct choice *choice, bool metrics);

#endif
