/* SPDX-License-Identifier: GPL-2.0-only */
/* What the newest mlxbf-pmc needs, to build unmodified on the older guest kernels. */
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/string.h>
#include <linux/string_helpers.h>

static inline char *peer_kstrdup_and_replace(const char *text, char old, char new, gfp_t gfp)
{
	char *copy = kstrdup(text, gfp);

	if (copy)
		strreplace(copy, old, new);
	return copy;
}

#define kstrdup_and_replace peer_kstrdup_and_replace
