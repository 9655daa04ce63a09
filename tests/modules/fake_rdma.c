// SPDX-License-Identifier: GPL-2.0-only
/*
 * RDMA devices that have nothing but hardware counters, laid out as mlx4's and
 * mlx5's are. They exist while the module is loaded. In debugfs, under
 * fake_rdma/<model>/:
 *
 *   <port>/<counter>	the true 64-bit total, to be written; port 0 is the device
 *   teardown		flush that many requests, as a connection does that closes
 *   creep		what each query adds to every total
 *   delay_ms		how long a query sleeps
 *   slow_port		the only port that @delay_ms applies to, unless all ones
 *   fail		queries scribble on their result and fail
 *   queries		how many were made, of ports in use or not
 *   changes_mode	it is removed as mlx5 is on the change to switchdev,
 *			and must not be queried then
 *   used		of a model with representors: ports 2 to this have one
 */

#include <linux/debugfs.h>
#include <linux/delay.h>
#include <linux/module.h>
#include <linux/netdevice.h>
#include <rdma/ib_verbs.h>

#include "bluefield_pmu_features.h"

#define MAX_DEVICES	4
#define MAX_COUNTERS	40

/* Port numbers have grown from 8 bits to 32. */
#define port_t typeof_member(struct ib_device, phys_port_cnt)

struct fake_counter {
	const char *name;
	bool wide;	/* 64 bits, not 32 */
	bool optional;	/* these come last */
};

#define MLX4_DEVICE_ONLY 2

static const struct fake_counter mlx4[] = {
	{ "num_cqovf" }, { "rq_num_udsdprd" },
	{ "rq_num_lle" }, { "sq_num_lle" }, { "rq_num_lqpoe" }, { "sq_num_lqpoe" },
	{ "rq_num_lpe" }, { "sq_num_lpe" }, { "rq_num_wrfe" }, { "sq_num_wrfe" },
	{ "sq_num_mwbe" }, { "sq_num_bre" }, { "sq_num_rire" }, { "rq_num_rire" },
	{ "sq_num_rae" }, { "rq_num_rae" }, { "sq_num_roe" }, { "sq_num_tree" },
	{ "sq_num_rree" }, { "rq_num_rnr" }, { "sq_num_rnr" }, { "rq_num_oos" },
	{ "sq_num_oos" }, { "rq_num_dup" }, { "sq_num_to" },
	{}
};

static const struct fake_counter mlx5[] = {
	{ "rx_write_requests" }, { "rx_read_requests" }, { "out_of_buffer" },
	{ "out_of_sequence" }, { "duplicate_request" }, { "rnr_nak_retry_err" },
	{ "packet_seq_err" }, { "implied_nak_seq_err" }, { "local_ack_timeout_err" },
	{ "resp_local_length_error" }, { "resp_cqe_error" }, { "req_cqe_error" },
	{ "req_remote_invalid_request" }, { "req_remote_access_errors" },
	{ "resp_remote_access_errors" }, { "resp_cqe_flush_error" }, { "req_cqe_flush_error" },
	{ "req_transport_retries_exceeded" }, { "req_rnr_retries_exceeded" },
	{ "np_cnp_sent", .wide = true }, { "rx_icrc_encapsulated", .wide = true },
	{ "cc_rx_ce_pkts", .wide = true, .optional = true },
	{}
};

#define ESWITCH_QUEUE_COUNTERS 26

/* OFED 25.10's mlx5 in switchdev mode, with firmware that has every counter. */
static const struct fake_counter eswitch[] = {
	{ "rx_write_requests" }, { "rx_read_requests" }, { "rx_atomic_requests" },
	{ "rx_dct_connect" }, { "out_of_buffer" }, { "out_of_sequence" },
	{ "duplicate_request" }, { "rnr_nak_retry_err" }, { "packet_seq_err" },
	{ "implied_nak_seq_err" }, { "local_ack_timeout_err" }, { "resp_local_length_error" },
	{ "resp_cqe_error" }, { "req_cqe_error" }, { "req_remote_invalid_request" },
	{ "req_remote_access_errors" }, { "resp_remote_access_errors" },
	{ "resp_cqe_flush_error" }, { "req_cqe_flush_error" },
	{ "req_transport_retries_exceeded" }, { "req_rnr_retries_exceeded" },
	{ "roce_adp_retrans" }, { "roce_adp_retrans_to" }, { "roce_slow_restart" },
	{ "roce_slow_restart_cnps" }, { "roce_slow_restart_trans" },
	{ "rp_cnp_ignored", .wide = true }, { "rp_cnp_handled", .wide = true },
	{ "np_ecn_marked_roce_packets", .wide = true }, { "np_cnp_sent", .wide = true },
	{ "rx_icrc_encapsulated", .wide = true },
	{ "cc_rx_ce_pkts", .wide = true, .optional = true },
	{}
};

/* Each of its ports has the queue counters, which are the first ones, with a prefix. */
static struct fake_counter vport[ESWITCH_QUEUE_COUNTERS + 1];
static char vport_names[ESWITCH_QUEUE_COUNTERS][48];

/* Before Linux 5.13, port numbers have 8 bits, and ib_core's loops need one to spare. */
#define ESWITCH_PORTS	(sizeof(port_t) > 1 ? 512 : 254)

/* Other vendors' names are not all ones that perf can parse. */
static const struct fake_counter odd[] = {
	{ "RxECNMrkd" }, { "Tx Wait-0.unit" }, { "rxecnmrkd" }, { "last" }, {}
};

static const struct fake_model {
	const char *name;
	unsigned int ports;
	const struct fake_counter *of_device;
	const struct fake_counter *of_port;
	bool representors;
	bool own_netdevs;	/* it does not tell ib_core of them, as mlx5 before Linux 6.12 */
} fake_models[] = {
	{ "mlx4", 2, mlx4, mlx4 + MLX4_DEVICE_ONLY },
	{ "mlx5", 1, NULL, mlx5 },
	{ "switchdev", 3, mlx5, NULL },
	{ "eswitch", ESWITCH_PORTS, eswitch, vport, .representors = true },
	{ "eswitch68", ESWITCH_PORTS, eswitch, vport, .representors = true, .own_netdevs = true },
	{ "odd", 1, NULL, odd },
	{ "bare", 1, NULL, NULL },
};

static char *models[MAX_DEVICES];
static int nr_models;
module_param_array(models, charp, &nr_models, 0);
MODULE_PARM_DESC(models, "Devices to create, each named after its model");

static unsigned int used = 4;
module_param(used, uint, 0);
MODULE_PARM_DESC(used, "How many ports have a representor at first");

struct fake_set {
	int count;
	const struct fake_counter *counters;
	u64 totals[MAX_COUNTERS];
#ifdef BF_PMC_HAVE_RDMA_STAT_DESC
	struct rdma_stat_desc descs[MAX_COUNTERS];
#else
	const char *descs[MAX_COUNTERS];
#endif
};

struct fake_device {
	struct ib_device ibdev;
	const struct fake_model *model;
	struct fake_set *sets;	/* by port */
	u32 used;
	u32 creep;
	u32 delay_ms;
	u32 slow_port;
	bool fail;
	bool changes_mode, removed;
	atomic_t queries;
};

static struct fake_device *fake_devices[MAX_DEVICES];
static struct dentry *fake_debugfs;

static struct fake_device *to_fake(struct ib_device *ibdev)
{
	return container_of(ibdev, struct fake_device, ibdev);
}

static struct rdma_hw_stats *fake_alloc_stats(struct ib_device *ibdev, port_t port)
{
	struct fake_set *set = &to_fake(ibdev)->sets[port];

	return set->count ? rdma_alloc_hw_stats_struct(set->descs, set->count, 0) : NULL;
}

static int fake_get_stats(struct ib_device *ibdev, struct rdma_hw_stats *stats, port_t port,
			  int index)
{
	struct fake_device *fake = to_fake(ibdev);
	struct fake_set *set = &fake->sets[port];
	int i;

	might_sleep();
	WARN(fake->changes_mode && fake->removed, "mlx5 would read beyond its counters\n");
	atomic_inc(&fake->queries);
	if (fake->delay_ms && (fake->slow_port == U32_MAX || fake->slow_port == port))
		msleep(fake->delay_ms);

	if (fake->fail) {
		stats->value[0] = 0xdeadbeef;
		/* The one error that perf would take for "ask another PMU". */
		return -ENOENT;
	}

	/* mlx5 reports success, and leaves the buffer as it is. */
	if (port > fake->used)
		return set->count;

	for (i = 0; i < set->count; i++) {
		if (fake->creep)
			set->totals[i] += fake->creep;
		stats->value[i] = set->counters[i].wide ? set->totals[i] : (u32)set->totals[i];
	}
	return set->count;
}

#ifdef BF_PMC_HAVE_RDMA_PORT_STATS
static struct rdma_hw_stats *fake_alloc_device_stats(struct ib_device *ibdev)
{
	return fake_alloc_stats(ibdev, 0);
}

static const struct ib_device_ops fake_device_stats_ops = {
	.alloc_hw_device_stats = fake_alloc_device_stats,
	.get_hw_stats = fake_get_stats,
};

static const struct ib_device_ops fake_port_stats_ops = {
	.alloc_hw_port_stats = fake_alloc_stats,
	.get_hw_stats = fake_get_stats,
};
#else
static const struct ib_device_ops fake_port_stats_ops = {
	.alloc_hw_stats = fake_alloc_stats,
	.get_hw_stats = fake_get_stats,
};

#define fake_device_stats_ops fake_port_stats_ops
#endif

static int fake_query_device(struct ib_device *ibdev, struct ib_device_attr *attr,
			     struct ib_udata *udata)
{
	return 0;
}

static int fake_query_port(struct ib_device *ibdev, port_t port, struct ib_port_attr *attr)
{
	attr->state = IB_PORT_ACTIVE;
	return 0;
}

static int fake_query_gid(struct ib_device *ibdev, port_t port, int index, union ib_gid *gid)
{
	memset(gid, 0, sizeof(*gid));
	return 0;
}

static int fake_port_immutable(struct ib_device *ibdev, port_t port,
			       struct ib_port_immutable *immutable)
{
	immutable->gid_tbl_len = 1;
	return 0;
}

static const struct ib_device_ops fake_ops = {
	.owner = THIS_MODULE,
	.query_device = fake_query_device,
	.query_port = fake_query_port,
	.query_gid = fake_query_gid,
	.get_port_immutable = fake_port_immutable,
};

static enum rdma_link_layer fake_link_layer(struct ib_device *ibdev, port_t port)
{
	return IB_LINK_LAYER_ETHERNET;
}

static const struct ib_device_ops fake_ethernet_ops = {
	.get_link_layer = fake_link_layer,
};

/* One network device serves as every representor. */
static struct net_device *fake_representor(struct fake_device *fake, unsigned int port)
{
	return port > 1 && port <= fake->used ? init_net.loopback_dev : NULL;
}

static struct net_device *fake_get_netdev(struct ib_device *ibdev, port_t port)
{
	struct net_device *netdev = fake_representor(to_fake(ibdev), port);

	if (netdev)
		dev_hold(netdev);
	return netdev;
}

static const struct ib_device_ops fake_netdev_ops = {
	.get_netdev = fake_get_netdev,
};

static int fake_set_used(void *data, u64 value)
{
	struct fake_device *fake = data;
	unsigned int port;
	int err = 0;

	fake->used = min_t(u64, value, fake->model->ports);
	for (port = 1; port <= fake->model->ports && !fake->model->own_netdevs && !err; port++)
		err = ib_device_set_netdev(&fake->ibdev, fake_representor(fake, port), port);
	return err;
}
DEFINE_DEBUGFS_ATTRIBUTE(fake_used_fops, NULL, fake_set_used, "%llu\n");

/* mlx5 counts a flush as a failed completion too. */
static int fake_teardown(void *data, u64 flushes)
{
	struct fake_device *fake = data;
	struct fake_set *set;
	int i;

	for (set = fake->sets; set <= fake->sets + fake->used; set++)
		for (i = 0; i < set->count; i++)
			if (strstr(set->counters[i].name, "_cqe_") ||
			    strstr(set->counters[i].name, "_wrfe"))
				set->totals[i] += flushes;
	return 0;
}
DEFINE_DEBUGFS_ATTRIBUTE(fake_teardown_fops, NULL, fake_teardown, "%llu\n");

static void fake_fill_set(struct fake_set *set, const struct fake_counter *counter,
			  struct dentry *dir)
{
	set->counters = counter;
	for (; counter && counter->name; counter++) {
#ifdef BF_PMC_HAVE_RDMA_STAT_DESC
		set->descs[set->count].name = counter->name;
		set->descs[set->count].flags = counter->optional ? IB_STAT_FLAG_OPTIONAL : 0;
#else
		if (counter->optional)
			break;
		set->descs[set->count] = counter->name;
#endif
		debugfs_create_u64(counter->name, 0600, dir, &set->totals[set->count++]);
	}
}

static int fake_register(struct ib_device *ibdev, const char *name)
{
#ifdef BF_PMC_HAVE_RDMA_DMA_ARGUMENT
	return ib_register_device(ibdev, name, NULL);
#else
	/* Before Linux 5.10 the device brings its own means of DMA, though this one does none. */
	ibdev->dev.dma_ops = &dma_virt_ops;
	ibdev->dev.coherent_dma_mask = DMA_BIT_MASK(64);
	ibdev->dev.dma_mask = &ibdev->dev.coherent_dma_mask;
	return ib_register_device(ibdev, name);
#endif
}

static void fake_free(struct fake_device *fake)
{
	kvfree(fake->sets);
	ib_dealloc_device(&fake->ibdev);
}

static int fake_create(const struct fake_model *model, struct fake_device **created)
{
	struct fake_device *fake = ib_alloc_device(fake_device, ibdev);
	struct dentry *dir;
	unsigned int port;
	int err = 0;

	if (!fake)
		return -ENOMEM;
	fake->sets = kvcalloc(model->ports + 1, sizeof(*fake->sets), GFP_KERNEL);
	if (!fake->sets) {
		fake_free(fake);
		return -ENOMEM;
	}
	fake->model = model;
	fake->used = model->ports;
	fake->slow_port = U32_MAX;

	dir = debugfs_create_dir(model->name, fake_debugfs);
	debugfs_create_file_unsafe("teardown", 0200, dir, fake, &fake_teardown_fops);
	debugfs_create_u32("creep", 0600, dir, &fake->creep);
	debugfs_create_u32("delay_ms", 0600, dir, &fake->delay_ms);
	debugfs_create_u32("slow_port", 0600, dir, &fake->slow_port);
	debugfs_create_bool("fail", 0600, dir, &fake->fail);
	debugfs_create_bool("changes_mode", 0600, dir, &fake->changes_mode);
	debugfs_create_atomic_t("queries", 0400, dir, &fake->queries);
	for (port = 0; port <= model->ports; port++) {
		char name[12];

		snprintf(name, sizeof(name), "%u", port);
		fake_fill_set(&fake->sets[port], port ? model->of_port : model->of_device,
			      debugfs_create_dir(name, dir));
	}

	fake->ibdev.node_type = RDMA_NODE_IB_CA;
	fake->ibdev.phys_port_cnt = model->ports;
	ib_set_device_ops(&fake->ibdev, &fake_ops);
	if (model->of_device)
		ib_set_device_ops(&fake->ibdev, &fake_device_stats_ops);
	if (model->of_port)
		ib_set_device_ops(&fake->ibdev, &fake_port_stats_ops);

	if (model->own_netdevs)
		ib_set_device_ops(&fake->ibdev, &fake_netdev_ops);
	if (model->representors) {
		ib_set_device_ops(&fake->ibdev, &fake_ethernet_ops);
		debugfs_create_file_unsafe("used", 0200, dir, fake, &fake_used_fops);
		err = fake_set_used(fake, used);
	}

	if (!err)
		err = fake_register(&fake->ibdev, model->name);
	if (err) {
		debugfs_remove_recursive(dir);
		fake_free(fake);
		return err;
	}
	*created = fake;
	return 0;
}

static void fake_exit(void)
{
	int i;

	debugfs_remove_recursive(fake_debugfs);
	for (i = 0; i < nr_models && fake_devices[i]; i++) {
		fake_devices[i]->removed = true;
		ib_unregister_device(&fake_devices[i]->ibdev);
		fake_free(fake_devices[i]);
	}
}
module_exit(fake_exit);

static int __init fake_init(void)
{
	int i, m, err = 0;

	for (i = 0; i < ESWITCH_QUEUE_COUNTERS; i++) {
		snprintf(vport_names[i], sizeof(vport_names[i]), "vport_%s", eswitch[i].name);
		vport[i].name = vport_names[i];
	}

	fake_debugfs = debugfs_create_dir(KBUILD_MODNAME, NULL);
	for (i = 0; i < nr_models && !err; i++) {
		err = -EINVAL;
		for (m = 0; m < ARRAY_SIZE(fake_models); m++)
			if (!strcmp(models[i], fake_models[m].name))
				err = fake_create(&fake_models[m], &fake_devices[i]);
	}
	if (err)
		fake_exit();
	return err;
}
module_init(fake_init);

MODULE_DESCRIPTION("Fake RDMA devices for testing bluefield_pmu_rdma");
MODULE_LICENSE("GPL");
