# SPDX-License-Identifier: GPL-2.0-only
"""What `make install` puts in place, and that the manuals keep up with the program."""

import os
import re
import subprocess

import pytest

from emulator import cache

from .common import TOOLS, definitions

OPTION = r"--[a-z][a-z-]+"


def make(host_build, *arguments):
    cache.run("make", "-C", TOOLS, f"O={host_build}", "-o", host_build / "bfpmu", *arguments)


def test_uninstall_undoes_install(host_build, tmp_path):
    root = tmp_path / "with space"
    make(host_build, "install", f"DESTDIR={root}", "PREFIX=/opt/bf")
    prefix = root / "opt/bf"
    assert {str(path.relative_to(prefix)) for path in root.rglob("*") if path.is_file()} == {
        "bin/bfpmu", "share/man/man1/bfpmu.1", "share/bash-completion/completions/bfpmu",
        "share/bfpmu/grafana-dashboard.json", "lib/systemd/system/bfpmu-prometheus.service",
        "include/bfpmu.h", "share/bfpmu/bfpmu.py", "share/bfpmu/bfpmu-alerts.yml",
        "lib/systemd/system/bfpmu-flight.service"}
    for unit in root.rglob("*.service"):
        assert "ExecStart=/opt/bf/bin/bfpmu " in unit.read_text()
    make(host_build, "uninstall", f"DESTDIR={root}", "PREFIX=/opt/bf")
    assert not [path for path in root.rglob("*") if path.is_file() or "bfpmu" in path.name]


@pytest.mark.parametrize("name", ["prometheus", "flight"])
def test_systemd_accepts_the_unit(host_build, tmp_path, name):
    make(host_build, "install", f"PREFIX={tmp_path}")
    unit = next(tmp_path.rglob(f"bfpmu-{name}.service"))
    assert unit.name not in cache.run("systemd-analyze", "verify", "--man=no", unit)


def test_the_manuals_have_every_option_and_metric(bfpmu):
    assert cache.run("groff", "-man", "-ww", "-z", TOOLS / "bfpmu.1") == ""
    page = (TOOLS / "bfpmu.1").read_text().replace("\\-", "-")
    guide = "--help" + "".join((cache.CHECKOUT / f"docs/reference/{name}.md").read_text()
                               for name in ("bfpmu", "recording", "doctor"))
    for command in "stat", "top", "list", "doctor", "record", "report", "discover":
        options = set(re.findall(OPTION, bfpmu(command, "--help").stdout))
        assert "--help" in options
        assert options <= set(re.findall(OPTION, page)) & set(re.findall(OPTION, guide))
    guide = (cache.CHECKOUT / "docs/reference/metrics.md").read_text()
    for metric in definitions("bf2") + definitions("bf3"):
        assert re.search(rf"^\| `{metric['MetricName']}` .* {metric['Confidence']} \|", guide, re.M)


@pytest.mark.parametrize("line, expected", [
    ("bfpmu do", ["doctor"]),
    ("bfpmu stat --per", ["--per-unit"]),
    ("bfpmu top --per", []),
    ("bfpmu stat --format j", ["json"]),
    ("bfpmu stat -M dram_bw,llc_hit", ["dram_bw,llc_hit_rate"]),
])
def test_completion(host_build, line, expected):
    words = line.split()
    script = f"""
        . /usr/share/bash-completion/bash_completion; . {TOOLS}/completion.bash
        COMP_WORDS=({line}) COMP_CWORD={len(words) - 1} COMP_LINE='{line}' COMP_POINT={len(line)}
        _bfpmu bfpmu; echo "${{COMPREPLY[@]}}" """
    env = {"PATH": f"{host_build}:{os.defpath}"}
    output = subprocess.check_output(["bash", "-c", script], env=env, text=True, timeout=120)
    assert sorted(set(output.split())) == expected
