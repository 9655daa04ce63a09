# SPDX-License-Identifier: GPL-2.0-only
"""bfpmu in a real terminal."""

import re

import pytest

from .common import EQUIPPED, FAKE_RDMA, IDLE, RDMA
from .terminal import Terminal

FULL = "\u25a0"


def line_of(screen, start):
    return next(line for line in screen if line.lstrip().startswith(start))


def test_values_bars_history_and_alarms(boot):
    guest = boot(load=["bluefield_pmu", IDLE, "fake_rdma models=mlx5", RDMA], **EQUIPPED)
    guest.model.set_rate("mss0", 1, 125e6)
    guest.model.set_rate("mss1", 1, 62.5e6)
    terminal = Terminal(guest, 100, 40)
    screen = terminal.type("taskset -c 0 bfpmu top", 2.5)
    assert re.fullmatch(r"dram_read_bw +12\.000 GB/s +█+", line_of(screen, "dram_read_bw"))
    first, second = line_of(screen, "mss_0").split("mss_1")
    assert (first.split()[1], second.split()[0]) == ("8.000", "4.000")
    assert first.count(FULL) == pytest.approx(2 * second.count(FULL), abs=1)
    assert second.count(FULL) > 1
    assert re.search(r"cpu0 +\d+\.\d .* running +cpu1 +\d+\.\d .* wfi", line_of(screen, "cpu0"))
    assert not any("out_of_buffer" in line for line in screen)

    screen = terminal.do("bfsim rate mss0 1 31.25e6; bfsim stop llt3\n"
                         f"echo 5 > {FAKE_RDMA}/mlx5/1/out_of_buffer", 3)
    assert re.fullmatch(r"dram_read_bw +6\.000 GB/s +█+.?▄+", line_of(screen, "dram_read_bw"))
    assert "█" in line_of(screen, "out_of_buffer mlx5/1")
    assert screen[1].startswith("! llt_3 interference +1")

    assert not any("mss_0" in line for line in terminal.press("u"))
    terminal.press("q")
    screen = terminal.type("echo status $?; stty -a", 0.2)
    assert "status 0" in screen and " icanon " in " ".join(screen)


def test_narrow_resized_and_without_unicode(boot):
    guest = boot(**EQUIPPED)
    terminal = Terminal(guest, 34, 8)
    screen = terminal.type("LC_ALL=C bfpmu top", 1.5)
    assert re.match(r"dram_read_bw +12\.\d{3} GB/s", screen[1])
    assert re.fullmatch(r" mss_0 +\d\.\d{3} \|+\.*", screen[2])
    assert "Down: more" in screen[-1]
    last = terminal.press("End")
    assert line_of(last, "dram_utilization") and last[-2].endswith("SMBIOS)")
    assert terminal.press("Up")[2:-1] == last[1:-2]

    screen = terminal.resize(160, 40)
    assert "mss_1" in screen[2] and line_of(screen, "llc_hit_rate")
    assert screen[39].startswith("q quit") and "more" not in screen[39]
    # The name gives way, and the number stays whole.
    assert re.fullmatch(r"~\w+_bw +12\.\d{3} GB/s", terminal.resize(22, 5)[1])
    terminal.resize(2, 1)
    assert line_of(terminal.resize(80, 24), "dram_write_bw")

    guest.sh("tmux kill-server; sleep 2")
    assert guest.run("pidof bfpmu").status == 1


def test_ctrl_c_prints_the_totals_of_a_command(boot):
    terminal = Terminal(boot(**EQUIPPED), 80, 24)
    terminal.type("bfpmu stat -M dram_bw sleep 100000", 1)
    terminal.press("C-c")
    screen = terminal.type("echo status $?", 0.2)
    assert "GB/s" in line_of(screen, "dram_bw") and "status 130" in screen


def test_holders_are_named_until_the_printed_command_frees_them(boot):
    guest = boot("bf2", **EQUIPPED)
    guest.sh(f"cd {guest.hwmon()}/tile1; for n in 0 1 2 3; do echo $((0x50 + n)) > event$n; done")
    terminal = Terminal(guest, 100, 20)
    screen = terminal.type("bfpmu top -M llc_read_bw", 1.5)
    assert screen[1].startswith("* tile_1: counters are held by bfperf slots 0-3; to free them")
    assert re.match(r"llc_read_bw +\d", terminal.do(screen[3], 2.5)[1])
