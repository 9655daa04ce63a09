# SPDX-License-Identifier: GPL-2.0-only
"""Whatever firmware does to a block, and whenever, a figure is right or carries a warning."""

import csv
import json
import random
from dataclasses import replace

import pytest

from emulator import boards

from .common import parse, samples, stat
from .synthetic import Take

SMALL_BF3 = replace(boards.BF3, name="small-bf3", blocks=(
    boards.BF3.block("llt0"), boards.CLOCK_MEASURE))
SUBJECTS = {
    "crspace": (SMALL_BF3, "llt0", "gdc_bank0_hit", ",chain=0", {}),
    "chained": (SMALL_BF3, "llt0", "gdc_bank0_hit", ",chain=1", {}),
    "no sentinel": (SMALL_BF3, "llt0", "gdc_bank0_hit", "", {"chain_absent": 1}),
    "perfmon": (boards.BF2, "tile0", "memory_reads", "", {"perfmon_32bit": 1}),
    "l3": (boards.BF2, "l3cachehalf0", "hits_bank0", "", {}),
    "pcie": (boards.BF2, "pcie0", "in_p_byte_cnt", "", {}),
}
RETARGET_L3 = "bfsim retarget l3cachehalf0 cycles"


def start(boot, family):
    """Returns the guest, the block and event for bfsim, and bfpmu's option that counts it."""
    board, block, event, terms, switches = SUBJECTS[family]
    guest = boot(board, switches=switches)
    return guest, block, event, f"-e {board.block(block).pmu}/{event}{terms}/"


def actions(family, block):
    if family == "pcie":
        return [f"bfsim clear {block}"]
    return [f"bfsim clear {block}", f"bfsim stop {block}", f"bfsim retarget {block} 0x3e",
            f"bfsim power-loss {block}", f"bfsim close {block} 1; sleep 0.3; bfsim close {block} 0"]


@pytest.mark.parametrize("family", SUBJECTS)
def test_a_figure_is_right_or_has_a_warning(boot, family):
    guest, block, event, option = start(boot, family)
    rate, choices = guest.model.rate(block, event), random.Random(family)
    for action in actions(family, block):
        # Early, when the counters are still near zero; at any time; just before the last read.
        for share in choices.uniform(0.01, 0.1), choices.uniform(0.1, 0.9), 0.995:
            seconds = 10 ** choices.uniform(-0.3, 1.3)
            script = f"sleep {seconds * share:.3f}; {action}; sleep {seconds * (1 - share):.3f}"
            rows = stat(guest, f"{option} -I {int(seconds * 1000 / 5.5)} -- sh -c '{script}'")
            doubted = [row for row in rows if row["incidents"] or row["still"]]
            for row in rows:
                assert row in doubted or row["value"] == pytest.approx(
                    rate * row["seconds"], rel=0.01), (script, rows)
            # A warning on everything would pass the test above.
            assert len(doubted) <= 4 + 0.3 / (seconds / 5.5) * ("close" in action), (script, rows)

            (row,) = stat(guest, f"{option} -- sh -c '{script}'")
            assert row["incidents"] or row["value"] == pytest.approx(
                rate * row["seconds"], rel=0.01), script


@pytest.mark.parametrize("family", SUBJECTS)
def test_bursts_alone_raise_no_warning(boot, family):
    guest, block, event, option = start(boot, family)
    choices, script = random.Random(family), []
    # Enough to wrap a 32-bit counter several times, mostly within a burst.
    for _ in range(50):
        seconds = 10 ** choices.uniform(-2, 0.5)
        rate = 10 ** choices.uniform(8, 9.3)
        script += [f"bfsim burst {block} {event} 0 {seconds:.3f} {rate:.0f} >/dev/null",
                   f"sleep {seconds + 10 ** choices.uniform(-2, 0.5):.3f}"]
    guest.write("/tmp/bursts", "\n".join(["bfsim resume", *script, "bfsim pause"]))
    guest.model.pause()
    before = guest.model.truth(block, event)
    (row,) = stat(guest, f"{option} -- sh -e /tmp/bursts")
    assert (row["value"], row["incidents"]) == (guest.model.truth(block, event) - before, [])
    assert row["value"] > 2 * 2**32


def test_a_clear_among_multiplexed_events_is_seen(boot):
    guest = boot("bf2")
    for moment in 0.11, 0.23, 0.37, 0.52:
        rows = stat(guest, f"-M summary -- sh -c 'sleep {moment}; bfsim clear l3cachehalf0; "
                           "sleep 0.4'")
        (row,) = [row for row in rows if row["name"] == "dram_read_bw"]
        rate = sum(guest.model.rate(f"l3cachehalf{half}", f"total_emem_rd_req_bank{bank}")
                   for half in (0, 1) for bank in (0, 1))
        assert row["counted"] < 100
        assert row["incidents"] or row["value"] == pytest.approx(64e-9 * rate, rel=0.01)


def test_the_service_tells_of_it_in_the_file_that_it_spoils(boot):
    guest = boot("bf2")
    text = guest.sh(f"""bfpmu stat --format prometheus -M dram_read_bw -I 2000 -o /tmp/out & \
                        sleep 3; {RETARGET_L3}; sleep 1.5; cat /tmp/out; kill $!""")
    assert samples(text)['bfpmu_incidents_total{block="l3cache_0",kind="interference"}'] == 1


def test_a_recording_doubts_just_the_samples_and_regions_since_the_last_audit(boot):
    guest = boot("bf2")
    guest.sh(f"""bfpmu record -M dram_read_bw -I 10 -o /tmp/r.rec -- sh -c '
        bfpmu mark begin before; sleep 0.4; bfpmu mark end before; sleep 0.4; {RETARGET_L3}
        bfpmu mark begin during; sleep 0.05; bfpmu mark end during; sleep 0.4
        bfpmu mark begin after; sleep 0.4; bfpmu mark end after'""")
    rows = list(csv.DictReader(guest.sh("bfpmu report --format csv --timeline /tmp/r.rec")
                               .splitlines()))
    usual = float(rows[5]["value"])
    wrong = [row for row in rows if float(row["value"]) != pytest.approx(usual, rel=0.01)]
    doubted = [row for row in rows if row["incidents"]]
    assert len(wrong) > 5 and all(row in doubted for row in wrong) and len(doubted) <= 28

    (report,) = parse(guest.sh("bfpmu report --format json /tmp/r.rec").replace("\n", ""))
    assert {region["name"]: region["metrics"][0]["incidents"] for region in report["regions"]} == {
        "before": [], "during": ["interference"], "after": []}


@pytest.mark.parametrize("unaudited, since", [(0.5, 11.5), (None, 2)], ids=["told", "untold"])
def test_a_report_draws_no_conclusion_from_doubted_time(bfpmu, tmp_path, unaudited, since):
    take = Take()
    take.play(11.5, take.traffic(read=8e9))
    with take.region("retargeted"):
        take.play(0.5, take.traffic(read=88e9))
    take.incident("mss_0", "interference", unaudited=unaudited)
    take.play(1, take.traffic(read=8e9))
    report = json.loads(bfpmu("report", "--format=json", take.save(tmp_path / "a.rec")).stdout)
    (incident,) = report["incidents"]
    assert (incident["count"], incident["spans"]) == (1, [pytest.approx([since, 12.01])])
    assert [finding["rule"] for finding in report["findings"]] == ["interference"]
