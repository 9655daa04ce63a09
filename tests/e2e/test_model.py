# SPDX-License-Identifier: GPL-2.0-only
"""The model against NVIDIA's own driver, which knows nothing of it."""

import pytest

from emulator import boards, traffic
from emulator.session import PEER

pytestmark = pytest.mark.once

WITH_DEVICE = [name for name, board in boards.BOARDS.items() if board.generation]


def read_all(guest, paths):
    return [int(text, 0) for text in guest.sh(f"cd {guest.hwmon()}; cat {' '.join(paths)}").split()]


@pytest.mark.parametrize("name", WITH_DEVICE)
def test_upstream_reads_the_true_totals(boot, name):
    guest = boot(name, load=PEER)
    board, model = guest.board, guest.model
    listed = set(guest.ls(guest.hwmon())) - {"device", "name", "power", "subsystem", "uevent"}
    assert listed == {b.name for b in board.blocks if board.usable(b) or b.family == "ecc"}

    model.pause()
    script, watched = [f"cd {guest.hwmon()}"], {}
    for block in board.counting():
        names = list(board.events(block))
        if block.family == "pcie":
            watched |= {f"{block.name}/{event.upper()}": (block, event) for event in names}
            script += [f"echo 0 >{block.name}/{event.upper()}" for event in names]
            continue
        for i in range(block.counters):
            event = names[-1 - (i + block.instance) % len(names)]
            watched[f"{block.name}/counter{i}"] = block, event
            script.append(f"echo {board.events(block)[event]} >{block.name}/event{i}")
        if board.generation == 3 or block.family == "l3cache":
            script.append(f"echo 1 >{block.name}/enable")
    guest.sh("\n".join(script))

    before = [model.truth(*source) for source in watched.values()]
    model.run(1.5)
    expected = [model.truth(*source) - start for source, start in zip(watched.values(), before)]
    assert dict(zip(watched, read_all(guest, watched))) == dict(zip(watched, expected))
    assert sum(count > 0 for count in expected) >= len(expected) - 2 * len(board.counting("pcie"))


def test_clock_monitors_agree_with_the_clocks(boot):
    guest = boot("bf3", load=PEER)
    guest.model.pause()
    for block, pll in ("llt3", "T1"), ("mss1", "N1"):
        count, window = read_all(guest, [f"clock_measure/FMON_CLK_LAST_COUNT_PLL_{pll}",
                                         f"clock_measure/REFERENCE_WINDOW_WIDTH_PLL_{pll}"])
        guest.sh(f"cd {guest.hwmon()}/{block}; echo 4 >count_clock; echo 1 >enable")
        guest.model.run(1)
        assert read_all(guest, [f"{block}/counter2"]) == [count * traffic.REFERENCE_HZ // window]


def test_upstream_loses_what_wraps(boot):
    guest = boot("bf3", load=PEER)
    guest.model.pause()
    guest.sh(f"cd {guest.hwmon()}/llt0; echo 1 >count_clock; echo 1 >enable")
    guest.model.run(60)
    assert read_all(guest, ["llt0/counter0"]) == [60 * traffic.PLL_T1_HZ % 2**32]


def test_upstream_finds_nothing_on_another_machine(boot):
    guest = boot("none", load=PEER)
    assert guest.run("grep -x bfperf /sys/class/hwmon/*/name").stdout == ""
    assert guest.model.accesses() == (0, 0, 0)
