# SPDX-License-Identifier: GPL-2.0-only
"""Firmware clears, stops or retargets a block behind the driver's back."""

from typing import NamedTuple

import pytest

from emulator.perf import DEVICES
from watching import touched

POLL, SLOW_POLL = 0.25, 10
SLACK = 0.02
OTHER = 0x3e  # an event that no subject counts


class Subject(NamedTuple):
    board: str
    pmu: str
    event: str
    terms: str = ""
    wide: bool = False  # needs no poll

    def open(self, guest):
        """Returns the event, and a function that gives what it should have counted."""
        guest.model.pause()
        start = guest.model.truth(self.pmu, self.event)
        return (guest.perf.open(f"{self.pmu}/{self.event},{self.terms}/"),
                lambda: guest.model.truth(self.pmu, self.event) - start)

    def command(self, guest, action):
        name = guest.board.block(self.pmu).name
        return f"bfsim {action} {name} {OTHER if action == 'retarget' else ''}"


SUBJECTS = {
    "crspace": Subject("bf3", "bf_pmc_llt_0", "gdc_bank0_hit"),
    "chained": Subject("bf3", "bf_pmc_llt_0", "gdc_bank0_hit", "chain=1", wide=True),
    "perfmon": Subject("bf2", "bf_pmc_tile_0", "hnf_requests"),
    "l3": Subject("bf2", "bf_pmc_l3cache_0", "total_rd_req_in", wide=True),
    "pcie": Subject("bf2", "bf_pmc_pcie_0", "in_p_byte_cnt", wide=True),
}
CASES = [(kind, action) for kind in SUBJECTS
         for action in ("clear", "stop", "retarget", "power-loss")
         if kind != "pcie" or action == "clear"]


def incidents(guest, pmu):
    return int(guest.perf.attribute(pmu, "interference"))


def fill(guest, pmu):
    """A group on every counter, which leaves no pair for the driver's own use."""
    codes = range(1, guest.board.block(pmu).counters + 1)
    return guest.perf.group(*(f"{pmu}/event={code}/" for code in codes))[0], codes


@pytest.mark.parametrize("kind, action", CASES)
def test_it_is_noticed_in_time_recorded_once_and_repaired(boot, kind, action):
    subject = SUBJECTS[kind]
    guest = boot(subject.board)
    event, due = subject.open(guest)
    guest.model.run(3)
    assert event.count() == due()
    assert incidents(guest, subject.pmu) == 0

    command = subject.command(guest, action)
    if subject.wide:
        guest.sh(f"{command}; sleep {SLOW_POLL}")
        assert event.count() == due()
        assert incidents(guest, subject.pmu) == 1
    else:
        record = f"{DEVICES}/{subject.pmu}/interference"
        assert guest.sh(f"{command}; sleep {POLL + SLACK}; cat {record}") == "1\n"

    guest.model.run(2 * SLOW_POLL)
    assert event.count() == due()
    assert incidents(guest, subject.pmu) == 1
    assert guest.perf.attribute(subject.pmu, "chip_incidents") == "1"


@pytest.mark.parametrize("kind", ["crspace", "perfmon"])
def test_under_traffic_each_incident_costs_one_poll_at_most(boot, kind):
    subject = SUBJECTS[kind]
    guest = boot(subject.board)
    event, due = subject.open(guest)
    actions = ["clear", "stop", "retarget", "power-loss"]
    guest.sh("bfsim resume; sleep 1.1\n" +
             "".join(f"{subject.command(guest, action)}; sleep 1.1\n" for action in actions) +
             "bfsim pause")
    lost = (due() - event.count()) / guest.model.rate(subject.pmu, subject.event)
    assert 0 < lost <= len(actions) * (POLL + SLACK)
    assert incidents(guest, subject.pmu) == len(actions)


def test_a_block_with_no_reader_and_no_poll_is_repaired_too(boot):
    subject = SUBJECTS["l3"]
    guest = boot(subject.board)
    subject.open(guest)
    # The slow poll wakes no idle CPU, so give each something else to wake for.
    ticks = f"for i in $(seq {2 * SLOW_POLL + 2}); do sleep 0.5; done"
    assert guest.sh(f"""
        {subject.command(guest, "stop")}
        taskset -c 0 sh -c '{ticks}' & taskset -c 1 sh -c '{ticks}'; wait
        cat {DEVICES}/{subject.pmu}/interference""") == "1\n"
    assert guest.model.counter(subject.pmu, 0).running


@pytest.mark.parametrize("kind", ["chained", "l3"])
def test_an_audit_can_be_asked_for_and_touches_only_blocks_in_use(boot, kind):
    subject = SUBJECTS[kind]
    guest = boot(subject.board, used=False)
    subject.open(guest)
    guest.sh(subject.command(guest, "retarget"))
    assert guest.sh(f"cd {DEVICES}/{subject.pmu}; cat chip_incidents chip_audit chip_incidents",
                    uid=65534).split() == ["0", "1", "1"]
    assert touched(guest) == [guest.board.block(subject.pmu).name]


def test_a_clear_of_a_tile_far_from_its_wrap_is_not_one(boot):
    subject = SUBJECTS["perfmon"]
    guest = boot(subject.board)
    event, due = subject.open(guest)
    guest.model.run(1)
    guest.model.jump(subject.pmu, subject.event, 10**9)
    guest.model.run(1)
    assert event.count() == due()
    guest.sh(f"{subject.command(guest, 'clear')}; bfsim run 1")
    # What it counts while it is repaired is lost.
    assert 0 <= due() - event.count() < guest.model.rate(subject.pmu, subject.event) / 1000
    assert incidents(guest, subject.pmu) == 1


def test_a_clear_that_looks_like_a_wrap_is_not_one(boot):
    subject = SUBJECTS["crspace"]
    guest = boot(subject.board)
    event, due = subject.open(guest)
    guest.model.run(1)
    guest.model.jump(subject.pmu, subject.event, 100)
    assert event.count() == due()
    guest.model.clear(subject.pmu)
    assert event.count() == due()
    assert incidents(guest, subject.pmu) == 1


def test_in_a_full_block_one_counter_with_no_time_to_wrap_gives_a_clear_away(boot):
    guest = boot("bf3")
    pmu = "bf_pmc_llt_0"
    guest.model.pause()
    group, codes = fill(guest, pmu)
    guest.model.run(1)
    for code in codes[1:]:
        guest.model.jump(pmu, code, 100)
    before = group.read().values
    guest.model.clear(pmu)
    guest.sleep(1)
    assert group.read().values == before
    assert incidents(guest, pmu) == 1


@pytest.mark.parametrize("board, pmu", [("bf3", "bf_pmc_llt_0"), ("bf2", "bf_pmc_tile_0")])
def test_several_counts_a_cycle_are_not_taken_for_interference(boot, board, pmu):
    guest = boot(board)
    model = guest.model
    model.pause()
    group, codes = fill(guest, pmu)
    for code in codes:
        model.set_rate(pmu, code, (7 - code % 7) * model.rate(pmu, "clock"))
    before = [model.truth(pmu, code) for code in codes]
    model.run(20)
    assert group.read().values == [model.truth(pmu, code) - start
                                   for code, start in zip(codes, before)]
    assert incidents(guest, pmu) == 0


@pytest.mark.parametrize("kind", ["crspace", "perfmon", "l3"])
def test_a_block_that_is_closed_for_a_while_invents_nothing_and_comes_back(boot, kind):
    subject = SUBJECTS[kind]
    guest = boot(subject.board)
    event, due = subject.open(guest)
    guest.model.run(1)
    before = event.count()

    guest.model.close(subject.pmu)
    assert event.count() == before
    guest.model.run(3)
    assert event.count() == before
    missed = due() - before

    guest.model.close(subject.pmu, False)
    if subject.wide:
        assert event.count() == before
    guest.sleep(POLL + SLACK)
    guest.model.run(3)
    assert event.count() == due() - missed
    # Counts were lost at both ends, so each is an incident.
    assert incidents(guest, subject.pmu) == 2


def test_bfpmu_and_the_log_name_the_block(boot):
    guest = boot("bf3")
    done = guest.run("bfpmu stat -e bf_pmc_mss/skylib_ddn_tx_flits/ -- "
                     "sh -c 'sleep 1; bfsim stop mss1; sleep 1'")
    told = [line for line in (done.stdout + done.stderr).splitlines() if "retargeted" in line]
    assert told and all("mss_1" in line for line in told), done
    assert guest.dmesg().count("mss1 was changed by another agent") == 1
