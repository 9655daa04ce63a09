# SPDX-License-Identifier: GPL-2.0-only
"""Bursts, the figures of a stretch of time, and the code that ran then."""

import csv
import io
import json
import re
from pathlib import Path

import pytest

from emulator import cache
from emulator.kernels import CROSS

from . import scenes
from .common import TOOLS
from .synthetic import Take, chunk, chunks, numbers
from .test_other_pmus import with_files

pytestmark = pytest.mark.once


@pytest.fixture
def report(bfpmu, tmp_path):
    def run(take, *options):
        done = bfpmu("report", *options, take.save(tmp_path / "a.rec"))
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout) if {"json", "trace"} & {*options} else done.stdout
    return run


def metric(document, name="dram_read_bw"):
    return next(row for row in document["metrics"] if row["name"] == name)


def test_a_burst_has_its_time_height_and_region(report):
    document = report(scenes.sampled(), "--format", "json")
    [burst] = document["bursts"]
    assert (burst["metric"], burst["region"]) == ("dram_read_bw", "rebuild")
    assert [burst[key] for key in ("start", "seconds", "peak", "usual", "height")] == pytest.approx(
        [1, 0.05, 26, 1, 26], rel=0.01)
    [finding] = document["findings"]
    assert finding["rule"] == "burst" and "26 times" in finding["text"]
    assert "stream in app" in finding["text"]


def test_the_greatest_bursts_are_listed_and_steady_traffic_has_none(report):
    take = Take()
    for height in 3, 9, 4, 8, 5, 7, 6:
        take.play(0.1, take.traffic(read=1e9))
        take.play(0.02, take.traffic(read=height * 1e9))
    assert [burst["peak"] for burst in report(take, "--format", "json")["bursts"]] == \
        pytest.approx([9, 8, 7, 6, 5], rel=1e-3)
    take = Take()
    for i in range(50):
        take.play(0.01, take.traffic(read=(10 + i % 7) * 1e9))
    assert report(take, "--format", "json")["bursts"] == []


def test_dips_do_not_part_a_burst(report):
    take = Take()
    for seconds, read in [(0.5, 1), *[(0.05, 20), (0.01, 1)] * 6, (0.5, 1), (0.02, 40), (0.5, 1)]:
        take.play(seconds, take.traffic(read * 1e9))
    assert [burst["seconds"] for burst in report(take, "--format", "json")["bursts"]] == \
        [0.35, 0.02]


def test_one_second_near_the_peak_in_three_hours_is_found(report):
    take = Take(interval=0.5, turn=0.5)
    take.header["metrics"] = ["dram_read_bw", "dram_write_bw", "dram_utilization"]
    take.groups = [group for group in take.groups if group.block.startswith("mss")]
    take.play(0.5, take.traffic(read=1e9))
    take.play(0.5, take.traffic(read=0.87 * 89.6e9))
    quiet, busy = take.chunks
    take.chunks = [quiet] * 10 + [busy] * 2 + [quiet] * 21588
    document = report(take, "--format", "json")
    [finding] = document["findings"]
    assert document["step"] > 2 and finding["rule"] == "dram_near_peak" and "87%" in finding["text"]
    assert (finding["start"], finding["end"]) == pytest.approx((5, 6))
    assert [(burst["start"], burst["end"]) for burst in document["bursts"]] == [(5, 6)]


def test_a_printed_time_gives_that_stretch_in_every_format(report):
    take = scenes.sampled()
    [time] = re.findall(r"^(\d\.\d+,\d\.\d+) ", report(take), re.M)

    def stretch(style, *options):
        return report(take, "--time", time, "--format", style, *options)

    def column(text, name):
        return [float(row[name]) for row in csv.DictReader(io.StringIO(text))
                if row["name"] == "dram_read_bw" and not row.get("region")]

    document = stretch("json")
    assert (document["start"], document["end"], metric(document)["total"]) == pytest.approx(
        (1, 1.05, 1.3))
    assert document["code"]["functions"][0]["function"] == "stream"
    assert re.search(r"^dram_read_bw +all +1\.300 +GB +26\.000", stretch("text"), re.M)
    assert column(stretch("csv"), "value") == pytest.approx([26])
    assert column(stretch("csv", "--timeline"), "start") == pytest.approx(
        [1, 1.01, 1.02, 1.03, 1.04])
    assert sorted(stretch("folded").splitlines()) == [
        "app;main;stream 50000000", "poller;spin 50000000"]
    values = [value for event in stretch("trace")["traceEvents"]
              if event["name"] == "dram_read_bw all" for value in event["args"].values()]
    assert values and values == pytest.approx([26] * len(values))
    assert '"end":1.05' in stretch("html").replace(" ", "")


@pytest.mark.parametrize("time, total", [
    ("0.995,1.005", 0.005 + 0.13), (",1", 1), ("1.05,", 0.95), ("1.5,99", 0.5)])
def test_a_stretch_takes_its_part_of_an_interval(report, time, total):
    document = report(scenes.sampled(), "--time", time, "--format", "json")
    assert metric(document)["total"] == pytest.approx(total)


@pytest.mark.parametrize("options, cause", [
    (["--time", "2,1"], "a later end"), (["--time", "1"], "a later end"),
    (["--time", "1,2x"], "not '1,2x'"), (["--time", "nan,1"], "a later end"),
    (["--time", "5,6"], "0.100"), (["--format", "folded"], "record with -g")])
def test_a_bad_request_is_refused(bfpmu, tmp_path, options, cause):
    take = Take()
    take.play(0.1)
    done = bfpmu("report", *options, take.save(tmp_path / "a.rec"))
    assert (done.returncode, done.stdout) == (2, "") and cause in done.stderr, done.stderr


def test_the_function_that_rose_comes_before_the_one_that_always_runs(report):
    document = report(scenes.sampled(), "--format", "json")
    assert document["stack_event"] == "cpu-clock" and "not proof" in document["code_note"]
    for code in document["bursts"][0]["code"], document["regions"][0]["code"]:
        assert [(each["function"], each["share"], each["share_elsewhere"], each["stands_out"])
                for each in code["functions"]] == [("stream", 50, 0, True), ("spin", 50, 50, False)]
        assert code["processes"][0]["process"] == "app" and code["note"] is None
    trace = json.dumps(report(scenes.sampled(), "--format", "trace"))
    assert '"stream"' in trace and '"spin"' in trace


def test_without_a_function_that_stands_out_it_may_be_dma(report):
    assert "may be a device's DMA" in " ".join(report(scenes.sampled(in_burst=None)).split())


def test_no_function_of_the_recorder_gets_the_blame(report):
    code = report(scenes.sampled("(recorder)\nread\tperf"), "--format", "json")["bursts"][0]["code"]
    assert not any(function["stands_out"] for function in code["functions"])
    assert code["processes"][0]["stands_out"] and "DMA" not in code["note"]


def test_a_symbol_stays_text(report):
    take = scenes.sampled("a;p\n\x1b[2J=cmd;\"x\"</script>\tlib\nmain\tapp")
    assert "\x1b" not in report(take) and "</script>\\t" not in report(take, "--format", "html")
    [line] = [line for line in report(take, "--format", "folded").splitlines() if "cmd" in line]
    assert line.count(";") == 2 and "\x1b" not in line
    first = report(take, "--format", "json")["bursts"][0]["code"]["functions"][0]
    assert first["function"].endswith('=cmd;"x"</script>')


@pytest.mark.parametrize("data", [b"", numbers(0, 9) + b"not zlib", numbers(0, 2**40)])
def test_damaged_stacks_are_refused(bfpmu, tmp_path, data):
    take = scenes.sampled()
    take.chunks.insert(1, chunk("stak", data))
    done = bfpmu("report", take.save(tmp_path / "a.rec"))
    assert done.returncode == 2 and "a.rec" in done.stderr


def test_a_missing_perf_is_refused_before_the_command_starts(boot):
    guest = boot()
    done = guest.run("""cd /tmp; mkdir bin; ln -s "$(which bfpmu)" "$(which touch)" bin
        PATH=/tmp/bin bfpmu record -g -- touch ran; echo $?; ls""")
    assert done.stdout.split() == ["1", "bin"] and "linux-tools-$(uname -r)" in done.stderr


@pytest.fixture
def poller(boot, tmp_path):
    cache.run(f"{CROSS}gcc", "-O2", "-static", "-Wall", "-Wextra", "-Werror", "-pthread",
              f"-I{TOOLS}/include", "-o", tmp_path / "poller", TOOLS / "examples/poller.c")
    guest = boot(perf="6.1")
    guest.write("/tmp/poller", (tmp_path / "poller").read_bytes())
    guest.set_online(1, False)
    guest.sh("chmod +x /tmp/poller; bfsim calm 20")
    guest.model.follow_memory()
    return guest


def code_of_the_burst(bfpmu, guest, path):
    """The report is made on the host, which has none of the guest's programs."""
    path.write_bytes(guest.read_bytes("/tmp/a.rec"))
    document = json.loads(bfpmu("report", "--format=json", path).stdout)
    burst = next(burst for burst in document["bursts"] if burst["region"] == "maintenance")
    return document, burst["code"]["functions"]


def test_the_function_that_streams_comes_first_for_the_burst(poller, bfpmu, tmp_path):
    poller.sh("bfpmu record -g -o /tmp/a.rec -- /tmp/poller")
    document, (first, *_) = code_of_the_burst(bfpmu, poller, tmp_path / "a.rec")
    assert (first["function"], first["process"], first["stands_out"]) == (
        "rebuild_index", "poller", True)
    assert document["code"]["functions"][0]["function"] == "poll_queue"
    assert document["stack_event"] == "cpu-clock" and not document["notes"]
    assert "(recorder)" in [process["process"] for process in document["code"]["processes"]]
    assert "poller;" in bfpmu("report", "--format=folded", tmp_path / "a.rec").stdout
    assert not poller.run("sleep 0.5; pidof perf").stdout


def test_refills_are_sampled_where_there_are_any_and_a_stripped_program_is_its_file(
        poller, bfpmu, tmp_path):
    """QEMU has no such event, so here its name stands for the cycles."""
    cache.run(f"{CROSS}strip", tmp_path / "poller")
    poller.write("/tmp/poller", (tmp_path / "poller").read_bytes())
    done = with_files(poller, {"events/l2d_cache_refill": "event=0x0011"},
                      "bfpmu record -g -o /tmp/a.rec -- /tmp/poller")
    assert done.status == 0, done.stderr
    document, (first, *_) = code_of_the_burst(bfpmu, poller, tmp_path / "a.rec")
    assert document["stack_event"] == "l2d_cache_refill" and "refills" in document["code_note"]
    assert (first["function"], first["file"]) == ("[poller]", "poller")
    assert any(kind == "stak" for kind, _ in chunks((tmp_path / "a.rec").read_bytes()))


def test_the_stacks_and_the_background_that_2_0_0_stored_open_whole(bfpmu):
    """make demo wrote this file."""
    done = bfpmu("report", "--format=json", Path(__file__).parent / "recording-v1-stacks.rec")
    document = json.loads(done.stdout)
    assert (metric(document)["total"], metric(document)["net_total"]) == pytest.approx(
        (0.950138112, 0.304122484))
    assert document["code"]["samples"] == 1032 and not done.stderr
    assert document["bursts"][0]["code"]["functions"][0]["function"] == "rebuild_index"
