# SPDX-License-Identifier: GPL-2.0-only
"""bfpmu report on the host: its statistics, regions, comparisons and formats."""

import csv
import io
import json
import random
import statistics

import pytest
from pytest import approx

from .synthetic import BEGIN, END, START_NS, Take, chunk, numbers


@pytest.fixture
def report(bfpmu, tmp_path):
    def run(style, *takes, options=(), cut_off=False):
        paths = [take.save(tmp_path / f"{i}.rec", cut_off) for i, take in enumerate(takes)]
        done = bfpmu("report", "--format", style, *options, *paths)
        assert done.returncode == 0, done.stderr
        if style == "csv":
            return list(csv.DictReader(io.StringIO(done.stdout)))
        return done.stdout if style == "text" else json.loads(done.stdout)
    return run


def named(items, name="dram_read_bw"):
    (item,) = (item for item in items if item["name"] == name)
    return item


def read_bw(scope):
    return named(scope["metrics"])


def phases(*steps, board="bf3"):
    """Each step is a region's name or None, its seconds, and the GB/s that it reads."""
    take = Take(board)
    add_phases(take, *steps)
    return take


def add_phases(take, *steps):
    for name, seconds, rate in steps:
        if name:
            with take.region(name):
                take.play(seconds, take.traffic(read=rate * 1e9))
        else:
            take.play(seconds, take.traffic(read=rate * 1e9))


def test_totals_means_peaks_and_percentiles(report):
    chance = random.Random(1)
    rates = [chance.lognormvariate(1, 1) for _ in range(200)]
    take = phases(*((None, 0.01, rate) for rate in rates))
    row, ranked = read_bw(report("json", take)), sorted(rates)
    assert [row[key] for key in ("total", "mean", "min", "peak", "peak_time")] == approx(
        [sum(rates) / 100, sum(rates) / 200, ranked[0], ranked[-1],
         (rates.index(ranked[-1]) + 0.5) / 100], rel=1e-4)
    assert [row[key] for key in ("p50", "p90", "p99")] \
        == approx([ranked[99], ranked[179], ranked[197]], rel=0.004)

    line = named(report("csv", take))
    for key in "value", "total", "mean", "min", "p50", "p90", "p99", "peak", "counted":
        assert float(line[key]) == row[key]
    shown = [f"{row[key]:.3f}" for key in ("mean", "p50", "p90", "p99", "peak")]
    assert ["dram_read_bw", "all", f"{row['total']:.3f}", "GB", *shown, "GB/s"] \
        in map(str.split, report("text", take).splitlines())
    samples = report("csv", take, options=["--timeline", "-M", "dram_read_bw"])
    assert [float(sample["value"]) for sample in samples] == approx(rates, rel=1e-4)


def test_a_ratio_is_of_the_sums_and_no_traffic_gives_none(report):
    take = Take()
    take.play(0.1, take.traffic(read=1e9, hit_rate=0.9))
    take.play(0.1)
    take.play(0.1, take.traffic(read=1e9, hit_rate=0))
    row = named(report("json", take, options=["--timeline"])["metrics"], "llc_hit_rate")
    assert (row["value"], row["total"], row["samples"]) == (approx(900 / 11), None, 20)
    assert row["timeline"]["mean"] == approx([90] * 10 + [None] * 10 + [0] * 10, rel=1e-4)


def test_counts_stay_exact_and_their_samples_are_rates(report):
    take = Take()
    take.header["events"] = ["mss_0/skylib_ddn_tx_flits/"]
    take.play(0.03, {"mss_0/skylib_ddn_tx_flits": 1000})
    # One interval, with more than a double can hold.
    columns = [value for group in take.groups for value in
               (10**7, 0, *(2**53 + 1 if f"{group.block}/{name}" == "mss_0/skylib_ddn_tx_flits"
                            else 0 for name in group.configs))]
    take.chunks.append(chunk("INTV", numbers(0, 10**7, *columns)))
    row = report("json", take)["metrics"][-1]
    assert (row["value"], row["total"], row["sample_unit"]) == (2**53 + 31, 2**53 + 31, "/s")
    assert row["p50"] == approx(1000)


def test_a_long_time_line_keeps_a_peak_of_one_interval(report):
    take = phases((None, 0.01, 1), (None, 0.01, 50), (None, 0.01, 0.5))
    usual, peak, dip = take.chunks
    take.chunks = [usual] * 5001 + [peak, usual, usual, usual, dip] + [usual] * 5000
    found = report("json", take, options=["--timeline", "-M", "dram_read_bw"])
    line = read_bw(found)["timeline"]
    assert (found["step"], len(line["max"])) == (0.03, 3336)
    assert [(i, value) for i, value in enumerate(line["max"]) if value > 1.1] \
        == [(1667, approx(50))]
    assert (min(line["min"]), max(line["mean"])) == approx((0.5, 52 / 3), rel=1e-4)


def test_events_that_take_turns_give_right_totals_and_no_zeros(report):
    """The two halves of the L3 never have the same events at the same time."""
    take = Take("bf2", turn=0.02501)
    add_phases(take, ("low", 1, 2), ("high", 1, 10))
    found = report("json", take, options=["--timeline", "--per-unit"])
    row = read_bw(found)
    assert (row["total"], row["counted"]) == (approx(12, rel=0.01), approx(50, abs=0.1))
    assert (row["min"], row["peak"]) == approx((2, 10), rel=1e-3)
    for line, share in (row["timeline"], 1), (row["parts"][0]["timeline"], 0.5):
        assert line["min"][:90] == approx([2 * share] * 90, rel=1e-3)
        assert line["min"][110:195] == approx([10 * share] * 85, rel=1e-3)
    assert [read_bw(region)["value"] for region in found["regions"]] == approx([2, 10], rel=0.01)
    assert "scaled from 49.9" in report("text", take)


def test_a_sliver_of_a_turn_is_no_peak(report):
    take = Take("bf2", turn=0.02001)
    rates = take.traffic(read=1e9)
    take.play(0.02, rates)
    take.play(0.00001, take.traffic(read=100e9))
    take.play(0.2, rates)
    row = read_bw(report("json", take, options=["--per-unit"]))
    assert row["parts"][0]["peak"] < 0.6 > row["parts"][1]["peak"]


def test_counters_that_are_held_for_long_leave_a_gap(report):
    take = Take("bf2", turn=3)
    take.play(7, take.traffic(read=2e9))
    half, _ = read_bw(report("json", take, options=["--timeline", "--per-unit"]))["parts"]
    assert half["timeline"]["mean"][295:305] == [approx(1, rel=1e-4)] * 5 + [None] * 5


def test_regions_have_their_own_figures_and_add_up_to_the_whole(report):
    take = Take()
    with take.region("all"):
        add_phases(take, ("cache", 0.503, 1), ("stream", 0.304, 20), ("cache", 0.2, 1),
                   ("blip", 0.002, 1))
    found = report("json", take)
    everything, cache, stream, blip = regions = found["regions"]
    assert [(region["name"], region["parent"], region["calls"], region["too_short"])
            for region in regions] == [("all", None, 1, False), ("cache", "all", 2, False),
                                       ("stream", "all", 1, False), ("blip", "all", 1, True)]
    assert (cache["seconds"], cache["spans"]) == (approx(0.703), [[0, 0.503], [0.807, 1.007]])
    assert (read_bw(stream)["value"], read_bw(stream)["peak"]) == approx((20, 20), rel=0.015)
    assert read_bw(cache)["peak"] < 1.15 and read_bw(blip)["peak"] is None
    assert sum(read_bw(region)["total"] for region in regions[1:]) \
        == approx(read_bw(everything)["total"]) == approx(0.705 + 6.08)
    assert [row["name"] for row in blip["metrics"]] == [row["name"] for row in found["metrics"]]
    text = report("text", take)
    assert "whole chip, not the thread" in text
    assert ["Too short" in part for part in text.split("\nRegion ")] == [False] * 4 + [True]


def test_threads_in_one_region_count_once_and_markers_come_in_any_order(report):
    take = Take()
    take.marker(BEGIN, "work", 2_000_000, 2_000_000, tid=2)
    take.marker(END, "work", 2_000_000, 6_000_000, tid=2)
    take.marker(BEGIN, "work", 0, 0, tid=1)
    take.play(0.2, take.traffic(read=5e9))
    take.marker(END, "work", 0, 200_000_000, tid=1)
    take.play(0.1)
    (region,) = report("json", take)["regions"]
    assert (region["calls"], region["seconds"], read_bw(region)["total"]) == approx((2, 0.2, 1))


def test_many_short_calls_are_long_enough_if_they_fill_their_intervals(report):
    for gap, short in (0.00001, False), (0.001, True):
        take = phases(*[("call", 0.001, 5), (None, gap, 0)] * 50)
        assert report("json", take)["regions"][0]["too_short"] is short


def test_a_recorder_that_was_held_up_says_so(report):
    take = phases(("work", 0.105, 1), (None, 0.005, 0))
    assert not report("json", take)["regions"][0]["too_short"]
    # The last interval: every group was read 30 ms after the time that it is filed under.
    columns = [value for group in take.groups
               for value in (4 * 10**7, 0, *[0] * len(group.configs))]
    take.chunks[-2] = chunk("INTV", numbers(0, 10**7, *columns))
    take.chunks.insert(-1, chunk("INTV", numbers(0, 4 * 10**7, *columns)))
    found = report("json", take)
    assert found["regions"][0]["too_short"]
    assert "held up in 1 of the intervals, so they are longer, up to 40 ms" in found["notes"][0]


def test_a_region_is_averaged_over_the_runs_that_lack_it_too(report):
    take = Take()
    for name in "rare", None, None, None:
        add_phases(take, (name, 0.1, 10), ("usual", 0.1, 1))
        take.end_run()
    rare, usual = report("json", take)["regions"]
    assert (rare["seconds"], read_bw(rare)["total"], read_bw(rare)["value"]) \
        == approx((0.025, 0.25, 10))
    assert (usual["seconds"], read_bw(usual)["total"]) == approx((0.1, 0.1))


def test_a_region_lies_at_its_own_time_however_late_it_was_stored(report):
    take = phases((None, 0.1, 9), (None, 3, 1))
    take.marker(BEGIN, "early", 0, 0)
    take.marker(END, "early", 0, 100_000_000)
    take.play(0.1)
    (region,) = report("json", take)["regions"]
    assert (region["spans"], read_bw(region)["value"]) == ([[0, 0.1]], approx(9))


def test_a_region_with_two_parents_is_nested_under_neither(report):
    take = Take()
    for parent in "first", "second":
        with take.region(parent):
            add_phases(take, ("shared", 0.05, 1), (f"in {parent}", 0.05, 1))
    assert {region["name"]: region["parent"] for region in report("json", take)["regions"]} == {
        "first": None, "second": None, "shared": None, "in first": "first", "in second": "second"}


def test_a_region_that_is_open_at_a_cut_ends_there(report):
    take = phases((None, 0.1, 1))
    take.marker(BEGIN, "open", take.now, take.now)
    take.play(0.1, take.traffic(read=7e9))
    (region,) = report("json", take, cut_off=True)["regions"]
    assert (region["unfinished"], region["seconds"], read_bw(region)["value"]) \
        == approx((1, 0.1, 7))


def test_doubts_go_to_the_figures_and_regions_that_they_concern(report):
    take = phases(("sound", 0.1, 4))
    take.incident("mss_1", "interference", 2)
    take.mark("llt_3", "still", "it counted nothing")
    add_phases(take, ("suspect", 0.1, 4))
    found = report("json", take)
    assert [(item["block"], item["count"], item["spans"]) for item in found["incidents"]] \
        == [("mss_1", 2, [[0.1, 0.11]])]
    scopes = [found, *found["regions"]]
    assert [read_bw(scope)["incidents"] for scope in scopes] == [["interference"], [],
                                                                 ["interference"]]
    assert [named(scope["metrics"], "llc_read_bw")["still"] for scope in scopes] \
        == [["llt_3"], [], ["llt_3"]]
    whole, sound, suspect = report("text", take).partition("The counters")[0].split("\nRegion ")
    assert "mss_1: interference +2 between 0.100 and 0.110 s" in whole
    assert ["stands still: llt_3" in part for part in (whole, sound, suspect)] \
        == [True, False, True]


@pytest.mark.parametrize("state", ["stale", "device_gone"])
def test_a_region_in_which_a_port_is_silent_has_no_value(report, state):
    take = Take(ports=["mlx5_0/1"])
    add_phases(take, ("sound", 0.2, 1))
    with take.region("silent"):
        for _ in range(30):
            take.incident("rdma_0", state)
            take.play(0.01)
    rows = [named(region["metrics"], "rdma_errors") for region in report("json", take)["regions"]]
    assert [(row["value"], row["total"], row["mean"]) for row in rows] == [(0,) * 3, (None,) * 3]
    assert gaps(report, take)["rdma_errors mlx5_0/1"] == [0.2, 0.5]


def runs(*rates, seconds=0.05):
    take = Take()
    for rate in rates:
        add_phases(take, ("work", seconds, rate))
        take.end_run(gap=0.013)
    return take


def test_runs_give_a_mean_and_a_spread_without_one_that_failed(report):
    take = runs(9, 10, 14)
    add_phases(take, ("work", 0.02, 1))
    take.end_run(status=3)
    found = report("json", take)
    for scope in found, found["regions"][0]:
        row = read_bw(scope)
        assert [row[key] for key in ("runs", "value", "total", "spread")] \
            == approx([3, 11, 0.55, 100 * statistics.stdev([9, 10, 14]) / 11], rel=1e-5)
    assert [(run["start"], run["left_out"]) for run in found["runs"]] \
        == [(0, False), (0.063, False), (0.126, False), (0.189, True)]
    text = report("text", take)
    assert "+-24.1%" in text and "Run 4 failed" in text


@pytest.mark.parametrize("base, new, verdicts", [
    # With 4 degrees of freedom t must pass 4.604, or in a region 6.758. It is 1.225 x the change.
    ((9, 10, 11), (12.7, 13.7, 14.7), "within within"),
    ((9, 10, 11), (12.8, 13.8, 14.8), "beyond within"),
    ((9, 10, 11), (14.6, 15.6, 16.6), "beyond beyond"),
    # Unequal runs with one steady side leave 2, and a limit of 9.925.
    ((9, 10, 11), (4.3, 4.3), "within within"), ((9, 10, 11), (4.2, 4.2), "beyond within"),
    ((10, 10), (10.05, 10.05), "within within"), ((10, 10), (10.2, 10.2), "beyond beyond"),
    ((10,), (50, 50), "unknown unknown"),
])
def test_which_changes_are_beyond_the_noise(report, base, new, verdicts):
    found = report("json", runs(*base), runs(*new), options=["-M", "dram_read_bw"])["comparison"]
    for scope, verdict in zip([found, found["regions"][0]], verdicts.split()):
        assert read_bw(scope)["value"]["noise"] == verdict
        assert read_bw(scope)["value"]["change"] \
            == approx(10 * statistics.mean(new) - 100, abs=0.01)
    assert bool(found["notes"]) == (verdict == "unknown")


def test_a_comparison_in_each_format(report, bfpmu):
    base, new = runs(10, 10.1, 9.9, seconds=0.1), Take()
    for rate in 10, 10.1, 9.9:
        add_phases(new, ("work", 0.05, rate), ("added", 0.05, 10))
        new.end_run()
    new.header["metrics"].remove("llc_hit_rate")
    lines = {(line["region"], line["name"], line["quantity"]): line
             for line in report("csv", base, new)}
    assert [(round(float(lines["work", name, quantity]["change"])),
             lines["work", name, quantity]["noise"])
            for name, quantity in [("", "time"), ("dram_read_bw", "value"),
                                   ("dram_read_bw", "total")]] \
        == [(-50, "beyond"), (0, "within"), (-50, "beyond")]
    assert lines["", "llc_hit_rate", "value"]["new"] == lines["added", "", "time"]["base"] == ""
    text = " ".join(report("text", base, new).split())
    assert "total 1.000 +-1.0% 0.500 +-1.0% GB -50.0% beyond the noise" in text
    assert "Region added, not in the base:" in text
    assert "cannot compare two" in bfpmu("report", "--format=trace", "a", "b").stderr


@pytest.mark.parametrize("status", [128 + 11, 1])
def test_a_run_that_failed_is_no_improvement(report, status):
    new = phases(("work", 0.01, 10))
    new.end_run(status=status)
    found = report("json", runs(10, seconds=0.1), new)["comparison"]
    assert found["time"]["change"] is read_bw(found)["total"]["change"] is None
    text = report("text", runs(10, seconds=0.1), new)
    assert "-90" not in text and "new" in " ".join(found["notes"])


def test_a_comparison_says_if_its_sides_are_unlike(report):
    def notes(other):
        return " ".join(report("json", runs(1, 2), other)["comparison"]["notes"])

    assert "the new of a bf2" in notes(phases((None, 0.1, 1), board="bf2"))
    changed = runs(1, 2)
    changed.header["catalogue"]["builtin"][0]["MetricExpr"] += " / 2"
    assert "dram_read_bw is not worked out alike" in notes(changed) and not notes(runs(1, 2))


def test_the_trace_has_counters_and_slices_on_the_monotonic_clock(report):
    take = phases((None, 0.02, 1))
    take.incident("mss_0", "late_polls")
    with take.region("outer"):
        add_phases(take, ("inner", 0.01, 6))
        begin = take.now + 1000
        take.marker(BEGIN, "across", begin, begin)
        take.play(0.01, take.traffic(read=2e9))
    take.play(0.01, take.traffic(read=2e9))
    take.marker(END, "across", begin, take.now)
    events = [{**event, "ts": event["ts"] - START_NS / 1000}
              for event in report("trace", take)["traceEvents"] if event["ph"] != "M"]
    assert [(event["ts"], event["args"]) for event in events
            if event["name"] == "dram_read_bw all"] \
        == [(0, {"GB/s": 1}), (20000, {"GB/s": 6}), (30000, {"GB/s": 2})]
    assert {(event["name"], event["ts"], event["dur"]) for event in events if event["ph"] == "X"} \
        == {("inner", 20000, 10000), ("across", 30001, 19999)}
    # Perfetto drops a thread's slice that does not nest, so one of the two has a track of its own.
    assert [(event["name"], event["ph"], event["ts"]) for event in events if "id2" in event][:4] \
        == [("outer", "b", 20000), ("outer", "e", 40000),
            ("late_polls mss_0", "b", 20000), ("late_polls mss_0", "e", 30000)]


def gaps(report, take):
    """For each track, the times at which its gaps begin and end."""
    found = {}
    for event in report("trace", take)["traceEvents"]:
        if event["name"].startswith("not measured: "):
            found.setdefault(event["name"].partition(": ")[2], []).append(
                (event["ts"] * 1000 - START_NS) / 1e9)
    return found


def test_the_trace_marks_where_nothing_was_measured(report):
    take = Take(interval=0.1)
    for seconds, held in (0.5, False), (4, True), (0.5, False), (1, True):
        for group in take.groups:
            group.turn = int(held and group.block == "mss_0")
        take.play(seconds, take.traffic(read=2e9))
    found = gaps(report, take)
    assert found["dram_read_bw all"] == [0.5, 4.5, 5, 6]
    assert "llc_read_bw all" not in found


def test_turns_idle_ratios_and_the_time_between_runs_are_no_gaps(report):
    take = Take("bf2", turn=0.05)
    for _ in range(2):
        add_phases(take, (None, 0.3, 2), (None, 0.3, 0), (None, 0.24, 2))
        take.end_run(gap=0.5)
    assert gaps(report, take) == {}


def test_the_names_of_regions_stay_text(report):
    name = '=a,"b"\x1b[2J\udcff ß'
    take = phases((name, 0.05, 1))
    clean = name.replace("\udcff", "?")
    assert report("json", take)["regions"][0]["name"] == clean
    assert named(report("trace", take)["traceEvents"], clean)
    assert report("csv", take)[-1]["region"] == f"'{clean}"
    assert 'Region =a,"b"\\x1b[2J? ß:' in report("text", take)
