# SPDX-License-Identifier: GPL-2.0-only
"""A board and its metrics, saved in a recording and restored on another machine."""

import copy
import json
import random

import pytest

from emulator.session import DRIVER

from .common import IDLE, values
from .synthetic import Take
from .test_other_pmus import UPLINK
from .test_peak import true_gb


def totals(done):
    assert done.returncode == 0, done.stderr
    return values(json.loads(done.stdout)["metrics"])


def test_other_pmus_and_the_peak_are_kept_for_new_formulas(boot, bfpmu, tmp_path):
    guest = boot(load=[DRIVER, IDLE, "fake_uplink"])
    guest.sh("bfpmu record -o /tmp/r -I 200 -M dram,cpu,net -- "
             f"sh -c 'sleep 0.1; echo 5000 >{UPLINK}/received; sleep 0.4' 2>&1")
    (tmp_path / "r").write_bytes(guest.read_bytes("/tmp/r"))
    (tmp_path / "m.json").write_text(json.dumps([
        {"MetricName": "hz", "MetricExpr": "cpu@cpu_cycles@ / #num_cpus / duration_time"},
        {"MetricName": "bytes", "MetricExpr": "wire0@wire_rx_bytes@"}]))
    done = bfpmu("report", "--format", "json", "--metrics", "m.json", "r", cwd=tmp_path)
    found = totals(done)
    assert found["dram_utilization", "all"] == pytest.approx(true_gb(guest) / 0.896, rel=1e-3)
    assert "peak 89.6 GB/s: 2 x 5600 MT/s, from SMBIOS" in done.stdout
    assert found["hz", "all"] == pytest.approx(1e9, rel=0.01)
    assert found["bytes", "all"] == 5000
    assert 0 < found["cpu_ipc", "all"] < 1 and found["idle_time", "wfi"] > 20


@pytest.fixture
def take():
    take = Take("bf3", cores=2)
    take.play(0.02, take.traffic(read=10e9, write=2e9))
    return take


def test_a_recorded_formula_beats_todays_and_a_files_beats_both(bfpmu, take, tmp_path):
    def report(*options):
        return totals(bfpmu("report", "--format", "json", *options, take.save(tmp_path / "r")))

    entry, = (entry for entry in take.header["catalogue"]["builtin"]
              if entry["MetricName"] == "dram_read_bw")
    entry["MetricExpr"] = entry["MetricExpr"].replace("64", "32")
    found = report()
    assert found["dram_read_bw", "all"] == pytest.approx(5)
    # The recording has no such formula, so this is today's, over the recorded ones.
    assert found["dram_utilization", "all"] == pytest.approx(100 * 7 / 89.6)

    (tmp_path / "m.json").write_text('[{"MetricName": "dram_read_bw", "MetricExpr": "3"}]')
    found = report("--metrics", tmp_path / "m.json", "--dram-peak", "70")
    assert found["dram_read_bw", "all"] == 3
    assert found["dram_utilization", "all"] == pytest.approx(10)


def test_a_damaged_board_never_crashes_it(bfpmu, take, tmp_path):
    rng = random.Random(17)
    odd = [None, -1, 2**63 - 1, "", "cpu", "bf_pmc_", "net:", "uplink", "core", "x" * 5000, [], {},
           [None], ["pmu=bf_pmc_a_0\nstatus=skipped"], "skylib_ddn_tx_flits", "config:9-1", 1.5]
    take.board["blocks"] = ["name=mss0\nstatus=open\npmu=bf_pmc_mss_0"]
    whole, statuses = take.board, set()
    for _ in range(80):
        place = take.header["board"] = copy.deepcopy(whole)
        while True:
            key = rng.choice(list(place) if isinstance(place, dict) else range(len(place)))
            if not isinstance(place[key], (dict, list)) or rng.random() < 0.2:
                break
            place = place[key]
        place[key] = rng.choice(odd)
        done = bfpmu("report", take.save(tmp_path / "r"))
        assert done.returncode in (0, 1, 2), (key, place[key], done.stderr)
        statuses.add(done.returncode)
    assert {0, 2} <= statuses


def test_an_event_that_names_itself_is_no_endless_loop(bfpmu, take, tmp_path):
    for files in take.board["files"]:
        files["events/skylib_ddn_tx_flits"] = "skylib_ddn_tx_flits"
    done = bfpmu("report", "-M", "dram_read_bw", take.save(tmp_path / "r"))
    assert done.returncode == 2 and "has no event 'skylib_ddn_tx_flits'" in done.stderr


def test_a_board_without_cores_is_refused(bfpmu, take, tmp_path):
    take.board["cores"] = []
    done = bfpmu("report", "-M", "idle_time", take.save(tmp_path / "r"))
    assert done.returncode == 2 and "cores" in done.stderr
