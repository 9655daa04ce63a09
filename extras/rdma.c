// SPDX-License-Identifier: GPL-2.0-only
/*
 * The hardware counters of RDMA ports as perf events.
 *
 * Drivers sleep to fetch them, and perf's callbacks cannot. So rdma_poll.c keeps
 * a total for each event, and the event reads that.
 */

#include <linux/bitfield.h>
#include <linux/ctype.h>
#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/slab.h>

#include "../compat/compat.h"
#include "rdma.h"
#include "soft.h"

#define BF_RDMA_EVENT		GENMASK_ULL(15, 0)
#define BF_RDMA_POLL_MS		GENMASK_ULL(35, 16)

/* The shortest period, and that of an event which names none. */
#define BF_RDMA_MIN_POLL_MS	100

struct bf_rdma_counter {
	struct perf_pmu_events_attr file;
	struct bf_rdma_set *set;
	unsigned int index;		/* in @set */
};

/*
 * Older kernels cannot unregister a PMU that has events, and devices do not
 * wait. So a PMU outlives its port, and is vacant once its events have closed.
 */
struct bf_rdma_pmu {
	struct bf_pmc_soft soft;
	struct list_head node;
	char name[24];
	struct bf_rdma_incidents incidents;
	struct attribute_group events;
	struct bf_rdma_counter *counters;
	unsigned int nr_counters;

	struct mutex lock;		/* for the rest; never held across a query */
	struct bf_rdma_port *port;	/* NULL once it has gone */
	unsigned int nr_events;
};

/* In perf_event.pmu_private. */
struct bf_rdma_event {
	struct bf_pmc_open_event open;	/* must be first */
	struct bf_rdma_user user;
};

static struct bf_pmc_owner bf_rdma_owner;

/* For the list, and for ports coming and going. */
static DEFINE_MUTEX(bf_rdma_lock);
static LIST_HEAD(bf_rdma_pmus);

static struct bf_rdma_pmu *to_bf_rdma_pmu(struct pmu *pmu)
{
	return container_of(pmu, struct bf_rdma_pmu, soft.owned.pmu);
}

static u64 bf_rdma_total(struct perf_event *event)
{
	struct bf_rdma_event *state = event->pmu_private;

	return atomic64_read(&state->user.total);
}

static void bf_rdma_event_free(struct perf_event *event)
{
	struct bf_rdma_pmu *rdma = to_bf_rdma_pmu(event->pmu);
	struct bf_rdma_event *state = event->pmu_private;

	bf_rdma_leave(&state->user);
	kfree(state);

	mutex_lock(&rdma->lock);
	rdma->nr_events--;
	mutex_unlock(&rdma->lock);
}

static void bf_rdma_event_destroy(struct perf_event *event)
{
	bf_pmc_owner_forget(event);
	bf_rdma_event_free(event);
}

static int bf_rdma_event_open(struct bf_rdma_pmu *rdma, u64 number, struct bf_rdma_user *user)
{
	struct bf_rdma_port *port = rdma->port;
	struct bf_rdma_set *set;

	if (!port)
		return -ENXIO;
	if (number >= rdma->nr_counters)
		return -EINVAL;

	set = rdma->counters[number].set;
	user->index = rdma->counters[number].index;
	bf_rdma_join(user, set, &rdma->incidents);
	rdma->nr_events++;

	/* Opening an event is how a program asks for fresh counts, of whichever set. */
	if (!user->is_member)
		bf_rdma_set_refresh(set == &port->of_port ? &port->of_device : &port->of_port);
	return 0;
}

static int bf_rdma_event_init(struct perf_event *event)
{
	struct bf_rdma_pmu *rdma = to_bf_rdma_pmu(event->pmu);
	u64 config = event->attr.config;
	unsigned int poll_ms = FIELD_GET(BF_RDMA_POLL_MS, config);
	struct bf_rdma_event *state;
	struct bf_rdma_user *user;
	int ret;

	ret = bf_pmc_soft_event_init(event);
	if (ret)
		return ret;
	if (config & ~(BF_RDMA_EVENT | BF_RDMA_POLL_MS))
		return -EINVAL;
	if (poll_ms && poll_ms < BF_RDMA_MIN_POLL_MS)
		return -EINVAL;

	state = kzalloc_obj(*state, GFP_KERNEL);
	if (!state)
		return -ENOMEM;
	user = &state->user;
	user->period = msecs_to_jiffies(poll_ms ?: BF_RDMA_MIN_POLL_MS);
	user->group = event->group_leader;
	user->is_member = event->group_leader != event;

	mutex_lock(&rdma->lock);
	ret = bf_rdma_event_open(rdma, FIELD_GET(BF_RDMA_EVENT, config), user);
	mutex_unlock(&rdma->lock);
	if (ret) {
		kfree(state);
		return ret;
	}
	event->pmu_private = state;

	/* For a member, the core holds a mutex that every reader on this CPU needs. */
	if (!user->is_member && !poll_ms)
		ret = bf_rdma_await(user);
	if (!ret)
		ret = bf_pmc_owner_place(event);
	if (ret)
		bf_rdma_event_free(event);
	else
		event->destroy = bf_rdma_event_destroy;
	return ret;
}

static ssize_t rdma_port_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	struct bf_rdma_pmu *rdma = to_bf_rdma_pmu(dev_get_drvdata(dev));
	const struct bf_rdma_set *set;
	ssize_t len;

	mutex_lock(&rdma->lock);
	if (rdma->port) {
		set = &rdma->port->of_port;
		len = sysfs_emit(buf, "%s/%u\n", set->source->name(set->ibdev), set->port);
	} else {
		len = sysfs_emit(buf, "none\n");
	}
	mutex_unlock(&rdma->lock);
	return len;
}

static ssize_t stale_ms_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	struct bf_rdma_pmu *rdma = to_bf_rdma_pmu(dev_get_drvdata(dev));
	u64 ms = 0;

	mutex_lock(&rdma->lock);
	if (rdma->port)
		ms = max(bf_rdma_set_stale_ms(&rdma->port->of_port),
			 bf_rdma_set_stale_ms(&rdma->port->of_device));
	mutex_unlock(&rdma->lock);
	return sysfs_emit(buf, "%llu\n", ms);
}

static ssize_t access_errors_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	struct bf_rdma_pmu *rdma = to_bf_rdma_pmu(dev_get_drvdata(dev));

	return sysfs_emit(buf, "%ld\n", atomic_long_read(&rdma->incidents.access_errors));
}

static ssize_t interference_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	struct bf_rdma_pmu *rdma = to_bf_rdma_pmu(dev_get_drvdata(dev));

	return sysfs_emit(buf, "%ld\n", atomic_long_read(&rdma->incidents.interference));
}

static ssize_t bf_rdma_event_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "event=0x%llx\n",
			  container_of(attr, struct perf_pmu_events_attr, attr)->id);
}

static DEVICE_ATTR_RO(rdma_port);
static DEVICE_ATTR_RO(stale_ms);
static DEVICE_ATTR_RO(access_errors);
static DEVICE_ATTR_RO(interference);

static struct attribute *bf_rdma_attrs[] = {
	&dev_attr_rdma_port.attr,
	&dev_attr_stale_ms.attr,
	&dev_attr_access_errors.attr,
	&dev_attr_interference.attr,
	NULL
};

static const struct attribute_group bf_rdma_group = {
	.attrs = bf_rdma_attrs,
};

static struct attribute *bf_rdma_format_attrs[] = {
	BF_PMC_SOFT_FORMAT(event, BF_RDMA_EVENT),
	BF_PMC_SOFT_FORMAT(poll_ms, BF_RDMA_POLL_MS),
	NULL
};

static const struct attribute_group bf_rdma_format_group = {
	.name = "format",
	.attrs = bf_rdma_format_attrs,
};

static const struct attribute_group *bf_rdma_groups[] = {
	&bf_pmc_owner_group,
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

static int bf_rdma_add_counters(struct bf_rdma_pmu *rdma, struct bf_rdma_set *set)
{
	unsigned int i;

	for (i = 0; i < set->size; i++) {
		struct bf_rdma_counter *counter = &rdma->counters[rdma->nr_counters];
		const char *name = set->source->stat_name(set->stats, i);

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

static int bf_rdma_bind(struct bf_rdma_pmu *rdma, struct bf_rdma_port *port)
{
	unsigned int most = port->of_port.size + port->of_device.size;
	int ret;

	/* Nothing else looks at these while there is neither a port nor an event. */
	bf_rdma_free_counters(rdma);
	atomic_long_set(&rdma->incidents.access_errors, 0);
	atomic_long_set(&rdma->incidents.interference, 0);

	rdma->counters = kcalloc(most, sizeof(*rdma->counters), GFP_KERNEL);
	rdma->events.attrs = kcalloc(most + 1, sizeof(*rdma->events.attrs), GFP_KERNEL);
	if (!rdma->counters || !rdma->events.attrs)
		return -ENOMEM;

	ret = bf_rdma_add_counters(rdma, &port->of_port);
	if (ret)
		return ret;
	ret = bf_rdma_add_counters(rdma, &port->of_device);
	if (ret)
		return ret;
	ret = sysfs_create_group(&rdma->soft.owned.pmu.dev->kobj, &rdma->events);
	if (ret)
		return ret;

	mutex_lock(&rdma->lock);
	rdma->port = port;
	mutex_unlock(&rdma->lock);
	return 0;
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
		if (rdma->port)
			continue;

		mutex_lock(&rdma->lock);
		vacant = !rdma->nr_events;
		mutex_unlock(&rdma->lock);
		if (vacant)
			return rdma;
	}
	return bf_rdma_create_pmu(number);
}

/* Gives the port a vacant PMU, or else a new one. */
struct bf_rdma_pmu *bf_rdma_pmu_get(struct bf_rdma_port *port)
{
	struct bf_rdma_pmu *rdma;
	int ret;

	mutex_lock(&bf_rdma_lock);
	rdma = bf_rdma_vacant_pmu();
	ret = IS_ERR(rdma) ? PTR_ERR(rdma) : bf_rdma_bind(rdma, port);
	mutex_unlock(&bf_rdma_lock);
	return ret ? ERR_PTR(ret) : rdma;
}

/* Parts the PMU from its port. Events that are still open keep their totals. */
void bf_rdma_pmu_put(struct bf_rdma_pmu *rdma)
{
	mutex_lock(&bf_rdma_lock);
	sysfs_remove_group(&rdma->soft.owned.pmu.dev->kobj, &rdma->events);

	mutex_lock(&rdma->lock);
	bf_rdma_set_evict(&rdma->port->of_port);
	bf_rdma_set_evict(&rdma->port->of_device);
	rdma->port = NULL;
	mutex_unlock(&rdma->lock);
	mutex_unlock(&bf_rdma_lock);
}

int bf_rdma_pmus_init(void)
{
	return bf_pmc_owner_init(&bf_rdma_owner, "perf/bluefield/rdma:online", BF_PMC_ANY_CPU);
}

void bf_rdma_pmus_exit(void)
{
	struct bf_rdma_pmu *rdma, *next;

	list_for_each_entry_safe(rdma, next, &bf_rdma_pmus, node) {
		bf_pmc_owner_unregister(&rdma->soft.owned);
		bf_rdma_free_counters(rdma);
		kfree(rdma);
	}
	bf_pmc_owner_exit(&bf_rdma_owner);
}
