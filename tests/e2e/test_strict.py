# SPDX-License-Identifier: GPL-2.0-only
"""Firmware that permits only the accesses which NVIDIA's own driver makes."""

import pytest

from bfperf import Files, codes
from emulator.session import PEER
from watching import Watch, assert_exact, fill, listing, one_of_each

PERFMON = {"perfmon_repeat", "perfmon_control", "perfmon_stop"}


@pytest.mark.parametrize("board", ["bf2", "bf3"])
def test_mlxbf_pmc_is_never_refused(boot, board):
    """So the switch is no stricter than a firmware could be."""
    guest = boot(board, load=PEER, switches={"strict": 1})
    files = Files(guest)
    for block in one_of_each(guest.board):
        if block.family != "pcie":
            files.select(block.name, codes(guest, block.name)[-1:])
        guest.sh(f"cd {guest.hwmon()}/{block.name}\n"
                 "[ ! -e enable ] || echo 1 >enable\n"
                 "[ ! -e count_clock ] || echo 1 >count_clock\n"
                 "grep -s . * * || true\n"
                 "[ ! -e enable ] || echo 0 >enable")
        assert guest.model.accesses(block).reads
    assert guest.model.accesses().refused == 0


@pytest.mark.parametrize("board, more", [
    ("bf1-smc", {}), ("bf2", {}), ("bf2", {"perfmon_lags": 1, "perfmon_32bit": 1}), ("bf3", {})],
    ids=str)
def test_every_family_is_exact_with_no_incident(boot, board, more):
    guest = boot(board, switches={"strict": 1, **more})
    blocks, model = one_of_each(guest.board), guest.model
    refused = model.accesses().refused
    model.pause()
    watches = [watch for block in blocks for watch in fill(guest, block)]
    model.run(12)
    assert_exact(*watches)
    guest.perf.close_all()
    assert guest.perf.attribute(blocks[0].pmu, "chip_incidents") == "0"
    assert model.accesses().refused == refused > 0

    found = {entry["name"]: {key.removeprefix("refused_") for key in entry if "refused_" in key}
             for entry in listing(guest)}
    for block in blocks:
        usual = {"chain"} if board == "bf3" else PERFMON
        assert found[block.name] == {"l3cache": {"l3_filters"}, "pcie": set()}.get(block.family,
                                                                                   usual)


@pytest.mark.parametrize("block, event",
                         [("tile0", "memory_reads"), ("l3cachehalf0", "hits_bank0")])
def test_a_retarget_is_still_found_and_mended(boot, block, event):
    guest = boot("bf2", switches={"strict": 1})
    guest.model.pause()
    watch = Watch(guest, block, event)
    guest.model.retarget(block, 3)
    guest.sleep(11)
    watch.event.count()
    guest.model.run(1)
    assert_exact(watch)
    assert guest.perf.attribute(watch.block.pmu, "interference") == "1"
