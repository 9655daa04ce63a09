// SPDX-License-Identifier: GPL-2.0-only
/* The platform driver, which puts the layers together. */
#include <linux/acpi.h>
#include <linux/module.h>
#include <linux/platform_device.h>
#include <linux/pm.h>
#include <linux/property.h>

#include "../bluefield_pmu.h"

static int owner_cpu = BF_PMC_ANY_CPU;
module_param_named(cpu, owner_cpu, int, 0444);
MODULE_PARM_DESC(cpu, "CPU that reads the counters (default: -1, the first housekeeping one)");

static bool hwmon = IS_ENABLED(CONFIG_BLUEFIELD_PMU_HWMON);
#ifdef CONFIG_BLUEFIELD_PMU_HWMON
module_param(hwmon, bool, 0444);
MODULE_PARM_DESC(hwmon, "Offer the bfperf hwmon files of mlxbf-pmc (default: yes)");
#endif

static int bf_pmc_find_blocks(struct bf_pmc_chip *chip)
{
	bool smc = device_property_present(chip->dev, "sec_reg_block");
	u32 table = 0;

	/* Falling back to MMIO could touch what the firmware means to guard. */
	if (smc && device_property_read_u32(chip->dev, "sec_reg_block", &table))
		return dev_err_probe(chip->dev, -EINVAL, "sec_reg_block is not a number\n");

	return bf_pmc_io_check_firmware(chip->dev, smc) ?:
	       bf_pmc_discover(chip, smc ? &bf_pmc_smc_ops : &bf_pmc_mmio_ops, table);
}

static void bf_pmc_retire(void *data)
{
	struct bf_pmc_chip *chip = data;

	bf_pmc_poll_exit(chip);
	bf_pmc_owner_exit(&chip->owner);
}

static int bf_pmc_probe(struct platform_device *pdev)
{
	struct device *dev = &pdev->dev;
	struct bf_pmc_chip *chip;
	int err;

	chip = devm_kzalloc(dev, sizeof(*chip), GFP_KERNEL);
	if (!chip)
		return -ENOMEM;
	chip->dev = dev;
	chip->generation = (uintptr_t)device_get_match_data(dev);
	platform_set_drvdata(pdev, chip);

	err = bf_pmc_find_blocks(chip);
	if (err)
		return err;

	err = bf_pmc_owner_init(&chip->owner, "perf/arm/bluefield:online", owner_cpu);
	if (err)
		return dev_err_probe(dev, err, "cannot host the events on cpu=%d\n", owner_cpu);
	bf_pmc_poll_init(chip);

	err = devm_add_action_or_reset(dev, bf_pmc_retire, chip);
	if (!err && IS_ENABLED(CONFIG_BLUEFIELD_PMU_HWMON) && hwmon)
		err = bf_pmc_hwmon_register(chip);
	err = err ?: bf_pmc_perf_register(chip);
	if (err)
		return dev_err_probe(dev, err, "cannot register the counters\n");

	dev_info(dev, "BlueField-%d counters are perf PMUs; to use mlxbf-pmc instead, run: rmmod mlxbf_pmc %s; modprobe -i mlxbf_pmc\n",
		 ffs(chip->generation), KBUILD_MODNAME);
	return 0;
}

static int __maybe_unused bf_pmc_suspend(struct device *dev)
{
	struct bf_pmc_chip *chip = dev_get_drvdata(dev);
	struct bf_pmc_block *block;

	list_for_each_entry(block, &chip->blocks, node)
		bf_pmc_pool_suspend(block);
	return 0;
}

static int __maybe_unused bf_pmc_resume(struct device *dev)
{
	struct bf_pmc_chip *chip = dev_get_drvdata(dev);
	struct bf_pmc_block *block;

	list_for_each_entry(block, &chip->blocks, node)
		bf_pmc_pool_resume(block);
	bf_pmc_poll_follow_owner(chip);
	return 0;
}

static SIMPLE_DEV_PM_OPS(bf_pmc_pm_ops, bf_pmc_suspend, bf_pmc_resume);

static const struct acpi_device_id bf_pmc_acpi_ids[] = {
	{ .id = "MLNXBFD0", .driver_data = BF_PMC_BF1 },
	{ .id = "MLNXBFD1", .driver_data = BF_PMC_BF2 },
	{ .id = "MLNXBFD2", .driver_data = BF_PMC_BF3 },
	{ }
};
MODULE_DEVICE_TABLE(acpi, bf_pmc_acpi_ids);

static struct platform_driver bf_pmc_driver = {
	.probe = bf_pmc_probe,
	.driver = {
		.name = KBUILD_MODNAME,
		.acpi_match_table = bf_pmc_acpi_ids,
		.pm = &bf_pmc_pm_ops,
		/* Older kernels free a PMU under its open events. */
		.suppress_bind_attrs = true,
	},
};

/* The driver core passes over a bound device in silence. */
static int __init bf_pmc_report_rival(struct device *dev, void *unused)
{
	if (!acpi_match_device(bf_pmc_acpi_ids, dev))
		return 0;

	device_lock(dev);
	if (dev->driver && dev->driver != &bf_pmc_driver.driver)
		pr_warn("%s: %s is held by %s; to take it over, run: rmmod mlxbf_pmc %s; modprobe %s\n",
			KBUILD_MODNAME, dev_name(dev), dev->driver->name, KBUILD_MODNAME,
			KBUILD_MODNAME);
	device_unlock(dev);
	return 0;
}

static int __init bf_pmc_init(void)
{
	return platform_driver_register(&bf_pmc_driver) ?:
	       bus_for_each_dev(&platform_bus_type, NULL, NULL, bf_pmc_report_rival);
}
module_init(bf_pmc_init);

static int __exit bf_pmc_must_stay(struct device *dev, void *unused)
{
	struct bf_pmc_chip *chip;
	bool stay;

	if (!acpi_match_device(bf_pmc_acpi_ids, dev))
		return 0;

	device_lock(dev);
	chip = dev->driver == &bf_pmc_driver.driver ? dev_get_drvdata(dev) : NULL;
	stay = chip && bf_pmc_owner_must_stay(&chip->owner);
	device_unlock(dev);
	return stay;
}

static void __exit bf_pmc_exit(void)
{
	/*
	 * Unbinding would wait too, but under the device's lock, which a reboot needs.
	 * Not the driver's own list: a removal holds that lock and waits for its walkers.
	 */
	while (bus_for_each_dev(&platform_bus_type, NULL, NULL, bf_pmc_must_stay))
		schedule_timeout_idle(BF_PMC_STAY_JIFFIES);
	platform_driver_unregister(&bf_pmc_driver);
}
module_exit(bf_pmc_exit);

MODULE_DESCRIPTION("NVIDIA BlueField SoC performance counters");
MODULE_LICENSE("GPL");
MODULE_VERSION("1.0.0");
