/* SPDX-License-Identifier: GPL-2.0-only */
/* Sharing a session's counters out among perf groups. */
#ifndef BFPMU_PACK_H
#define BFPMU_PACK_H

#include "lib/session.h"

/* For PMUs with no limit of their own. The kernel refuses a group whose reading tops 16 KiB. */
#define PACK_MAX_GROUP	256

void pack_groups(struct session *session);

#endif
