# SPDX-License-Identifier: GPL-2.0-only
"""Running a command for each value of a parameter, and finding the cliff."""

import csv
import io
import json

import pytest

from . import scenes
from .synthetic import Take

pytestmark = pytest.mark.once

RECORD = ["record", "-e", "lo/rx_bytes/", "--baseline", "0"]


@pytest.fixture(autouse=True)
def directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def report(bfpmu, tmp_path):
    def run(take=None):
        if take:
            take.save(tmp_path / "bfpmu.rec")
        return json.loads(bfpmu("report", "--format=json").stdout)
    return run


@pytest.mark.parametrize("runs, noise", [(1, 0), (3, 0.003)])
def test_the_published_cliff_is_found_and_put_down_to_the_cache(bfpmu, report, runs, noise):
    document = report(scenes.swept(scenes.NVME, runs, noise))
    assert document["sweep"]["cliff"] in (40, 44)
    assert document["sweep"]["changed"][0]["name"] == "llc_hit_rate"
    [finding] = (each for each in document["findings"] if each["rule"] == "cliff")
    assert "llc_hit_rate fell" in finding["text"] and "outgrows the cache" in finding["remedy"]
    assert [line.split()[0] for line in bfpmu("report").stdout.splitlines() if "<- cliff" in line] \
        == [str(document["sweep"]["cliff"])]
    rows = csv.DictReader(io.StringIO(bfpmu("report", "--format=csv").stdout))
    assert [float(row["value"]) for row in rows if row["name"] == "llc_hit_rate"] == pytest.approx(
        [hits for _, _, hits in scenes.NVME], abs=0.01)


def test_with_null_disks_the_hit_rate_fell_and_cost_nothing(report):
    document = report(scenes.swept(scenes.NULL_DISKS))
    [finding] = document["findings"]
    assert document["sweep"]["cliff"] is None and finding["rule"] == "harmless_fall"
    assert "from 99% at qd=16 to 45% at 256, and that cost nothing" in finding["text"]


@pytest.mark.parametrize("results, options, cliff", [
    ([10, 20, 30, 29.5, 20], {}, 3), ([30, 20, 10, 10.2, 20], {"lower": True}, 3),
    ([10, 20, 30, 40, 50], {}, None), ([100, 50, 101, 99], {}, 0),
    ([100, 96, 95, 96, 94], {"runs": 3, "noise": 0.1}, None)])
def test_a_cliff_is_a_fall_from_the_best_beyond_the_noise(report, results, options, cliff):
    table = [(value, result, 90) for value, result in enumerate(results)]
    assert report(scenes.swept(table, **options))["sweep"]["cliff"] == cliff


@pytest.mark.parametrize("has_work, name, results", [
    (True, "packets/s", [1000, 500]), (False, "time", [0.1, 0.2])])
def test_the_result_is_otherwise_the_works_rate_or_the_time(report, has_work, name, results):
    take = Take()
    take.sweep("n", ["small", "large"], result="")
    for index, seconds in enumerate([0.1, 0.2]):
        take.play(seconds / 2)
        if has_work:
            take.work("packets", 100)
        take.play(seconds / 2)
        take.end_step(index)
    sweep = report(take)["sweep"]
    assert (sweep["result"], sweep["cliff"]) == (name, "small")
    assert [point["result"] for point in sweep["points"]] == pytest.approx(results)


def test_the_values_alternate_and_no_shell_sees_them(bfpmu, report, tmp_path):
    values = ["a b", "$(touch x);'", "*,?"]
    listed = ",".join(each.replace(",", "\\,") for each in values)
    done = bfpmu(*RECORD, "-r", "2", "-L", "v", listed,
                 "--prepare", 'echo "$1" >>log', "--result", "BW: ([0-9.]+)",
                 "--", "printf", "BW: 1\n<%s> BW: 2.5\n", "={v}")
    assert done.returncode == 0, done.stderr
    assert done.stdout == "".join(f"BW: 1\n<={value}> BW: 2.5\n" for value in values) * 2
    assert (tmp_path / "log").read_text().splitlines() == values * 2
    assert not (tmp_path / "x").exists()
    assert [(point["value"], point["result"], point["runs"])
            for point in report()["sweep"]["points"]] == [(value, 2.5, 2) for value in values]


def test_a_plain_value_is_the_same_in_any_quotes_and_standard_output_comes_first(bfpmu, report):
    done = bfpmu(*RECORD, "-L", "v", "21", "--prepare", "echo '{v}' \"{v}\" $(({v} * 2))",
                 "--result", "BW: (.*)", "sh", "-c", "echo BW: {v}; echo BW: 9 >&2")
    assert done.stdout == "21 21 42\nBW: 21\n" and report()["sweep"]["points"][0]["result"] == 21
    assert "No cliff" not in bfpmu("report").stdout


@pytest.mark.parametrize("output, cause", [
    ("nothing", "nothing in the command's output matches"), ("BW: 1.2.3", "is not a number")])
def test_a_run_without_a_result_is_an_error_and_no_zero(bfpmu, report, output, cause):
    done = bfpmu(*RECORD, "-L", "v", f"BW: 5,{output}", "--result", "BW: ([0-9.]+)", "echo", "{v}")
    assert done.returncode == 1 and cause in done.stderr
    assert [point["result"] for point in report()["sweep"]["points"]] == [5, None]


@pytest.mark.parametrize("options, cause", [
    (["-L", "w", "1,2"], "with {w} where"), (["-L", "v", "1,,2"], "from 1 to 255 bytes"),
    (["-L", "v", "a b", "--prepare", "touch {v}"], 'write "$1"'),
    (["-L", "v", "1,1"], "twice"), (["-L", "v"], "a name and a list"),
    (["--result", "x"], "-L was not given"), (["-L", "v", "1", "--result", "("], "--result '('"),
    (["-L", "v", "1", "--result", r"(\d+)"], "write [0-9]"),
    (["-L", "v", ",".join(map(str, range(1001)))], "takes up to")])
def test_a_bad_sweep_is_refused_before_any_run(bfpmu, tmp_path, options, cause):
    done = bfpmu(*RECORD, *options, "--", "touch", "{v}")
    assert done.returncode == 2 and cause in done.stderr and not list(tmp_path.iterdir())
