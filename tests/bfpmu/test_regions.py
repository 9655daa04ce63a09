# SPDX-License-Identifier: GPL-2.0-only
"""Marked programs under bfpmu record, on the board, where there are several users."""

import json

import pytest

from emulator import cache
from emulator.kernels import CROSS

from .common import TOOLS

pytestmark = pytest.mark.once

RECORD = "bfpmu record -M dram_read_bw"


def report(guest):
    found = json.loads(guest.sh("bfpmu report --format json /tmp/bfpmu.rec 2>/dev/null"))
    return found, {region["name"]: region for region in found["regions"]}


def segments(guest):
    return guest.read("/proc/sysvipc/shm").splitlines()[1:]


def test_all_descendants_count_whatever_they_have_shed(boot):
    guest = boot()
    guest.write("/tmp/script", """
        bfpmu mark begin script
        mark-regions user=1000 +user sleep=50 -user
        env -i /usr/bin/mark-regions user=1001 +bare sleep=50 -bare
        unshare -n mark-regions user=1002 +apart sleep=50 -apart
        unshare -pf mark-regions +inside sleep=50 -inside
        mark-regions user=1234 +brief -brief
        mark-regions user=1003 run bfpmu mark begin third
        mark-regions user=1003 run bfpmu mark end third
        (mark-regions sleep=20 +daemon sleep=50 -daemon &)
        mark-regions +flood pairs=100000 -flood
        sleep 0.2
        (bfpmu mark end script; :)""")
    guest.sh(f"cd /tmp; SUDO_UID=1234 {RECORD} -- sh -e script 2>said")
    found, regions = report(guest)
    assert set(regions) == {"script", "user", "bare", "apart", "inside", "brief", "third", "daemon",
                            "flood", "pair"}
    assert not any(region["unfinished"] for region in regions.values()) and not segments(guest)
    for name in "user", "bare", "apart", "inside":
        assert regions[name]["seconds"] == pytest.approx(0.05, abs=0.005)

    lost = 2 * (100000 - regions["pair"]["calls"])
    assert lost and guest.read("/tmp/said").endswith(f"could be read: {lost}\n")
    assert any(str(lost) in note for note in found["notes"])


def test_nobody_else_adds_regions_or_uses_up_names(boot):
    guest = boot()
    names = " ".join(f"+{i} -{i}" for i in range(1000))
    guest.sh(f"""cd /tmp
        (sleep 0.2; for user in 0 1000; do
            mark-regions user=$user {names} +work work=5 sleep=100 -work
            mark-regions user=$user run bfpmu mark begin work
        done) &
        {RECORD} -- mark-regions sleep=600 +work sleep=100 -work 2>said; wait""")
    found, regions = report(guest)
    assert [(name, region["calls"]) for name, region in regions.items()] == [("work", 1)]
    assert len(found["metrics"]) == 1 and not guest.read("/tmp/said")


def test_markers_reach_only_root_and_their_own_user(boot):
    guest = boot()
    pid = guest.start("exec mark-regions user=1000 +a -a sleep=9000")
    guest.sh("sleep 0.1; chmod 1777 /tmp")
    [ring] = segments(guest)
    assert ring.split()[2:11:7] == ["1700", "1000"]
    level = guest.read("/proc/sys/kernel/perf_event_paranoid")
    guest.write("/proc/sys/kernel/perf_event_paranoid", "0")
    other, own = (guest.run(f"{RECORD} -o /tmp/{uid}.rec -n 2 -p {pid}", uid=uid)
                  for uid in (1001, 1000))
    guest.write("/proc/sys/kernel/perf_event_paranoid", level)
    assert other.status == 2 and "only root can read its markers" in other.stderr
    assert (own.status, own.stderr) == (0, "")


@pytest.mark.parametrize("prefix", ["", "unshare -i"])
def test_a_running_program_is_recorded_from_the_first_moment_and_undisturbed(boot, prefix):
    guest = boot()
    done = guest.run(f"""cd /tmp
        {prefix} mark-regions user=1000 +first -first quiet=15000 >faults & pid=$!
        mark-regions +other -other quiet=10000 >/dev/null &
        sleep 0.2; {RECORD} -n 20 -p $pid -o /dev/null; sleep 0.1
        {RECORD} -p $pid; wait $pid""")
    assert (done.status, done.stderr, guest.read("/tmp/faults")) == (0, "", "0\n")
    found, regions = report(guest)
    assert list(regions) == ["quiet"] and regions["quiet"]["spans"][0][0] < 0.011
    assert found["metrics"][1]["total"] == pytest.approx(regions["quiet"]["calls"], abs=200)
    assert regions["quiet"]["calls"] > 6000


def test_a_total_for_each_unit_of_work_is_the_models(boot):
    guest = boot()
    guest.sh(f"cd /tmp; {RECORD} -- mark-regions +few sleep=300 work=10 -few "
             "+many work=1000 sleep=300 -many")
    _, regions = report(guest)
    each_second = 64 * sum(guest.model.rate(block, 1) for block in ("mss0", "mss1"))
    for name, items in ("few", 10), ("many", 1000):
        assert regions[name]["metrics"][0]["per_work"] == {
            "items": pytest.approx(each_second * regions[name]["seconds"] / items, rel=1e-3)}


def test_the_example_counts_what_the_model_did(boot, tmp_path):
    cache.run(f"{CROSS}gcc", "-O2", "-Wall", "-Wextra", "-Werror", "-static", "-o",
              tmp_path / "count", TOOLS / "examples/count.c")
    guest = boot()
    guest.write("/tmp/count", (tmp_path / "count").read_bytes())
    found = dict(line.split() for line in guest.sh("chmod +x /tmp/count; /tmp/count").splitlines())
    seconds = float(found.pop("seconds"))
    assert len(found) == 2 and {event: int(count) for event, count in found.items()} == {
        event: pytest.approx(guest.model.rate("mss0", event) * seconds, rel=1e-3)
        for event in found}
