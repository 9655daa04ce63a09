// SPDX-License-Identifier: GPL-2.0-only
/*
 * Turns the guest into another board without a boot. Opening /dev/bfsim-table
 * removes the counter device and its SSDT, and a write to it loads another.
 */
#include <linux/acpi.h>
#include <linux/kmemleak.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/platform_device.h>
#include <linux/string.h>

static int is_counter_device(struct device *dev, const void *unused)
{
	return str_has_prefix(dev_name(dev), "MLNXBFD");
}

static int table_open(struct inode *inode, struct file *file)
{
	struct device *dev = bus_find_device(&platform_bus_type, NULL, NULL, is_counter_device);
	acpi_handle handle;

	if (!dev)
		return 0;
	handle = ACPI_HANDLE(dev);
	platform_device_unregister(to_platform_device(dev));
	put_device(dev);
	return ACPI_SUCCESS(acpi_unload_parent_table(handle)) ? 0 : -EIO;
}

static ssize_t table_write(struct file *file, const char __user *data, size_t size, loff_t *pos)
{
	/* Before Linux 5.5 it has no second parameter, and never looks at what is passed there. */
	u32 (*load)(struct acpi_table_header *table, u32 *index) = (void *)acpi_load_table;
	void *table = memdup_user(data, size);

	if (IS_ERR(table))
		return PTR_ERR(table);
	/* ACPICA may refer to it for good, even once it is unloaded. */
	kmemleak_not_leak(table);
	return ACPI_SUCCESS(load(table, NULL)) ? size : -EINVAL;
}

static const struct file_operations table_fops = {
	.owner = THIS_MODULE,
	.open = table_open,
	.write = table_write,
};

static struct miscdevice table_device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "bfsim-table",
	.fops = &table_fops,
};
module_misc_device(table_device);

MODULE_DESCRIPTION("Replaces the emulated BlueField's ACPI table");
MODULE_LICENSE("GPL");
