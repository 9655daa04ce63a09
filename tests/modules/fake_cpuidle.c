// SPDX-License-Identifier: GPL-2.0-only
/*
 * A cpuidle driver of three states, as the emulated board has none. They all
 * wait for an interrupt. Tests choose among them with the "disable" files.
 */

#include <linux/cpuidle.h>
#include <linux/module.h>

static int fake_enter(struct cpuidle_device *dev, struct cpuidle_driver *driver, int index)
{
	dsb(sy);
	wfi();
	return index;
}

/* No owner, as its own devices would pin the module for ever. */
static struct cpuidle_driver fake_driver = {
	.name = KBUILD_MODNAME,
	.states = {
		{ .name = "doze", .enter = fake_enter, .exit_latency = 1, .target_residency = 1 },
		{ .name = "nap", .enter = fake_enter, .exit_latency = 2, .target_residency = 2 },
		{ .name = "sleep", .enter = fake_enter, .exit_latency = 3, .target_residency = 3 },
	},
	.state_count = 3,
};

static int __init fake_init(void)
{
	return cpuidle_register(&fake_driver, NULL);
}
module_init(fake_init);

static void __exit fake_exit(void)
{
	cpuidle_unregister(&fake_driver);
}
module_exit(fake_exit);

MODULE_DESCRIPTION("Fake idle states for testing bluefield_pmu_idle");
MODULE_LICENSE("GPL");
