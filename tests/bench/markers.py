# SPDX-License-Identifier: GPL-2.0-only
"""Measures the instructions that a marker takes, and fails if a target is missed."""

import json
import sys

from emulator import boards, cache
from emulator.machine import Setup
from emulator.session import Guest

# Enough to go round the ring twice, and to last over a second.
ROUNDS = 20000
MEAN_RECORDING, MEAN_IDLE, MOST = 200, 20, 1000


def meter(guest: Guest, length: int, names: int, recorded: bool) -> list[float]:
    command = f"meter-markers {length} {names} {ROUNDS}"
    if recorded:
        command = f"bfpmu record --force -M dram_read_bw -o /tmp/markers.rec -- {command}"
    figures = [float(word) for word in guest.sh(command).split()]
    if recorded:
        lines = guest.sh("bfpmu report --format json /tmp/markers.rec", timeout=None)
        if (calls := sum(region["calls"] for region in json.loads(lines)["regions"])) != ROUNDS:
            raise cache.Error(f"{calls} of {ROUNDS} regions were recorded")
    return figures


def main() -> int:
    with Guest(Setup(boards.get("bf3"), cpus=1, cmdline="nowatchdog")) as guest:
        guest.load()
        idle = meter(guest, 16, 10, False)
        literal, made = meter(guest, 0, 1, True), meter(guest, 16, 10, True)
        long = meter(guest, 255, 500, True) + meter(guest, 120, 999, True)

    rows = [("instructions per marker of 16 bytes, recording", literal[0], MEAN_RECORDING),
            ("  if its name is made at run time", made[0], None),
            ("  per count of work, two in each region", literal[2], MEAN_RECORDING),
            ("  the most of any, with long and many names", max((made + long)[1::2]), MOST),
            ("with no recorder", max(idle[::2]), MEAN_IDLE),
            ("  the most of any", max(idle[1::2]), MOST)]
    for name, figure, most in rows:
        print(f"{name:50}{figure:>12,.0f}"
              + (f"  at most {most:,}" + "  MISSED" * (figure > most) if most else ""))
    return any(most and figure > most for _, figure, most in rows)


if __name__ == "__main__":
    sys.exit(main())
