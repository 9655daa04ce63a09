# SPDX-License-Identifier: GPL-2.0-only
"""The run loop and the output files. The loopback interface stands in for the card's counters."""

import json
import os
import signal
import subprocess

import pytest

from .common import parse

COUNT = ["--metrics", "m.json", "-M", "bytes_in"]
CRASH = ["--", "sh", "-c", "kill -SEGV $$"]

pytestmark = pytest.mark.once


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "m.json").write_text(json.dumps([{
        "MetricName": "bytes_in", "MetricExpr": "lo@rx_bytes@ / duration_time",
        "ScaleUnit": "1e-9GB/s"}]))
    return tmp_path


def record(bfpmu, path="a.rec"):
    done = bfpmu("record", *COUNT, "-n", "2", "-o", path)
    assert done.returncode == 0, done.stderr


def test_a_closed_pipe_leaves_no_orphan(bfpmu, folder):
    reader, writer = os.pipe()
    os.close(reader)
    done = bfpmu("stat", *COUNT, "-I", "10", "--", "sh", "-c", "sleep 0.3; touch ended",
                 stdout=writer, stderr=subprocess.DEVNULL)
    os.close(writer)
    assert done.returncode == 128 + signal.SIGPIPE and (folder / "ended").exists()


def test_a_closed_stderr_does_not_damage_a_recording(bfpmu):
    done = bfpmu("record", *COUNT, "-r", "2", "--", "false", stderr=None,
                 preexec_fn=lambda: os.close(2))
    assert done.returncode == 1
    assert json.loads(bfpmu("report", "--format=json").stdout)["cut_off"] is False


def test_stat_gives_a_commands_total(bfpmu):
    [row] = parse(bfpmu("stat", *COUNT, "--format=json", "true").stdout)
    assert (row["total"], row["total_unit"]) == (pytest.approx(row["value"] * row["seconds"]), "GB")
    assert bfpmu("stat", *COUNT, "true").stdout.rstrip().endswith(" GB")


def test_a_crash_is_in_no_mean(bfpmu):
    done = bfpmu("stat", *COUNT, "--format=json", "-r", "3", *CRASH)
    [row] = parse(done.stdout)
    assert (done.returncode, row["value"], row["doubts"]) == (139, None, ["failed_run"])
    done = bfpmu("stat", *COUNT, "--format=json", "-r", "3", "--", "sh", "-c",
                 "if test -e once; then kill -SEGV $$; fi; touch once")
    assert parse(done.stdout)[0]["runs"] == 1
    assert "run 2 of 3 failed, and is left out" in done.stderr


def test_a_crash_is_compared_with_nothing(bfpmu):
    bfpmu("record", *COUNT, "-o", "base.rec", "--", "sleep", "0.1")
    bfpmu("record", *COUNT, "-o", "new.rec", *CRASH)
    text = bfpmu("report", "base.rec", "new.rec").stdout
    assert "The run of the new crashed" in text and "%" not in text


def test_a_command_that_ends_well_when_interrupted_is_no_faster(bfpmu):
    bfpmu("record", *COUNT, "-o", "whole.rec", "--", "sleep", "0.1")
    done = bfpmu("record", *COUNT, "-o", "short.rec", "--", "sh", "-c",
                 "trap 'exit 0' TERM; kill $PPID; while :; do :; done")
    assert done.returncode == 0
    for base, note in ("whole.rec", "the new was interrupted"), ("short.rec", "Both commands were"):
        found = json.loads(bfpmu("report", "--format=json", base, "short.rec").stdout)
        assert found["comparison"]["time"]["change"] is None
        assert note in found["comparison"]["notes"][0] and found["new"]["runs"][0]["status"] == 0


def test_a_recording_that_the_command_makes_is_not_replaced(bfpmu, host_build):
    done = bfpmu("stat", *COUNT, "-o", "a.rec", "--", host_build / "bfpmu", "record", *COUNT,
                 "-n", "1", "-o", "a.rec")
    assert done.returncode == 1 and bfpmu("report", "a.rec").returncode == 0


@pytest.mark.parametrize("command", [["stat", *COUNT], ["record", *COUNT, "--force"]])
def test_nothing_is_replaced_unless_the_command_starts(bfpmu, folder, command):
    (folder / "old").write_text("precious")
    assert bfpmu(*command, "-o", "old", "--", "./typo").returncode == 127
    assert {path.name for path in folder.iterdir()} == {"old", "m.json"}
    assert (folder / "old").read_text() == "precious"


@pytest.mark.parametrize("command", [
    ["stat", *COUNT, "-o"], ["stat", *COUNT, "--format=prometheus", "-I", "10", "-o"],
    ["record", *COUNT, "-o"], ["report", "a.rec", "-o"], ["doctor", "--report"]])
def test_only_record_with_force_replaces_a_recording(bfpmu, folder, command):
    record(bfpmu)
    before = (folder / "a.rec").read_bytes()
    done = bfpmu(*command, "a.rec")
    assert done.returncode == 2 and "a.rec" in done.stderr
    assert (folder / "a.rec").read_bytes() == before
    assert bfpmu("record", *COUNT, "-n", "1", "--force", "-o", "a.rec").returncode == 0
    assert (folder / "a.rec").read_bytes() != before


def test_a_recording_is_private_whatever_it_replaces(bfpmu, folder):
    (folder / "old").touch(0o666)
    record(bfpmu)
    bfpmu("record", *COUNT, "-n", "1", "--force", "-o", "old")
    assert {(folder / name).stat().st_mode & 0o777 for name in ("a.rec", "old")} == {0o600}


def test_private_files_belong_to_whoever_ran_sudo(boot):
    guest = boot()
    guest.sh("cd /tmp; export SUDO_UID=1234 SUDO_GID=99\n"
             "bfpmu record -n 1; bfpmu doctor --report board.json >/dev/null || true")
    assert guest.sh("stat -c '%u %g %a' /tmp/bfpmu.rec /tmp/board.json") == "1234 99 600\n" * 2


@pytest.mark.parametrize("command, name, start", [
    (["report", "a.rec"], "x.html", "<!doctype html"), (["report", "a.rec"], "x.CSV", "region,"),
    (["report", "a.rec"], "x.json", '{"file"'), (["report", "a.rec"], "x.trace", '{"display'),
    (["report", "a.rec"], "x.log", "recording"), (["report", "--format=csv", "a.rec"], "x.html",
                                                  "region,"),
    (["stat", *COUNT, "-I", "10", "-n", "1"], "x.csv", "timestamp,"),
    (["stat", *COUNT, "-I", "10", "-n", "1"], "x.prom", "# help")])
def test_a_files_ending_chooses_its_format(bfpmu, folder, command, name, start):
    record(bfpmu)
    assert bfpmu(*command, "-o", name).returncode == 0
    assert (folder / name).read_text().lower().startswith(start)


def test_a_dash_is_standard_output(bfpmu, folder):
    with open("piped", "w") as file:
        done = bfpmu("record", *COUNT, "-o", "-", "--", "echo", "hello", stdout=file)
    assert (done.returncode, done.stderr) == (0, "hello\n")
    assert "bytes_in" in bfpmu("report", "-o", "-", "piped").stdout
    assert "bytes_in" in bfpmu("stat", *COUNT, "-o", "-", "true").stdout
    assert not (folder / "-").exists()
