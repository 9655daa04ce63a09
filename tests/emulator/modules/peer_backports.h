/* SPDX-License-Identifier: GPL-2.0-only */
/* What the newest mlxbf-pmc needs, to build unmodified on the older guest kernels. */
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/string.h>
#include <linux/string_helpers.h>
#include <linux/sysfs.h>
#include <linux/version.h>

/* Some later updates of 5.4 have it, and this does no harm there. */
#if LINUX_VERSION_CODE < KERNEL_VERSION(5, 10, 0)
#define sysfs_emit(buffer, ...) scnprintf(buffer, PAGE_SIZE, __VA_ARGS__)
#endif

static inline char *peer_kstrdup_and_replace(const char *text, char old, char new, gfp_t gfp)
{
	char *copy = kstrdup(text, gfp);

	if (copy)
		strreplace(copy, old, new);
	return copy;
}

#define kstrdup_and_replace peer_kstrdup_and_replace
