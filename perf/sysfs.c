// SPDX-License-Identifier: GPL-2.0-only
/* What a PMU shows under /sys/bus/event_source/devices. */
#include <linux/sysfs.h>

#include "../compat/compat.h"
#include "internal.h"

/* A format field, and its mask. */
struct bf_pmc_attribute {
	struct device_attribute attr;
	u16 bits;
};

static u16 bf_pmc_attr_bits(struct device_attribute *attr)
{
	return container_of(attr, struct bf_pmc_attribute, attr)->bits;
}

static struct bf_pmc_pmu *bf_pmc_dev_pmu(struct device *dev)
{
	struct pmu *pmu = dev_get_drvdata(dev);

	return to_bf_pmc_pmu(pmu);
}

static struct bf_pmc_block *bf_pmc_dev_block(struct device *dev)
{
	return bf_pmc_dev_pmu(dev)->block;
}

static ssize_t identifier_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "bf%d\n", ffs(bf_pmc_dev_block(dev)->chip->generation));
}

static ssize_t late_polls_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%lu\n", READ_ONCE(bf_pmc_dev_block(dev)->late_polls));
}

static ssize_t access_errors_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%lu\n", READ_ONCE(bf_pmc_dev_block(dev)->access_errors));
}

static ssize_t interference_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%lu\n", READ_ONCE(bf_pmc_dev_block(dev)->interference));
}

/* Lets a monitor watch one file for the incidents of every kind and every block. */
static ssize_t chip_incidents_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	unsigned long sum = READ_ONCE(bf_pmc_dev_pmu(dev)->owned.owner->incidents);
	const struct bf_pmc_block *block;

	list_for_each_entry(block, &bf_pmc_dev_block(dev)->chip->blocks, node)
		sum += READ_ONCE(block->late_polls) + READ_ONCE(block->access_errors) +
		       READ_ONCE(block->interference);
	return sysfs_emit(buf, "%lu\n", sum);
}

/* The same, with any interference that the timers have yet to find. */
static ssize_t chip_audit_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	bf_pmc_audit_chip(bf_pmc_dev_block(dev)->chip);
	return chip_incidents_show(dev, attr, buf);
}

static ssize_t chaining_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	const struct bf_pmc_block *block = bf_pmc_dev_block(dev);

	if (bf_pmc_pool_state(block) != BF_PMC_OPEN)
		return sysfs_emit(buf, "untested\n");
	return sysfs_emit(buf, "%s\n", block->chainable ? "yes" : "no");
}

static ssize_t held_by_slots_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	unsigned long slots = READ_ONCE(bf_pmc_dev_block(dev)->slots);

	return sysfs_emit(buf, "%*pbl\n", BF_PMC_MAX_COUNTERS, &slots);
}

static ssize_t held_by_pinned_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return perfmon_capable() ? bf_pmc_show_pinned(bf_pmc_dev_pmu(dev), buf) : -EACCES;
}

static DEVICE_ATTR_RO(held_by_slots);
static DEVICE_ATTR_RO(held_by_pinned);
static DEVICE_ATTR_RO(chaining);
static DEVICE_ATTR_RO(identifier);
static DEVICE_ATTR_RO(late_polls);
static DEVICE_ATTR_RO(access_errors);
static DEVICE_ATTR_RO(interference);
static DEVICE_ATTR_RO(chip_incidents);
static DEVICE_ATTR_RO(chip_audit);

static struct attribute *bf_pmc_top_attrs[] = {
	&dev_attr_identifier.attr,
	&dev_attr_late_polls.attr,
	&dev_attr_access_errors.attr,
	&dev_attr_interference.attr,
	&dev_attr_held_by_slots.attr,
	&dev_attr_held_by_pinned.attr,
	&dev_attr_chip_incidents.attr,
	&dev_attr_chip_audit.attr,
	&dev_attr_chaining.attr,
	NULL
};

static umode_t bf_pmc_top_visible(struct kobject *kobj, struct attribute *attr, int index)
{
	const struct bf_pmc_block *block = bf_pmc_dev_block(kobj_to_dev(kobj));

	if (attr == &dev_attr_chaining.attr && !block->caps->has_modes)
		return 0;
	return attr->mode;
}

static const struct attribute_group bf_pmc_top_group = {
	.attrs = bf_pmc_top_attrs,
	.is_visible = bf_pmc_top_visible,
};

static ssize_t bf_pmc_format_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	unsigned long mask = bf_pmc_attr_bits(attr);

	return sysfs_emit(buf, "config:%*pbl\n", BITS_PER_LONG, &mask);
}

#define BF_PMC_FORMAT(name, mask)					\
	(&((struct bf_pmc_attribute) {					\
		__ATTR(name, 0444, bf_pmc_format_show, NULL), mask	\
	}).attr.attr)

static struct attribute *bf_pmc_format_attrs[] = {
	BF_PMC_FORMAT(event, BF_PMC_EVENT),
	BF_PMC_FORMAT(clock, BF_PMC_CLOCK),
	BF_PMC_FORMAT(chain, BF_PMC_CHAIN),
	NULL
};

static umode_t bf_pmc_format_visible(struct kobject *kobj, struct attribute *attr, int index)
{
	u16 mask = bf_pmc_attr_bits(container_of(attr, struct device_attribute, attr));

	return mask & bf_pmc_dev_pmu(kobj_to_dev(kobj))->config_bits ? attr->mode : 0;
}

static const struct attribute_group bf_pmc_format_group = {
	.name = "format",
	.attrs = bf_pmc_format_attrs,
	.is_visible = bf_pmc_format_visible,
};

static ssize_t counters_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%u\n", bf_pmc_dev_block(dev)->nr_counters);
}

static ssize_t counter_width_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%u\n", bf_pmc_dev_block(dev)->caps->width);
}

static ssize_t clock_hz_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	u64 hz;
	int err;

	err = bf_pmc_pool_clock_hz(bf_pmc_dev_block(dev), &hz);
	if (err)
		return err;
	return sysfs_emit(buf, "%llu\n", hz);
}

static DEVICE_ATTR_RO(counters);
static DEVICE_ATTR_RO(counter_width);
static DEVICE_ATTR_RO(clock_hz);

static struct attribute *bf_pmc_caps_attrs[] = {
	&dev_attr_counters.attr,
	&dev_attr_counter_width.attr,
	&dev_attr_clock_hz.attr,
	NULL
};

static umode_t bf_pmc_caps_visible(struct kobject *kobj, struct attribute *attr, int index)
{
	if (attr == &dev_attr_clock_hz.attr && !bf_pmc_dev_block(kobj_to_dev(kobj))->clock_source)
		return 0;
	return attr->mode;
}

static const struct attribute_group bf_pmc_caps_group = {
	.name = "caps",
	.attrs = bf_pmc_caps_attrs,
	.is_visible = bf_pmc_caps_visible,
};

/* Just before the PMU is registered. */
void bf_pmc_sysfs_init(struct bf_pmc_pmu *pmu)
{
	pmu->groups[0] = &bf_pmc_owner_group;
	pmu->groups[1] = &bf_pmc_top_group;
	pmu->groups[2] = &bf_pmc_format_group;
	pmu->groups[3] = &bf_pmc_caps_group;
	pmu->groups[4] = bf_pmc_events_group(pmu);
}
