# SPDX-License-Identifier: GPL-2.0-only
"""The host's side of tests/guest/stress/."""

import random
import sys
from typing import Any

from emulator import boards, cache, events
from emulator.boards import Block, Board
from emulator.session import Guest

# Real time and real threads, as icount would run the CPUs in turn.
RACING: dict[str, Any] = {"cpus": 4, "icount": False}
CHECKED: dict[str, Any] = {"kernel": "debug", "cmdline": "kmemleak=on"}

KMEMLEAK = "/sys/kernel/debug/kmemleak"
SILENCE = 1800  # seconds without progress that mean a hang
KMEMLEAK_MIN_AGE = 5  # seconds
PERFMON, L3, PCIE, CRSPACE = range(4)


def _describe(board: Board, block: Block, choices: random.Random) -> str:
    """Few enough codes that events often share a counter, and enough to overfill the block."""
    family = {"l3cache": L3, "pcie": PCIE}.get(
        block.family, CRSPACE if block.type == boards.CRSPACE else PERFMON)
    codes = sorted({code for name, code in board.events(block).items()
                    if name not in events.UNIMPLEMENTED})
    codes = choices.sample(codes, min(len(codes), block.counters + 4))
    return " ".join(map(str, [block.name, block.pmu, family, len(codes), *codes]))


def leaks(guest: Guest) -> str:
    """What kmemleak finds. It reports an object only once two scans have seen it unchanged."""
    guest.sleep(KMEMLEAK_MIN_AGE)
    return guest.sh(f"echo scan >{KMEMLEAK}; echo scan >{KMEMLEAK}; cat {KMEMLEAK}", timeout=None)


def stress(guest: Guest, seed: int, operations: int) -> dict[str, int]:
    """Returns how often each thing happened, or raises what went wrong. Unloads the driver."""
    choices = random.Random(seed)
    guest.write("/tmp/blocks", "\n".join(_describe(guest.board, block, choices)
                                         for block in guest.board.counting()))
    # The kernel would lower the highest sample rate under the workers, as emulation is slow.
    guest.write("/proc/sys/kernel/perf_cpu_time_max_percent", "0")
    if guest.run(f"stress {seed} {operations} {guest.hwmon()} </tmp/blocks >/tmp/tallies",
                 sink=lambda _, data: print(data.decode(), end="", file=sys.stderr, flush=True),
                 timeout=SILENCE).status:
        raise cache.Error("the stress program failed")
    output = guest.read("/tmp/tallies")
    guest.unload()
    if "kmemleak=on" in guest.setup.cmdline and (found := leaks(guest)):
        raise cache.Error(f"leaked memory:\n{found}")
    return {name: int(count) for name, count in map(str.split, output.splitlines())}
