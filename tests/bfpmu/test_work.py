# SPDX-License-Identifier: GPL-2.0-only
"""Figures for each unit of work, in each format of a report."""

import csv
import io
import json

import pytest
from pytest import approx

from . import scenes
from .synthetic import Take

pytestmark = pytest.mark.once


@pytest.fixture
def report(bfpmu, tmp_path):
    def run(options, *takes):
        done = bfpmu("report", "-M", "dram_read_bw,llc_hit_rate", *options.split(),
                     *(take.save(tmp_path / f"{i}.rec") for i, take in enumerate(takes)))
        assert done.returncode == 0, done.stderr
        return done.stdout
    return run


def rows(scope):
    return {row["name"]: row for row in scope["metrics"]}


def test_each_total_is_divided_by_the_work_of_its_own_time(report):
    found = json.loads(report("--format=json --timeline", scenes.working()))
    whole, forward, flush = map(rows, [found, *found["regions"]])
    assert whole["dram_read_bw"]["per_work"] == approx({"packets": 4300, "files": 4.3e9 / 41})
    assert forward["dram_read_bw"]["per_work"] == {"packets": approx(4000), "files": None}
    assert flush["dram_read_bw"]["per_work"] == {"packets": None, "files": approx(5e6)}
    assert whole["llc_hit_rate"]["per_work"] == {} and flush["files"]["total"] == 41
    assert whole["packets"]["timeline"]["mean"] == approx([2e6] * 50 + [0] * 30)


def test_the_other_formats_have_them(report):
    take = scenes.working()
    assert ["dram_read_bw/packets", "all", "4000.000", "B"] \
        in map(str.split, report("", take).splitlines())
    [line] = (line for line in csv.DictReader(io.StringIO(report("--format=csv", take)))
              if (line["region"], line["name"]) == ("flush", "dram_read_bw/files"))
    assert (float(line["value"]), line["unit"]) == (approx(5e6), "B")
    assert "0.000000,0.010000,packets,work,2000000,/s" in report("--format=csv --timeline", take)
    names = {event["name"] for event in json.loads(report("--format=trace", take))["traceEvents"]}
    assert {"packets work", "dram_read_bw/packets in forward: 4000.000 B"} <= names


def test_they_are_compared_and_keep_their_doubts(report):
    new = scenes.working(4e9, runs=3)
    new.incident("mss_0", "late_polls")
    new.chunks.insert(0, new.chunks.pop())
    found = json.loads(report("--format=json", scenes.working(runs=3), new))["comparison"]
    row = rows(found["regions"][0])["dram_read_bw/packets"]
    assert (row["value"]["change"], row["value"]["noise"]) == (approx(-50), "beyond")
    assert (row["base_doubts"], row["new_doubts"]) == ([], ["late_polls"])


def test_work_between_runs_is_left_out(report):
    take = Take()
    for _ in range(2):
        take.play(0.05, take.traffic(read=1e9))
        take.work("items", 5)
        take.end_run(gap=0.1)
        take.now -= 10**7
        take.work("items", 1000)
        take.now += 10**7
    take.chunks.pop()
    assert rows(json.loads(report("--format=json", take)))["items"]["value"] == 5
