# SPDX-License-Identifier: GPL-2.0-only
"""No event stays behind when its CPU goes offline, and one that does is an incident."""

import pytest

from emulator.session import DRIVER
from watching import Watch, assert_exact

MODULES = [DRIVER, f"{DRIVER}_idle", f"{DRIVER}_rdma", "fake_rdma models=mlx5"]
SPECS = ["bf_pmc_mss_0/event=1/", "bf_pmc_idle_0/idle_entries/", "bf_pmc_rdma_0/out_of_buffer/"]


def stranded(guest, spec):
    return int(guest.perf.attribute(spec.split("/")[0], "stranded_events"))


def still_runs(guest, events):
    """An event whose CPU has gone offline gains no more running time."""
    before = [event.read().running for event in events]
    guest.sleep(0.1)
    return [event.read().running > then for event, then in zip(events, before)]


def test_every_group_moves(boot):
    guest = boot("bf3")
    guest.model.pause()
    watches = [Watch(guest, "mss0", f"event={code}", pinned=code % 2) for code in range(1, 7)]
    watches += [Watch(guest, "mss0", f"event={code}", group=watches[3].event) for code in (7, 8)]
    guest.model.run(1)
    guest.set_online(0, False)
    guest.model.run(3)
    assert_exact(*watches)
    assert guest.perf.attribute("bf_pmc_mss_0", "chip_incidents") == "0"


@pytest.mark.once
@pytest.mark.parametrize("lose, left", [(3, 0), (1000, 3)], ids=["at first", "for good"])
def test_a_core_that_leaves_events_behind(boot, lose, left):
    guest = boot("bf3", load=[*MODULES, f"lossy_move lose={lose}"])
    events = [guest.perf.open(spec) for spec in SPECS for _ in range(3)]
    guest.set_online(0, False)
    assert still_runs(guest, events) == [not left] * len(events)
    assert [stranded(guest, spec) for spec in SPECS] == [left] * len(SPECS)
    assert int(guest.perf.attribute("bf_pmc_llt_0", "chip_incidents")) == left
    assert guest.dmesg().count("3 events of bf_pmc_") == left
