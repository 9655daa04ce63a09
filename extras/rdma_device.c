// SPDX-License-Identifier: GPL-2.0-only
/*
 * Follows RDMA devices, and gives a PMU to each port while it is in use. A device
 * can have hundreds that are not, and each PMU makes perf and CPU hotplug slower.
 */

#include <linux/err.h>
#include <linux/printk.h>
#include <linux/slab.h>

#include "../compat/compat.h"
#include "rdma.h"

struct bf_rdma_slot {
	bool in_use;
	struct bf_rdma_port *port;	/* kept from its first use on, as a query may be running */
	struct bf_rdma_pmu *pmu;
};

struct bf_rdma_device {
	const struct bf_rdma_source *source;
	struct ib_device *ibdev;
	/* Its own, so that a device that hangs cannot use up another's workers. */
	struct workqueue_struct *wq;
	struct delayed_work scan;
	u32 first_port;
	u32 nr_ports;
	struct bf_rdma_slot slots[];
};

static int bf_rdma_make_set(struct bf_rdma_device *device, struct bf_rdma_set *set, u32 port,
			    bool wanted)
{
	set->source = device->source;
	set->ibdev = device->ibdev;
	set->wq = device->wq;
	set->port = port;
	if (wanted)
		set->stats = device->source->alloc_stats(device->ibdev, port, &set->size);
	return bf_rdma_set_init(set);
}

static void bf_rdma_free_set(struct bf_rdma_set *set)
{
	bf_rdma_set_destroy(set);
	if (set->stats)
		set->source->free_stats(set->stats);
}

static struct bf_rdma_port *bf_rdma_make_port(struct bf_rdma_device *device, u32 i)
{
	struct bf_rdma_port *port = kzalloc_obj(*port, GFP_KERNEL);

	if (!port)
		return NULL;
	if (bf_rdma_make_set(device, &port->of_port, device->first_port + i, true))
		goto free_of_port;
	/* The device's own counters go to its first port only, so that a sum over all is right. */
	if (!bf_rdma_make_set(device, &port->of_device, BF_RDMA_WHOLE_DEVICE, i == 0))
		return port;

	bf_rdma_free_set(&port->of_device);
free_of_port:
	bf_rdma_free_set(&port->of_port);
	kfree(port);
	return NULL;
}

static int bf_rdma_give_pmu(struct bf_rdma_device *device, u32 i)
{
	struct bf_rdma_slot *slot = &device->slots[i];
	struct bf_rdma_pmu *pmu;

	if (!slot->port)
		slot->port = bf_rdma_make_port(device, i);
	if (!slot->port)
		return -ENOMEM;
	if (!slot->port->of_port.size && !slot->port->of_device.size)
		return 0;

	pmu = bf_rdma_pmu_get(slot->port);
	if (IS_ERR(pmu))
		return PTR_ERR(pmu);
	slot->pmu = pmu;
	return 0;
}

static void bf_rdma_take_pmu(struct bf_rdma_slot *slot)
{
	if (slot->pmu)
		bf_rdma_pmu_put(slot->pmu);
	slot->pmu = NULL;
}

static void bf_rdma_update_port(struct bf_rdma_device *device, u32 i)
{
	struct bf_rdma_slot *slot = &device->slots[i];
	u32 number = device->first_port + i;
	bool in_use = i == 0 || device->source->port_in_use(device->ibdev, number);
	int ret;

	if (in_use == slot->in_use)
		return;
	slot->in_use = in_use;
	if (!in_use) {
		bf_rdma_take_pmu(slot);
		return;
	}

	ret = bf_rdma_give_pmu(device, i);
	if (ret)
		pr_warn("%s: no PMU for %s/%u: error %d\n", KBUILD_MODNAME,
			device->source->name(device->ibdev), number, ret);
}

/* Nothing tells ib_core's clients that a port has gained or lost its network device. */
static void bf_rdma_scan(struct work_struct *work)
{
	struct bf_rdma_device *device = container_of(work, struct bf_rdma_device, scan.work);
	u32 i;

	for (i = 0; i < device->nr_ports; i++)
		bf_rdma_update_port(device, i);
	if (device->nr_ports > 1)
		queue_delayed_work(device->wq, &device->scan, HZ);
}

static struct bf_rdma_device *bf_rdma_add_device(const struct bf_rdma_source *source,
						 struct ib_device *ibdev, u32 first_port,
						 u32 nr_ports)
{
	struct bf_rdma_device *device = kzalloc(struct_size(device, slots, nr_ports), GFP_KERNEL);

	if (!device)
		goto fail;
	/*
	 * Unbound, to stay off isolated CPUs. Not freezable, as drivers remove their
	 * devices while the system suspends, and the removal waits for any query.
	 */
	device->wq = alloc_workqueue(KBUILD_MODNAME, WQ_UNBOUND, WQ_MAX_ACTIVE);
	if (!device->wq)
		goto fail;

	device->source = source;
	device->ibdev = ibdev;
	device->first_port = first_port;
	device->nr_ports = nr_ports;
	INIT_DELAYED_WORK(&device->scan, bf_rdma_scan);
	bf_rdma_scan(&device->scan.work);
	return device;

fail:
	pr_warn("%s: no PMU for %s: error %d\n", KBUILD_MODNAME, source->name(ibdev), -ENOMEM);
	kfree(device);
	return NULL;
}

/*
 * The device is not queried again. mlx5 is removed after it has changed to switchdev mode,
 * and would then look for the new mode's counters beyond the end of the old one's.
 */
static void bf_rdma_remove_device(struct bf_rdma_device *device)
{
	u32 i;

	cancel_delayed_work_sync(&device->scan);
	for (i = 0; i < device->nr_ports; i++)
		bf_rdma_take_pmu(&device->slots[i]);

	/* Freeing a set waits for a query in progress, so by now no other may begin. */
	for (i = 0; i < device->nr_ports; i++) {
		struct bf_rdma_port *port = device->slots[i].port;

		if (!port)
			continue;
		bf_rdma_free_set(&port->of_port);
		bf_rdma_free_set(&port->of_device);
		kfree(port);
	}
	destroy_workqueue(device->wq);
	kfree(device);
}

const struct bf_rdma_listener bf_rdma_devices = {
	.add = bf_rdma_add_device,
	.remove = bf_rdma_remove_device,
};
