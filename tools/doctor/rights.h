/* SPDX-License-Identifier: GPL-2.0-only */
/* What it takes to count system-wide on this kernel, and what this process has. */
#ifndef BFPMU_LIB_RIGHTS_H
#define BFPMU_LIB_RIGHTS_H

#include <stdbool.h>

enum need {
	NEED_UNKNOWN,		/* the kernel has no perf events, or /proc is hidden */
	NEED_NOTHING,
	NEED_PERFMON,
	NEED_ADMIN_OLD,		/* the kernel is older than CAP_PERFMON */
	NEED_ADMIN_STRICT,	/* a distribution's patch wants it at this level */
};

struct rights {
	enum need need;
	int paranoid;		/* the sysctl kernel.perf_event_paranoid */
	bool perfmon, admin;	/* whether we have CAP_PERFMON and CAP_SYS_ADMIN */
};

struct rights rights_find(void);
/* Whether we have what is needed. A container or a security module may refuse all the same. */
bool rights_suffice(const struct rights *rights);
/* The need in words, as a clause. */
const char *need_text(enum need need);

#endif
