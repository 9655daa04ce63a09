// SPDX-License-Identifier: GPL-2.0-only
/* What it takes to count system-wide on this kernel, and what this process has. */
#include <linux/capability.h>
#include <linux/perf_event.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "doctor/internal.h"

/* The headers of Linux before 5.8 lack it. */
#ifndef CAP_PERFMON
#define CAP_PERFMON	38
#endif

#define HIGHEST_UPSTREAM_LEVEL	2

struct capabilities {
	struct __user_cap_header_struct header;
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3];
};

static bool has(const struct capabilities *own, int capability)
{
	return own->sets[CAP_TO_INDEX(capability)].effective & CAP_TO_MASK(capability);
}

/*
 * Upstream lets any process count its own user time. Debian from level 3, and Ubuntu from 4,
 * refuse every event to one without CAP_SYS_ADMIN. Nothing tells which patch a kernel has, so
 * try such an event with that capability laid aside.
 */
static bool is_strict(const struct capabilities *own)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_SW_DUMMY,
		.exclude_kernel = 1,
	};
	struct capabilities less = *own;
	bool refused;
	int fd;

	less.sets[CAP_TO_INDEX(CAP_SYS_ADMIN)].effective &= ~CAP_TO_MASK(CAP_SYS_ADMIN);
	if (has(own, CAP_SYS_ADMIN))
		syscall(SYS_capset, &less.header, less.sets);
	fd = syscall(SYS_perf_event_open, &attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
	refused = fd < 0 && errno == EACCES;
	if (has(own, CAP_SYS_ADMIN))
		syscall(SYS_capset, &less.header, own->sets);
	if (fd >= 0)
		close(fd);
	return refused;
}

struct rights rights_find(void)
{
	struct capabilities own = { .header.version = _LINUX_CAPABILITY_VERSION_3 };
	char level[SYSFS_TEXT_SIZE];
	struct rights rights = {};

	syscall(SYS_capget, &own.header, own.sets);
	rights.perfmon = has(&own, CAP_PERFMON);
	rights.admin = has(&own, CAP_SYS_ADMIN);
	if (!sysfs_read(level, "/proc/sys/kernel/perf_event_paranoid"))
		return rights;

	rights.paranoid = atoi(level);
	if (rights.paranoid <= 0)
		rights.need = NEED_NOTHING;
	else if (prctl(PR_CAPBSET_READ, CAP_PERFMON, 0, 0, 0) < 0)
		rights.need = NEED_ADMIN_OLD;
	else if (rights.paranoid > HIGHEST_UPSTREAM_LEVEL && is_strict(&own))
		rights.need = NEED_ADMIN_STRICT;
	else
		rights.need = NEED_PERFMON;
	return rights;
}

bool rights_suffice(const struct rights *rights)
{
	return rights->admin || rights->need == NEED_NOTHING ||
	       (rights->perfmon && rights->need == NEED_PERFMON);
}

const char *need_text(enum need need)
{
	static const char *const texts[] = {
		[NEED_UNKNOWN] = "it is not known who may count",
		[NEED_NOTHING] = "anybody may count",
		[NEED_PERFMON] = "CAP_PERFMON is enough",
		[NEED_ADMIN_OLD] = "a kernel without CAP_PERFMON wants CAP_SYS_ADMIN",
		[NEED_ADMIN_STRICT] = "this kernel wants CAP_SYS_ADMIN, not just CAP_PERFMON",
	};

	return texts[need];
}
