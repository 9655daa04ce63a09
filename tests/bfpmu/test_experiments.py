# SPDX-License-Identifier: GPL-2.0-only
"""The background, the noise of a comparison, warm-up runs, and the gate of --fail-if."""

import csv
import io
import json
import random
import re
import subprocess
from collections import defaultdict

import pytest

from . import scenes
from .common import parse, stat
from .synthetic import Take, chunk

pytestmark = pytest.mark.once

# The loopback interface stands in for the card's counters.
COUNT = ["-e", "lo/rx_bytes/"]


@pytest.fixture(autouse=True)
def directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def metric(document, name="dram_read_bw"):
    return next(row for row in document["metrics"] if row["name"] == name)


def on_background(sleep, work=10e9, slices=(4e9,) * 5):
    """Five runs that read `work` bytes in 0.5 s and then sleep, on a card that reads 4 GB/s."""
    rng, take = random.Random(sleep), Take(interval=0.1)
    for _ in range(5):
        take.background(*(take.traffic(read) for read in slices))
        take.play(0.5, take.traffic(4e9 + 2 * work * rng.gauss(1, 0.005)))
        take.play(sleep, take.traffic(4e9))
        take.end_run()
    return take


def test_a_longer_sleep_is_no_more_traffic(bfpmu, tmp_path):
    paths = [on_background(sleep).save(tmp_path / f"{sleep}.rec") for sleep in (0.1, 2)]
    document = json.loads(bfpmu("report", "--format=json", *paths).stdout)
    row = metric(document["new"])
    assert (row["total"], row["net_total"], row["background"]) == pytest.approx((20, 10, 4), 0.01)
    change = metric(document["comparison"])
    assert change["total"]["change"] == pytest.approx(61, abs=1)
    assert change["net_total"]["noise"] == change["total"]["noise"] == "within"
    [row] = (row for row in csv.DictReader(io.StringIO(
        bfpmu("report", "--format=csv", paths[1]).stdout)) if row["name"] == "dram_read_bw")
    assert float(row["net_total"]) == pytest.approx(10, 0.01)


@pytest.mark.parametrize("take, doubts, words", [
    (dict(), [], None), (dict(work=1e9), ["most"], "is most of"),
    (dict(slices=(1e9, 7e9, 1e9, 7e9, 4e9)), ["unsteady"], "was unsteady"),
    (dict(work=0, slices=(9e9,) * 5), ["unsteady"], "was unsteady")])
def test_a_doubtful_background_is_pointed_out(bfpmu, tmp_path, take, doubts, words):
    path = on_background(0.1, **take).save(tmp_path / "a.rec")
    document = json.loads(bfpmu("report", "--format=json", "-M", "dram_read_bw", path).stdout)
    assert metric(document)["background_doubts"] == doubts
    text = " ".join(bfpmu("report", "-M", "dram_read_bw", path).stdout.split())
    assert re.findall("is most of|was unsteady", text) == [words] * bool(words)


def test_the_net_total_is_what_the_command_caused(boot):
    guest = boot()
    work = "-M dram_read_bw -- sh -c 'bfsim add mss0 skylib_ddn_tx_flits 100000000; sleep 0.5'"
    guest.sh(f"cd /tmp; bfpmu record -o a.rec {work}; bfpmu record --baseline 0 -o b.rec {work}")
    with_it, without = (metric(json.loads(guest.sh(f"bfpmu report --format json /tmp/{name}.rec")))
                        for name in "ab")
    assert with_it["net_total"] == pytest.approx(6.4, rel=0.005) and without["net_total"] is None
    assert with_it["total"] == pytest.approx(without["total"], rel=0.02)
    assert stat(guest, f"--baseline 0.1 {work}")[0]["net_total"] == pytest.approx(6.4, rel=0.005)
    assert stat(guest, work)[0]["net_total"] is None


class Trials:
    """Five runs a side, in which the time and each kind of event vary by 2% independently."""

    def __init__(self, bfpmu, directory):
        self.bfpmu, self.directory, self.rng = bfpmu, directory, random.Random(26)
        self.take = Take(interval=10, turn=10)
        self.head, self.rates = self.take.head(), self.take.traffic(10e9, 3e9, 0.7)

    def record(self, name, factor):
        take, rng = self.take, self.rng
        take.now, take.read, take.chunks = 0, 0, []
        for _ in range(5):
            noise = defaultdict(lambda: rng.gauss(1, 0.02))
            rates = {event: rate * noise[re.sub(r"bank\d", "", event)]
                     for event, rate in self.rates.items()}
            rates["skylib_ddn_tx_flits"] *= factor
            take.play(rng.gauss(1, 0.02), rates)
            take.end_run()
        (self.directory / name).write_bytes(b"".join([self.head, *take.chunks, chunk("TAIL")]))
        return self.directory / name

    def beyond_the_noise(self, factor):
        paths = self.record("base", 1), self.record("new", factor)
        done = self.bfpmu("report", "--format=csv", *paths)
        rows = list(csv.DictReader(io.StringIO(done.stdout)))
        assert len(rows) > 10, done.stderr
        return {row["name"] for row in rows if row["noise"] == "beyond"}


def test_a_program_seldom_differs_from_itself(bfpmu, tmp_path):
    trials = Trials(bfpmu, tmp_path)
    false = sum(bool(trials.beyond_the_noise(1)) for _ in range(500))
    print(f"{false} of 500 reports have a false change")
    assert false <= 10


def test_a_change_of_a_tenth_is_found(bfpmu, tmp_path):
    trials = Trials(bfpmu, tmp_path)
    found = sum("dram_read_bw" in trials.beyond_the_noise(1.1) for _ in range(100))
    print(f"{found} of 100 changes are found")
    assert found >= 90


@pytest.mark.parametrize("command", [["stat"], ["record", "--baseline", "0"]])
def test_each_run_is_prepared_and_reads_a_file_from_its_start(bfpmu, tmp_path, command):
    (tmp_path / "input").write_text("line\n")
    with open("input") as file:
        done = bfpmu(*command, *COUNT, "-r", "2", "--warmup", "1",
                     "--prepare", "echo prepare >>log", "--", "sh", "-c", "cat >>log", stdin=file)
    assert done.returncode == 0 and "pipe" not in done.stderr
    assert (tmp_path / "log").read_text() == "prepare\nline\n" * 3
    assert "is a pipe" in bfpmu(*command, *COUNT, "-o", "/dev/null", "-r", "2", "true",
                                stdin=subprocess.PIPE).stderr


def test_a_failed_preparation_ends_the_runs(bfpmu, tmp_path):
    done = bfpmu("record", *COUNT, "--prepare", "exit 7", "touch", "ran")
    assert done.returncode == 7 and "--prepare failed" in done.stderr
    assert not list(tmp_path.iterdir())


def test_a_warm_up_is_not_measured(boot):
    work = "-r 4 -M dram_read_bw -- sh -c 'test -e warm && sleep 0.1 || { touch warm; sleep 1; }'"
    cold = boot().run(f"cd /tmp; bfpmu stat {work}")
    assert "The first run stands apart" in cold.stderr
    warm = boot().run(f"cd /tmp; rm -f warm; bfpmu stat --format json -w 1 {work}")
    assert not warm.stderr and parse(warm.stdout)[0]["seconds"] == pytest.approx(0.1, abs=0.01)


@pytest.mark.parametrize("seconds, words", [
    ([1, 0.2, 0.2, 0.2, 0.2], "The first run stands apart"),
    ([0.2, 0.21, 0.2, 0.6, 0.2], "Run 4 is an outlier"), ([0.2, 0.22, 0.19, 0.21, 0.2], None)])
def test_a_report_points_out_a_run_that_stands_apart(bfpmu, tmp_path, seconds, words):
    take = Take(interval=0.1)
    for length in seconds:
        take.play(length, take.traffic(1e9))
        take.end_run()
    path = take.save(tmp_path / "a.rec")
    notes = json.loads(bfpmu("report", "--format=json", path).stdout)["notes"]
    assert [note.partition(":")[0] for note in notes] == [words] * bool(words)


@pytest.mark.parametrize("condition, status, words", [
    ("llc_hit_rate < 89", 0, ""), ("llc_hit_rate < 91", 3, "llc_hit_rate is 90 %"),
    ("dram_read_bw.total > 4", 3, "is 4.3 GB"), ("dram_read_bw + dram_write_bw > 6", 0, ""),
    ("forward: dram_read_bw > 7", 3, "is 8 GB/s"), ("flush: dram_read_bw > 7", 0, ""),
    ("forward: dram_read_bw/packets > 3999", 3, "is 4000"), ("time > 1", 0, ""),
    ("absent: time > 1", 3, "no region 'absent'"), ("net_rx_bw > 1", 3, "no figure 'net_rx_bw'"),
    ("80 < llc_hit_rate < 85", 2, "min(a < b, b < c)"),
    ("min(80 < llc_hit_rate, llc_hit_rate < 85)", 0, ""),
    ("llc_hit_rate", 2, "is no condition"), ("change(time) > 1", 2, "takes two recordings")])
def test_the_gate_judges_a_figure(bfpmu, tmp_path, condition, status, words):
    done = bfpmu("report", "--fail-if", condition, scenes.working().save(tmp_path / "a.rec"))
    assert done.returncode == status and words in done.stderr, done.stderr
    assert bool(done.stdout) == (status != 2) and bool(done.stderr) == bool(status)


@pytest.mark.parametrize("kind", sorted({*scenes.DOUBTS} - {"estimated"}))
def test_a_suspect_figure_never_passes(bfpmu, tmp_path, kind):
    take, name = scenes.doubted(kind)
    region = {"too_short": "blip: ", "stale": "during: "}.get(kind, "")
    done = bfpmu("report", "--fail-if", f"{region}{name} > 1e12", take.save(tmp_path / "a.rec"))
    assert done.returncode == 3 and "cannot be judged" in done.stderr, done.stderr


@pytest.mark.parametrize("read, runs, condition, status", [
    (9e9, 5, "change(dram_read_bw) > 5", 3), (9e9, 5, "change(dram_read_bw) > 20", 0),
    (9e9, 5, "forward: change(dram_read_bw/packets) > 10", 3),
    (9e9, 5, "flush: change(dram_read_bw.total) > 0", 0), (9e9, 5, "change(time) > 0", 0),
    (8.001e9, 5, "change(dram_read_bw) > 0", 0), (8e9, 1, "change(dram_read_bw) > 5", 3)])
def test_the_gate_counts_a_change_only_beyond_the_noise(bfpmu, tmp_path, read, runs, condition,
                                                        status):
    done = bfpmu("report", "--fail-if", condition,
                 scenes.working(runs=runs).save(tmp_path / "base.rec"),
                 scenes.working(read, runs).save(tmp_path / "new.rec"))
    assert done.returncode == status, done.stderr


def test_the_gate_passes_no_total_over_a_background_that_fell(bfpmu, tmp_path):
    path = on_background(0.1, work=0, slices=(9e9,) * 5).save(tmp_path / "a.rec")
    for options in ["dram_read_bw.total > 1"], ["change(dram_read_bw.total) > 1", path]:
        done = bfpmu("report", "--fail-if", *options, path)
        assert done.returncode == 3 and "the background fell" in done.stderr


def test_a_command_that_hangs_is_ended_and_passes_no_gate(bfpmu):
    done = bfpmu("record", *COUNT, "--duration", "0.2", "sh", "-c", "trap '' TERM; exec sleep 600")
    assert done.returncode == 0 and "killing it" in done.stderr
    done = bfpmu("report", "--fail-if", "time > 100")
    assert done.returncode == 3 and "a run was interrupted" in done.stderr
