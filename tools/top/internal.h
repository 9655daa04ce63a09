/* SPDX-License-Identifier: GPL-2.0-only */
/* view.c: the full-screen view, with a history of each figure and a bar for each block. */
#ifndef BFPMU_TOP_INTERNAL_H
#define BFPMU_TOP_INTERNAL_H

#include "top/top.h"

struct view;

/* Take over the terminal, or exit. Until view_close(), messages would not be seen. */
struct view *view_open(const struct measurement *measurement, uint64_t interval_ns);
void view_close(struct view *view);

/* Add the interval that has just been read to the history. */
void view_add_interval(struct view *view);
void view_draw(struct view *view);
/* Act on the keys that have been pressed. Returns false if it is time to quit. */
bool view_take_keys(struct view *view);

#endif
