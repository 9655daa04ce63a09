// SPDX-License-Identifier: GPL-2.0-only
/*
 * Shows the firmware's table in the device's directory blocks/, with what became of each
 * entry. A block that we left out has no PMU, so only here can a tool learn that a sum
 * over PMUs lacks it. The files have KEY=value lines, as uevent does. They would be in
 * debugfs, but Secure Boot closes that, and is on by default on these cards.
 */
#include <linux/acpi.h>
#include <linux/device.h>
#include <linux/property.h>
#include <linux/sysfs.h>

#include "../compat/compat.h"
#include "../pool/pool.h"
#include "internal.h"

/* A table's names may be repeated or be no file's, so each entry goes by its position. */
struct bf_pmc_entry_file {
	struct device_attribute attr;
	const struct bf_pmc_entry *entry;
	char name[12];
};

static const char * const bf_pmc_verdicts[] = {
	[BF_PMC_FUSED_OFF] = "fused-off",
	[BF_PMC_EXCLUDED] = "excluded",
	[BF_PMC_IGNORED] = "ignored",
	[BF_PMC_SKIPPED] = "skipped",
};

static const char * const bf_pmc_states[] = {
	[BF_PMC_UNUSED] = "unused",
	[BF_PMC_OPEN] = "open",
	[BF_PMC_CLOSED] = "closed",
};

static const char * const bf_pmc_extras[BF_PMC_EXTRAS] = {
	[BF_PMC_EXTRA_CHAIN] = "chain",
	[BF_PMC_EXTRA_L3_FILTERS] = "l3_filters",
	[BF_PMC_EXTRA_PERFMON_REPEAT] = "perfmon_repeat",
	[BF_PMC_EXTRA_PERFMON_CONTROL] = "perfmon_control",
	[BF_PMC_EXTRA_PERFMON_STOP] = "perfmon_stop",
};

static const char * const bf_pmc_questions[BF_PMC_QUESTIONS] = {
	[BF_PMC_Q_ACCESS_NS] = "access_ns",
	[BF_PMC_Q_CHAIN_ABSENT] = "chain_absent",
	[BF_PMC_Q_CHAIN_BIT_2N] = "chain_bit_2n",
	[BF_PMC_Q_CHAIN_ODD_LOW] = "chain_odd_low",
	[BF_PMC_Q_ENABLE_ZEROES] = "enable_zeroes",
	[BF_PMC_Q_L3_HIGH_JUNK] = "l3_high_junk",
	[BF_PMC_Q_LATCHED] = "latched",
	[BF_PMC_Q_LATCH_STICKS] = "latch_sticks",
	[BF_PMC_Q_PERFMON_32BIT] = "perfmon_32bit",
	[BF_PMC_Q_PERFMON_LAGS] = "perfmon_lags",
	[BF_PMC_Q_PERFMON_START_COUNT] = "perfmon_start_count",
	[BF_PMC_Q_PERFMON_STOP_ZEROES] = "perfmon_stop_zeroes",
	[BF_PMC_Q_RESERVED_BITS] = "reserved_bits",
	[BF_PMC_Q_SELECT_SPIKE] = "select_spike",
	[BF_PMC_Q_VALUE_WRITE_ZEROES] = "value_write_zeroes",
};

static const struct bf_pmc_entry *to_bf_pmc_entry(struct device_attribute *attr)
{
	return container_of(attr, struct bf_pmc_entry_file, attr)->entry;
}

/* What the block's first use and its survey have found. Returns the new length. */
static int bf_pmc_show_findings(const struct bf_pmc_hw *hw, char *buf, int len)
{
	/* Pairs with the barrier in bf_pmc_answer(). */
	unsigned long answered = smp_load_acquire(&hw->answered);
	unsigned int i;

	for_each_set_bit(i, &hw->refused, BF_PMC_EXTRAS)
		len += sysfs_emit_at(buf, len, "refused_%s=1\n", bf_pmc_extras[i]);
	for_each_set_bit(i, &answered, BF_PMC_QUESTIONS)
		len += sysfs_emit_at(buf, len, "%s=%llu\n", bf_pmc_questions[i],
				     READ_ONCE(hw->answers[i]));
	return len;
}

static ssize_t bf_pmc_entry_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	const struct bf_pmc_entry *entry = to_bf_pmc_entry(attr);
	enum bf_pmc_state state;
	int len;

	len = sysfs_emit(buf, "name=%*pE\n", (int)strnlen(entry->name, BF_PMC_MAX_NAME),
			 entry->name);
	if (entry->type && entry->type->pmu_name)
		len += sysfs_emit_at(buf, len, "pmu=" BF_PMC_PREFIX "%s_%u\n",
				     entry->type->pmu_name, entry->instance);
	if (entry->described)
		len += sysfs_emit_at(buf, len, "size=%llu\ncounters=%llu\ntype=%llu\n",
				     entry->dsd[BF_PMC_DSD_SIZE], entry->dsd[BF_PMC_DSD_COUNTERS],
				     entry->dsd[BF_PMC_DSD_KIND]);
	if (entry->reason)
		len += sysfs_emit_at(buf, len, "reason=%s\n", entry->reason);
	if (!entry->block)
		return len + sysfs_emit_at(buf, len, "status=%s\n",
					   bf_pmc_verdicts[entry->verdict]);

	state = bf_pmc_pool_state(entry->block);
	if (bf_pmc_pool_has_closed(entry->block))
		state = BF_PMC_CLOSED;
	len += sysfs_emit_at(buf, len, "status=%s\n", bf_pmc_states[state]);
	return state == BF_PMC_OPEN ? bf_pmc_show_findings(entry->block->hw, buf, len) : len;
}

static ssize_t bf_pmc_entry_store(struct device *dev, struct device_attribute *attr,
				  const char *buf, size_t count)
{
	struct bf_pmc_block *block = to_bf_pmc_entry(attr)->block;
	int err;

	if (!sysfs_streq(buf, "survey"))
		return -EINVAL;
	if (!block)
		return -ENODEV;
	err = bf_pmc_pool_survey(block);
	return err ? err : count;
}

struct bf_pmc_controllers {
	unsigned int all, populated;
};

/*
 * An mss block may have no memory behind it, and BlueField-3's firmware has a property for that
 * on each memory controller. Its form is not documented, so only tell zero from the rest.
 */
static int bf_pmc_count_controller(struct device *dev, void *data)
{
	static const struct acpi_device_id ids[] = { { "MLNXBF3B" }, {} };
	struct bf_pmc_controllers *controllers = data;
	u64 populated;

	if (acpi_match_device(ids, dev) &&
	    !device_property_read_u64(dev, "populated", &populated)) {
		controllers->all++;
		controllers->populated += !!populated;
	}
	return 0;
}

/* The table's other numbers, where it has them. */
static ssize_t properties_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	static const char * const names[] = {
		"version", "block_num", "sec_reg_block", "tile_num", "llt_enable", "mss_enable",
		"apt_enable",
	};
	struct bf_pmc_controllers controllers = {};
	unsigned int i;
	int len = 0;
	u64 value;

	for (i = 0; i < ARRAY_SIZE(names); i++) {
		if (!device_property_read_u64(dev, names[i], &value))
			len += sysfs_emit_at(buf, len, "%s=%llu\n", names[i], value);
	}
	bus_for_each_dev(dev->bus, NULL, &controllers, bf_pmc_count_controller);
	if (controllers.all)
		len += sysfs_emit_at(buf, len, "controllers=%u\npopulated_controllers=%u\n",
				     controllers.all, controllers.populated);
	return len;
}
static DEVICE_ATTR_RO(properties);

int bf_pmc_listing_register(struct bf_pmc_chip *chip, const struct bf_pmc_table *table)
{
	unsigned int i, n = table->nr_entries;
	struct device *dev = chip->dev;
	struct bf_pmc_entry_file *files;
	struct attribute_group *group;
	struct attribute **attrs;

	group = devm_kzalloc(dev, sizeof(*group), GFP_KERNEL);
	files = devm_kcalloc(dev, n, sizeof(*files), GFP_KERNEL);
	attrs = devm_kcalloc(dev, n + 2, sizeof(*attrs), GFP_KERNEL);
	if (!group || !files || !attrs)
		return -ENOMEM;

	for (i = 0; i < n; i++) {
		struct bf_pmc_entry_file *file = &files[i];

		snprintf(file->name, sizeof(file->name), "%u", i);
		sysfs_attr_init(&file->attr.attr);
		file->attr.attr.name = file->name;
		file->attr.attr.mode = 0644;
		file->attr.show = bf_pmc_entry_show;
		file->attr.store = bf_pmc_entry_store;
		file->entry = &table->entries[i];
		attrs[i] = &file->attr.attr;
	}
	attrs[n] = &dev_attr_properties.attr;
	group->name = "blocks";
	group->attrs = attrs;
	return devm_device_add_group(dev, group);
}
