// SPDX-License-Identifier: GPL-2.0-only
/*
 * A PMU's directory events/, from which perf learns the names of its events. A chip has
 * thousands of these files, so of the PMUs that have the same events only the first
 * has the directory. In the others, "events" is a link to it.
 */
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

static bool headline = true;
module_param(headline, bool, 0444);
MODULE_PARM_DESC(headline, "Offer the event bf_pmc_* (default: yes)");

/* The event itself, its .scale and its .unit. */
#define TRAFFIC_FILES	3

struct bf_pmc_event_file {
	struct device_attribute attr;
	union {				/* as @attr.show has it */
		const char *text;
		u8 code;
	};
};

struct bf_pmc_event_files {
	struct attribute_group group;
	struct kobject *home;		/* the PMU that has the directory, once there is one */
	struct device *dev;
	bool failed;			/* to allocate a string */
	char *names;			/* the free part of the room for the events' names */
	unsigned int count;
	struct bf_pmc_event_file files[];
};

#define to_bf_pmc_event_file(a)	container_of(a, struct bf_pmc_event_file, attr)

static ssize_t bf_pmc_code_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "event=0x%x\n", to_bf_pmc_event_file(attr)->code);
}

static ssize_t bf_pmc_text_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%s\n", to_bf_pmc_event_file(attr)->text);
}

/* After a failure the list must not be used. */
static __printf(2, 3) const char *bf_pmc_string(struct bf_pmc_event_files *list,
						const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	text = devm_kvasprintf(list->dev, GFP_KERNEL, format, args);
	va_end(args);

	list->failed |= !text;
	return text;
}

/* As perf wants NVIDIA's names. They share one allocation, as each would take 192 bytes alone. */
static const char *bf_pmc_lower_case(struct bf_pmc_event_files *list, const char *name)
{
	const char *copy = list->names;

	do {
		*list->names++ = tolower(*name);
	} while (*name++);
	return copy;
}

static struct bf_pmc_event_file *bf_pmc_add_event_file(struct bf_pmc_event_files *list,
						       const char *name)
{
	struct bf_pmc_event_file *file = &list->files[list->count];

	sysfs_attr_init(&file->attr.attr);
	file->attr.attr.name = name;
	file->attr.attr.mode = 0444;
	list->group.attrs[list->count++] = &file->attr.attr;
	return file;
}

static void bf_pmc_add_code(struct bf_pmc_event_files *list, const char *name, u8 code)
{
	struct bf_pmc_event_file *file = bf_pmc_add_event_file(list, name);

	file->attr.show = bf_pmc_code_show;
	file->code = code;
}

static void bf_pmc_add_text(struct bf_pmc_event_files *list, const char *name, const char *text)
{
	struct bf_pmc_event_file *file = bf_pmc_add_event_file(list, name);

	file->attr.show = bf_pmc_text_show;
	file->text = text;
}

static void bf_pmc_add_event(struct bf_pmc_event_files *list, const struct bf_pmc_type *type,
			     const struct bf_pmc_event_name *event)
{
	const char *name = bf_pmc_lower_case(list, event->name);

	/* NVIDIA calls the clock CYCLES, and newer perf would add that to the CPU's cycles. */
	bf_pmc_add_code(list, event->is_clock ? "clock_cycles" : name, event->code);

	/* perf adds up what has one name, so each type's headline has a name of its own. */
	if (headline && type->headline && !strcmp(event->name, type->headline))
		bf_pmc_add_text(list, HEADLINE, bf_pmc_string(list, "event=0x%x,name=%s_%s",
							      event->code, type->pmu_name, name));
}

static void bf_pmc_add_traffic(struct bf_pmc_event_files *list,
			       const struct bf_pmc_traffic *traffic)
{
	bf_pmc_add_code(list, traffic->name, traffic->code);
	bf_pmc_add_text(list, bf_pmc_string(list, "%s.scale", traffic->name),
			bf_pmc_string(list, "%u", traffic->bytes));
	bf_pmc_add_text(list, bf_pmc_string(list, "%s.unit", traffic->name), "Bytes");
}

static struct bf_pmc_event_files *bf_pmc_alloc_list(struct device *dev,
						    const struct bf_pmc_type *type)
{
	unsigned int i, most = type->nr_events + 2;	/* with the headline and the clock */
	const struct bf_pmc_traffic *traffic;
	struct bf_pmc_event_files *list;
	size_t letters = 0;

	for (traffic = type->traffic; traffic && traffic->name; traffic++)
		most += TRAFFIC_FILES;
	for (i = 0; i < type->nr_events; i++)
		letters += strlen(type->events[i].name) + 1;

	list = devm_kzalloc(dev, struct_size(list, files, most), GFP_KERNEL);
	if (!list)
		return NULL;
	list->dev = dev;
	list->names = devm_kmalloc(dev, letters, GFP_KERNEL);
	list->group.name = "events";
	list->group.attrs = devm_kcalloc(dev, most + 1, sizeof(*list->group.attrs), GFP_KERNEL);
	return list->names && list->group.attrs ? list : NULL;
}

/* Returns NULL if there is no memory. */
static struct bf_pmc_event_files *bf_pmc_make_list(struct bf_pmc_block *block)
{
	const struct bf_pmc_type *type = block->type;
	const struct bf_pmc_event_name *event = NULL;
	const struct bf_pmc_traffic *traffic;
	struct bf_pmc_event_files *list;

	list = bf_pmc_alloc_list(block->chip->dev, type);
	if (!list)
		return NULL;

	while ((event = bf_pmc_event_next(block, event))) {
		if (!event->unimplemented)
			bf_pmc_add_event(list, type, event);
	}
	for (traffic = type->traffic; traffic && traffic->name; traffic++)
		bf_pmc_add_traffic(list, traffic);
	if (block->caps->has_modes)
		bf_pmc_add_text(list, "clock_cycles", "clock=0x1,chain=0x1");
	return list->failed ? NULL : list;
}

static bool bf_pmc_same_events(const struct bf_pmc_block *a, const struct bf_pmc_block *b)
{
	return a->type == b->type && a->caps == b->caps && a->max_listed_code == b->max_listed_code;
}

/* @earlier lists the PMUs that have been set up so far. */
int bf_pmc_events_init(struct bf_pmc_pmu *pmu, const struct list_head *earlier)
{
	const struct bf_pmc_pmu *other;

	list_for_each_entry(other, earlier, node) {
		if (bf_pmc_same_events(other->block, pmu->block)) {
			pmu->events = other->events;
			return 0;
		}
	}
	pmu->events = bf_pmc_make_list(pmu->block);
	return pmu->events ? 0 : -ENOMEM;
}

/*
 * udev hears of a PMU as soon as it is registered, and a group cannot hold a link. So the
 * link is made when the driver core asks about this file, the one call that comes earlier.
 */
static umode_t bf_pmc_make_link(struct kobject *kobj, struct attribute *attr, int index)
{
	struct bf_pmc_pmu *pmu = to_bf_pmc_pmu(dev_get_drvdata(kobj_to_dev(kobj)));
	struct bf_pmc_event_files *list = pmu->events;

	if (compat_only_sysfs_link_entry_to_kobj(kobj, list->home, attr->name, NULL))
		dev_warn(list->dev, "%s will have no names for its events\n", pmu->name);
	return 0;
}

static struct attribute *bf_pmc_link_attrs[] = { &(struct attribute){ .name = "events" }, NULL };

static const struct attribute_group bf_pmc_link_group = {
	.attrs = bf_pmc_link_attrs,
	.is_visible = bf_pmc_make_link,
};

/* Just before the PMU is registered: what gives it its directory, or its link. */
const struct attribute_group *bf_pmc_events_group(const struct bf_pmc_pmu *pmu)
{
	return pmu->events->home ? &bf_pmc_link_group : &pmu->events->group;
}

/* Just after. PMUs go in reverse order, each with its link, so the directory outlasts them. */
void bf_pmc_events_registered(struct bf_pmc_pmu *pmu)
{
	if (!pmu->events->home)
		pmu->events->home = &pmu->owned.pmu.dev->kobj;
}
