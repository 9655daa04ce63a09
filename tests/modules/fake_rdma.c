// SPDX-License-Identifier: GPL-2.0-only
/*
 * RDMA devices that have nothing but hardware counters, laid out as mlx4's and
 * mlx5's are. They exist while the module is loaded. In debugfs, under
 * fake_rdma/<model>/:
 *
 *   <port>/<counter>	the true 64-bit total, to be written; port 0 is the device
 *   creep		what each query adds to every total
 *   delay_ms		how long a query sleeps
 *   fail		queries scribble on their result and fail
 *   queries		how many were made
 */

#include <linux/debugfs.h>
#include <linux/delay.h>
#include <linux/module.h>
#include <rdma/ib_verbs.h>

#include "bluefield_pmu_features.h"

#define MAX_DEVICES	4
#define MAX_PORTS	3
#define MAX_COUNTERS	40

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

/* Other vendors' names are not all ones that perf can parse. */
static const struct fake_counter odd[] = {
	{ "RxECNMrkd" }, { "Tx Wait-0.unit" }, { "rxecnmrkd" }, { "last" }, {}
};

static const struct fake_model {
	const char *name;
	unsigned int ports;
	const struct fake_counter *of_device;
	const struct fake_counter *of_port;
} fake_models[] = {
	{ "mlx4", 2, mlx4, mlx4 + MLX4_DEVICE_ONLY },
	{ "mlx5", 1, NULL, mlx5 },
	{ "switchdev", 3, mlx5, NULL },
	{ "odd", 1, NULL, odd },
	{ "bare", 1, NULL, NULL },
};

static char *models[MAX_DEVICES];
static int nr_models;
module_param_array(models, charp, &nr_models, 0);
MODULE_PARM_DESC(models, "Devices to create, each named after its model");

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
	struct fake_set sets[MAX_PORTS + 1];
	u32 creep;
	u32 delay_ms;
	bool fail;
	atomic_t queries;
};

/* Port numbers have grown from 8 bits to 32. */
#define port_t typeof_member(struct ib_device, phys_port_cnt)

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
	atomic_inc(&fake->queries);
	if (fake->delay_ms)
		msleep(fake->delay_ms);

	if (fake->fail) {
		stats->value[0] = 0xdeadbeef;
		/* The one error that perf would take for "ask another PMU". */
		return -ENOENT;
	}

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

static int fake_create(const struct fake_model *model, struct fake_device **created)
{
	struct fake_device *fake = ib_alloc_device(fake_device, ibdev);
	struct dentry *dir;
	unsigned int port;
	int err;

	if (!fake)
		return -ENOMEM;

	dir = debugfs_create_dir(model->name, fake_debugfs);
	debugfs_create_u32("creep", 0600, dir, &fake->creep);
	debugfs_create_u32("delay_ms", 0600, dir, &fake->delay_ms);
	debugfs_create_bool("fail", 0600, dir, &fake->fail);
	debugfs_create_atomic_t("queries", 0400, dir, &fake->queries);
	for (port = 0; port <= model->ports; port++) {
		char name[] = { '0' + port, 0 };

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

	err = fake_register(&fake->ibdev, model->name);
	if (err) {
		debugfs_remove_recursive(dir);
		ib_dealloc_device(&fake->ibdev);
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
		ib_unregister_device(&fake_devices[i]->ibdev);
		ib_dealloc_device(&fake_devices[i]->ibdev);
	}
}
module_exit(fake_exit);

static int __init fake_init(void)
{
	int i, m, err = 0;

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
