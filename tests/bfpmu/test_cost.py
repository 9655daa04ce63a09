# SPDX-License-Identifier: GPL-2.0-only
"""What a long run costs in system calls and in memory."""

import re
from collections import Counter

import pytest

from .common import EQUIPPED, IDLE

LIMIT_KB = 10_000


def test_an_interval_is_one_read_of_each_group(boot):
    guest = boot(**EQUIPPED)
    trace = guest.sh("strace -y bfpmu stat -I 1000 -n 3 -o /dev/null 2>&1")
    second = trace.split("timerfd_settime(")[2].splitlines()[2:]
    calls = Counter(re.match(r"(\w+)\(\d+<(?:.*?/)*(.*?)>", line).groups() for line in second)
    assert calls == {
        ("read", "anon_inode:[perf_event]"): len(guest.board.counting("llt", "llt_miss", "mss")),
        ("pread64", "chip_audit"): 1,
        ("write", "null"): 1,
    }


def assert_flat_memory(guest, options, styles, warm_up, seconds):
    text = guest.sh(f"""
        for style in {styles}; do
            out=/dev/null; [ $style != prometheus ] || out=/tmp/out
            bfpmu stat {options} --format $style -o $out & files="$files /proc/$!/status"
        done
        sleep {warm_up}; cat $files; sleep {seconds}; cat $files""", timeout=3600)
    sizes = re.findall(r"RssAnon:\s*(\d+)", text)
    assert len(sizes) == 2 * len(styles.split())
    assert sizes[:len(sizes) // 2] == sizes[len(sizes) // 2:]
    peak = max(map(int, re.findall(r"VmHWM:\s*(\d+)", text)))
    print(f"peak resident size {peak} kB")
    assert peak < LIMIT_KB


def test_memory_is_flat_in_every_format(boot):
    """The smallest leak, of one allocation an interval, would fill a page in 128."""
    assert_flat_memory(boot(load=["bluefield_pmu", IDLE]), "-I 20 -M dram_bw,idle_state",
                       "table csv json prometheus", 3, 3)


@pytest.mark.slow
def test_memory_is_flat_over_a_day(boot):
    # Its DRAM counters need no poll, which would take the emulator far longer than bfpmu does.
    guest = boot("bf2", load=["bluefield_pmu", IDLE])
    assert_flat_memory(guest, "-I 60000 -M dram,idle --per-unit", "json prometheus", 600, 86400)


@pytest.mark.slow
def test_every_event_of_a_bluefield_3_fits_in_the_limit(boot):
    assert_flat_memory(boot(), "-I 1000 -e 'bf_pmc_*'", "json", 3.5, 1)
