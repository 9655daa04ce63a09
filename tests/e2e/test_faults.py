# SPDX-License-Identifier: GPL-2.0-only
"""Refused accesses, stalls and suspend."""

import itertools

import pytest

from emulator.perf import DEVICES
from emulator.session import DRIVER
from watching import Watch, owner, source

POLL = 0.25
ATTEMPTS = 4  # of each access, before the driver gives it up

# board, PMU, terms of a witness, terms of a neighbour
FAMILIES = {
    "crspace": ("bf3", "bf_pmc_llt_0", "event=0x5", "event=0x6"),
    "chained": ("bf3", "bf_pmc_llt_0", "event=0x5,chain=1", "event=0x6,chain=1"),
    "perfmon": ("bf2", "bf_pmc_tile_0", "event=0x45", "event=0x46"),
    "l3": ("bf2", "bf_pmc_l3cache_0", "event=0x2", "event=0x3"),
    "pcie": ("bf2", "bf_pmc_pcie_0", "event=0x20", "event=0x0"),
}


class Watched(Watch):
    def error(self):
        return self.event.count() - self.truth()


def tally(guest, pmu, name):
    return int(guest.perf.attribute(pmu, name))


@pytest.mark.parametrize("family", FAMILIES)
def test_refusals_now_and_then_cost_no_count(boot, family):
    board, pmu, terms, _ = FAMILIES[family]
    guest = boot(board)
    model = guest.model
    model.pause()
    watched = Watched(guest, pmu, terms)
    model.set_rate(pmu, source(terms), 1e9)
    # So often that some reads fail for good, but not a wrap's worth of polls.
    model.refuse(pmu, one_in=2)
    last = 0
    for _ in range(30):
        model.run(1)
        count = watched.event.count()
        assert last <= count <= watched.truth()
        last = count
    model.refuse(pmu, 0)
    assert watched.error() == 0
    assert tally(guest, pmu, "access_errors") == model.accesses(pmu).refused > 0
    assert tally(guest, pmu, "interference") == 0


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("alone", [True, False], ids=["alone", "beside another"])
def test_each_access_of_an_open_fails_in_turn(boot, family, alone):
    board, pmu, first, second = FAMILIES[family]
    guest = boot(board)
    model = guest.model
    model.pause()
    others = [] if alone else [Watched(guest, pmu, first)]
    for skip in itertools.count():
        refused = model.accesses(pmu).refused
        model.refuse(pmu, skip=skip, limit=ATTEMPTS)
        watched = Watched(guest, pmu, second)
        model.refuse(pmu, 0)
        guest.sleep(2 * POLL)
        model.run(POLL)
        assert [event.error() for event in (watched, *others)] == [0] * (2 - alone), skip
        watched.event.close()
        # The poll reads too, so a block in use might never run out of accesses.
        if model.accesses(pmu).refused == refused or skip == 40:
            break
    assert skip > 0
    assert tally(guest, pmu, "interference") == 0


@pytest.mark.parametrize("asks", ["perf", "script"])
def test_a_refusal_is_logged_though_nothing_counts(boot, asks):
    guest = boot("bf2")
    guest.model.refuse("pcie0")
    if asks == "perf":
        # Pinned, or perf would try again.
        guest.perf.open("bf_pmc_pcie_0/in_p_pkt_cnt/", pinned=1).close()
    else:
        assert guest.run(f"cat {guest.hwmon()}/pcie0/IN_P_PKT_CNT").status
    guest.sh(f"taskset -c {owner(guest)} sh -c 'for i in $(seq 24); do sleep 0.5; done'")
    assert guest.dmesg().count("firmware refused an access to pcie0") == 1


@pytest.mark.parametrize("family", ["crspace", "perfmon", "l3"])
def test_each_access_of_a_repair_fails_in_turn(boot, family):
    board, pmu, terms, _ = FAMILIES[family]
    guest = boot(board)
    model = guest.model
    model.pause()
    watched = Watched(guest, pmu, terms)
    for skip in range(30):
        model.run(2 * POLL)
        assert watched.error() == 0, skip
        guest.sh(f"bfsim refuse {guest.board.block(pmu).name} -4 3 1 1 {skip} {ATTEMPTS}\n"
                 f"bfsim power-loss {guest.board.block(pmu).name}")
        assert watched.error() == 0, skip
        guest.sleep(3 * POLL)
        model.refuse(pmu, 0)
        assert watched.error() == 0, skip
        guest.sleep(2 * POLL)


def test_each_access_of_a_first_use_fails_in_turn(boot):
    """The block is then closed, or lacks chaining, or is whole. It never counts wrongly."""
    # As each block is tried by itself, one load tries a different access in each.
    guest = boot("bf3")
    model, blocks = guest.model, guest.board.counting()
    accesses = sum(model.accesses(blocks[0])[:2])
    outcomes = set()
    for start in range(0, accesses, len(blocks)):
        guest.unload()
        model.resume()
        for n, block in enumerate(blocks):
            model.refuse(block, skip=start + n, limit=ATTEMPTS)
        guest.load()
        guest.use_blocks()
        for block in blocks:
            model.refuse(block, 0)
        model.pause()
        chaining = guest.sh(f"cat {DEVICES}/bf_pmc_*/chaining").split()
        clocks = [Watched(guest, block.pmu, "clock_cycles") for block in blocks]
        model.run(5)
        assert {clock.error() for clock in clocks} == {0}
        guest.perf.close_all()
        outcomes |= set(chaining)
        assert guest.dmesg().count("cannot count") == chaining.count("untested")
        guest.forget()
    assert outcomes == {"yes", "no", "untested"}


def test_a_stall_longer_than_a_wrap_is_recorded_and_spares_wide_counters(boot):
    guest = boot("bf3")
    guest.model.pause()
    narrow = Watched(guest, "bf_pmc_llt_0", "clock=1")
    slow = Watched(guest, "bf_pmc_llt_0", "event=0x5")
    wide = Watched(guest, "bf_pmc_llt_1", "clock=1,chain=1")
    owner = tally(guest, "bf_pmc_llt_0", "cpumask")

    def stall(seconds):
        guest.sh(f"bfsim resume; taskset -c {owner} bfsim stall {seconds}; sleep 1; bfsim pause")
        return ([event.error() for event in (narrow, slow, wide)],
                [tally(guest, f"bf_pmc_llt_{n}", "late_polls") for n in (0, 1)])

    assert stall(0.5) == ([0, 0, 0], [0, 0])
    assert stall(3) == ([-2**32, 0, 0], [1, 0])
    assert tally(guest, "bf_pmc_llt_0", "interference") == 0
    assert guest.dmesg().count("llt0 went unread") == 1


@pytest.mark.parametrize("board", ["bf2", "bf3"])
def test_counts_go_on_after_suspend(boot, board):
    """The board cannot sleep, so the kernel suspends every device and resumes at once."""
    guest = boot(board, load=[DRIVER, "stay_awake"])
    model = guest.model
    model.pause()
    subjects = [(pmu, terms) for name, pmu, *both in FAMILIES.values() if name == board
                for terms in both]
    watched = [Watched(guest, pmu, terms) for pmu, terms in subjects]
    model.run(3)
    before = model.accesses(subjects[0][0])
    guest.sh("echo 0 >/sys/module/suspend/parameters/pm_test_delay\n"
             "echo devices >/sys/power/pm_test; echo freeze >/sys/power/state\n"
             "echo none >/sys/power/pm_test", timeout=200)
    assert model.accesses(subjects[0][0]).writes > before.writes, "not programmed afresh"
    for pmu, terms in subjects:
        model.set_rate(pmu, source(terms), 1e9)
    model.run(10)
    assert [event.error() for event in watched] == [0] * len(watched)
    assert tally(guest, subjects[0][0], "chip_incidents") == 0
