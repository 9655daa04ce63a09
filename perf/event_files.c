// SPDX-License-Identifier: GPL-2.0-only
/* A PMU's folder events/, from which perf learns the names of its events. */
#include <linux/ctype.h>
#include <linux/moduleparam.h>
#include <linux/slab.h>
#include <linux/sysfs.h>

#include "../compat/compat.h"
#include "internal.h"

/*
 * perf takes no glob for an event's name, but does allow a * in one. So a file of exactly
 * this name makes "perf stat -e 'bf_pmc_*'" count on every PMU that has it.
 */
#define HEADLINE	BF_PMC_PREFIX "*"

static bool headline = BF_PMC_HEADLINE_BY_DEFAULT;
module_param(headline, bool, 0444);
MODULE_PARM_DESC(headline, "Offer the event bf_pmc_* (default: yes, except on Linux 5.10-5.13)");

/* The event itself, its .scale and its .unit. */
#define TRAFFIC_FILES	3

struct bf_pmc_event_file {
	struct device_attribute attr;
	const char *text;		/* or NULL, to show just @code as an event */
	u8 code;
};

struct bf_pmc_event_files {
	struct attribute_group group;
	struct device *dev;
	bool failed;			/* to allocate a string */
	unsigned int count;
	struct bf_pmc_event_file files[];
};

static ssize_t bf_pmc_event_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	struct bf_pmc_event_file *file = container_of(attr, struct bf_pmc_event_file, attr);

	if (file->text)
		return sysfs_emit(buf, "%s\n", file->text);
	return sysfs_emit(buf, "event=0x%x\n", file->code);
}

/* In lower case, as perf wants NVIDIA's names. After a failure the list must not be used. */
static __printf(2, 3) const char *bf_pmc_string(struct bf_pmc_event_files *list,
						const char *format, ...)
{
	va_list args;
	char *text, *c;

	va_start(args, format);
	text = devm_kvasprintf(list->dev, GFP_KERNEL, format, args);
	va_end(args);

	list->failed |= !text;
	for (c = text; c && *c; c++)
		*c = tolower(*c);
	return text;
}

static void bf_pmc_add_event_file(struct bf_pmc_event_files *list, const char *name, u8 code,
				  const char *text)
{
	struct bf_pmc_event_file *file = &list->files[list->count];

	sysfs_attr_init(&file->attr.attr);
	file->attr.attr.name = name;
	file->attr.attr.mode = 0444;
	file->attr.show = bf_pmc_event_show;
	file->code = code;
	file->text = text;
	list->group.attrs[list->count++] = &file->attr.attr;
}

static void bf_pmc_add_event(struct bf_pmc_event_files *list, const struct bf_pmc_type *type,
			     const struct bf_pmc_event_name *event)
{
	/* NVIDIA calls the clock CYCLES, and newer perf would add that to the CPU's cycles. */
	const char *name = event->is_clock ? "clock_cycles" : event->name;

	bf_pmc_add_event_file(list, bf_pmc_string(list, "%s", name), event->code, NULL);

	/* perf adds up what has one name, so each type's headline has a name of its own. */
	if (headline && type->headline && !strcmp(event->name, type->headline))
		bf_pmc_add_event_file(list, HEADLINE, 0,
				      bf_pmc_string(list, "event=0x%x,name=%s_%s", event->code,
						    type->pmu_name, event->name));
}

static void bf_pmc_add_traffic(struct bf_pmc_event_files *list,
			       const struct bf_pmc_traffic *traffic)
{
	bf_pmc_add_event_file(list, traffic->name, traffic->code, NULL);
	bf_pmc_add_event_file(list, bf_pmc_string(list, "%s.scale", traffic->name), 0,
			      bf_pmc_string(list, "%u", traffic->bytes));
	bf_pmc_add_event_file(list, bf_pmc_string(list, "%s.unit", traffic->name), 0, "Bytes");
}

/* Returns NULL if there is no memory. */
const struct attribute_group *bf_pmc_events_group(struct bf_pmc_block *block)
{
	const struct bf_pmc_type *type = block->type;
	const struct bf_pmc_event_name *event = NULL;
	unsigned int most = type->nr_events + 2;	/* with the headline and the clock */
	const struct bf_pmc_traffic *traffic;
	struct device *dev = block->chip->dev;
	struct bf_pmc_event_files *list;

	for (traffic = type->traffic; traffic && traffic->name; traffic++)
		most += TRAFFIC_FILES;
	list = devm_kzalloc(dev, struct_size(list, files, most), GFP_KERNEL);
	if (!list)
		return NULL;
	list->dev = dev;
	list->group.name = "events";
	list->group.attrs = devm_kcalloc(dev, most + 1, sizeof(*list->group.attrs), GFP_KERNEL);
	if (!list->group.attrs)
		return NULL;

	while ((event = bf_pmc_event_next(block, event))) {
		if (!event->unimplemented)
			bf_pmc_add_event(list, type, event);
	}
	for (traffic = type->traffic; traffic && traffic->name; traffic++)
		bf_pmc_add_traffic(list, traffic);
	if (block->caps->has_modes)
		bf_pmc_add_event_file(list, "clock_cycles", 0, "clock=0x1,chain=0x1");
	return list->failed ? NULL : &list->group;
}
