# SPDX-License-Identifier: GPL-2.0-only
"""Sharing, groups, multiplexing and hotplug."""

import errno

import pytest

from emulator.perf import DEVICES
from watching import DRAM, Watch, assert_exact, fill, owner, perf_stat, timers


def singles(count, first=1):
    return [f"bf_pmc_llt_0/event={code}/" for code in range(first, first + count)]


def pairs(count, first=100):
    return [f"bf_pmc_llt_0/event={code},chain=1/" for code in range(first, first + count)]


def test_identical_events_share_a_counter_but_not_a_baseline(boot):
    guest = boot("bf2")
    guest.model.pause()
    watches = []
    for _ in range(6):
        watches.append(Watch(guest, "triogen0", "ar_req"))
        guest.model.run(0.5)
    watches[0].event.reset()
    watches[0].start += watches[0].truth()
    watches.pop(1).event.disable()
    watches.pop(1).event.close()
    guest.model.run(0.5)
    assert_exact(*watches)
    assert guest.perf.attribute("bf_pmc_triogen_0", "caps/counters") == "1"


def test_a_disabled_event_misses_exactly_what_happens_meanwhile(boot):
    guest = boot("bf3")
    guest.model.pause()
    steady, toggled = Watch(guest, "mss0", DRAM), Watch(guest, "mss0", DRAM)
    for _ in range(3):
        guest.model.run(1)
        toggled.event.disable()
        before = toggled.truth()
        guest.model.run(1)
        toggled.start += toggled.truth() - before
        toggled.event.enable()
    assert_exact(steady, toggled)


@pytest.mark.parametrize("specs", [
    singles(16), pairs(8), singles(3) + pairs(3) + singles(3, 20) + pairs(2, 120),
    ["cpu-clock", *singles(16), "dummy"], singles(16) * 2,
    [*singles(15), "bf_pmc_llt_0/clock=1/", "bf_pmc_llt_0/clock=1,event=7/"]],
    ids=["singles", "pairs", "mixed", "software", "repeats", "clock"])
def test_a_full_group_runs_and_takes_no_more(boot, specs):
    guest = boot("bf3")
    leader, *_ = guest.perf.group(*specs)
    for extra in ({}, {"disabled": 1}):
        with pytest.raises(OSError) as refusal:
            guest.perf.open("bf_pmc_llt_0/event=0xaa/", group=leader, **extra)
        assert refusal.value.errno == errno.EINVAL
    guest.sleep(0.1)
    reading = leader.read()
    assert reading.running == reading.enabled
    assert all(value > 0 for spec, value in zip(specs, reading.values) if spec != "dummy")


@pytest.mark.parametrize("leader", ["cpu-clock", "bf_pmc_mss_0/clock_cycles/"])
def test_a_group_read_is_fresh(boot, leader):
    guest = boot("bf3")
    guest.model.pause()
    # Chained, so that no poll does the read's work for it.
    first, _ = guest.perf.group(leader, f"bf_pmc_mss_0/{DRAM},chain=1/")
    for total in range(1000, 6000, 1000):
        guest.model.add("mss0", DRAM, 1000)
        assert first.read().values[1] == total


def test_only_half_of_32_counters_chain_if_each_pair_takes_two_bits(boot):
    guest = boot("bf3-32", switches={"chain_bit_2n": 1})
    leader, *_ = guest.perf.group(*singles(16), *pairs(8))
    guest.sleep(0.1)
    assert all(leader.read().values)
    leader, *_ = guest.perf.group(*pairs(8))
    with pytest.raises(OSError) as refusal:
        guest.perf.open(pairs(1, 120)[0], group=leader)
    assert refusal.value.errno == errno.EINVAL


@pytest.mark.parametrize("board, block, steady, others", [
    ("bf3", "llt0", "hnf0_cycles", ["hnf0_cycles", "event=1", "event=2,chain=1", "clock=1"]),
    ("bf2", "tile0", "req_buf_empty", ["req_buf_empty", "memory_reads", "memory_writes"]),
    ("bf2", "pcie0", "in_p_byte_cnt", ["in_p_byte_cnt", "out_p_byte_cnt"])])
def test_opening_and_closing_costs_a_running_event_nothing(boot, board, block, steady, others):
    guest = boot(board)
    guest.model.pause()
    watch = Watch(guest, block, steady)
    guest.model.resume()
    for pinned in 0, 1, 0:
        for event in [guest.perf.open(f"{watch.block.pmu}/{terms}/", pinned=pinned)
                      for terms in others]:
            event.close()
    guest.model.pause()
    assert_exact(watch)


def test_a_new_l3_event_costs_the_others_only_the_time_of_the_reset(boot):
    guest = boot("bf2")
    guest.model.pause()
    watch = Watch(guest, "l3cachehalf0", "clock_cycles")
    guest.model.resume()
    for _ in range(10):
        guest.perf.open("bf_pmc_l3cache_0/hits_bank0/").close()
    guest.model.pause()
    # Under icount, 800 cycles are 1,000 instructions.
    assert 0 <= watch.truth() - watch.event.count() <= 10 * 800 * 50


@pytest.mark.parametrize("board, block, specs", [
    ("bf3", "llt0", [f"event={code}" for code in range(1, 25)]),
    ("bf3", "llt0", [f"event={code},chain={code % 2}" for code in range(1, 21)]),
    ("bf2", "tile0", [f"event={code}" for code in range(0x45, 0x4e)]),
    ("bf1", "l3cache0half0", [f"event={code}" for code in range(2, 10)])],
    ids=["crspace", "chained", "perfmon", "l3"])
def test_multiplexed_events_count_their_share_while_a_pinned_one_is_exact(boot, board, block,
                                                                          specs):
    guest = boot(board)
    guest.model.pause()
    guest.model.set_rate(block, 0x30, 2.5e9)
    pinned = Watch(guest, block, "event=0x30", pinned=1)
    guest.model.resume()
    pmu = pinned.block.pmu
    *rows, (_, nanoseconds, _) = perf_stat(
        guest, [*(f"{pmu}/{terms}/" for terms in specs), "duration_time"], "sleep 2")
    guest.model.pause()

    for terms, (_, count, share) in zip(specs, rows):
        rate = guest.model.rate(block, int(terms.split(",")[0].removeprefix("event=")))
        assert 20 < share < 90
        assert count == pytest.approx(rate * nanoseconds / 1e9, rel=0.05), terms
    if pinned.block.family == "l3cache":
        assert pinned.event.count() == pytest.approx(pinned.truth(), rel=0.02)
    else:
        assert_exact(pinned)
    assert pinned.truth() > 2**32


def test_multiplexed_counts_add_up_to_the_truth(boot):
    # Two events of one rate are multiplexed on one counter, so between them they see it all.
    guest = boot("bf2")
    guest.model.pause()
    for code in 1, 2:
        guest.model.set_rate("triogen0", code, 1e8)
    first, second = (Watch(guest, "triogen0", f"event={code}") for code in (1, 2))
    guest.model.run(2)
    counts = first.event.count(), second.event.count()
    # One of them may have had a slice more.
    slice_ms = int(guest.perf.attribute(first.block.pmu, "perf_event_mux_interval_ms"))
    assert counts[0] == pytest.approx(counts[1], abs=1.1 * 1e8 * slice_ms / 1000)
    assert 0.98 * first.truth() < sum(counts) <= first.truth()


def test_a_group_with_pairs_gets_its_turn_among_scattered_singles(boot):
    guest = boot("bf3")
    scattered = [guest.perf.open(spec) for spec in singles(16)]
    for event in scattered[1::2]:
        event.close()
    leader, *_ = guest.perf.group(*singles(16)[:8:2], *pairs(6))
    guest.sleep(0.5)
    assert leader.read().running > 0
    assert all(leader.read().values)


def test_a_failed_group_leaks_no_counter_and_counts_nothing(boot):
    guest = boot("bf3")
    hog = guest.perf.open("bf_pmc_llt_0/event=0xaa/", pinned=1)
    group = guest.perf.group(*singles(16))
    guest.sleep(0.1)
    assert group[0].read().values == [0] * 16
    for event in hog, *group:
        event.close()
    guest.model.pause()
    watches = fill(guest, guest.board.block("llt0"))
    guest.model.run(1)
    assert_exact(*watches)


@pytest.mark.parametrize("board, events", [
    ("bf1", [("tile0", "req_buf_empty"), ("l3cache0half0", "hits_bank0")]),
    ("bf2", [("tile0", "req_buf_empty"), ("l3cachehalf0", "hits_bank0"),
             ("l3cachehalf0", "hits_bank1"), ("pcie1", "in_p_byte_cnt")]),
    ("bf3", [("llt0", "clock=1"), ("llt7", "clock_cycles"), ("mss1", DRAM)])])
def test_hotplug_loses_nothing(boot, board, events):
    guest = boot(board)
    guest.model.pause()
    watches = [Watch(guest, *event) for event in events]
    guest.model.resume()
    for cpu in 0, 1, 0:
        guest.set_online(cpu, False)
        assert owner(guest) == 1 - cpu
        assert timers(guest, "bf_pmc_poll") == [1 - cpu]
        guest.sleep(10)
        guest.set_online(cpu, True)
    guest.model.pause()
    assert_exact(*watches)


def test_a_pinned_event_that_came_last_loses_nothing_in_a_crowded_move(boot):
    guest = boot("bf3")
    for spec in singles(20):
        guest.perf.open(spec)
    guest.model.pause()
    watch = Watch(guest, "llt0", "clock=1", pinned=1)
    guest.model.resume()
    guest.set_online(0, False)
    guest.model.pause()
    assert_exact(watch)


def test_unloading_leaves_no_rotation_timer_behind(boot):
    guest = boot("bf2")
    before = len(timers(guest, "perf_mux_hrtimer_handler"))
    guest.write(f"{DEVICES}/bf_pmc_triogen_0/perf_event_mux_interval_ms", "2000000000")
    assert len(timers(guest, "perf_mux_hrtimer_handler")) > before
    guest.unload()
    assert len(timers(guest, "perf_mux_hrtimer_handler")) == before
