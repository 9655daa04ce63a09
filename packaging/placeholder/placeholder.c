// SPDX-License-Identifier: GPL-2.0-only
/*
 * DKMS installs all the modules that dkms.conf lists, or none. This takes the
 * name of an optional one that a kernel cannot have, and says so when loaded.
 */
#include <linux/errno.h>
#include <linux/module.h>
#include <linux/printk.h>

static int __init placeholder_init(void)
{
	pr_err("%s: could not be built for this kernel; see make.log under /var/lib/dkms/bluefield-pmu\n",
	       KBUILD_MODNAME);
	return -EOPNOTSUPP;
}
module_init(placeholder_init);

MODULE_DESCRIPTION("Placeholder for a module that could not be built");
MODULE_LICENSE("GPL");
