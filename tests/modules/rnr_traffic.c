// SPDX-License-Identifier: GPL-2.0-only
/*
 * Provokes receiver-not-ready errors on a RoCE device. Each round connects two
 * queue pairs of port 1 and sends to the one that has no receive posted, until
 * the retries run out. Loading succeeds if every round ended that way.
 */

#include <linux/inet.h>
#include <linux/module.h>
#include <net/ipv6.h>
#include <rdma/ib_cache.h>
#include <rdma/ib_verbs.h>

#include "../../compat/compat.h"

#define PORT		1
#define RNR_RETRIES	3

static char *device = "";
module_param(device, charp, 0);
MODULE_PARM_DESC(device, "RDMA device to use");

static char *address = "";
module_param(address, charp, 0);
MODULE_PARM_DESC(address, "The device's own IPv4 address");

static unsigned int rounds = 1;
module_param(rounds, uint, 0);
MODULE_PARM_DESC(rounds, "Number of sends that are to fail");

static int result = -ENODEV;

struct rnr_send {
	struct ib_cqe cqe;
	struct completion done;
	enum ib_wc_status status;
};

static void rnr_send_done(struct ib_cq *cq, struct ib_wc *wc)
{
	struct rnr_send *send = container_of(wc->wr_cqe, struct rnr_send, cqe);

	send->status = wc->status;
	complete(&send->done);
}

static int rnr_connect(struct ib_qp *qp, struct ib_qp *peer, const struct ib_gid_attr *gid)
{
	struct ib_qp_attr attr = {
		.qp_state = IB_QPS_INIT,
		.port_num = PORT,
		.path_mtu = IB_MTU_1024,
		.dest_qp_num = peer->qp_num,
		.min_rnr_timer = IB_RNR_TIMER_000_01,
		.rnr_retry = RNR_RETRIES,
		.retry_cnt = 7,
		.timeout = 20,
		.ah_attr.type = RDMA_AH_ATTR_TYPE_ROCE,
	};
	union ib_gid dgid = gid->gid;
	int err;

	rdma_ah_set_port_num(&attr.ah_attr, PORT);
	rdma_ah_set_grh(&attr.ah_attr, &dgid, 0, gid->index, 64, 0);
	/* To our own address, which the core resolves only for user space. */
	err = rdma_read_gid_l2_fields(gid, NULL, attr.ah_attr.roce.dmac);
	if (err)
		return err;

	err = ib_modify_qp(qp, &attr, IB_QP_STATE | IB_QP_PKEY_INDEX | IB_QP_PORT |
			   IB_QP_ACCESS_FLAGS);
	if (err)
		return err;

	attr.qp_state = IB_QPS_RTR;
	err = ib_modify_qp(qp, &attr, IB_QP_STATE | IB_QP_AV | IB_QP_PATH_MTU | IB_QP_DEST_QPN |
			   IB_QP_RQ_PSN | IB_QP_MAX_DEST_RD_ATOMIC | IB_QP_MIN_RNR_TIMER);
	if (err)
		return err;

	attr.qp_state = IB_QPS_RTS;
	return ib_modify_qp(qp, &attr, IB_QP_STATE | IB_QP_TIMEOUT | IB_QP_RETRY_CNT |
			    IB_QP_RNR_RETRY | IB_QP_SQ_PSN | IB_QP_MAX_QP_RD_ATOMIC);
}

static int rnr_send(struct ib_qp *qp)
{
	struct rnr_send send = { .cqe.done = rnr_send_done };
	struct ib_send_wr wr = { .wr_cqe = &send.cqe, .opcode = IB_WR_SEND };
	int err;

	init_completion(&send.done);
	err = ib_post_send(qp, &wr, NULL);
	if (err)
		return err;

	if (!wait_for_completion_timeout(&send.done, 60 * HZ))
		ib_drain_sq(qp);
	if (send.status != IB_WC_RNR_RETRY_EXC_ERR) {
		pr_err("rnr_traffic: the send ended in %s\n", ib_wc_status_msg(send.status));
		return -EIO;
	}
	return 0;
}

static int rnr_round(struct ib_pd *pd, struct ib_cq *cq, const struct ib_gid_attr *gid)
{
	struct ib_qp_init_attr init = {
		.qp_type = IB_QPT_RC,
		.sq_sig_type = IB_SIGNAL_ALL_WR,
		.send_cq = cq,
		.recv_cq = cq,
		.cap = { .max_send_wr = 2, .max_recv_wr = 1, .max_send_sge = 1, .max_recv_sge = 1 },
	};
	struct ib_qp *sender, *receiver;
	int err;

	sender = ib_create_qp(pd, &init);
	if (IS_ERR(sender))
		return PTR_ERR(sender);

	receiver = ib_create_qp(pd, &init);
	err = PTR_ERR_OR_ZERO(receiver);
	if (!err) {
		err = rnr_connect(sender, receiver, gid) ?: rnr_connect(receiver, sender, gid) ?:
		      rnr_send(sender);
		ib_destroy_qp(receiver);
	}
	ib_destroy_qp(sender);
	return err;
}

static int rnr_run(struct ib_device *ibdev, const struct ib_gid_attr *gid)
{
	struct ib_pd *pd;
	struct ib_cq *cq;
	unsigned int i;
	int err;

	pd = ib_alloc_pd(ibdev, 0);
	if (IS_ERR(pd))
		return PTR_ERR(pd);

	cq = ib_alloc_cq(ibdev, NULL, 8, 0, IB_POLL_WORKQUEUE);
	err = PTR_ERR_OR_ZERO(cq);
	if (!err) {
		for (i = 0; i < rounds && !err; i++)
			err = rnr_round(pd, cq, gid);
		ib_free_cq(cq);
	}
	ib_dealloc_pd(pd);
	return err;
}

static BF_PMC_RDMA_ADD_TYPE rnr_add(struct ib_device *ibdev)
{
	const struct ib_gid_attr *gid;
	union ib_gid wanted;

	if (strcmp(dev_name(&ibdev->dev), device))
		return BF_PMC_RDMA_ADDED;

	ipv6_addr_set_v4mapped(in_aton(address), (struct in6_addr *)&wanted);
	gid = rdma_find_gid_by_port(ibdev, &wanted, IB_GID_TYPE_ROCE_UDP_ENCAP, PORT, NULL);
	result = PTR_ERR_OR_ZERO(gid);
	if (!result) {
		result = rnr_run(ibdev, gid);
		rdma_put_gid_attr(gid);
	}
	return BF_PMC_RDMA_ADDED;
}

static struct ib_client rnr_client = {
	.name = KBUILD_MODNAME,
	.add = rnr_add,
};

static int __init rnr_init(void)
{
	int err = ib_register_client(&rnr_client);

	if (err)
		return err;

	ib_unregister_client(&rnr_client);
	return result;
}
module_init(rnr_init);

static void __exit rnr_exit(void)
{
}
module_exit(rnr_exit);

MODULE_DESCRIPTION("Receiver-not-ready traffic for testing bluefield_pmu_rdma");
MODULE_LICENSE("GPL");
