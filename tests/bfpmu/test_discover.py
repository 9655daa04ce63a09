# SPDX-License-Identifier: GPL-2.0-only
"""bfpmu discover, on a model in which a few seeded events follow the program."""

import csv
import io
import json
import random
import re

import pytest

pytestmark = pytest.mark.once

LINES = 10**7


def program(guest, known, seed):
    """Reads some lines, and then rests. Two events follow those, and a third comes later."""
    rng = random.Random(seed)
    guest.set_online(1, False)  # or the emulator, which runs CPUs in turn, would set them apart
    block = guest.board.counting(known[0])[0]
    names = [name for name in sorted(guest.board.events(block))
             if not re.search("cycles|skylib_ddn|emem|total_.._req|hits|misses", name)]
    twice, half, loner = rng.sample(names, 3)
    guest.write("/tmp/work", "echo >>/tmp/runs; exec >/dev/null\n" + "".join(
        f"bfsim burst {block.name} {event} {delay} 0.4 {int(LINES * ratio / 0.4)}\n"
        for event, ratio, delay in ((twice, 2, 0), (known[1], 1, 0), (half, 0.5, 0),
                                    (loner, 3, 0.1))) + "sleep 0.52")
    return {known[1]: 1, twice: 2, half: 0.5, loner: 0}


@pytest.mark.parametrize("board, known", [
    ("bf3", ("mss", "skylib_ddn_tx_flits")), ("bf2", ("l3cache", "total_emem_rd_req_bank0"))])
def test_it_finds_the_events_that_follow_the_program(boot, board, known):
    guest = boot(board, used=False)
    ratios = program(guest, known, seed=board)
    done = guest.run("bfpmu discover --baseline 0.05 --format json -- sh /tmp/work")
    assert done.status == 0, done.stderr
    result = json.loads(done.stdout)
    events, runs = map(int, re.search(r"(\d+) events will take (\d+) runs", done.stderr).groups())
    assert (len(result["events"]), result["runs"], result["uncounted"]) == (events, runs, 0)
    assert len(guest.read("/tmp/runs")) == runs and f"run {runs} of {runs}" in done.stderr
    assert not [event for event in result["events"] if event["counted"] < 100 or event["doubts"]]
    moved = [event for event in result["events"] if event["moved"]]
    assert [event["net_total"] for event in moved] == pytest.approx(
        [3 * LINES, 2 * LINES, LINES, LINES / 2], rel=0.02)
    assert {event["name"].split("/")[1]: event["ratio"] or 0 for event in moved} == \
        pytest.approx(ratios, rel=0.02)
    assert {event["tracks"] for event in moved} == {"dram_read_bw", None}
    touched = {block.family for block in guest.board.counting()
               if guest.model.accesses(block.name).writes}
    assert touched <= {"llt", "llt_miss", "mss", "tile", "l3cache", "pcie"}


def test_it_takes_named_blocks_and_writes_text_and_csv(boot):
    guest = boot()
    program(guest, ("mss", "skylib_ddn_tx_flits"), seed=1)
    text = guest.sh("bfpmu discover --baseline 0.05 -e mss -- sh /tmp/work")
    assert "moved 4 of" in text and "1.00 for each 64 bytes read from DRAM" in text
    guest.sh("bfpmu discover --baseline 0.05 -e emi -o /tmp/a.csv -- sleep 0.05")
    rows = list(csv.DictReader(io.StringIO(guest.read("/tmp/a.csv"))))
    assert len(rows) == len([*guest.board.events(guest.board.block("emi0")), "clock_cycles"])
    assert {row["moved"] for row in rows} == {"0"}


def test_it_keeps_what_it_has_when_it_is_interrupted(boot):
    done = boot().run("bfpmu discover --format json -- sleep 1 & sleep 3; kill $!; wait $!")
    result = json.loads(done.stdout)
    assert done.status in (130, 143) and 0 < result["runs"] < result["planned_runs"]
    assert result["events"] and f"{result['uncounted']} of the" in done.stderr
