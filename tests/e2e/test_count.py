# SPDX-License-Identifier: GPL-2.0-only
"""Counts against the model's true totals."""

import pytest

from watching import (DRAM, Watch, assert_exact, fill, incidents, one_of_each, perf_stat,
                      published, timers)

GENERATIONS = ["bf1", "bf2", "bf3"]
HOUR = 3600
CLEAN = {"late_polls": 0, "access_errors": 0, "interference": 0}


def paused(boot, *args, **options):
    guest = boot(*args, **options)
    guest.model.pause()
    return guest


@pytest.mark.parametrize("board", [*GENERATIONS, "bf1-smc", "bf2-mmio", "bf3-mmio", "bf3-32"])
def test_every_counter_of_every_family_is_exact(boot, board):
    guest = paused(boot, board)
    watches = [watch for block in one_of_each(guest.board) for watch in fill(guest, block)]
    guest.model.run(12)
    assert_exact(*watches)
    assert guest.perf.attribute(watches[0].block.pmu, "chip_incidents") == "0"


@pytest.mark.parametrize("board", GENERATIONS)
def test_perf_stat_is_exact_on_every_block(boot, board):
    guest = paused(boot, board)
    sources = {f"{block.pmu}/{name}/": (block, name) for block in guest.board.counting()
               for name in list(published(guest.board, block))[:1]}
    before = {spec: guest.model.truth(*source) for spec, source in sources.items()}
    rows = perf_stat(guest, sources, "bfsim run 3")
    assert rows == [(spec, guest.model.truth(*source) - before[spec], 100)
                    for spec, source in sources.items()]


@pytest.mark.parametrize("board", GENERATIONS)
def test_every_published_event_opens_and_counts_its_own_traffic(boot, board):
    guest = boot(board)
    rates = {f"{block.pmu}/{name}/": guest.model.rate(block, code)
             for block in one_of_each(guest.board)
             for name, code in published(guest.board, block).items()}
    # A rotation brings in one more event.
    round_ms = max(int(guest.perf.attribute(block.pmu, "perf_event_mux_interval_ms"))
                   * len(published(guest.board, block)) for block in one_of_each(guest.board))
    *rows, (_, nanoseconds, _) = perf_stat(guest, [*rates, "duration_time"],
                                           f"sleep {1 + round_ms / 1000}")
    assert [spec for spec, _, _ in rows] == list(rates)
    # Multiplexed, so these are perf's estimates, over a little more than its duration.
    for spec, count, _ in rows:
        assert count == pytest.approx(rates[spec] * nanoseconds / 1e9, rel=0.15), spec


@pytest.mark.once
@pytest.mark.parametrize("board, events", [
    ("bf1", [("tile0", "req_buf_empty"), ("l3cache1half1", "clock_cycles"),
             ("pcie2", "in_p_byte_cnt")]),
    ("bf2", [("tile3", "req_buf_empty"), ("l3cachehalf0", "hits_bank0"),
             ("pcie0", "in_p_byte_cnt")]),
    ("bf3", [("llt0", "clock=1"), ("llt0", "clock_cycles"), ("llt0", "gdc_bank0_hit,chain=1")]),
])
def test_an_hour_without_a_reader(boot, board, events):
    guest = paused(boot, board, switches={"perfmon_32bit": 1})
    watches = [Watch(guest, *event) for event in events]
    guest.model.run(HOUR)
    assert_exact(*watches)
    assert min(watch.truth() for watch in watches) > 2**32
    assert incidents(guest, events[0][0]) == CLEAN


def test_several_counts_a_cycle_are_all_kept(boot):
    guest = paused(boot)
    guest.model.set_rate("mss0", DRAM, 15e9)
    watch = Watch(guest, "mss0", DRAM)
    guest.model.run(20)
    assert_exact(watch)
    assert incidents(guest, "mss0") == CLEAN


def test_a_type_names_all_its_instances(boot):
    guest = paused(boot, "bf3")
    # lltmiss has this event too, and perf 5.10 takes any name that begins alike.
    name = "histogram_histogram_bin0"
    spellings = {"bf_pmc_llt": ["llt"]}
    if guest.setup.perf == "5.10":
        spellings = {"bf_pmc_llt": ["llt", "llt_miss"], "bf_pmc_llt_": ["llt"]}
    for pmus, families in spellings.items():
        blocks = guest.board.counting(*families)
        before = sum(guest.model.truth(block, name) for block in blocks)
        rows = perf_stat(guest, [f"{pmus}/{name}/"], "bfsim run 1")
        after = sum(guest.model.truth(block, name) for block in blocks)
        assert sum(count for _, count, _ in rows) == after - before


def test_globs_work_in_every_perf_but_6_1(boot):
    guest = paused(boot, "bf3")
    # perf 5.10 takes bf_pmc_* for the event of that name.
    glob = "bf_pmc*" if guest.setup.perf == "5.10" else "bf_pmc_*"
    if guest.setup.perf == "6.1":
        assert guest.run(f"perf stat -a -e '{glob}/{DRAM}/' true").status
        return
    before = sum(guest.model.truth(block, DRAM) for block in ("mss0", "mss1"))
    rows = perf_stat(guest, [f"{glob}/{DRAM}/"], "bfsim run 1")
    after = sum(guest.model.truth(block, DRAM) for block in ("mss0", "mss1"))
    assert sum(count for _, count, _ in rows) == after - before


CRSPACE_SWITCHES = [
    {"chain_odd_low": 1}, {"chain_bit_2n": 1}, {"chain_odd_low": 1, "chain_bit_2n": 1},
    {"chain_absent": 1}, {"value_write_zeroes": 1}, {"reserved_bits": 1},
    {"dirty": 1, "chain_absent": 1}, {"dirty": 1, "chain_bit_2n": 1},
]
PERFMON_SWITCHES = [
    {"perfmon_32bit": 1}, {"perfmon_lags": 1}, {"perfmon_stop_zeroes": 1},
    {"perfmon_start_count": 4_300_000_000}, {"l3_high_junk": 1}, {"dirty": 1, "pcie_saturates": 1},
    {"dirty": 1, "perfmon_32bit": 1, "perfmon_lags": 1},
]
COMMON_SWITCHES = [{"latched": 1}, {"latched": 1, "latch_sticks": 1}, {"enable_zeroes": 1},
                   {"select_spike": 12345}, {"dirty": 1}, {"access_ns": 500}]
SETTINGS = [*(("bf3", switches) for switches in CRSPACE_SWITCHES + COMMON_SWITCHES),
            *(("bf2", switches) for switches in PERFMON_SWITCHES + COMMON_SWITCHES),
            ("bf3-32", {"chain_bit_2n": 1}), ("bf3-32", {"chain_odd_low": 1})]


@pytest.mark.parametrize("board, switches", SETTINGS,
                         ids=[f"{board}-{'-'.join(switches)}" for board, switches in SETTINGS])
def test_counts_are_exact_whatever_the_silicon_does(boot, board, switches):
    guest = paused(boot, board, switches=switches)
    if board == "bf2":
        first = [("tile0", "req_buf_empty"), ("l3cachehalf0", "clock_cycles"),
                 ("pcie0", "in_p_byte_cnt"), ("gic0", "aw_req")]
        later = [("tile0", "memory_reads"), ("l3cachehalf0", "hits_bank0")]
    else:
        chain = "" if "chain_absent" in switches else ",chain=1"
        first = [("llt0", "hnf0_cycles"), ("llt0", "clock_cycles"), ("mss0", DRAM)]
        later = [("llt0", "clock=1"), *(("llt0", f"event={code}{chain}") for code in range(5))]
        assert guest.perf.attribute("bf_pmc_llt_0", "chaining") == ("yes" if chain else "no")

    watches = [Watch(guest, *event) for event in first]
    guest.model.run(10)
    passing = [Watch(guest, *event) for event in later]
    guest.model.run(10)
    assert_exact(*watches, *passing)
    for watch in passing:
        watch.event.close()
    watches.append(Watch(guest, first[0][0], "event=0x4c"))
    guest.model.run(1)
    assert_exact(*watches)
    assert guest.perf.attribute(watches[0].block.pmu, "chip_incidents") == "0"


@pytest.mark.parametrize("board, block, terms, switches", [
    (board, block, terms, {**latch, **order})
    for latch in ({}, {"latched": 1}, {"latched": 1, "latch_sticks": 1})
    for board, block, terms, order in (("bf3", "mss0", f"{DRAM},chain=1", {}),
                                       ("bf3", "mss0", f"{DRAM},chain=1", {"chain_odd_low": 1}),
                                       ("bf2", "l3cachehalf1", "hits_bank0", {}))])
def test_a_carry_between_the_halves_of_a_read_does_not_tear(boot, board, block, terms, switches):
    # Each access lets 1,000 events happen, so the margins put the carry after each in turn.
    guest = paused(boot, board, switches={**switches, "creep_ns": 1000})
    guest.model.set_rate(block, terms.split(",")[0], 1e9)
    watch = Watch(guest, block, terms)
    for margin in range(500, 5000, 1000):
        before = watch.event.count()
        added = guest.model.jump(block, watch.source, margin)
        during = watch.event.count()
        after = watch.event.count()
        assert before + added < during < after < before + added + 2**30
    assert incidents(guest, block) == CLEAN


def busy_intervals(guest):
    """In how many tenths of a second any register was touched, and the seconds watched."""
    lines = guest.sh("cat /proc/uptime; for i in $(seq 30); do bfsim accesses; sleep 0.1; done\n"
                     "cat /proc/uptime").splitlines()
    return len(set(lines[1:-1])) - 1, float(lines[-1].split()[0]) - float(lines[0].split()[0])


def test_one_timer_polls_the_chip_four_times_a_second(boot):
    guest = boot("bf3")
    for block in guest.board.counting("llt"):
        guest.perf.open(f"{block.pmu}/gdc_bank0_hit/")
    # Young counters are also checked for a clear.
    guest.sleep(1)
    polls, seconds = busy_intervals(guest)
    assert 3 * seconds <= polls <= 4 * seconds + 1
    assert timers(guest, "bf_pmc_poll") == [0]

    guest.perf.close_all()
    guest.sleep(1)
    assert timers(guest, "bf_pmc_poll") == []
    before = guest.model.accesses()
    guest.sleep(60)
    assert guest.model.accesses() == before


@pytest.mark.parametrize("board, specs", [
    ("bf3", ["bf_pmc_llt_0/clock_cycles/", f"bf_pmc_mss_0/{DRAM},chain=1/"]),
    ("bf2", ["bf_pmc_l3cache_0/clock_cycles/", "bf_pmc_pcie_0/in_p_byte_cnt/"]),
])
def test_no_poll_while_nothing_can_wrap(boot, board, specs):
    guest = boot(board)
    for spec in specs:
        guest.perf.open(spec)
    assert timers(guest, "bf_pmc_poll") == []


def test_a_late_poll_is_counted_and_logged_once(boot):
    guest = boot("bf3")
    guest.perf.group("bf_pmc_llt_0/hnf0_cycles/", "bf_pmc_llt_0/gdc_bank0_hit/")
    guest.perf.open("bf_pmc_llt_1/clock_cycles/")
    for seconds, late in (0.5, 0), (3, 1), (3, 2):
        guest.stall(seconds)
        guest.sleep(1)
        assert incidents(guest, "llt0") == {**CLEAN, "late_polls": late}
    assert incidents(guest, "llt1") == CLEAN
    assert guest.dmesg().count("late_polls") == 1


def test_a_shorter_stall_is_late_for_an_event_of_several_counts_a_cycle(boot):
    guest = boot("bf3")
    guest.model.set_rate("mss0", DRAM, 8e9)
    guest.perf.open(f"bf_pmc_mss_0/{DRAM}/")
    guest.sleep(2)
    assert incidents(guest, "mss0") == CLEAN
    guest.stall(0.6)
    guest.sleep(1)
    assert incidents(guest, "mss0") == {**CLEAN, "late_polls": 1}


def test_interference_just_before_the_end_is_recorded(boot):
    guest = boot("bf3")
    guest.sh(f"perf stat -a -e bf_pmc_mss_0/{DRAM}/ bfsim stop mss0")
    assert incidents(guest, "mss0") == {**CLEAN, "interference": 1}


@pytest.mark.parametrize("status", [-1, -3, -4])
@pytest.mark.parametrize("board, block, terms", [
    ("bf3", "mss0", DRAM), ("bf3", "mss0", f"{DRAM},chain=1"), ("bf2", "tile0", "memory_reads"),
    ("bf2", "l3cachehalf0", "hits_bank0"), ("bf2", "pcie0", "in_p_byte_cnt")])
def test_a_failed_read_keeps_the_count_and_the_next_catches_up(boot, board, block, terms, status):
    guest = paused(boot, board)
    watch = Watch(guest, block, terms)
    guest.model.run(1)
    known = watch.event.count()
    with guest.model.refusing(block, status):
        guest.model.run(0.5)
        assert watch.event.count() == known > 0
    assert_exact(watch)
    assert incidents(guest, block)["access_errors"] > 0
    assert incidents(guest, block)["interference"] == 0


def test_an_event_that_cannot_be_programmed_waits_and_shows_no_running_time(boot):
    guest = paused(boot)
    with guest.model.refusing("mss0"):
        watch = Watch(guest, "mss0", DRAM)
        guest.sleep(0.1)
        assert watch.event.read().running == 0
    guest.sleep(0.1)
    guest.model.run(1)
    assert_exact(watch)
