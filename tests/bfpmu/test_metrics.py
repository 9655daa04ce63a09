# SPDX-License-Identifier: GPL-2.0-only
"""Every metric against the model's true traffic, and users' own metrics on a board."""

import functools
import json

import pytest

from .common import definitions, set_turns, stat, values

LINE = 64 / 1e9


def per_second(family, factor, *events):
    return family, lambda rate, blocks: factor * sum(map(rate, events))


def hit_rate(family, hits, misses):
    return family, lambda rate, blocks: 100 * sum(map(rate, hits)) / sum(map(rate, hits + misses))


def clock(family):
    return family, lambda rate, blocks: rate("clock") / blocks / 1e6


# Written apart from the JSON files, so that a wrong event in either shows.
BF3 = {
    "dram_read_bw": per_second("mss", LINE, 1),
    "dram_write_bw": per_second("mss", LINE, 6),
    "dram_bw": per_second("mss", LINE, 1, 6),
    "llc_read_bw": per_second("llt", LINE, 84, 123),
    "llc_write_bw": per_second("llt", LINE, 85, 124),
    "llc_miss_read_bw": per_second("llt_miss", LINE, 0),
    "llc_miss_write_bw": per_second("llt_miss", LINE, 1),
    "llc_hit_rate": hit_rate("llt", [87, 126], [88, 127]),
    "llc_clock": clock("llt"),
    "mss_clock": clock("mss"),
    "hnf_read_bw": per_second("llt", LINE, 0x0b, 0x35),
    "hnf_write_bw": per_second("llt", LINE, 0x0c, 0x36),
    "pcie_dma_reads": per_second("prnf", 1, 0),
    "pcie_dma_writes": per_second("prnf", 1, 0x12, 0x13, 0x18, 0x19),
    "pcie_posted": per_second("prnf", 1, 0x1e),
    "pcie_non_posted": per_second("prnf", 1, 0x20),
}
BF2 = {
    "dram_read_bw": per_second("l3cache", LINE, 0x10, 0x11),
    "dram_write_bw": per_second("l3cache", LINE / 2, 0x12, 0x13),
    "dram_bw": ("l3cache", lambda rate, blocks: LINE * (rate(0x10) + rate(0x11)) +
                LINE / 2 * (rate(0x12) + rate(0x13))),
    "llc_read_bw": per_second("tile", LINE, 0x4c),
    "llc_write_bw": per_second("tile", LINE, 0x4d),
    "llc_hit_rate": hit_rate("l3cache", [0x17, 0x18], [0x19, 0x1a]),
    "pcie_in_bw": per_second("pcie", 1e-9, 0x38, 0x48),
    "pcie_out_bw": per_second("pcie", 1e-9, 0x50, 0x60),
    "dma_bw": per_second("tile", LINE, 0x5e),
    "dma_read_bw": per_second("tile", LINE, 0x74),
    "dma_write_bw": per_second("tile", LINE, 0x73),
    "llc_clock": clock("l3cache"),
    "core_write_bw": ("tile", lambda rate, blocks: LINE * (rate(0x5d) - rate(0x72))),
}


# By default a block's two banks are so alike that one could stand in for the other.
SKEWED = {"llt": [123, 124, 126, 127, 0x35, 0x36], "l3cache": [0x11, 0x13, 0x18, 0x1a]}


@pytest.mark.parametrize("board", ["bf1", "bf2", "bf3"])
def test_every_metric_is_the_true_traffic(boot, board):
    guest = boot(board)
    formulas = BF3 if board == "bf3" else BF2
    assert list(formulas) == [metric["MetricName"] for metric in definitions(board)]
    skewed = guest.board.counting(*SKEWED)[0]
    for i, code in enumerate(SKEWED[skewed.family]):
        guest.model.set_rate(skewed, code, 3e7 * (i + 4))

    expected, rate = {}, functools.cache(guest.model.rate)
    for name, (family, formula) in formulas.items():
        blocks = guest.board.counting(family)
        for label, chosen in [("all", blocks), *((b.pmu[len("bf_pmc_"):], [b]) for b in blocks)]:
            expected[name, label] = formula(
                lambda event: sum(rate(block, event) for block in chosen), len(chosen))
    # Traffic may cross two links, so they have no sum.
    expected = {key: value for key, value in expected.items()
                if key not in {("pcie_in_bw", "all"), ("pcie_out_bw", "all")}}
    # As many at a time as the counters hold.
    batches = (["'dram*_bw,llc,clock,mesh,pcie'"] if board == "bf3" else
               ["'dram*_bw,io,llc_*_bw,clock'", "llc_hit_rate,mesh,'dma_*e*_bw'"])
    rows = [row for batch in batches for row in stat(guest, f"-M {batch} --per-unit")]
    assert values(rows) == pytest.approx(expected, rel=1e-3)
    assert {row["unit"] for row in rows} - {"req/s"} == {"GB/s", "%", "MHz"}


# Events a second on one L3 half of a real BlueField-2 under STREAM, both banks together. Measured
# by the authors of github.com/baobao-baobo/bf2-counter-collector (configs/anchor_sat.conf).
STREAM = {"total_emem_rd_req": 38_005_986, "total_emem_wr_req": 49_750_617,
          "evictions": 24_760_992}


def test_a_real_cards_writes_are_what_it_evicted(boot):
    guest = boot("bf2")
    for block in guest.board.counting("l3cache"):
        for event, rate in STREAM.items():
            for bank in 0, 1:
                guest.model.set_rate(block, f"{event}_bank{bank}", rate / 2)
    read, write, *_ = (row["value"] for row in stat(guest, "-M dram"))
    assert write == pytest.approx(2 * STREAM["evictions"] * LINE, rel=0.01)
    # STREAM reads six arrays for every four that it writes.
    assert read / write == pytest.approx(6 / 4, rel=0.03)


def test_the_guests_own_writes_are_seen_once_and_evicted_once(boot):
    guest = boot("bf2")
    guest.model.quiet()
    guest.model.follow_memory()
    write, *evictions = stat(guest, "-M dram_write_bw -e 'evictions_bank?' -- "
                                    "sh -c 'dd if=/dev/zero of=/tmp/file bs=4k count=16k'")
    written = write["value"] * 1e9 * write["seconds"]
    assert written == pytest.approx(64 << 20, rel=0.15)
    assert written == pytest.approx(64 * sum(row["value"] for row in evictions), rel=0.01)


@pytest.mark.parametrize("board, names", [
    ("bf2", "dram_read_bw dram_write_bw llc_read_bw llc_write_bw llc_hit_rate pcie_in_bw "
            "pcie_in_bw pcie_out_bw pcie_out_bw dma_bw dram_utilization"),
    ("bf3", "dram_read_bw dram_write_bw llc_read_bw llc_write_bw llc_miss_read_bw "
            "llc_miss_write_bw llc_hit_rate dram_utilization"),
], ids=["bf2", "bf3"])
def test_the_defaults_share_one_window(boot, board, names):
    rows = stat(boot(board))
    assert [row["name"] for row in rows] == names.split()
    assert [row["seconds"] for row in rows] == pytest.approx([1] * len(rows), rel=1e-3)
    # Only BlueField-2's L3 has too few counters.
    assert {row["name"] for row in rows if row["counted"] < 100} == (
        {"dram_read_bw", "dram_write_bw", "llc_hit_rate", "dram_utilization"} if board == "bf2"
        else set())


def test_a_ratio_has_all_its_events_counted_at_the_same_moments(boot):
    """Only the first turn comes, and the events asked for first would leave no room in it."""
    guest = boot("bf2")
    # Turns end at multiples of their length since boot.
    set_turns(guest, "l3cache", 10**9)
    dram, hits = stat(guest, "-M dram_read_bw,llc_hit_rate")
    assert (dram["counted"], hits["counted"]) == (0, 100)


def test_scaled_values_are_near_the_truth(boot):
    """The kernel takes the time spent changing turns for counting time, so short turns read low."""
    guest = boot("bf2")
    truth = sum(guest.model.rate(block, code) for block in guest.board.counting("l3cache")
                for code in (0x10, 0x11)) * LINE
    for milliseconds, tolerance in ((25, 0.005), (200, 0.001)):
        set_turns(guest, "l3cache", milliseconds)
        value = values(stat(guest))["dram_read_bw", "all"]
        print(f"turns of {milliseconds} ms: {value / truth - 1:+.3%}")
        assert value == pytest.approx(truth, rel=tolerance)


def write_metrics(guest, formulas, **more):
    guest.write("/tmp/m.json", json.dumps([{"MetricName": name, "MetricExpr": formula, **more}
                                           for name, formula in formulas.items()]))
    return "--metrics /tmp/m.json"


def test_own_metrics_join_the_defaults_and_may_replace_them(boot):
    guest = boot()
    option = write_metrics(guest, {
        "flits": "bf_pmc_mss_1@event\\=1@ / duration_time",
        "dram_write_bw": "7",
        "twice": "2 * DRAM_WRITE_BW",
        "builtin_sum": "dram_bw",
        "mixed": "SKYLIB_DDN_TX_FLITS / gdc_bank0_hit",
    })
    found = values(stat(guest, f"{option} --per-unit"))
    rate = guest.model.rate
    assert found["flits", "all"] == pytest.approx(rate("mss1", 1), rel=1e-3)
    assert (found["dram_write_bw", "all"], found["twice", "all"]) == (7, 14)
    assert found["builtin_sum", "mss_0"] == pytest.approx(64 * (rate("mss0", 1) + rate("mss0", 6)),
                                                          rel=1e-3)
    assert [block for name, block in found if name == "mixed"] == ["all"]
    assert ("llc_hit_rate", "all") in found


def test_a_formula_that_cannot_be_measured_gets_the_place_and_the_cause(boot):
    guest = boot()
    bomb = {f"m{i}": f"m{i + 1} + m{i + 1}" for i in range(12)} | {"m12": "1"}
    chain = {f"m{i}": f"m{i + 1}" for i in range(40)} | {"m40": "1"}
    for formulas, message in [
        ({"m0": "1 + typo"}, "metric 1 (m0): MetricExpr, column 5: this board has no event or "
                             "metric 'typo'"),
        ({"m0": "clock_cycles"}, "have 'clock_cycles'; write bf_pmc_"),
        ({"m0": "tile@x@"}, "this board has no PMU 'tile'"),
        ({"m0": "mss@x"}, "not of the form pmu@event@"),
        ({"m0": "mss@event\\=256@"}, "the most that fits is 255"),
        ({"m0": "m1", "m1": "1 + m0"}, "(m1): MetricExpr, column 5: 'm0' is defined in terms of"),
        (bomb, "more than 4096 terms"),
        (chain, "more than 32 deep"),
    ]:
        done = guest.run(f"bfpmu stat {write_metrics(guest, formulas)} -M m0")
        assert (done.status, done.stdout) == (2, "") and message in done.stderr


def test_list_describes_blocks_metrics_and_events(boot):
    guest = boot("bf2")
    everything = " ".join(guest.sh("bfpmu list").split())
    for text in ("bf_pmc_tile_0,1,2,3 [", "dma_bw [GB/s, default]", "core_write_bw [GB/s] ",
                 "Formula: 64 * io_access / duration_time", "Confidence: low",
                 "bf_pmc_tile/a72_write/ Caveat: Stayed near 60 a second",
                 "bf_pmc_smmu/aw_req/ Caveat: NVIDIA reserves"):
        assert text in everything
    assert "skylib" not in everything
    assert [line for line in guest.sh("bfpmu list HITS_BANK").splitlines() if "bf_pmc" in line] == [
        "  bf_pmc_l3cache/hits_bank0/", "  bf_pmc_l3cache/hits_bank1/"]
    assert guest.run("bfpmu list absent").status == 1
