# SPDX-License-Identifier: GPL-2.0-only
"""docs/ABI/ describes every sysfs file of ours, and no other."""

import re

import pytest

from emulator.cache import CHECKOUT
from emulator.perf import DEVICES
from emulator.session import DRIVER
from watching import BLOCKS

# What the perf core and the driver core put in every device's folder.
NOT_OURS = re.compile(r"/(type|name|uevent|perf_event_mux_interval_ms|power/.*)$")


def described():
    text = "".join(path.read_text() for path in (CHECKOUT / "docs/ABI").iterdir())
    return {what: re.compile(re.sub(r"<\w+>", "[^/]+", what.replace(".", r"\.")))
            for what in re.findall(r"^What:\s*(\S+)", text, re.M)}


def files(guest):
    found = guest.sh(f"find {DEVICES}/bf_pmc_*/ {guest.hwmon()}/ {BLOCKS}/ -type f").split()
    return {path for path in found if not NOT_OURS.search(path)}


@pytest.mark.once
def test_the_description_matches_the_files(boot):
    guest = boot("bf2", load=[DRIVER, f"{DRIVER}_idle", f"{DRIVER}_rdma", "fake_rdma models=mlx5"])
    paths = files(guest) | files(boot("bf3"))
    whats = described()
    assert [path for path in paths if not any(p.fullmatch(path) for p in whats.values())] == []
    assert [what for what, p in whats.items() if not any(map(p.fullmatch, paths))] == []
