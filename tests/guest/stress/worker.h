/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef STRESS_WORKER_H
#define STRESS_WORKER_H

/* Does random operations until the process is killed, or exits if one goes wrong. */
void work(void);

#endif
