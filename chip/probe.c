// SPDX-License-Identifier: GPL-2.0-only
/* The platform driver, which puts the layers together. */
#include <linux/acpi.h>
#include <linux/module.h>
#include <linux/platform_device.h>
#include <linux/pm.h>
#include <linux/property.h>

#include "../compat/compat.h"
#include "../legacy/legacy.h"
#include "../owner/owner.h"
#include "../perf/perf.h"
#include "../pool/pool.h"
#include "internal.h"

struct bf_pmc_device {
	struct bf_pmc_chip chip;
	struct bf_pmc_table table;
	struct bf_pmc_owner owner;
};

static int owner_cpu = BF_PMC_ANY_CPU;
module_param_named(cpu, owner_cpu, int, 0444);
MODULE_PARM_DESC(cpu, "CPU that reads the counters (default: -1, the first housekeeping one)");

static bool hwmon = IS_ENABLED(CONFIG_BLUEFIELD_PMU_HWMON);
#ifdef CONFIG_BLUEFIELD_PMU_HWMON
module_param(hwmon, bool, 0444);
MODULE_PARM_DESC(hwmon, "Offer the bfperf hwmon files of mlxbf-pmc (default: yes)");
#endif

static char *skip[64];
static unsigned int nr_skip;
module_param_array(skip, charp, &nr_skip, 0444);
MODULE_PARM_DESC(skip, "Blocks or types never to touch, such as gga,llt3 (default: none)");

static int bf_pmc_find_blocks(struct bf_pmc_chip *chip, struct bf_pmc_table *table)
{
	bool smc = device_property_present(chip->dev, "sec_reg_block");
	struct bf_pmc_block *block;
	int err;

	/* Falling back to MMIO could touch what the firmware means to guard. */
	if (smc && device_property_read_u32(chip->dev, "sec_reg_block", &table->io.table))
		return dev_err_probe(chip->dev, -EINVAL, "sec_reg_block is not a number\n");

	err = bf_pmc_io_check_firmware(chip->dev, smc);
	if (err)
		return err;

	chip->firmware_call_ns = bf_pmc_io_call_ns();
	table->io.ops = smc ? &bf_pmc_smc_ops : &bf_pmc_mmio_ops;
	table->excluded = skip;
	table->nr_excluded = nr_skip;
	err = bf_pmc_discover(chip, table);
	if (err)
		return err;

	list_for_each_entry(block, &chip->blocks, node) {
		err = bf_pmc_pool_create(block);
		if (err)
			return err;
	}
	return 0;
}

/* The pool works from any CPU, so its timers follow the owner at once. */
static void bf_pmc_owner_settled(struct bf_pmc_owner *owner)
{
	bf_pmc_timers_move(&container_of(owner, struct bf_pmc_device, owner)->chip, owner->cpu);
}

static void bf_pmc_retire(void *data)
{
	struct bf_pmc_device *pmc = data;

	bf_pmc_timers_cancel(&pmc->chip);
	bf_pmc_owner_exit(&pmc->owner);
}

/* perf comes last: its events can open at once, and after that the probe must not fail. */
static int bf_pmc_register_clients(struct bf_pmc_device *pmc)
{
	int err;

	err = bf_pmc_listing_register(&pmc->chip, &pmc->table);
	if (err)
		return err;
	if (IS_ENABLED(CONFIG_BLUEFIELD_PMU_HWMON) && hwmon) {
		err = bf_pmc_hwmon_register(&pmc->chip);
		if (err)
			return err;
	}
	return bf_pmc_perf_register(&pmc->chip, &pmc->owner);
}

static int bf_pmc_probe(struct platform_device *pdev)
{
	struct device *dev = &pdev->dev;
	struct bf_pmc_device *pmc;
	struct bf_pmc_chip *chip;
	int err;

	pmc = devm_kzalloc(dev, sizeof(*pmc), GFP_KERNEL);
	if (!pmc)
		return -ENOMEM;
	platform_set_drvdata(pdev, pmc);
	chip = &pmc->chip;
	chip->dev = dev;
	chip->generation = (uintptr_t)device_get_match_data(dev);

	err = bf_pmc_find_blocks(chip, &pmc->table);
	if (err)
		return err;
	err = bf_pmc_timers_create(chip);
	if (err)
		return err;

	pmc->owner.settled = bf_pmc_owner_settled;
	err = bf_pmc_owner_init(&pmc->owner, "perf/arm/bluefield:online", owner_cpu);
	if (err)
		return dev_err_probe(dev, err, "cannot host the events on cpu=%d\n", owner_cpu);
	err = devm_add_action_or_reset(dev, bf_pmc_retire, pmc);
	if (err)
		return err;

	err = bf_pmc_register_clients(pmc);
	if (err)
		return dev_err_probe(dev, err, "cannot register the counters\n");

	dev_info(dev, "BlueField-%d counters are perf PMUs; to use mlxbf-pmc instead, run: rmmod mlxbf_pmc %s; modprobe -i mlxbf_pmc\n",
		 ffs(chip->generation), KBUILD_MODNAME);
	return 0;
}

static int __maybe_unused bf_pmc_suspend(struct device *dev)
{
	struct bf_pmc_device *pmc = dev_get_drvdata(dev);
	struct bf_pmc_block *block;

	list_for_each_entry(block, &pmc->chip.blocks, node)
		bf_pmc_pool_suspend(block);
	return 0;
}

static int __maybe_unused bf_pmc_resume(struct device *dev)
{
	struct bf_pmc_device *pmc = dev_get_drvdata(dev);
	struct bf_pmc_block *block;

	list_for_each_entry(block, &pmc->chip.blocks, node)
		bf_pmc_pool_resume(block);
	bf_pmc_timers_fetch(&pmc->chip);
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

/* If mlxbf-pmc has the device, the driver core skips our probe in silence. So say why. */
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
	int err = platform_driver_register(&bf_pmc_driver);

	if (err)
		return err;
	return bus_for_each_dev(&platform_bus_type, NULL, NULL, bf_pmc_report_rival);
}
module_init(bf_pmc_init);

static int __exit bf_pmc_must_stay(struct device *dev, void *unused)
{
	struct bf_pmc_device *pmc;
	bool stay;

	if (!acpi_match_device(bf_pmc_acpi_ids, dev))
		return 0;

	device_lock(dev);
	pmc = dev->driver == &bf_pmc_driver.driver ? dev_get_drvdata(dev) : NULL;
	stay = pmc && bf_pmc_owner_must_stay(&pmc->owner);
	device_unlock(dev);
	return stay;
}

static void __exit bf_pmc_exit(void)
{
	/*
	 * A PMU cannot go while it has events. Unbinding would wait for them under the
	 * device's lock, and so hold up a reboot, so the waiting is done here. It walks
	 * the bus, as removing a device holds that lock while it waits for those who
	 * walk the driver's own list.
	 */
	while (bus_for_each_dev(&platform_bus_type, NULL, NULL, bf_pmc_must_stay))
		schedule_timeout_idle(BF_PMC_STAY_JIFFIES);
	platform_driver_unregister(&bf_pmc_driver);
}
module_exit(bf_pmc_exit);

MODULE_DESCRIPTION("NVIDIA BlueField SoC performance counters");
MODULE_LICENSE("GPL");
MODULE_VERSION("2.0.0");
