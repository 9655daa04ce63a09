# SPDX-License-Identifier: GPL-2.0-only
"""Each rule of the findings on a workload that should raise it, and on those that should not."""

import json
import random
import re

import pytest

from emulator import cache
from emulator.session import DRIVER

from .common import FAKE_RDMA, RDMA, TOOLS
from .synthetic import INCIDENTS, Take

WITH_PORT = [DRIVER, "fake_rdma models=mlx5", RDMA]


def checked(report):
    findings = json.loads(report)["findings"]
    for finding in findings:
        assert not re.search(r"\{\w+\}|\bnan\b", finding["text"].replace("{where}'", ""))
        assert finding["remedy"] and 0 <= finding["start"] < finding["end"]
    return findings


def figures(finding):
    """The numbers of its sentence, without those in names."""
    return [float(number) for number in re.findall(r"(?<= )\d+(?:\.\d+)?", finding["text"])]


def on_board(guest, script, options=""):
    guest.write("/tmp/work", f"set -e\n{script}")
    guest.sh(f"bfpmu record -o /tmp/rec {options} -- sh /tmp/work")
    done = guest.run("bfpmu report --format json /tmp/rec")
    assert done.status == 0 and "leaving out" not in done.stderr, done.stderr
    return checked(done.stdout)


def bursts(blocks, event, per_second):
    """A script that is idle for 0.2 s, has 0.3 s of extra traffic, and is idle again."""
    return "".join(f"bfsim burst {block} {event} 0.2 0.3 {per_second}\n" for block in blocks)


def rate(guest, family, *events):
    return sum(guest.model.rate(block, event) for block in guest.board.counting(family)
               for event in events)


@pytest.mark.parametrize("board", ["bf3", "bf2"])
def test_a_healthy_run_raises_nothing(boot, board):
    guest = boot(board, load=WITH_PORT, used=False)
    assert on_board(guest, f"""
        bfpmu mark begin steady; sleep 0.3; bfpmu mark end steady; sleep 0.2
        echo 5 >{FAKE_RDMA}/mlx5/1/req_cqe_flush_error  # as when a connection is closed""") == []


@pytest.mark.once
def test_dram_near_its_peak(boot):
    guest = boot(used=False)
    [found] = on_board(guest, bursts(["mss0", "mss1"], "skylib_ddn_tx_flits", 450e6) + "sleep 0.7")
    read = 64 * (rate(guest, "mss", "skylib_ddn_tx_flits") + 900e6) / 1e9
    written = 64 * rate(guest, "mss", "skylib_ddn_rx_flits") / 1e9
    assert found["rule"] == "dram_near_peak"
    assert figures(found) == pytest.approx(
        [100 * (read + written) / 89.6, 0.21, 0.51, read, written], rel=0.04, abs=0.03)


@pytest.mark.once
@pytest.mark.parametrize("board, family, hit, miss, dram", [
    pytest.param("bf3", "llt", "gdc_bank{}_hit", "gdc_bank{}_miss", "mss0 skylib_ddn_tx_flits",
                 marks=pytest.mark.slow),
    ("bf2", "l3cache", "hits_bank{}", "misses_bank{}", "l3cachehalf0 total_emem_rd_req_bank0")])
def test_the_hit_rate_falls_in_a_region(boot, board, family, hit, miss, dram):
    guest = boot(board, used=False)
    blocks = [block.name for block in guest.board.counting(family)]
    hits, misses = (rate(guest, family, event.format(0), event.format(1)) for event in (hit, miss))
    [found] = on_board(guest, "sleep 0.2\n" + "".join(
        f"bfsim burst {block} {miss.format(0)} 0 9 {3 * hits / len(blocks)}\n" for block in blocks)
        + f"bfsim burst {dram} 0 9 70000000; bfpmu mark scan -- sleep 0.4")
    assert (found["rule"], found["region"]) == ("hit_rate_falls", "scan")
    assert figures(found)[:3] == pytest.approx(
        [100 * hits / (4 * hits + misses), 0.4, 100 * hits / (hits + misses)], rel=0.05)


@pytest.mark.once
def test_one_block_is_far_busier(boot):
    guest = boot(used=False)
    [found] = on_board(guest, bursts(["llt3"], "gdc_bank1_rd_req", 400e6) + "sleep 0.7")
    own = sum(guest.model.rate("llt3", f"gdc_bank{bank}_rd_req") for bank in (0, 1))
    peers = (rate(guest, "llt", "gdc_bank0_rd_req", "gdc_bank1_rd_req") - own) / 7
    assert (found["rule"], found["block"]) == ("uneven_blocks", "llt_3")
    assert figures(found) == pytest.approx([0.2, 0.5, 64e-9 * (own + 400e6), 64e-9 * peers],
                                           rel=0.04, abs=0.03)


@pytest.mark.once
@pytest.mark.parametrize("when, rule", [
    (0.45, "rdma_errors_in_burst"), pytest.param(0.9, "rdma_errors", marks=pytest.mark.slow)])
def test_rdma_errors(boot, when, rule):
    guest = boot(load=WITH_PORT, used=False)
    [found] = on_board(guest, bursts(["mss0", "mss1"], "skylib_ddn_rx_flits", 150e6) + f"""
        sleep {when}; cd {FAKE_RDMA}/mlx5/1; echo 40 >out_of_buffer; echo 2 >packet_seq_err
        sleep {1.05 - when}""")
    assert (found["rule"], found["block"]) == (rule, "mlx5/1")
    assert re.search(r" had (42 of its )?42 RDMA errors .* out_of_buffer\.$", found["text"])
    assert found["start"] == pytest.approx(0.2 if "burst" in rule else 0.95, abs=0.08)


@pytest.mark.slow
@pytest.mark.parametrize("board, options, script, rule, says", [
    ("bf2", "-M summary -e 'l3cache/total_*/'", "sleep 0.5", "estimates", "dram_read_bw"),
    ("bf2", "", "sleep 0.12", "brief_estimates", "dram_read_bw"),
    ("bf3", "-I 100", "sleep 0.2; bfsim stop mss1; sleep 1.5", "interference", "of mss_1,"),
    ("bf3", "", "sleep 0.1; bfsim refuse mss1 -4; sleep 0.05; bfsim refuse mss1 0; sleep 0.1",
     "access_errors", "Reading mss_1 failed"),
    # A read during the stall would spin, which takes the emulator minutes.
    ("bf3", "-I 10000 -M dram", "bfsim rate mss1 skylib_ddn_tx_flits 1.3e9; sleep 1; "
     "taskset -c 0 bfsim stall 3.5", "late_polls", "mss_1"),
    ("bf3", "-M rdma", "sleep 0.1; rmmod fake_rdma; sleep 0.1", "device_gone", "mlx5/1"),
])
def test_what_weakens_the_figures(boot, board, options, script, rule, says):
    findings = on_board(boot(board, load=WITH_PORT, used=False), script, options)
    assert says in {finding["rule"]: finding["text"] for finding in findings}[rule]


@pytest.mark.once
def test_a_missing_block_and_a_full_one(boot):
    guest = boot(used=False)
    guest.model.close("llt5")
    for code in range(100, 116):
        guest.perf.open(f"bf_pmc_mss_1/event={code}/", pinned=1)
    uncounted, lacking = on_board(guest, "sleep 0.2")
    assert uncounted["rule"] == "not_counted" and "dram_read_bw" in uncounted["text"]
    assert (lacking["rule"], lacking["block"]) == ("lacking_blocks", "llt_5")


@pytest.fixture
def findings(bfpmu, tmp_path):
    def run(take):
        done = bfpmu("report", "--format", "json", take.save(tmp_path / "rec"))
        assert done.returncode == 0, done.stderr
        return checked(done.stdout)
    return run


@pytest.mark.once
class TestOnTheHost:
    @pytest.mark.parametrize("share, seconds, raised", [
        (0.71, 0.1, True), (0.69, 0.5, False), (0.95, 0.09, False)])
    def test_the_thresholds(self, findings, share, seconds, raised):
        take = Take()
        for length, read in (1, 5e9), (seconds, share * 89.6e9), (1, 5e9):
            take.play(length, take.traffic(read))
        assert [finding["text"] for finding in findings(take)] == [
            "DRAM traffic was 71% of the card's peak from 1.00 to 1.10 s. "
            "Meanwhile dram_read_bw was 63.6 GB/s and dram_write_bw was 0.00 GB/s." if raised else
            f"dram_read_bw had a burst from 1.00 to {1 + seconds:.2f} s: it reached "
            f"{share * 89.6:.1f} GB/s, {share * 89.6 / 5:.0f} times the usual 5.00 GB/s."]

    @pytest.mark.parametrize("phases, rules", [
        ([(2e9, 0.97), (9e9, 0.73)], ["hit_rate_falls"]), ([(2e9, 0.97), (2e9, 0.73)], []),
        ([(9e9, 0.05)], ["hit_rate_low"]), ([(9e9, 0.55)], [])])
    def test_a_hit_rate_is_judged_against_the_run_and_blames_nothing(self, findings, phases, rules):
        take = Take()
        for read, hit_rate in phases:
            take.play(1, take.traffic(read, hit_rate=hit_rate))
        found = findings(take)
        assert [finding["rule"] for finding in found] == rules
        assert all("need not make the program slower" in finding["remedy"] for finding in found)

    def test_without_a_peak_there_is_no_claim(self, findings):
        take = Take(peak=0)
        take.play(0.5, take.traffic(85e9))
        assert findings(take) == []

    def test_the_innermost_region_is_named_and_then_the_rest(self, findings):
        take = Take()
        with take.region("outer"), take.region("{where}"):
            take.play(0.5, take.traffic(80e9))
        with take.region("other"):
            for read in 1e9, 70e9, 1e9:
                take.play(0.2, take.traffic(read))
        inner, rest = findings(take)
        assert "89% of the card's peak in the 0.50 s of the region '{where}'." in inner["text"]
        assert "78% of the card's peak from 0.70 to 0.90 s, within the region 'other'." \
            in rest["text"]

    def test_brief_stretches_count_if_they_are_frequent(self, findings):
        take = Take()
        for seconds in [0.03] * 9 + [0.04]:
            take.play(seconds, take.traffic(80e9))
            take.play(0.07, take.traffic(1e9))
        [found] = findings(take)
        assert "for 0.31 s in 10 stretches, the longest from 0.90 to 0.94 s." in found["text"]

    def test_findings_stay_few(self, findings):
        take = Take()
        for i in range(8):
            with take.region(f"phase {i}"):
                take.play(0.2 + i / 100, take.traffic(80e9))
        assert [finding["region"] for finding in findings(take)] == ["phase 7", "phase 6", None]

    def test_a_hit_rate_means_nothing_on_an_idle_chip(self, findings):
        take = Take()
        take.play(0.5, take.traffic(5e9))
        take.play(0.5, take.traffic(1e8, hit_rate=0.1))
        assert findings(take) == []

    @pytest.mark.parametrize("seed", range(3))
    def test_turns_do_not_make_a_block_look_busier(self, findings, seed):
        """Both halves of the L3 have the same bursts, but each sees them only in its turns."""
        take, chance = Take("bf2", peak=25.6e9), random.Random(seed)
        for _ in range(16):
            take.play(chance.uniform(0.02, 0.03), take.traffic(10e9))
            take.play(-take.now % 50_000_000 / 1e9, take.traffic(1e8))
        assert findings(take) == []

    @pytest.mark.parametrize("seconds, turns, expected", [
        (0.15, 2, ["brief_estimates"]), (0.25, 2, []), (1, 4, ["estimates"])])
    def test_estimates_that_are_too_rough(self, findings, seconds, turns, expected):
        take = Take("bf2", peak=25.6e9)
        for group in take.groups:
            group.turns = turns if group.turns > 1 else 1
        take.play(seconds, take.traffic(1e9))
        assert [finding["rule"] for finding in findings(take)] == expected

    @pytest.mark.parametrize("start", [0.5, 0.53, 0.58])
    def test_errors_belong_to_a_burst_that_is_shorter_than_their_sample(self, findings, start):
        take = Take(ports=["mlx5_0/1"])
        take.play(start, take.traffic(write=1e9))
        take.play(0.02, take.traffic(write=9e9) | {"out_of_buffer": 1000})
        take.play(0.5, take.traffic(write=1e9))
        [found] = findings(take)
        assert found["text"].startswith(
            f"mlx5_0/1 had 20 of its 20 RDMA errors during a burst from {start:.2f} to ")

    def test_steady_errors_are_not_blamed_on_bursts(self, findings):
        take = Take(ports=["mlx5_0/1"])
        for written in [1e9] * 4 + [9e9, 1e9] * 6:
            take.play(0.1, take.traffic(write=written) | {"out_of_sequence": 100})
        [found] = (finding for finding in findings(take) if finding["rule"] != "burst")
        assert found["text"] == ("mlx5_0/1 had 160 RDMA errors from 0.00 to 1.60 s. "
                                 "The commonest was out_of_sequence.")

    @pytest.mark.parametrize("kind", INCIDENTS)
    def test_every_kind_of_incident_has_a_finding(self, findings, kind):
        take = Take()
        take.play(0.3, take.traffic(1e9))
        for tile in range(5):
            take.incident(f"llt_{tile}", kind)
        take.play(0.3, take.traffic(1e9))
        [found] = findings(take)
        assert found["rule"] == kind and "llt_0, llt_1, llt_2 and 2 more" in found["text"]
        assert (found["start"], found["end"]) == pytest.approx((0.3, 0.31))

    def test_the_manual_has_each_rule_and_threshold(self):
        manual = (cache.CHECKOUT / "docs/reference/findings.md").read_text()
        table = "".join(re.findall(r"^\| `.*", manual, re.M))
        source = "".join(path.read_text() for path in TOOLS.glob("report/findings/*.c")
                         if path.stem not in ("scope", "wording"))
        rules = re.findall(r'rule \w+ = \{\s+(?:\{\s+)?"(\w+)"', source)
        limits = re.findall(r"^#define \w+_(?:PERCENT|POINTS|SECONDS|GB_S|FACTOR)\s+(\S+)",
                            source, re.M)
        assert {*rules, *INCIDENTS} == set(re.findall(r"`(\w+)`", "".join(
            re.findall(r"^\| (`[^|]*)", manual, re.M))))
        assert len(limits) > 10 and set(limits) <= set(re.findall(r"\d+(?:\.\d+)?", table))
