# SPDX-License-Identifier: GPL-2.0-only
"""Blocks that are missing, stand still or must be left alone, and which PCIe link is which."""

import csv
import io
import re

import pytest

from emulator import boards
from emulator.session import DRIVER, NOBODY

from .common import EQUIPPED, parse, samples, stat, values
from .terminal import Terminal

LINE = 64 / 1e9
FLITS = "bf_pmc_mss/skylib_ddn_tx_flits/"


def marks(rows):
    return {(row["name"], row["block"]): (row["missing"], row["still"]) for row in rows
            if row["missing"] or row["still"]}


def table(guest, arguments):
    return [" ".join(line.split()) for line in guest.sh(f"bfpmu stat {arguments}").splitlines()]


def csv_rows(guest, arguments):
    return list(csv.DictReader(io.StringIO(guest.sh(f"bfpmu stat --format csv {arguments}"))))


def prometheus(guest, arguments):
    return samples(guest.sh(f"bfpmu stat --format prometheus {arguments}"))


def touched(guest):
    return {block.name for block in guest.board.blocks if any(guest.model.accesses(block))}


def stop_dead(guest, name):
    """The registers work, but nothing moves, as without a clock."""
    for event in ("clock", *guest.board.events(guest.board.block(name)).values()):
        guest.model.set_rate(name, event, 0)


def test_a_block_that_closes_after_its_first_use_is_missing_too(boot):
    guest = boot("bf3")
    guest.model.close("mss1")
    assert table(guest, "-M dram_read_bw")[1].endswith("GB/s (missing: mss_1)")


@pytest.mark.parametrize("how, why", [
    ("closed", "the firmware keeps it closed"),
    ("excluded", "the module parameter skip leaves it out"),
    ("skipped", "the driver skipped it: its property is missing"),
])
def test_a_sum_that_lacks_a_block_is_marked_in_every_format(boot, how, why):
    board = boards.BF3.with_properties(mss1=None) if how == "skipped" else "bf3"
    guest = boot(board, load=DRIVER + " skip=mss1" * (how == "excluded"), used=False)
    guest.model.close("mss1", how == "closed")
    rate = guest.model.rate

    rows = stat(guest, f"-M dram_read_bw,mss_clock,llc_hit_rate -e {FLITS} --per-unit")
    assert marks(rows) == {(name, block): (["mss_1"], []) for block in ("all", "mss_1")
                           for name in ("dram_read_bw", "mss_clock", FLITS)}
    found = values(rows)
    assert found["dram_read_bw", "all"] == pytest.approx(rate("mss0", 1) * LINE, rel=1e-3)
    assert found["mss_clock", "all"] == pytest.approx(rate("mss0", "clock") / 1e6, rel=1e-3)
    assert found[FLITS, "all"] == found[FLITS, "mss_0"] > 0
    assert found["dram_read_bw", "mss_1"] is found[FLITS, "mss_1"] is None
    assert not any(row["incidents"] for row in rows)
    assert not marks(stat(guest, "-e mss_0/clock_cycles/ true"))

    _, line, note = table(guest, "-M dram_read_bw true")
    assert line.endswith(" GB (missing: mss_1)")
    assert note.startswith(f"bf_pmc_mss_1: missing ({why}")
    assert [row["missing"] for row in csv_rows(guest, "-M dram_read_bw true")] == ["mss_1"]
    assert {name: value for name, value in prometheus(guest, "-M dram_read_bw true").items()
            if "mss_1" in name and value} == {'bfpmu_block_missing{block="mss_1"}': 1}
    assert f"Missing: mss_1: {why}" in " ".join(guest.sh("bfpmu list dram_read_bw").split())


def test_a_block_that_turns_out_closed_is_marked_for_a_user_too(boot):
    guest = boot(used=False)
    guest.model.close("mss1")
    level = guest.read("/proc/sys/kernel/perf_event_paranoid")
    guest.write("/proc/sys/kernel/perf_event_paranoid", "0")
    done = guest.run("bfpmu stat --format json -M dram_read_bw", uid=NOBODY)
    guest.write("/proc/sys/kernel/perf_event_paranoid", level)
    row, = parse(done.stdout)
    assert row["missing"] == ["mss_1"]
    assert row["value"] == pytest.approx(guest.model.rate("mss0", 1) * LINE, rel=0.01)


@pytest.mark.parametrize("how", ["closed", "excluded"])
def test_a_type_that_is_missing_costs_only_its_own_figures(boot, how):
    guest = boot(load=DRIVER + " skip=mss" * (how == "excluded"), used=False)
    for block in "mss0", "mss1":
        guest.model.close(block, how == "closed")
    rows = stat(guest, f"-M summary -e {FLITS} true")
    assert marks(rows) == {(name, "all"): (["mss_0", "mss_1"], [])
                           for name in ("dram_read_bw", "dram_write_bw", "dram_utilization", FLITS)}
    assert all((row["value"] is None) == bool(row["missing"]) for row in rows)
    for arguments in "-M dram_bw", "-e mss":
        done = guest.run(f"bfpmu stat {arguments}")
        assert done.status == 1 and "nothing was counted" in done.stderr
        assert "(missing: mss_0, mss_1; not counted)" in done.stdout
    assert "Missing: mss_0" in guest.sh("bfpmu list bf_pmc_mss")


def test_no_figure_of_a_dead_block_is_a_zero(boot):
    guest = boot("bf2", used=False)
    tiles, links = [f"tile_{n}" for n in range(4)], ["pcie_0", "pcie_1"]
    for block in tiles:
        guest.model.close(f"bf_pmc_{block}")
    for block in links:
        guest.model.refuse(f"bf_pmc_{block}")
    rows = stat(guest)
    assert marks(rows) == {
        **{(name, "all"): (tiles, []) for name in ("llc_read_bw", "llc_write_bw", "dma_bw")},
        **{(name, link): ([link], []) for name in ("pcie_in_bw", "pcie_out_bw") for link in links}}
    assert [row["name"] for row in rows if row["value"] is not None] == [
        "dram_read_bw", "dram_write_bw", "llc_hit_rate", "dram_utilization"]


@pytest.mark.parametrize("board, metric, block, name", [
    ("bf3", "dram_read_bw", "mss_1", "mss1"), ("bf2", "dram_read_bw", "l3cache_0", "l3cachehalf0"),
    ("bf2", "dma_bw", "tile_2", "tile2")])
def test_a_block_that_stands_still_is_marked_in_every_format(boot, board, metric, block, name):
    guest = boot(board)
    whole = values(stat(guest, f"-M {metric} --per-unit"))
    stop_dead(guest, name)
    rows = stat(guest, f"-M {metric} --per-unit")
    assert marks(rows) == {(metric, label): ([], [block]) for label in ("all", block)}
    assert values(rows)[metric, block] is None
    assert values(rows)[metric, "all"] == pytest.approx(
        whole[metric, "all"] - whole[metric, block], rel=1e-3)
    assert f"(stands still: {block}" in table(guest, f"-M {metric} true")[1]
    assert [row["still"] for row in csv_rows(guest, f"-M {metric} true")] == [block]
    found = prometheus(guest, f"-M {metric} true")
    assert [key for key in found if "_still" in key and found[key]] == [
        f'bfpmu_block_still{{block="{block}"}}']
    assert not [key for key in found if block in key and ("bytes" in key or "events_total" in key)]


def test_what_a_block_counted_before_it_stopped_stays_in_the_total(boot):
    guest = boot()
    guest.model.pause()
    before = guest.model.truth("mss1", 1)
    guest.write("/tmp/work", "bfsim run 0.5; sleep 2")
    first, second, _, total = stat(guest, "-I 1000 -e mss_1/event=1/ sh /tmp/work")
    assert [row["still"] for row in (first, second, total)] == [[], ["mss_1"], ["mss_1"]]
    assert (second["value"], total["value"]) == (None, guest.model.truth("mss1", 1) - before)


def test_a_block_that_is_closed_meanwhile_stays_marked(boot):
    guest = boot("bf2")
    guest.write("/tmp/work", "sleep 0.5; bfsim close tile0 1; sleep 4")
    first, *later, _ = stat(guest, "-I 1000 -M dma_bw sh /tmp/work")
    assert first["incidents"] == ["interference"]
    assert [row["still"] for row in later] == [["tile_0"]] * 4
    others = sum(guest.model.rate(f"tile{n}", "io_access") for n in (1, 2, 3)) * LINE
    assert [row["value"] for row in later] == pytest.approx([others] * 4, rel=1e-3)


@pytest.mark.parametrize("board", ["bf1", "bf2", "bf3", "bf3-fused"])
def test_a_healthy_board_raises_no_mark_even_when_idle(boot, board):
    """The last events fill a tile, so that none of its counters is left to look for life."""
    guest = boot(board, used=False)
    assert not marks(stat(guest, "--per-unit"))
    guest.model.quiet()
    for arguments in ["-M dram"] if "bf3" in board else [
            "-M dram,io", "-e 'memory_reads,memory_writes,io_read,io_write,trio/tdma_data_beat/'"]:
        rows = stat(guest, f"-I 600 -n 3 {arguments}")
        assert not marks(rows)
        assert {(row["value"], row["counted"], *row["incidents"]) for row in rows} == {(0, 100)}


def test_a_dead_block_is_found_without_a_counter_to_spare(boot):
    guest = boot("bf2")
    stop_dead(guest, "tile1")
    rows = stat(guest, "-e memory_reads,memory_writes,io_read,io_write")
    assert [(row["still"], row["counted"]) for row in rows] == [(["tile_1"], 100)] * 4


@pytest.mark.parametrize("options", ["", "hwmon=0"])
def test_a_link_that_was_never_used_is_not_lacking(boot, options):
    guest = boot(boards.BF2.with_block("pcie0", still=True), load=f"{DRIVER} {options}")
    unused, used = stat(guest, "-M pcie_in_bw")
    assert (unused["value"], unused["doubts"]) == (0, []) and used["value"] > 0
    assert prometheus(guest, "-M pcie_in_bw")['bfpmu_block_still{block="pcie_0"}'] == 0


def test_only_the_blocks_that_are_asked_for_are_touched(boot):
    guest = boot(used=False)
    guest.model.quiet()
    guest.sh("bfpmu list --names events; ! bfpmu stat -M dram -e absent")
    assert not touched(guest)
    guest.sh("bfpmu stat -M dram -e llt_3/clock_cycles/")
    assert touched(guest) == {"mss0", "mss1", "llt3"}
    assert "2000 MHz" in guest.sh("bfpmu list")
    assert touched(guest) == {"mss0", "mss1", "llt3", "clock_measure"}


def test_each_link_is_named_and_only_raw_events_have_a_sum(boot):
    guest = boot("bf2")
    for read in stat, csv_rows:
        rows = read(guest, "-e in_p_byte_cnt --per-unit true")
        assert [row["link"] or None for row in rows] == [None, "host", "arm"]
        assert "counts twice" in rows[0]["note"] and "inferred" in rows[1]["note"]
        for arguments in "true", "-M pcie --per-unit true":
            assert [row["link"] for row in read(guest, arguments)
                    if row["name"] == "pcie_in_bw"] == ["host", "arm"]
    _, host, arm = table(guest, "-M pcie_in_bw true")
    assert "faces the host" in host and "Arm side's" in arm
    assert not stat(guest, "-M dma_bw true")[0]["note"]
    text = guest.sh("bfpmu stat --format prometheus -M pcie_in_bw true")
    assert samples(text)['bfpmu_pcie_link_info{block="pcie_1",link="arm"}'] == 1
    assert text.count("# HELP bfpmu_pcie_in_bytes_total") == 1
    assert text.count("bfpmu_pcie_in_bytes_total{") == 2
    assert "pcie_0: faces the host" in guest.sh("bfpmu list pcie")


def test_the_links_of_a_bluefield_1_get_no_names(boot):
    rows = stat(boot("bf1"), "-M pcie_in_bw --per-unit true")
    assert [row["link"] for row in rows] == [None] * 3


def test_top_names_the_links_and_what_is_lacking(boot):
    guest = boot("bf2", load=f"{DRIVER} skip=tile3", **EQUIPPED)
    screen = Terminal(guest, 100, 30).type("bfpmu top -M pcie_in_bw,dma_bw", 2.5)
    assert screen[1].startswith("? tile_3 missing: the module parameter skip")
    assert re.match(r"pcie_in_bw pcie_0 +0\.\d{3} GB/s", screen[2]) and "the host" in screen[3]
    assert re.match(r"pcie_in_bw pcie_1 +0\.\d{3} GB/s", screen[4]) and "Arm side" in screen[5]
    assert re.match(r"dma_bw +0\.\d{3}\?GB/s", screen[6])
