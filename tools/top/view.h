/* SPDX-License-Identifier: GPL-2.0-only */
/* The full-screen view, with a history of each figure and a bar for each block. */
#ifndef BFPMU_OUTPUT_VIEW_H
#define BFPMU_OUTPUT_VIEW_H

#include "count/count.h"

struct view;

/* Take over the terminal, or exit. Until view_close(), messages would not be seen. */
struct view *view_open(const struct measurement *measurement, uint64_t interval_ns);
void view_close(struct view *view);

/* Add the interval that has just been read to the history. */
void view_add_interval(struct view *view);
void view_draw(struct view *view);
/* Wait until @deadline_ns or a key, and act on the key. Returns false if it is time to quit. */
bool view_wait(struct view *view, uint64_t deadline_ns);

#endif
