# SPDX-License-Identifier: GPL-2.0-only
"""Each kind of doubt, through each format."""

import csv
import io
import json
import re

import pytest

from emulator.session import DRIVER

from . import scenes
from .common import RDMA, WORDS, parse, samples

# These are of a region or of a mean, and of no sample.
NOT_OF_SAMPLES = {"too_short", "fewer_runs"}
# A time line has no sample where there is no value.
NO_VALUE = {"not_counted", "undefined"}

pytestmark = pytest.mark.once


def test_there_is_a_scene_for_each_kind():
    assert set(scenes.DOUBTS) == set(WORDS)


@pytest.fixture
def report(bfpmu, tmp_path):
    def run(*options, takes):
        done = bfpmu("report", *options, *(take.save(tmp_path / f"{i}.rec")
                                           for i, take in enumerate(takes)))
        assert done.returncode == 0, done.stderr
        return done.stdout
    return run


def lines(text, name):
    return [line for line in csv.DictReader(io.StringIO(text)) if line["name"] == name]


def figures(document, name):
    return [row for scope in (document, *document["regions"]) for row in scope["metrics"]
            if row["name"] == name]


@pytest.mark.parametrize("kind", scenes.DOUBTS)
def test_each_format_of_a_report_has_it(report, kind):
    take, name = scenes.doubted(kind)

    def written(*options, sides=1):
        return report("--format", *options, takes=[take] * sides)

    for sides in 1, 2:
        text = written("text", sides=sides)
        said = "Too short" if kind == "too_short" else \
            rf"^{name} .*\(.*{'from 1 of 2 runs' if kind == 'fewer_runs' else WORDS[kind]}"
        assert re.search(said, text, re.M), text
    assert any(kind in line["doubts"].split() for line in lines(written("csv"), name))
    assert any(kind in line["new_doubts"].split() for line in lines(written("csv", sides=2), name))
    assert any(kind in row["doubts"] for row in figures(json.loads(written("json")), name))
    assert any(kind in row["new_doubts"]
               for row in figures(json.loads(written("json", sides=2))["comparison"], name))
    page = json.loads(re.search(r'id="report">(.*?)</script>', written("html"))[1])
    assert any(kind in row["doubts"] for row in figures(page, name))

    timeline = lines(written("csv", "--timeline"), name)
    slices = {event["name"] for event in json.loads(written("trace"))["traceEvents"]}
    if kind in NO_VALUE:
        assert not timeline
    elif kind not in NOT_OF_SAMPLES:
        assert any(kind in line["doubts"].split() for line in timeline)
        assert any(title.startswith(f"{kind}: {name} ") for title in slices)
    if kind in ("not_counted", "fewer_runs"):
        assert f"not measured: {name} all" in slices
    assert ("too_short: blip" in slices) == (kind == "too_short")


def test_a_sound_recording_has_none(report):
    take, _ = scenes.doubted(None)
    document = json.loads(report("--format", "json", "--per-unit", takes=[take]))
    assert not any(row["doubts"] for row in document["metrics"])


def test_a_block_that_stops_for_a_while_is_lacking_only_then(report):
    take, name = scenes.doubted("still")
    document = json.loads(report("--format", "json", takes=[take]))
    assert [row["still"] for row in figures(document, name)] == [["mss_1"], [], ["mss_1"], []]
    assert [(item["block"], item["spans"]) for item in document["lacking"]] \
        == [("mss_1", [[0.2, 0.4]])]
    [finding] = document["findings"]
    assert "mss_1 did not count from 0.20 to 0.40 s" in finding["text"]
    assert [float(line["start"]) for line in lines(
        report("--format", "csv", "--timeline", takes=[take]), name) if line["still"]] \
        == pytest.approx([0.2 + i / 100 for i in range(20)])


def test_a_block_that_stopped_does_not_make_its_peer_look_busy(report):
    take = scenes.doubted(None)[0]
    with take.region("half"):
        take.play(0.3, take.traffic(read=8e9))
        take.mark("mss_1", "still", "it counted nothing")
        take.play(0.5, take.traffic(read=8e9) | {"mss_1/skylib_ddn_tx_flits": 0})
    document = json.loads(report("--format", "json", takes=[take]))
    assert [finding["rule"] for finding in document["findings"]] == ["lacking_blocks"]


def test_a_share_over_the_peak_is_not_believed(report):
    take, _ = scenes.doubted("impossible")
    document = json.loads(report("--format", "json", takes=[take]))
    assert [finding["rule"] for finding in document["findings"]] == ["impossible_share"]


def test_the_formats_of_stat_agree(boot):
    """The counts are shared, so four at once see the same trouble."""
    guest = boot(load=[DRIVER, "fake_rdma models=mlx5", RDMA], used=False)
    guest.model.close("llt5")
    for code in range(100, 116):
        guest.perf.open(f"bf_pmc_lltmiss_1/event={code}/", pinned=1)
    guest.write("/tmp/m.json", json.dumps([{"MetricName": "nothing", "MetricExpr": "0 / 0"}]))
    formats = ["table", "csv", "json", "prometheus"]
    guest.sh("".join(f"bfpmu stat --format {name} -o /tmp/{name} --metrics /tmp/m.json "
                     "--dram-peak 1 -- " for name in formats)
             + "sh -c 'sleep 0.1; bfsim stop mss1; rmmod fake_rdma; sleep 0.1'")
    table, cells, objects, series = (guest.read(f"/tmp/{name}") for name in formats)
    found = {(row["name"], kind) for row in parse(objects) for kind in row["doubts"]}
    assert found >= {("dram_read_bw", "interference"), ("llc_read_bw", "missing"),
                     ("llc_miss_read_bw", "not_counted"), ("nothing", "undefined"),
                     ("dram_utilization", "impossible"), ("rdma_errors", "device_gone")}
    assert found == {(line["name"], kind) for line in csv.DictReader(io.StringIO(cells))
                     for kind in line["doubts"].split()}
    for name, kind in found:
        if not name.startswith(("rdma_", "dram_", "llc_", "nothing")):
            continue  # The table leaves out a port's counters that are at zero.
        assert re.search(rf"^{name} .*\(.*{WORDS[kind]}", table, re.M)
        assert any(key.startswith("bfpmu_doubt{") and f'"{name}"' in key and f'"{kind}"' in key
                   for key in samples(series)), (name, kind)
