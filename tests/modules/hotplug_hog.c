// SPDX-License-Identifier: GPL-2.0-only
/* Takes every dynamic CPU hotplug state that is left, which makes the kernel warn once. */

#include <linux/bitmap.h>
#include <linux/cpuhotplug.h>
#include <linux/module.h>

static DECLARE_BITMAP(taken, CPUHP_ONLINE);

static int __init hog_init(void)
{
	int state;

	while ((state = cpuhp_setup_state_nocalls(CPUHP_AP_ONLINE_DYN, "hog", NULL, NULL)) >= 0)
		__set_bit(state, taken);
	return 0;
}
module_init(hog_init);

static void __exit hog_exit(void)
{
	unsigned int state;

	for_each_set_bit(state, taken, CPUHP_ONLINE)
		cpuhp_remove_state_nocalls(state);
}
module_exit(hog_exit);

MODULE_DESCRIPTION("Leaves no CPU hotplug state for other modules");
MODULE_LICENSE("GPL");
