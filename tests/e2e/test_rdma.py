# SPDX-License-Identifier: GPL-2.0-only
"""bf_pmc_rdma_<n>, against soft-RoCE and the devices of tests/modules/fake_rdma.c."""

import errno
import re

import pytest

from emulator.cache import CHECKOUT
from emulator.perf import DEVICES
from rdma import FAKE, LAG, MODULE, PMU, POLL, events, ports, put, put_and_wait, query_rate
from watching import assert_unloading_waits

ADDRESS = "192.0.2.1"


@pytest.fixture
def fake(boot):
    """A function that returns a guest with fake devices of these models."""
    return lambda models: boot(load=[MODULE, f"fake_rdma models={models}"])


def hw_counters(guest, place):
    listing = guest.sh(f"cd /sys/class/infiniband/{place}/hw_counters; grep . *")
    pairs = (line.rsplit(":", 1) for line in listing.splitlines())
    return {name: int(value) for name, value in pairs if name != "lifespan"}


def incidents(guest):
    return [int(guest.perf.attribute(PMU, name)) for name in ("access_errors", "interference")]


def refusal(guest, spec, **options):
    with pytest.raises(OSError) as caught:
        guest.perf.open(spec, **options)
    return caught.value.errno


def test_soft_roce_errors_agree_with_hw_counters(boot):
    guest = boot(load=[MODULE, "dummy numdummies=0", "rdma_rxe"])
    guest.sh(f"""/usr/bin/ip link add roce type dummy
                 ip address add {ADDRESS}/24 dev roce
                 ip link set roce up
                 rdma link add rxe0 type rxe netdev roce
                 sleep 1""")
    traffic = f"modprobe rnr_traffic device=rxe0 address={ADDRESS} rounds=%d; rmmod rnr_traffic"
    try:
        assert ports(guest) == {"rxe0/1": PMU}
        guest.sh(traffic % 2)
        guest.sleep(LAG)
        before = hw_counters(guest, "rxe0/ports/1")
        assert events(guest, PMU) == set(before)

        group = guest.perf.group(*(f"{PMU}/{name}/" for name in before))[0]
        stat = guest.sh(f"perf stat -x, -e bf_pmc_rdma/retry_rnr_exceeded_err/ "
                        f"sh -ec '{traffic % 5}; sleep 0.2' 2>&1")
        after = hw_counters(guest, "rxe0/ports/1")
        counts = dict(zip(before, group.read().values))
        assert counts == {name: after[name] - before[name] for name in before}
        assert counts["retry_rnr_exceeded_err"] == int(stat.split(",")[0]) == 5
        assert counts["send_rnr_err"] >= counts["rcvd_rnr_err"] >= 5 * 3
    finally:
        guest.sh("rdma link delete rxe0; /usr/bin/ip link delete roce")
    guest.sleep(LAG)
    assert dict(zip(before, group.read().values)) == counts


def test_each_port_has_its_counters(fake):
    guest = fake("mlx4,bare,mlx5,switchdev")
    pmus = ports(guest)
    assert pmus == {"mlx4/1": "bf_pmc_rdma_0", "mlx4/2": "bf_pmc_rdma_1",
                    "mlx5/1": "bf_pmc_rdma_2", "switchdev/1": "bf_pmc_rdma_3"}
    for port, place in {"mlx4/1": "mlx4", "mlx4/2": "mlx4/ports/2", "mlx5/1": "mlx5/ports/1",
                        "switchdev/1": "switchdev"}.items():
        assert events(guest, pmus[port]) == set(hw_counters(guest, place))
    assert guest.sh(f"cd {DEVICES}/{PMU}; cat rdma_port cpumask format/event access_errors "
                    "interference", uid=65534).split() == ["mlx4/1", "0", "config:0-15", "0", "0"]


def test_each_event_counts_its_own_counter(fake):
    guest = fake("mlx4,switchdev")
    wanted, groups, script = [], [], ""
    for port, pmu in ports(guest).items():
        names = sorted(events(guest, pmu))
        groups.append(guest.perf.group(*(f"{pmu}/{name}/" for name in names))[0])
        for name in names:
            of_device = port == "switchdev/1" or name in ("num_cqovf", "rq_num_udsdprd")
            wanted.append(len(wanted) + 1)
            script += f"echo {wanted[-1]} >{port[:-1] + '0' if of_device else port}/{name}\n"
    guest.sh(f"cd {FAKE}; sleep {LAG}\n{script}sleep {LAG}")
    assert [value for group in groups for value in group.read().values] == wanted


def test_perf_sums_ports_and_device_counters_once(fake):
    guest = fake("mlx4")
    output = guest.sh(f"""cd {FAKE}/mlx4
        perf stat -x, -e bf_pmc_rdma/sq_num_rnr/ -e num_cqovf sh -c '
            echo 3 >1/sq_num_rnr; echo 40 >2/sq_num_rnr; echo 43 >0/sq_num_rnr
            echo 7 >0/num_cqovf; sleep 0.2' 2>&1""")
    assert [line.split(",")[0] for line in output.splitlines()] == ["43", "7"]


def test_the_manual_explains_every_mlx4_counter(fake):
    guest = fake("mlx4")
    manual = (CHECKOUT / "docs/reference/rdma.md").read_text()
    exposed, hidden = (set(re.findall(r"`((?:[rs]q_)?num_\w+)`", part))
                       for part in manual.split("not exposed by Linux"))
    assert exposed == events(guest, PMU) and not exposed & hidden


def test_odd_names_become_ones_that_perf_takes(fake):
    guest = fake("odd")
    assert events(guest, PMU) == {"rxecnmrkd", "tx_wait_0_unit", "last"}
    last = guest.perf.open(f"{PMU}/last/")
    put_and_wait(guest, "odd/1/last", 9)
    assert last.count() == 9


def test_32_bit_counters_are_widened(fake):
    guest = fake("mlx5")
    start = total = 2**32 - 5
    put(guest, "mlx5/1/out_of_buffer", start)
    event = guest.perf.open(f"{PMU}/out_of_buffer/")
    for step in (4, 1, 2**31, 2**31 - 1, *[2**31 - 1] * 6):
        total += step
        put_and_wait(guest, "mlx5/1/out_of_buffer", total)
    assert (event.count(), incidents(guest)) == (total - start, [0, 0])


def test_64_bit_counters_take_any_step(fake):
    guest = fake("mlx5")
    event = guest.perf.open(f"{PMU}/np_cnp_sent/")
    put_and_wait(guest, "mlx5/1/np_cnp_sent", 2**45 + 3)
    assert event.count() == 2**45 + 3


@pytest.mark.parametrize("name, high", [("out_of_buffer", 1000), ("np_cnp_sent", 2**33 - 1)])
def test_a_reset_is_no_wrap(fake, name, high):
    guest = fake("mlx5")
    event = guest.perf.open(f"{PMU}/{name}/")
    for value in (high, 0, 7):
        put_and_wait(guest, f"mlx5/1/{name}", value)
    assert (event.count(), incidents(guest)) == (high + 7, [0, 1])

    # With no event open, a reset harms no one.
    event.close()
    put(guest, f"mlx5/1/{name}", 0)
    assert (guest.perf.open(f"{PMU}/{name}/").count(), incidents(guest)) == (0, [0, 1])


def test_failed_queries_lose_nothing(fake):
    guest = fake("mlx5")
    spec, counter = f"{PMU}/rx_write_requests/", "mlx5/1/rx_write_requests"
    event = guest.perf.open(spec)
    put_and_wait(guest, counter, 5)
    put(guest, "mlx5/fail", 1)
    put_and_wait(guest, counter, 12)
    assert event.count() == 5 and incidents(guest)[0]
    assert refusal(guest, spec) == errno.EIO
    put_and_wait(guest, "mlx5/fail", 0)
    assert (event.count(), incidents(guest)[1]) == (12, 0)


def test_polls_only_while_events_are_open(fake):
    guest = fake("mlx5")
    assert query_rate(guest, "mlx5", 3) == 0
    opened = [guest.perf.open(f"{PMU}/{name}/") for name in ("out_of_buffer", "req_cqe_error")]
    while opened:
        assert 1 / LAG < query_rate(guest, "mlx5", 3) < 1.1 / POLL
        assert guest.run(f"rmmod {MODULE}").status
        opened.pop().close()
    assert query_rate(guest, "mlx5", 3) == 0


def test_the_shortest_period_holds(fake):
    guest = fake("mlx5")
    patient = guest.perf.open(f"{PMU}/out_of_buffer,poll_ms=2000/")
    guest.sleep(LAG)
    with guest.perf.open(f"{PMU}/req_cqe_error/", group=patient):
        assert query_rate(guest, "mlx5", 3) > 1 / LAG
    put_and_wait(guest, "mlx5/1/out_of_buffer", 4)
    assert query_rate(guest, "mlx5", 20) == pytest.approx(0.5, abs=0.06)
    assert patient.count() == 4


def test_reads_do_not_wait_for_a_slow_query(fake):
    guest = fake("mlx5")
    event = guest.perf.open(f"{PMU}/out_of_buffer/")
    put_and_wait(guest, "mlx5/delay_ms", 20000)
    put(guest, "mlx5/delay_ms", 0)
    put(guest, "mlx5/1/out_of_buffer", 3)
    assert event.count() == 0
    guest.sleep(22)
    assert event.count() == 3


def test_an_event_counts_only_while_enabled(fake):
    guest = fake("mlx5")
    spec, counter = f"{PMU}/out_of_buffer/", "mlx5/1/out_of_buffer"
    first = guest.perf.open(spec)
    put(guest, counter, 1)
    second = guest.perf.open(spec)
    put_and_wait(guest, counter, 11)
    second.disable()
    put_and_wait(guest, counter, 111)
    second.enable()
    put_and_wait(guest, counter, 1111)
    assert (first.count(), second.count()) == (1111, 1010)


def test_nothing_is_lost_while_events_change_cpu(fake):
    guest = fake("mlx5")
    # Each query adds one, so the count shows any poll whose result was dropped.
    put(guest, "mlx5/creep", 1)
    event = guest.perf.open(f"{PMU}/out_of_buffer/")
    start = int(guest.read(f"{FAKE}/mlx5/1/out_of_buffer"))
    guest.sh("""cd /sys/devices/system/cpu
        for i in $(seq 20); do
            for cpu in 0 1; do echo 0 >cpu$cpu/online; echo 1 >cpu$cpu/online; done
        done""")
    put_and_wait(guest, "mlx5/creep", 0)
    assert event.count() == int(guest.read(f"{FAKE}/mlx5/1/out_of_buffer")) - start > 3


@pytest.mark.checked
def test_a_device_may_vanish(fake):
    guest = fake("mlx5")
    old = guest.perf.open(f"{PMU}/out_of_buffer/")
    put_and_wait(guest, "mlx5/1/out_of_buffer", 6)
    # It goes during a query.
    put_and_wait(guest, "mlx5/delay_ms", 2000)
    guest.unload("fake_rdma")
    assert old.count() == 6
    assert ports(guest) == {"none": PMU} and "events" not in guest.ls(f"{DEVICES}/{PMU}")
    assert refusal(guest, f"{PMU}/event=0/") == errno.ENXIO

    guest.load("fake_rdma", "models=mlx5")
    assert ports(guest) == {"none": PMU, "mlx5/1": "bf_pmc_rdma_1"}
    put_and_wait(guest, "mlx5/1/out_of_buffer", 50)
    old.disable()
    old.enable()
    assert old.count() == 6

    old.close()
    guest.unload("fake_rdma")
    guest.load("fake_rdma", "models=mlx4")
    assert ports(guest) == {"mlx4/1": PMU, "mlx4/2": "bf_pmc_rdma_1"}
    new = guest.perf.open(f"{PMU}/rq_num_lle/")
    put_and_wait(guest, "mlx4/1/rq_num_lle", 2)
    assert new.count() == 2


def test_a_device_that_is_being_removed_is_not_queried(fake):
    guest = fake("mlx5")
    # No regular query is due for minutes.
    event = guest.perf.open(f"{PMU}/out_of_buffer,poll_ms=1000000/")
    guest.sleep(0.1)
    guest.sh(f"cd {FAKE}/mlx5; echo 6 >1/out_of_buffer; echo Y >changes_mode; cd; rmmod fake_rdma")
    assert event.count() == 0


def test_finds_earlier_devices_and_follows_renames(boot):
    guest = boot(load=["fake_rdma models=mlx5", MODULE])
    assert ports(guest) == {"mlx5/1": PMU}
    guest.sh("rdma dev set mlx5 name uplink")
    assert ports(guest) == {"uplink/1": PMU}


def test_refusals(fake):
    guest = fake("odd")
    for terms in ("event=3", "event=0xffff", "config1=1", "poll_ms=1", "poll_ms=99",
                  *(f"config={1 << bit}" for bit in range(36, 64))):
        assert refusal(guest, f"{PMU}/{terms}/") == errno.EINVAL, terms
    assert refusal(guest, f"{PMU}/last/", pid=0, cpu=-1) == errno.EINVAL
    assert refusal(guest, f"{PMU}/last/", sample_period=1) == errno.EOPNOTSUPP


def test_groups(fake):
    guest = fake("mlx4")
    leader = guest.perf.group("cpu-clock", f"{PMU}/rq_num_lle/", f"{PMU}/num_cqovf/")[0]
    # A member does not wait for the query that it starts from.
    guest.sleep(LAG)
    put(guest, "mlx4/1/rq_num_lle", 4)
    put_and_wait(guest, "mlx4/0/num_cqovf", 5)
    assert leader.read().values[1:] == [4, 5]
    assert refusal(guest, "bf_pmc_rdma_1/rq_num_lle/", group=leader) == errno.EINVAL


def test_unloading_waits_for_the_software_event_of_a_group(fake):
    assert_unloading_waits(fake("mlx5"), MODULE, f"{PMU}/out_of_buffer/", 0)
