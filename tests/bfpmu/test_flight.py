# SPDX-License-Identifier: GPL-2.0-only
"""The flight recorder, --duration and the shortest interval."""

import json
import re

import pytest

pytestmark = pytest.mark.once

RECORD = "bfpmu record -M dram -I 50"


def burst(delay, seconds=0.2):
    """It adds 64 GB/s."""
    return f"bfsim burst mss0 skylib_ddn_tx_flits {delay} {seconds} 1000000000 >/dev/null"


def saves(guest):
    names = sorted(name for name in guest.ls("/tmp") if ".rec" in name)
    assert all(re.fullmatch(r"night-\d{8}T\d{6}Z\.rec", name) for name in names), names
    return [json.loads(guest.sh(f"bfpmu report --format json /tmp/{name}")) for name in names]


def test_a_signal_saves_the_last_seconds_and_the_next_two(boot):
    guest = boot()
    done = guest.run(f"""cd /tmp; bfsim calm 20
        {RECORD} --keep 3 -o night.rec & {burst(2)}; sleep 9; ls; {burst(0.5)}; sleep 1
        kill -USR1 $!; sleep 5; kill -USR1 $!; sleep 3; kill $!; wait $!""")
    assert (done.status, done.stdout, done.stderr.count("saved")) == (0, "", 2), done.stderr
    first, second = saves(guest)
    for save in first, second:
        assert 5 <= save["seconds"] < 5.3 and not save["cut_off"]
        assert re.search(r"Saved for SIGUSR1, at 3\.[012]", " ".join(save["notes"]))
    [found] = first["bursts"]
    assert found["start"] == pytest.approx(2.55, abs=0.15) and not second["bursts"]
    [read] = (row for row in first["metrics"] if row["name"] == "dram_read_bw")
    assert read["total"] == pytest.approx(12.8 + read["p50"] * first["seconds"], rel=0.01)
    assert guest.sh("stat -c %a /tmp/night-*").split() == ["600", "600"]


def test_a_condition_saves_within_the_limits(boot):
    guest = boot()
    done = guest.run(f"""cd /tmp
        {RECORD} --keep 4 --when 'dram_bw > 40' --max-saves 2 -o night.rec & sleep 5
        for pause in 3 3 6 3; do {burst(0)}; sleep $pause; done; kill $!; wait $!""")
    assert done.status == 0
    assert [re.sub(r"night-\S+ ", "", line) for line in done.stderr.splitlines()] == [
        "bfpmu: saved for dram_bw > 40",
        "bfpmu: not saving for 'dram_bw > 40': the limit is one save in 4 s",
        "bfpmu: saved for dram_bw > 40",
        "bfpmu: not saving: the limit of 2 saves of night.rec is met; remove some, or raise "
        "--max-saves"]
    assert saves(guest)[0]["bursts"][0]["start"] == pytest.approx(4, abs=0.2)
    # A service that is restarted must not fill the disk.
    assert "limit of 2" in guest.run(
        f"cd /tmp; {RECORD} --keep 4 --max-saves 2 -o night.rec -n 1").stderr


def test_a_save_has_the_regions_and_the_stacks_of_its_time(boot):
    guest = boot(perf="6.1")
    guest.write("/tmp/work", f"""bfpmu mark begin night; bfpmu mark early -- sleep 0.2; sleep 4
        bfpmu mark begin job; {burst(0)}; timeout 0.2 md5sum /dev/zero; bfpmu mark end job
        sleep 2.5; bfpmu mark end night""")
    guest.set_online(1, False)
    guest.sh(f"cd /tmp; {RECORD} -g --keep 1 --when 'dram_bw > 40' -o night.rec -- sh work")
    [save] = saves(guest)
    regions = {region["name"]: region for region in save["regions"]}
    assert set(regions) == {"night", "job"} and regions["job"]["parent"] == "night"
    assert regions["night"]["seconds"] == pytest.approx(save["seconds"], abs=0.01)
    assert save["bursts"][0]["code"]["processes"][0]["process"] == "md5sum"


@pytest.mark.parametrize("options, cause", [
    ("--when 'dram_bw > 40'", "--keep, which was not given"),
    ("--keep 0", "from 1 to 3600"),
    ("--keep 5 --when dram_bw", "is no condition"),
    ("--keep 5 --when 'dram_bw > 40 GB/s'", "written without them"),
    ("--keep 5 --when 'dram_bw >= 40'", "has no '='"),
    ("--keep 5 --when 'drum_bw > 40'", "no metric 'drum_bw'"),
    ("--keep 5 --when 'change(dram_bw) > 4'", "only the metrics of each interval"),
    ("--keep 5 -o -", "must be a file's name"),
    ("--keep 5 -o /absent/a.rec", "cannot write to /absent"),
    ("--keep 5 -r 2", "takes no -r"),
])
def test_a_bad_flight_is_refused_before_the_command(boot, options, cause):
    done = boot().run(f"cd /tmp; bfpmu record {options} -- echo ran")
    assert done.status and not done.stdout and cause in done.stderr, done.stderr


@pytest.mark.parametrize("command", ["", "-- sleep 100"])
def test_a_duration_ends_any_recording_and_sigusr1_kills_none(boot, command):
    guest = boot()
    done = guest.run(f"""cd /tmp; {RECORD} --duration 2 {command} & sleep 1; kill -USR1 $!
        wait $! && bfpmu report --format json && ! pidof sleep""")
    assert done.status == 0 and "SIGUSR1 saves only with --keep" in done.stderr
    assert json.loads(done.stdout)["seconds"] == pytest.approx(2, abs=0.01)


def test_an_interval_of_a_millisecond_shows_a_burst_of_two(boot):
    guest = boot()
    guest.sh(f"cd /tmp; bfpmu record -M dram -I 1 -- sh -c '{burst(0.05, 0.002)}; sleep 0.1'")
    document = json.loads(guest.sh("bfpmu report --format json /tmp/bfpmu.rec"))
    [found] = document["bursts"]
    assert document["interval"] == 0.001 and found["seconds"] < 0.0031
    assert found["peak"] - found["usual"] == pytest.approx(64, rel=0.02)


def test_a_condition_that_outlasts_the_limit_is_saved_then(boot):
    guest = boot()
    done = guest.run(f"""cd /tmp; record="{RECORD} --keep 4 --when dram_bw>40 -o n[1].rec"
        $record & sleep 1; {burst(0)}; sleep 2.5; {burst(0, 9)}; sleep 10; kill $!; wait $!
        $record --max-saves 2 -n 1""")
    assert done.stderr.count(": saved") == 2 and "limit of 2 saves" in done.stderr, done.stderr
