# SPDX-License-Identifier: GPL-2.0-only
"""What the tests of bfpmu share."""

import json
import re
from typing import Any

from emulator import cache
from emulator.perf import DEVICES
from emulator.session import Guest

TOOLS = cache.CHECKOUT / "tools"
IDLE, RDMA = "bluefield_pmu_idle", "bluefield_pmu_rdma"
FAKE_RDMA = "/sys/kernel/debug/fake_rdma"
# For each kind of doubt, what people are told.
WORDS = dict(re.findall(r'\] = \{ "(\w+)", "(.*?)",', (TOOLS / "events/doubts.c").read_text()))

# One boot serves all the tests that need more programs. They must match bfpmu's C library.
EQUIPPED: dict[str, Any] = {"packages": ("strace", "tmux"), "perf": "6.1"}

Row = dict[str, Any]


def definitions(board: str) -> list[Row]:
    found: list[Row] = json.loads((TOOLS / f"data/{board.replace('1', '2')}.json").read_text())
    return found


def parse(text: str) -> list[Row]:
    return [json.loads(line) for line in text.splitlines()]


def stat(guest: Guest, arguments: str = "") -> list[Row]:
    return parse(guest.sh(f"bfpmu stat --format json {arguments}"))


def values(rows: list[Row]) -> dict[tuple[str, str], Any]:
    return {(row["name"], row["block"]): row["value"] for row in rows}


def samples(text: str) -> dict[str, float]:
    return {name: float(value) for name, value in re.findall(r"^(\w.*) (\S+)$", text, re.M)}


def set_turns(guest: Guest, kind: str, milliseconds: int) -> None:
    """How long multiplexed events have the counters at a time."""
    guest.sh(f"echo {milliseconds} | tee {DEVICES}/bf_pmc_{kind}_*/perf_event_mux_interval_ms")


def keep_measured_peak(guest: Guest, peak: float, **changes: Any) -> None:
    """As bfpmu doctor does."""
    guest.sh("mkdir -p /var/lib/bfpmu")
    guest.write("/var/lib/bfpmu/dram-reached.json", json.dumps({
        "bytes_per_s": int(peak), "chip": f"bf{guest.board.generation}",
        "cores": int(guest.sh("nproc")), **changes}))
