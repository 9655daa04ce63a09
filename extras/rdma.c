// SPDX-License-Identifier: GPL-2.0-only
/*
 * The hardware counters of RDMA ports as perf events.
 *
 * Drivers sleep to fetch them, and perf's callbacks cannot. So a work item
 * polls them into 64-bit totals, and events read those.
 */

#include <linux/ctype.h>
#include <linux/list.h>
#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/slab.h>
#include <linux/workqueue.h>
#include <rdma/ib_verbs.h>

#include "../compat/compat.h"
#include "soft.h"

#define BF_RDMA_EVENT		GENMASK_ULL(15, 0)
#define BF_RDMA_POLL_MS		100

/* The port number under which drivers report the counters of a whole device. */
#define BF_RDMA_WHOLE_DEVICE	0

/* The counters that one query fetches. */
struct bf_rdma_set {
	struct rdma_hw_stats *stats;	/* NULL if there are none */
	u32 port;
	unsigned int users;
	bool primed;			/* its counters' @last are recent */
};

struct bf_rdma_counter {
	struct perf_pmu_events_attr file;
	struct bf_rdma_set *set;
	unsigned int index;		/* in @set */
	u64 last;			/* as the device reported it */
	atomic64_t total;
};

/*
 * Older kernels cannot unregister a PMU that has events, and devices do not
 * wait. So a PMU outlives its port, and is vacant once its events have closed.
 */
struct bf_rdma_pmu {
	struct bf_pmc_soft soft;
	struct list_head node;
	char name[24];
	struct delayed_work poll;
	atomic_long_t access_errors;
	atomic_long_t interference;
	struct attribute_group events;

	struct mutex lock;		/* for the rest, and held across queries */
	struct ib_device *ibdev;	/* NULL once it has gone */
	struct bf_rdma_set of_port;
	struct bf_rdma_set of_device;
	struct bf_rdma_counter *counters;
	unsigned int nr_counters;
};

static struct bf_pmc_owner bf_rdma_owner;
static struct workqueue_struct *bf_rdma_wq;

/* For the list, and for ports coming and going. */
static DEFINE_MUTEX(bf_rdma_lock);
static LIST_HEAD(bf_rdma_pmus);

static struct bf_rdma_pmu *to_bf_rdma_pmu(struct pmu *pmu)
{
	return container_of(pmu, struct bf_rdma_pmu, soft.owned.pmu);
}

static bool bf_rdma_in_use(const struct bf_rdma_pmu *rdma)
{
	return rdma->of_port.users || rdma->of_device.users;
}

static void bf_rdma_advance(struct bf_rdma_pmu *rdma, struct bf_rdma_counter *counter, u64 now)
{
	u64 rise = now - counter->last;

	/*
	 * Drivers pass on 32-bit counters as they are, and do not say which those are.
	 * So a fall is a wrap if it could be one, and otherwise somebody's reset.
	 */
	if (now < counter->last) {
		rise = (u32)rise;
		if (counter->last > U32_MAX || rise > S32_MAX) {
			atomic_long_inc(&rdma->interference);
			return;
		}
	}
	atomic64_add(rise, &counter->total);
}

static int bf_rdma_query(struct bf_rdma_pmu *rdma, struct bf_rdma_set *set)
{
	struct rdma_hw_stats *stats = set->stats;
	unsigned int i;
	int ret;

	lockdep_assert_held(&rdma->lock);

	/* An index one past the last asks for them all. */
	ret = rdma->ibdev->ops.get_hw_stats(rdma->ibdev, stats, set->port, stats->num_counters);
	if (ret != stats->num_counters) {
		atomic_long_inc(&rdma->access_errors);
		dev_dbg(rdma->soft.owned.pmu.dev, "query returned %d\n", ret);
		/* The driver's error could be -ENOENT, which to perf means another PMU's event. */
		return -EIO;
	}

	for (i = 0; i < rdma->nr_counters; i++) {
		struct bf_rdma_counter *counter = &rdma->counters[i];

		if (counter->set != set)
			continue;
		if (set->primed)
			bf_rdma_advance(rdma, counter, stats->value[counter->index]);
		counter->last = stats->value[counter->index];
	}
	set->primed = true;
	return 0;
}

/* After a failure the totals stand, and the next query catches up. */
static void bf_rdma_query_used(struct bf_rdma_pmu *rdma)
{
	if (rdma->of_port.users)
		bf_rdma_query(rdma, &rdma->of_port);
	if (rdma->of_device.users)
		bf_rdma_query(rdma, &rdma->of_device);
}

/* Leaves a poll that is pending as it is, so that opening events cannot put it off. */
static void bf_rdma_queue_poll(struct bf_rdma_pmu *rdma)
{
	queue_delayed_work(bf_rdma_wq, &rdma->poll, msecs_to_jiffies(BF_RDMA_POLL_MS));
}

static void bf_rdma_poll(struct work_struct *work)
{
	struct bf_rdma_pmu *rdma = container_of(work, struct bf_rdma_pmu, poll.work);

	mutex_lock(&rdma->lock);
	if (rdma->ibdev && bf_rdma_in_use(rdma)) {
		bf_rdma_query_used(rdma);
		bf_rdma_queue_poll(rdma);
	}
	mutex_unlock(&rdma->lock);
}

static u64 bf_rdma_total(struct perf_event *event)
{
	struct bf_rdma_counter *counter = event->pmu_private;

	return atomic64_read(&counter->total);
}

static void bf_rdma_event_destroy(struct perf_event *event)
{
	struct bf_rdma_pmu *rdma = to_bf_rdma_pmu(event->pmu);
	struct bf_rdma_counter *counter = event->pmu_private;

	mutex_lock(&rdma->lock);
	if (!--counter->set->users)
		counter->set->primed = false;
	mutex_unlock(&rdma->lock);
}

static int bf_rdma_event_open(struct bf_rdma_pmu *rdma, struct perf_event *event)
{
	u64 config = event->attr.config;
	struct bf_rdma_counter *counter;
	int ret;

	if (!rdma->ibdev)
		return -ENXIO;
	if (config & ~BF_RDMA_EVENT || config >= rdma->nr_counters)
		return -EINVAL;

	/* What happened since the last poll is not this event's to count. */
	counter = &rdma->counters[config];
	ret = bf_rdma_query(rdma, counter->set);
	if (ret)
		return ret;

	counter->set->users++;
	event->pmu_private = counter;
	event->destroy = bf_rdma_event_destroy;
	bf_rdma_queue_poll(rdma);
	return 0;
}

static int bf_rdma_event_init(struct perf_event *event)
{
	struct bf_rdma_pmu *rdma = to_bf_rdma_pmu(event->pmu);
	int ret = bf_pmc_soft_event_init(event);

	if (ret)
		return ret;

	if (mutex_lock_killable(&rdma->lock))
		return -EINTR;
	ret = bf_rdma_event_open(rdma, event);
	mutex_unlock(&rdma->lock);
	return ret;
}

static ssize_t rdma_port_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	struct bf_rdma_pmu *rdma = to_bf_rdma_pmu(dev_get_drvdata(dev));
	ssize_t len;

	if (mutex_lock_killable(&rdma->lock))
		return -EINTR;
	/* A rename frees the string that dev_name() gives, but not this copy. */
	if (rdma->ibdev)
		len = sysfs_emit(buf, "%s/%u\n", rdma->ibdev->name, rdma->of_port.port);
	else
		len = sysfs_emit(buf, "none\n");
	mutex_unlock(&rdma->lock);
	return len;
}

static ssize_t access_errors_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	struct bf_rdma_pmu *rdma = to_bf_rdma_pmu(dev_get_drvdata(dev));

	return sysfs_emit(buf, "%ld\n", atomic_long_read(&rdma->access_errors));
}

static ssize_t interference_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	struct bf_rdma_pmu *rdma = to_bf_rdma_pmu(dev_get_drvdata(dev));

	return sysfs_emit(buf, "%ld\n", atomic_long_read(&rdma->interference));
}

static ssize_t bf_rdma_event_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "event=0x%llx\n",
			  container_of(attr, struct perf_pmu_events_attr, attr)->id);
}

static DEVICE_ATTR_RO(rdma_port);
static DEVICE_ATTR_RO(access_errors);
static DEVICE_ATTR_RO(interference);

static struct attribute *bf_rdma_attrs[] = {
	&dev_attr_rdma_port.attr,
	&dev_attr_access_errors.attr,
	&dev_attr_interference.attr,
	&bf_pmc_owner_cpumask.attr,
	&bf_pmc_owner_stranded.attr,
	NULL
};

static const struct attribute_group bf_rdma_group = {
	.attrs = bf_rdma_attrs,
};

static struct attribute *bf_rdma_format_attrs[] = {
	BF_PMC_SOFT_FORMAT(event, BF_RDMA_EVENT),
	NULL
};

static const struct attribute_group bf_rdma_format_group = {
	.name = "format",
	.attrs = bf_rdma_format_attrs,
};

static const struct attribute_group *bf_rdma_groups[] = {
	&bf_rdma_group,
	&bf_rdma_format_group,
	NULL
};

/* Some vendors' names have capitals or punctuation, which perf cannot look up. */
static char *bf_rdma_event_name(const char *counter_name)
{
	char *c, *name = kstrdup(counter_name, GFP_KERNEL);

	for (c = name; c && *c; c++)
		*c = isalnum(*c) ? tolower(*c) : '_';
	return name;
}

static bool bf_rdma_has_event(const struct bf_rdma_pmu *rdma, const char *name)
{
	unsigned int i;

	for (i = 0; i < rdma->nr_counters; i++)
		if (!strcmp(rdma->counters[i].file.attr.attr.name, name))
			return true;
	return false;
}

static unsigned int bf_rdma_set_size(const struct bf_rdma_set *set)
{
	return set->stats ? set->stats->num_counters : 0;
}

static int bf_rdma_add_counters(struct bf_rdma_pmu *rdma, struct bf_rdma_set *set)
{
	unsigned int i;

	for (i = 0; i < bf_rdma_set_size(set); i++) {
		struct bf_rdma_counter *counter = &rdma->counters[rdma->nr_counters];
		const char *name = bf_pmc_rdma_stat_name(set->stats, i);

		if (!name)
			continue;

		name = bf_rdma_event_name(name);
		if (!name)
			return -ENOMEM;
		/* mlx4 repeats the counters of its ports as sums for the device. */
		if (bf_rdma_has_event(rdma, name)) {
			kfree(name);
			continue;
		}

		counter->set = set;
		counter->index = i;
		counter->file.id = rdma->nr_counters;
		counter->file.attr.attr.name = name;
		counter->file.attr.attr.mode = 0444;
		counter->file.attr.show = bf_rdma_event_show;
		sysfs_attr_init(&counter->file.attr.attr);
		rdma->events.attrs[rdma->nr_counters++] = &counter->file.attr.attr;
	}
	return 0;
}

static void bf_rdma_free_counters(struct bf_rdma_pmu *rdma)
{
	while (rdma->nr_counters)
		kfree(rdma->counters[--rdma->nr_counters].file.attr.attr.name);
	kfree(rdma->counters);
	rdma->counters = NULL;
	kfree(rdma->events.attrs);
	rdma->events.attrs = NULL;
}

/* Gives a vacant PMU to a port. On success it owns the buffers of both sets. */
static int bf_rdma_bind(struct bf_rdma_pmu *rdma, struct ib_device *ibdev,
			const struct bf_rdma_set *of_port, const struct bf_rdma_set *of_device)
{
	unsigned int most = bf_rdma_set_size(of_port) + bf_rdma_set_size(of_device);
	int ret;

	/* Nothing else looks at these while there is neither a device nor an event. */
	bf_rdma_free_counters(rdma);
	rdma->of_port = *of_port;
	rdma->of_device = *of_device;
	atomic_long_set(&rdma->access_errors, 0);
	atomic_long_set(&rdma->interference, 0);

	rdma->counters = kcalloc(most, sizeof(*rdma->counters), GFP_KERNEL);
	rdma->events.attrs = kcalloc(most + 1, sizeof(*rdma->events.attrs), GFP_KERNEL);
	if (!rdma->counters || !rdma->events.attrs)
		return -ENOMEM;

	ret = bf_rdma_add_counters(rdma, &rdma->of_port);
	if (ret)
		return ret;
	ret = bf_rdma_add_counters(rdma, &rdma->of_device);
	if (ret)
		return ret;
	ret = sysfs_create_group(&rdma->soft.owned.pmu.dev->kobj, &rdma->events);
	if (ret)
		return ret;

	mutex_lock(&rdma->lock);
	rdma->ibdev = ibdev;
	mutex_unlock(&rdma->lock);
	return 0;
}

/* The totals stay, for events that are still open. */
static void bf_rdma_unbind(struct bf_rdma_pmu *rdma)
{
	sysfs_remove_group(&rdma->soft.owned.pmu.dev->kobj, &rdma->events);

	mutex_lock(&rdma->lock);
	/* The last errors before a device goes may be the telling ones. */
	bf_rdma_query_used(rdma);
	rdma->ibdev = NULL;
	bf_pmc_rdma_free_stats(rdma->of_port.stats);
	bf_pmc_rdma_free_stats(rdma->of_device.stats);
	mutex_unlock(&rdma->lock);
}

static struct bf_rdma_pmu *bf_rdma_create_pmu(unsigned int number)
{
	struct bf_rdma_pmu *rdma = kzalloc(sizeof(*rdma), GFP_KERNEL);
	int ret;

	if (!rdma)
		return ERR_PTR(-ENOMEM);

	bf_pmc_soft_init(&rdma->soft, bf_rdma_total);
	rdma->soft.owned.pmu.attr_groups = bf_rdma_groups;
	rdma->soft.owned.pmu.event_init = bf_rdma_event_init;
	rdma->events.name = "events";
	mutex_init(&rdma->lock);
	INIT_DELAYED_WORK(&rdma->poll, bf_rdma_poll);
	snprintf(rdma->name, sizeof(rdma->name), "bf_pmc_rdma_%u", number);

	ret = bf_pmc_owner_register(&bf_rdma_owner, &rdma->soft.owned, rdma->name);
	if (ret) {
		kfree(rdma);
		return ERR_PTR(ret);
	}

	list_add_tail(&rdma->node, &bf_rdma_pmus);
	return rdma;
}

static struct bf_rdma_pmu *bf_rdma_vacant_pmu(void)
{
	struct bf_rdma_pmu *rdma;
	unsigned int number = 0;
	bool vacant;

	list_for_each_entry(rdma, &bf_rdma_pmus, node) {
		number++;
		if (rdma->ibdev)
			continue;

		mutex_lock(&rdma->lock);
		vacant = !bf_rdma_in_use(rdma);
		mutex_unlock(&rdma->lock);
		if (vacant)
			return rdma;
	}
	return bf_rdma_create_pmu(number);
}

static int bf_rdma_add_port(struct ib_device *ibdev, u32 port)
{
	struct bf_rdma_set of_device = { .port = BF_RDMA_WHOLE_DEVICE };
	struct bf_rdma_set of_port = { .port = port };
	struct bf_rdma_pmu *rdma;
	int ret = 0;

	of_port.stats = bf_pmc_rdma_alloc_stats(ibdev, port);
	/* The device's own counters go to its first port only, so that a sum over all is right. */
	if (port == rdma_start_port(ibdev))
		of_device.stats = bf_pmc_rdma_alloc_stats(ibdev, BF_RDMA_WHOLE_DEVICE);

	if (bf_rdma_set_size(&of_port) || bf_rdma_set_size(&of_device)) {
		rdma = bf_rdma_vacant_pmu();
		ret = PTR_ERR_OR_ZERO(rdma);
		if (!ret)
			ret = bf_rdma_bind(rdma, ibdev, &of_port, &of_device);
		if (!ret)
			return 0;
	}

	bf_pmc_rdma_free_stats(of_port.stats);
	bf_pmc_rdma_free_stats(of_device.stats);
	return ret;
}

static BF_PMC_RDMA_ADD_TYPE bf_rdma_add_device(struct ib_device *ibdev)
{
	unsigned int port;
	int ret;

	if (!ibdev->ops.get_hw_stats)
		return BF_PMC_RDMA_ADDED;

	mutex_lock(&bf_rdma_lock);
	rdma_for_each_port(ibdev, port) {
		ret = bf_rdma_add_port(ibdev, port);
		if (ret)
			pr_warn("%s: no PMU for %s/%u: error %d\n", KBUILD_MODNAME, ibdev->name,
				port, ret);
	}
	mutex_unlock(&bf_rdma_lock);
	return BF_PMC_RDMA_ADDED;
}

static void bf_rdma_remove_device(struct ib_device *ibdev, void *unused)
{
	struct bf_rdma_pmu *rdma;

	mutex_lock(&bf_rdma_lock);
	list_for_each_entry(rdma, &bf_rdma_pmus, node)
		if (rdma->ibdev == ibdev)
			bf_rdma_unbind(rdma);
	mutex_unlock(&bf_rdma_lock);
}

static struct ib_client bf_rdma_client = {
	.name = KBUILD_MODNAME,
	.add = bf_rdma_add_device,
	.remove = bf_rdma_remove_device,
	.no_kverbs_req = true,
};

static void bf_rdma_destroy_pmus(void)
{
	struct bf_rdma_pmu *rdma, *next;

	list_for_each_entry_safe(rdma, next, &bf_rdma_pmus, node) {
		bf_pmc_owner_unregister(&rdma->soft.owned);
		cancel_delayed_work_sync(&rdma->poll);
		bf_rdma_free_counters(rdma);
		kfree(rdma);
	}
}

static int __init bf_rdma_init(void)
{
	int ret;

	/* Unbound, to stay off isolated CPUs. Freezable, to leave suspended devices alone. */
	bf_rdma_wq = alloc_workqueue(KBUILD_MODNAME, WQ_UNBOUND | WQ_FREEZABLE, 0);
	if (!bf_rdma_wq)
		return -ENOMEM;

	ret = bf_pmc_owner_init(&bf_rdma_owner, "perf/bluefield/rdma:online", BF_PMC_ANY_CPU);
	if (ret)
		goto destroy_wq;

	ret = ib_register_client(&bf_rdma_client);
	if (ret)
		goto destroy_pmus;
	return 0;

destroy_pmus:
	bf_rdma_destroy_pmus();
	bf_pmc_owner_exit(&bf_rdma_owner);
destroy_wq:
	destroy_workqueue(bf_rdma_wq);
	return ret;
}
module_init(bf_rdma_init);

static void __exit bf_rdma_exit(void)
{
	ib_unregister_client(&bf_rdma_client);
	bf_rdma_destroy_pmus();
	bf_pmc_owner_exit(&bf_rdma_owner);
	destroy_workqueue(bf_rdma_wq);
}
module_exit(bf_rdma_exit);

MODULE_DESCRIPTION("RDMA hardware counters as perf events");
MODULE_LICENSE("GPL");
