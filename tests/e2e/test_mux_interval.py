# SPDX-License-Identifier: GPL-2.0-only
"""Rotations and samples slow down with the firmware. `make bench` has the shares of the CPU."""

from dataclasses import replace

import pytest

from emulator import boards
from emulator.perf import DEVICES
from recording import record, total
from watching import DRAM, touched

BOARD = replace(boards.BF3, name="few-blocks", blocks=tuple(
    map(boards.BF3.block, ["llt0", "llt3", "mss0", "mss1", "clock_measure"])))
SLOW_NS = 100000
MSS = f"bf_pmc_mss_0/{DRAM}/"


def share_in_firmware(guest, seconds):
    start, before = guest.time(), guest.model.accesses()
    guest.sleep(seconds)
    after = guest.model.accesses()
    accesses = after.reads - before.reads + after.writes - before.writes
    return accesses * SLOW_NS / 1e9 / (guest.time() - start)


def intervals(guest):
    return [int(guest.perf.attribute(pmu, "perf_event_mux_interval_ms")) for pmu in guest.pmus()]


def test_each_pmu_has_its_own_interval_of_rotation_which_suits_the_firmware(boot):
    guest = boot(BOARD, used=False)
    quick = intervals(guest)
    # The driver times its own accesses, which KASAN slows down.
    assert len(set(quick)) == 4 and max(quick) < (30 if guest.kernel.has("KASAN") else 20)
    guest.unload()
    guest.model.switch(access_ns=SLOW_NS // 2)
    guest.load()
    # Timing the firmware has touched no block.
    assert touched(guest) == [] and min(intervals(guest)) > 100

    events = [guest.perf.open(f"bf_pmc_mss_0/event={code}/") for code in range(1, 21)]
    guest.model.switch(access_ns=SLOW_NS)
    guest.sleep(1)
    # The poll takes 1% of that.
    assert 0.01 < share_in_firmware(guest, 2) < 0.025
    assert all(event.read().running for event in events)
    guest.write(f"{DEVICES}/bf_pmc_mss_0/perf_event_mux_interval_ms", "5")
    assert share_in_firmware(guest, 1) > 0.15


@pytest.mark.checked
def test_throttled_samplers_keep_to_their_share(boot):
    """Newer kernels stop an event from inside the sample that throttles it."""
    guest = boot(BOARD, cpus=1, spins=True)
    guest.write("/sys/module/bluefield_pmu/parameters/sample_cpu_percent", "5")
    guest.write("/proc/sys/kernel/perf_event_max_sample_rate", "1000")
    events = [guest.perf.open(f"bf_pmc_mss_0/event={code},chain=1/", sample_period=1)
              for code in range(1, 9)]
    guest.model.switch(access_ns=SLOW_NS)
    # A tick, which lifts the throttling, comes only on a busy CPU.
    guest.start("while :; do :; done")
    assert 0.01 < share_in_firmware(guest, 0.5) < 0.07
    assert all(event.count() for event in events)


@pytest.mark.parametrize("percent", [25, 10])
def test_fewer_and_heavier_samples_add_up_to_the_count(boot, percent):
    guest = boot(BOARD, switches={"access_ns": SLOW_NS})
    if percent != 25:
        guest.write("/sys/module/bluefield_pmu/parameters/sample_cpu_percent", str(percent))
    guest.model.pause()
    before = guest.model.truth("mss0", DRAM)
    samples = record(guest, f"-a -e {MSS}", "sh -c 'bfsim resume; sleep 0.2; bfsim pause; "
                     "sleep 0.05'")[MSS]
    assert total(samples) == guest.model.truth("mss0", DRAM) - before
    period = (samples[-1].time - samples[0].time) / (len(samples) - 1)
    assert 0.8 * percent < 100 * SLOW_NS / 1e9 / period <= percent


@pytest.mark.parametrize("board, block, terms, each", [
    ("bf3", "mss0", "event=1", 1), ("bf3", "mss0", "event=1,chain=1", 2),
    ("bf2", "l3cachehalf0", "event=2", 2), ("bf2", "tile0", "event=0x45", 3)])
def test_accesses_of_a_read(boot, board, block, terms, each):
    guest = boot(board)
    guest.model.pause()
    event = guest.perf.open(f"{guest.board.block(block).pmu}/{terms}/")
    guest.sleep(1)  # until then, the checks of a young counter come often

    def accesses():
        before = guest.model.accesses(block)
        event.read()
        after = guest.model.accesses(block)
        return after.reads - before.reads + after.writes - before.writes

    # A poll may fall into one of them.
    assert min(accesses() for _ in range(3)) == each
