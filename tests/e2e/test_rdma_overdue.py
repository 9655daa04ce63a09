# SPDX-License-Identifier: GPL-2.0-only
"""A firmware that takes a minute to answer a query of one port."""

import pytest

from emulator.session import DRIVER
from rdma import FAKE, LAG, MODULE, ports, put, put_and_wait, stat

MINUTE = 60
SLOW, OTHER = "bf_pmc_rdma_1", "bf_pmc_rdma_2"
EVENT = "vport_out_of_sequence"


@pytest.fixture
def slow_port(boot):
    """A function that returns a guest on which delay_ms applies to SLOW alone."""
    def slow_port(*more):
        guest = boot(load=[*more, MODULE, "fake_rdma models=eswitch used=3"])
        put(guest, "eswitch/slow_port", 2)
        return guest
    return slow_port


def hang(guest):
    """Makes the next query of SLOW take a minute, and no later one."""
    put_and_wait(guest, "eswitch/delay_ms", MINUTE * 1000)
    put(guest, "eswitch/delay_ms", 0)


def stale_ms(guest, pmu):
    return int(guest.perf.attribute(pmu, "stale_ms"))


@pytest.mark.checked
def test_nothing_else_waits(slow_port):
    guest = slow_port()
    event, other = (guest.perf.open(f"{pmu}/{EVENT}/") for pmu in (SLOW, OTHER))
    hang(guest)
    guest.sleep(1)

    # The core holds a lock of all readers around a member's open.
    late = guest.perf.group("cpu-clock", f"{SLOW}/{EVENT}/")[0]
    guest.perf.open(f"{SLOW}/{EVENT}/").close()
    put(guest, "eswitch/2/" + EVENT, 5)
    put_and_wait(guest, "eswitch/3/" + EVENT, 6)
    guest.set_online(0, False)
    guest.set_online(0, True)
    put(guest, "eswitch/used", 4)
    guest.sleep(2)
    assert ports(guest)["eswitch/2"] == SLOW and "eswitch/4" in ports(guest)
    assert (event.count(), other.count()) == (0, 6)
    # All of that happened while the query was still out.
    assert 3000 < stale_ms(guest, SLOW) < MINUTE * 1000 and stale_ms(guest, OTHER) < 250

    guest.sleep(MINUTE + 5)
    assert event.count() == 5 and stale_ms(guest, SLOW) < 250
    # The late event had no start, and so has missed the 5.
    assert late.read().values[1] == 0 and guest.perf.attribute(SLOW, "access_errors") == "1"


@pytest.mark.checked
def test_a_port_and_its_events_can_go_meanwhile(slow_port):
    guest = slow_port()
    event = guest.perf.open(f"{SLOW}/{EVENT}/")
    hang(guest)
    end = guest.time() + MINUTE - LAG
    put(guest, "eswitch/used", 1)
    guest.sleep(2)
    event.close()
    put(guest, "eswitch/used", 2)
    guest.sleep(2)
    assert ports(guest) == {"eswitch/1": "bf_pmc_rdma_0", "eswitch/2": SLOW, "none": OTHER}
    event = guest.perf.open(f"{SLOW}/{EVENT}/")
    assert guest.time() < end
    # The device cannot, as its driver is still in the call.
    guest.unload("fake_rdma")
    assert guest.time() > end and event.count() == 0


def test_bfpmu_marks_the_figure_and_goes_on(slow_port):
    guest = slow_port(DRIVER)
    guest.write("/tmp/trouble", f"""cd {FAKE}/eswitch; sleep 1.3
        echo {MINUTE * 1000} >delay_ms; sleep 0.2; echo 0 >delay_ms
        echo 5 >2/{EVENT}; sleep 2; echo 6 >3/{EVENT}""")
    start = guest.time()
    rows = stat(guest, "-I 1000 -M rdma,dram_read_bw sh /tmp/trouble")
    assert guest.time() - start < MINUTE / 2

    def figures(name, block):
        return [(row["value"], row["incidents"]) for row in rows
                if (row["name"], row["block"]) == (name, block)]

    assert figures("rdma_errors", "eswitch/2") == [(0, []), *[(None, ["stale"])] * 3,
                                                   (0, ["stale"])]
    assert figures("rdma_errors", "eswitch/3") == [(0, [])] * 3 + [(6, [])] * 2
    assert [(value is None, marks) for value, marks in figures("dram_read_bw", "all")] == [
        (False, [])] * 5

    # Nor does one that starts during the query wait, or take silence for health.
    rows = stat(guest, "-M rdma")
    assert guest.time() - start < MINUTE / 2
    assert [row["incidents"] for row in rows if row["name"] == "rdma_errors"] == [[], ["stale"], []]
