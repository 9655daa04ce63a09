# SPDX-License-Identifier: GPL-2.0-only
"""A device like mlx5 in switchdev mode: hundreds of ports, of which few have a representor."""

import re

import pytest

from rdma import (FAKE, LAG, MODULE, PMU, SERVICE, events, ports, put, put_and_wait, queries,
                  query_rate, series, stat)

SCAN = 1.2  # between looks at the ports, rounded up to the kernel's timers
NO_ERRORS = re.compile(r"(vport_)?(rx_\w+_requests|rx_dct_connect|roce_slow_\w+)|[nr]p_\w+|cc_\w+")
# Flushes and Ethernet drops are no faults, and here each failed completion has its cause counted.
NOT_SUMMED = re.compile(r".*_cqe_.*|vport_out_of_buffer")


@pytest.fixture
def eswitch(boot):
    return lambda used, model="eswitch": boot(
        load=[f"fake_rdma models={model} used={used}", MODULE])


def errors(guest, port):
    return [name for name in guest.ls(f"{FAKE}/eswitch/{port}") if not NO_ERRORS.fullmatch(name)]


@pytest.mark.checked
@pytest.mark.parametrize("model", ["eswitch", "eswitch68"])
def test_a_port_has_a_pmu_while_it_has_a_representor(eswitch, model):
    guest = eswitch(3, model)
    assert len(guest.ls(f"/sys/class/infiniband/{model}/ports")) in (254, 512)
    assert ports(guest) == {f"{model}/{n + 1}": f"bf_pmc_rdma_{n}" for n in range(3)}
    assert events(guest, "bf_pmc_rdma_2") == set(guest.ls(f"{FAKE}/{model}/3"))
    assert events(guest, PMU) > events(guest, "bf_pmc_rdma_2") | {"out_of_buffer"}

    put(guest, f"{model}/used", 4)
    guest.sleep(SCAN)
    old = guest.perf.open(f"{ports(guest)[f'{model}/4']}/vport_out_of_buffer/")
    put_and_wait(guest, f"{model}/4/vport_out_of_buffer", 7)
    put(guest, f"{model}/used", 3)
    guest.sleep(SCAN)
    assert ports(guest)["none"] == "bf_pmc_rdma_3"
    assert query_rate(guest, model, 1) == 0

    # Another function gets the port.
    put(guest, f"{model}/4/vport_out_of_buffer", 0)
    put(guest, f"{model}/used", 4)
    guest.sleep(SCAN)
    new = guest.perf.open(f"{ports(guest)[f'{model}/4']}/vport_out_of_buffer/")
    put_and_wait(guest, f"{model}/4/vport_out_of_buffer", 2)
    assert (old.count(), new.count()) == (7, 2)
    assert guest.perf.attribute("bf_pmc_rdma_4", "interference") == "0"


def test_a_group_starts_from_one_query_of_each_set(eswitch):
    guest = eswitch(2)
    names = sorted(events(guest, PMU))
    before = queries(guest, "eswitch")
    guest.perf.group(*(f"{PMU}/{name},poll_ms=1000000/" for name in names))
    guest.sleep(LAG)
    assert queries(guest, "eswitch") - before == 2


def test_every_error_counts_once_up_to_the_last_moment(eswitch):
    guest = eswitch(3)
    script, wanted, number = f"cd {FAKE}/eswitch\n", {}, 0
    for folder in range(4):
        for name in guest.ls(f"{FAKE}/eswitch/{folder}"):
            number += 1
            script += f"echo {number} >{folder}/{name}\n"
            if not NO_ERRORS.fullmatch(name):
                port = f"eswitch/{max(folder, 1)}"
                wanted[name, port] = number
                if not NOT_SUMMED.fullmatch(name):
                    wanted["rdma_errors", port] = wanted.get(("rdma_errors", port), 0) + number
    assert {("vport_out_of_buffer", "eswitch/3"), ("out_of_buffer", "eswitch/1")} < set(wanted)
    guest.write("/tmp/errors", script)
    rows = stat(guest, "-M rdma sh /tmp/errors")
    assert sorted(((row["name"], row["block"]), row["value"]) for row in rows) == sorted(
        wanted.items())
    assert not any(row["incidents"] for row in rows)


def test_the_last_query_is_of_both_sets(eswitch):
    guest = eswitch(1)
    # With periods this long, no poll comes to the rescue.
    guest.write("/tmp/errors", f"cd {FAKE}/eswitch; echo 3 >0/out_of_buffer\n"
                               "echo 5 >1/vport_out_of_buffer; echo 50 >delay_ms")
    rows = stat(guest, "-e rdma/out_of_buffer,poll_ms=1000000/ "
                       "-e rdma/vport_out_of_buffer,poll_ms=1000000/ sh /tmp/errors")
    assert [(row["value"], row["incidents"]) for row in rows] == [(3, []), (5, [])]


@pytest.mark.parametrize("used", [8, pytest.param(128, marks=pytest.mark.slow)])
def test_the_service_makes_few_queries(eswitch, used):
    guest = eswitch(used)
    guest.start(SERVICE)
    guest.sleep(11)
    put(guest, f"eswitch/{used}/vport_out_of_sequence", 9)
    put(guest, "eswitch/0/out_of_sequence", 4)
    assert 1 < query_rate(guest, "eswitch", used * 0.6 + 10) < 3
    found = series(guest)
    assert len(found) == used * len(errors(guest, 1)) + len(errors(guest, 0))
    assert {key: value for key, value in found.items() if value} == {
        (f"eswitch/{used}", "vport_out_of_sequence"): 9, ("eswitch/1", "out_of_sequence"): 4}
