// SPDX-License-Identifier: GPL-2.0-only
/*
 * Leaves the virtio devices out of system suspend. Linux 7.3 misses QEMU's
 * message that a port is still open, which would cut the guest off from the tests.
 */

#include <linux/acpi.h>
#include <linux/module.h>
#include <linux/platform_device.h>

static const struct acpi_device_id virtio_ids[] = {
	{ .id = "LNRO0005" },
	{ }
};

static int mark(struct device *dev, void *awake)
{
	if (acpi_match_device(virtio_ids, dev))
		dev_pm_syscore_device(dev, *(bool *)awake);
	return 0;
}

static int keep_awake(bool awake)
{
	return bus_for_each_dev(&platform_bus_type, NULL, &awake, mark);
}

static int __init awake_init(void)
{
	return keep_awake(true);
}
module_init(awake_init);

static void __exit awake_exit(void)
{
	keep_awake(false);
}
module_exit(awake_exit);

MODULE_DESCRIPTION("Keeps the test agent's port up over a suspend");
MODULE_LICENSE("GPL");
