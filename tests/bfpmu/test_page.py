# SPDX-License-Identifier: GPL-2.0-only
"""What the HTML report holds. test_page_browser.py tests what a browser makes of it."""

import base64
import json
import math
import re
import struct
from html.parser import HTMLParser

import pytest

from . import scenes
from .synthetic import Take


class Page(HTMLParser):
    def __init__(self, bfpmu, *paths):
        super().__init__()
        done = bfpmu("report", "--format", "html", *paths)
        assert done.returncode == 0, done.stderr
        self.text, self.tags, self.contents = done.stdout, [], {}
        self.feed(self.text)
        self.report, self.lines = (json.loads(self.contents[key]) for key in ("report", "lines"))

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        if self.tags:
            tag, attributes = self.tags[-1]
            key = attributes.get("id", tag)
            self.contents[key] = self.contents.get(key, "") + data


def unpack(line, key):
    data = base64.b64decode(line.get(key, line["mean"]), validate=True)
    values = (struct.unpack(">f", data[i:i + 3] + b"\0")[0] for i in range(0, len(data), 3))
    return [None if math.isnan(value) else value for value in values]


def as_json(bfpmu, *arguments):
    return json.loads(bfpmu("report", "--format", "json", "--per-unit", *arguments).stdout)


def test_it_has_the_figures_and_lines_of_both_recordings(bfpmu, tmp_path):
    paths = [scenes.phases().save(tmp_path / "base"),
             scenes.phases(30e9, 0.2).save(tmp_path / "new")]
    page = Page(bfpmu, "--with-origin", *paths)
    whole = as_json(bfpmu, *paths)
    # A port that had no error at all is not repeated for each region.
    for region in (region for part in whole.values() for region in part["regions"]):
        region["metrics"] = [row for row in region["metrics"] if row["block"] != "mlx5_0/1"]
    assert page.report == whole and page.report["base"]["findings"]
    for lines, path in zip(page.lines, paths, strict=True):
        rows = [each for row in as_json(bfpmu, "--timeline", path)["metrics"]
                for each in (row, *row["parts"])]
        for line, row in zip(lines, rows, strict=True):
            for key, values in row["timeline"].items():
                assert unpack(line, key) == pytest.approx(values, rel=2e-5)


def test_it_tells_the_host_and_the_arguments_only_when_asked(bfpmu, tmp_path):
    take = scenes.spiked(1)
    take.header |= {"host": "secret-host", "command": ["/home/secret/app", "--key=secret"]}
    path = take.save(tmp_path / "rec")
    for paths in [path], [path, path]:
        assert "secret" not in Page(bfpmu, *paths).text
    assert Page(bfpmu, path).report["command"] == "app"
    assert Page(bfpmu, "--with-origin", path).report["command"] == "/home/secret/app --key=secret"


def test_a_peak_of_one_interval_survives_longer_steps(bfpmu, tmp_path):
    page = Page(bfpmu, scenes.spiked(100).save(tmp_path / "long"))
    assert page.report["metrics"][0]["name"] == "dram_read_bw"
    lows, means, highs = (unpack(page.lines[0][0], key) for key in ("min", "mean", "max"))
    assert max(highs) == scenes.SPIKE / 1e9 > 2 * max(means) and set(lows) - {None} == {1}
    assert highs.index(max(highs)) == int(50 / page.report["step"])


def test_a_line_says_where_it_is_an_estimate(bfpmu, tmp_path):
    take = Take("bf2")
    take.play(0.5, take.traffic(read=5e9))
    page = Page(bfpmu, take.save(tmp_path / "turns"))
    rows = [each for row in page.report["metrics"] for each in (row, *row["parts"])]
    estimates = [row["counted"] < 100 for row in rows]
    assert ["counted" in line for line in page.lines[0]] == estimates and any(estimates)


def test_names_stay_text_and_nothing_is_loaded(bfpmu, tmp_path):
    path = scenes.hostile().save(tmp_path / "<script>\udcff")
    page = Page(bfpmu, "--with-origin", path)
    plain = Page(bfpmu, scenes.spiked(1).save(tmp_path / "plain"))
    assert [region["name"] for region in page.report["regions"]] == scenes.HOSTILE
    assert page.report["host"] == scenes.HOSTILE[0]
    assert page.tags == plain.tags and "<" not in page.contents["report"]
    assert not re.search(r"</script|<!--", page.contents["script"], re.I)

    assert [value for _, attributes in page.tags for key, value in attributes.items()
            if key in ("src", "href")] == ["data:,"]
    assert re.findall(r"https?:[^\"]*|url\(|@import", plain.text) == ["http://www.w3.org/2000/svg"]
    assert any(attributes.get("content", "").startswith("default-src 'none';")
               for _, attributes in page.tags)
