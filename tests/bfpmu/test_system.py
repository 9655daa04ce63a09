# SPDX-License-Identifier: GPL-2.0-only
"""Idle states and RDMA errors in bfpmu stat."""

import pytest

from .common import FAKE_RDMA, IDLE, RDMA, parse, stat, values


def test_each_core_has_its_residency_and_state(boot):
    guest = boot(load=["bluefield_pmu", IDLE])
    rows = parse(guest.sh("taskset -c 0 bfpmu stat --format json"))
    assert ("dram_read_bw", "all") in values(rows)
    assert values(rows)["idle_residency", "cpu0"] == pytest.approx(100, abs=1)
    assert values(rows)["idle_residency", "cpu1"] == pytest.approx(100, abs=1)
    assert [row["state"] for row in rows if row["name"] == "idle_state"] == ["running", "wfi"]

    busy = values(stat(guest, "-M idle -e idle/idle_residency,core=0/ "
                              "sh -c 'sleep 0.5; taskset -c 1 bfsim stall 0.5'"))
    assert busy["idle_residency", "cpu1"] == pytest.approx(50, abs=2)
    assert busy["bf_pmc_idle/idle_residency,core=0/", "idle_0"] <= 1.05e9

    guest.set_online(1, False)
    assert guest.sh("bfpmu stat -M idle_state").split()[-2:] == ["cpu1", "offline"]


def test_rdma_errors_are_per_port_and_include_the_last_moment(boot):
    guest = boot(load=["fake_rdma models=mlx4,mlx5", RDMA])
    guest.write("/tmp/errors", f"""cd {FAKE_RDMA}
        echo $1 > mlx4/2/rq_num_lle; echo $1 > mlx5/1/out_of_buffer; echo $1 > mlx5/1/packet_seq_err
        echo 999$1 > mlx5/1/rx_write_requests""")
    found = values(stat(guest, "sh /tmp/errors 3"))
    assert {key: value for key, value in found.items() if value != 0} == {
        ("rdma_errors", "mlx4/2"): 3, ("rq_num_lle", "mlx4/2"): 3, ("rdma_errors", "mlx5/1"): 6,
        ("out_of_buffer", "mlx5/1"): 3, ("packet_seq_err", "mlx5/1"): 3}
    for port, folder, traffic in (("mlx4/2", "mlx4/2", set()), ("mlx5/1", "mlx5/1", {
            "rx_write_requests", "rx_read_requests", "np_cnp_sent", "cc_rx_ce_pkts"})):
        assert {name for name, block in found if block == port} == {
            "rdma_errors", *guest.ls(f"{FAKE_RDMA}/{folder}")} - traffic

    table = guest.sh("bfpmu stat -M rdma sh /tmp/errors 4")
    assert [line.split()[:3] for line in table.splitlines()[1:]] == [line.split() for line in (
        "rdma_errors mlx4/1 0", "rdma_errors mlx4/2 1", "rq_num_lle mlx4/2 1",
        "rdma_errors mlx5/1 2", "out_of_buffer mlx5/1 1", "packet_seq_err mlx5/1 1")]


def test_a_port_that_cannot_be_asked_does_not_look_healthy(boot):
    guest = boot(load=["fake_rdma models=mlx5", RDMA])
    guest.write("/tmp/trouble", f"sleep 1.5; echo 1 > {FAKE_RDMA}/mlx5/fail; sleep 1\n"
                                "rmmod fake_rdma; sleep 2")
    rows = [row for row in stat(guest, "-I 1000 -M rdma sh /tmp/trouble")
            if row["name"] == "rdma_errors"]
    assert [(rows[i]["value"], rows[i]["incidents"]) for i in (0, 1, 3, 4)] == [
        (0, []), (None, ["access_errors", "stale"]), (None, ["access_errors", "device_gone"]),
        (None, ["device_gone"])]
