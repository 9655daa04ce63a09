// SPDX-License-Identifier: GPL-2.0-only
/*
 * A network interface that keeps statistics as mlx5's uplink does in switchdev mode: a read gets
 * those of the last query, and starts the next in the background. The parameter "received" is the
 * firmware's true count. ethtool always gets the true counts.
 */

#include <linux/delay.h>
#include <linux/etherdevice.h>
#include <linux/ethtool.h>
#include <linux/module.h>
#include <linux/workqueue.h>

#define QUERY_US	1000

static unsigned long received;
module_param(received, ulong, 0644);
MODULE_PARM_DESC(received, "The bytes that the port has received");

static bool legacy;
module_param(legacy, bool, 0444);
MODULE_PARM_DESC(legacy, "As outside switchdev mode, rx_bytes is not the port's");

static const char names[][ETH_GSTRING_LEN] = {
	"rx_bytes_phy", "tx_bytes_phy", "rx_out_of_buffer", "rx_discards_phy", "tx_pause_ctrl_phy",
	"rx_buffer_passed_thres_phy", "outbound_pci_stalled_rd", "outbound_pci_stalled_wr",
	"outbound_pci_buffer_overflow",
};

static unsigned long values[ARRAY_SIZE(names)];
module_param_named(sent, values[1], ulong, 0644);
module_param_named(rx_out_of_buffer, values[2], ulong, 0644);
module_param_named(rx_discards_phy, values[3], ulong, 0644);
module_param_named(tx_pause_ctrl_phy, values[4], ulong, 0644);
module_param_named(rx_buffer_passed_thres_phy, values[5], ulong, 0644);
module_param_named(outbound_pci_stalled_rd, values[6], ulong, 0644);
module_param_named(outbound_pci_stalled_wr, values[7], ulong, 0644);
module_param_named(outbound_pci_buffer_overflow, values[8], ulong, 0644);

static unsigned int counters = ARRAY_SIZE(names);
module_param(counters, uint, 0444);
MODULE_PARM_DESC(counters, "How many of those ethtool gets");

static unsigned int queues = 8;
module_param(queues, uint, 0644);
MODULE_PARM_DESC(queues, "How many counters of queues come before them");

static unsigned long queries;
module_param(queries, ulong, 0444);
MODULE_PARM_DESC(queries, "How often the firmware has been asked");

static char *port = "p0";
module_param(port, charp, 0444);
MODULE_PARM_DESC(port, "The kernel's name for its port");

static struct net_device *uplink;
static unsigned long known;

static void query(struct work_struct *work)
{
	unsigned long answer = READ_ONCE(received);

	usleep_range(QUERY_US, QUERY_US + 10);
	WRITE_ONCE(known, answer);
	queries++;
}

static DECLARE_WORK(query_work, query);

static void get_stats(struct net_device *dev, struct rtnl_link_stats64 *stats)
{
	stats->rx_bytes = legacy ? 0 : READ_ONCE(known);
	schedule_work(&query_work);
}

static int get_port_name(struct net_device *dev, char *name, size_t size)
{
	return strscpy(name, port, size) < 0 ? -EINVAL : 0;
}

static const struct net_device_ops uplink_ops = {
	.ndo_get_stats64 = get_stats,
	.ndo_get_phys_port_name = get_port_name,
};

static int get_count(struct net_device *dev, int set)
{
	return set == ETH_SS_STATS ? queues + counters : -EOPNOTSUPP;
}

static void get_names(struct net_device *dev, u32 set, u8 *text)
{
	unsigned int i;

	for (i = 0; i < queues; i++, text += ETH_GSTRING_LEN)
		snprintf(text, ETH_GSTRING_LEN, "rx%u_packets", i);
	memcpy(text, names, counters * ETH_GSTRING_LEN);
}

static void get_values(struct net_device *dev, struct ethtool_stats *stats, u64 *data)
{
	unsigned int i;

	queries++;
	values[0] = received;
	/* The firmware's counter has 32 bits. */
	values[2] = (u32)values[2];
	for (i = 0; i < queues + counters; i++)
		data[i] = i < queues ? 12345 : values[i - queues];
}

static const struct ethtool_ops uplink_ethtool_ops = {
	.get_sset_count = get_count,
	.get_strings = get_names,
	.get_ethtool_stats = get_values,
};

static int __init uplink_init(void)
{
	int ret;

	if (counters > ARRAY_SIZE(names))
		return -EINVAL;
	uplink = alloc_netdev(0, "wire%d", NET_NAME_ENUM, ether_setup);
	if (!uplink)
		return -ENOMEM;
	uplink->netdev_ops = &uplink_ops;
	uplink->ethtool_ops = &uplink_ethtool_ops;
	ret = register_netdev(uplink);
	if (ret)
		free_netdev(uplink);
	return ret;
}
module_init(uplink_init);

static void __exit uplink_exit(void)
{
	unregister_netdev(uplink);
	cancel_work_sync(&query_work);
	free_netdev(uplink);
}
module_exit(uplink_exit);

MODULE_DESCRIPTION("A network port whose statistics lag by one read");
MODULE_LICENSE("GPL");
