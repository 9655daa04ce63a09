# SPDX-License-Identifier: GPL-2.0-only
"""The bfperf files beside perf, and beside each other."""

import random

import pytest

from bfperf import Files, codes, happen

FAMILIES = pytest.mark.parametrize("board, block", [
    ("bf3", "llt0"), ("bf2", "tile0"), ("bf2", "l3cachehalf0")], ids=["crspace", "perfmon", "l3"])


def specs(guest, block, events):
    return [f"{guest.board.block(block).pmu}/event={event}/" for event in events]


def start(files, block):
    if not block.startswith("tile"):
        files.set(block, enable=1)


def room_for(guest, block, events):
    """Whether perf can count all these events at once, and exactly."""
    group = guest.perf.group(*specs(guest, block, events))
    truth = happen(guest, block, events)
    reading = group[0].read()
    for event in group[::-1]:
        event.close()
    assert reading.values == (truth if reading.running else [0] * len(events))
    return bool(reading.running)


@FAMILIES
def test_no_write_changes_a_perf_count(boot, board, block):
    guest = boot(board, switches={"select_spike": 1000, "enable_zeroes": 1})
    files, rng = Files(guest), random.Random(1)
    events = codes(guest, block)[:4]
    watched = events[:2]
    opened = [guest.perf.open(spec) for spec in specs(guest, block, watched)]
    before = [guest.model.truth(block, event) for event in watched]

    choices = {"event0": events, "event1": events, "event2": [0, *events]}
    if block != "l3cachehalf0":
        choices |= {"counter0": [0], "counter1": [0]}
    if block != "tile0":
        choices |= {"enable": [0, 1, 1]}
    if board == "bf3":
        choices |= {"count_clock": range(8), "use_odd_counter": range(4)}
    for _ in range(60):
        name = rng.choice(list(choices))
        files.set(block, **{name: rng.choice(choices[name])})
        guest.model.run(0.05)

    for event, code, baseline in zip(opened, watched, before):
        reading = event.read()
        assert reading.value == guest.model.truth(block, code) - baseline
        assert reading.running == reading.enabled
    assert guest.perf.attribute(guest.board.block(block).pmu, "interference") == "0"


@FAMILIES
def test_perf_changes_no_slot(boot, board, block):
    guest = boot(board, switches={"select_spike": 1000, "enable_zeroes": 1})
    files = Files(guest)
    events = codes(guest, block)[:guest.board.block(block).counters + 2]
    files.select(block, events[:2])
    start(files, block)
    before = [guest.model.truth(block, event) for event in events[:2]]
    settings = [line for line in files.state(block).splitlines() if "counter" not in line]

    # The slots' own events, and more others than fit.
    opened = [guest.perf.open(spec) for spec in specs(guest, block, events)]
    for step in "reset", "disable", "enable", "close":
        guest.model.run(0.03)
        for event in opened:
            getattr(event, step)()
    guest.model.run(1)

    # An L3 block must stand still while it is reprogrammed, here at each turn of the multiplexing.
    blind = 0.001 if block == "l3cachehalf0" else 0
    for count, event, baseline in zip(files.counts(block, 0, 1), events, before):
        missed = guest.model.truth(block, event) - baseline - count
        assert 0 <= missed <= blind * guest.model.rate(block, event)
    assert set(settings) <= set(files.state(block).splitlines())


def test_clearing_a_pcie_count_changes_no_perf_count(boot):
    guest = boot("bf2")
    files = Files(guest)
    event = guest.perf.open("bf_pmc_pcie_0/in_p_byte_cnt/")
    [first] = happen(guest, "pcie0", ["in_p_byte_cnt"])
    files.set("pcie0", IN_P_BYTE_CNT=0)
    [second] = happen(guest, "pcie0", ["in_p_byte_cnt"], 2)
    assert event.count() == first + second
    event.reset()
    assert files.read("pcie0/IN_P_BYTE_CNT") == f"{second:#x}\n"


def test_a_pcie_count_starts_over_if_firmware_clears_it(boot):
    guest = boot("bf2")
    files = Files(guest)
    happen(guest, "pcie0", ["in_p_byte_cnt"], 2)
    files.set("pcie0", IN_P_BYTE_CNT=0)
    guest.model.clear("pcie0")
    [since] = happen(guest, "pcie0", ["in_p_byte_cnt"])
    assert files.read("pcie0/IN_P_BYTE_CNT") == f"{since:#x}\n"


def test_sixteen_slots_on_five_events_take_five_counters(boot):
    guest = boot("bf3")
    files = Files(guest)
    events = codes(guest, "llt0")
    files.select("llt0", [0] * 16)
    files.select("llt0", events[:4])
    files.set("llt0", enable=1)
    assert room_for(guest, "llt0", events[4:15])
    assert not room_for(guest, "llt0", events[4:16])
    assert room_for(guest, "llt0", [0, *events[:15]])
    assert files.counts("llt0", *range(16)) == [3 * guest.model.rate("llt0", event) % 2**32
                                                for event in events[:4] + [0] * 12]


def pin_group(guest, block, events):
    leader = guest.perf.open(*specs(guest, block, events[:1]), read_group=True, pinned=1)
    return [leader, *(guest.perf.open(spec, group=leader)
                      for spec in specs(guest, block, events[1:]))]


def holders(guest, block):
    return [guest.perf.attribute(guest.board.block(block).pmu, f"held_by_{whom}")
            for whom in ("slots", "pinned")]


@FAMILIES
@pytest.mark.parametrize("sampling_on", [None, 1], ids=["counting", "sampling-elsewhere"])
def test_slots_take_counters_from_perf(boot, board, block, sampling_on):
    guest = boot(board)
    files = Files(guest)
    n = guest.board.block(block).counters
    events = codes(guest, block)
    theirs, ours = events[:n], events[n:2 * n]
    options = {"cpu": sampling_on, "sample_period": 1 << 40} if sampling_on else {}
    opened = [guest.perf.open(spec, **options) for spec in specs(guest, block, theirs)]
    first = happen(guest, block, theirs)

    files.select(block, ours)
    start(files, block)
    assert holders(guest, block) == [f"0-{n - 1}", ""]
    taken = [event.read() for event in opened]
    assert happen(guest, block, ours) == files.counts(block, *range(n))
    for event, then, count in zip(opened, taken, first):
        now = event.read()
        assert (now.value, now.running) == (count, then.running)
        assert now.enabled > then.enabled


def test_a_script_needs_no_capability_to_take_counters(boot):
    guest = boot("bf2")
    files = Files(guest)
    *theirs, ours = codes(guest, "tile0")[:5]
    guest.perf.group(*specs(guest, "tile0", theirs))
    guest.sh(f"with-caps 0 sh -c 'echo {ours} >{files.root}/tile0/event0'")
    assert happen(guest, "tile0", [ours]) == files.counts("tile0", 0)


def test_events_that_lose_counters_to_slots_take_turns_and_scale(boot):
    guest = boot("bf2")
    files = Files(guest)
    events = codes(guest, "tile0")
    guest.model.resume()
    opened = [guest.perf.open(spec) for spec in specs(guest, "tile0", events[:4])]
    guest.sleep(0.2)
    files.select("tile0", events[4:7])
    guest.sleep(0.8)
    for event, code in zip(opened, events):
        value, enabled, running = event.read()
        assert running / enabled == pytest.approx(0.4, abs=0.05)
        assert value[0] / running * 1e9 == pytest.approx(guest.model.rate("tile0", code), rel=0.01)


@pytest.mark.parametrize("board, block, free, settings, too_much, slot", [
    ("bf3", "llt0", 2, {"event0": 84, "event1": 84, "enable": 1}, {"event1": 85}, 1),
    ("bf3", "llt0", 2, {"event0": 84, "event1": 84, "enable": 1}, {"count_clock": 512}, 9),
    ("bf3", "llt0", 1, {"event1": 85, "use_odd_counter": 1, "enable": 1},
     {"use_odd_counter": 0}, 1),
    ("bf2", "tile0", 1, {"event0": 0x72, "event1": 0x72}, {"event1": 0x5d}, 1),
    ("bf2", "gic0", 1, {"event0": 10}, {"counter1": 0}, 1),
], ids=["crspace", "clock", "unchaining", "perfmon", "clearing"])
def test_a_slot_that_pinned_events_keep_out_gives_an_error(boot, board, block, free, settings,
                                                           too_much, slot):
    guest = boot(board)
    files = Files(guest)
    taken = codes(guest, block)[:guest.board.block(block).counters - free]
    leader, *_ = group = pin_group(guest, block, taken)
    files.set(block, **settings)
    first = happen(guest, block, taken)
    [count] = files.counts(block, 0)
    assert guest.read(f"/proc/{holders(guest, block)[1]}/comm") == "bfsim-agent\n"

    [(name, value)] = too_much.items()
    assert files.write(f"{block}/{name}", str(value)) == "EBUSY"
    second = happen(guest, block, taken)
    assert leader.read().values == [a + b for a, b in zip(first, second)]
    assert files.read(f"{block}/counter{slot}") == "EBUSY"
    if "use_odd_counter" not in settings:
        assert count and files.counts(block, 0) == [2 * count]

    # What a script does next must not bring the old event back.
    assert files.write(f"{block}/counter{slot}", "0") == "EBUSY"
    assert files.read(f"{block}/counter{slot}") == "EBUSY"
    for event in group[::-1]:
        event.close()
    files.set(block, **{f"counter{slot}": 0})
    wanted = {"count_clock": "clock", "use_odd_counter": 85}.get(name, value)
    assert happen(guest, block, [wanted]) == files.counts(block, slot)


def test_writing_the_event_again_mends_a_refused_slot(boot):
    guest = boot("bf3")
    files = Files(guest)
    group = pin_group(guest, "llt0", codes(guest, "llt0")[:15])
    files.set("llt0", enable=1)
    assert files.write("llt0/event0", "84") == "EBUSY"
    group[-1].close()
    assert files.read("llt0/counter0") == "EBUSY"
    files.set("llt0", event0=84)
    assert happen(guest, "llt0", [84]) == files.counts("llt0", 0)


@pytest.mark.parametrize("board, block", [("bf3", "llt0"), ("bf2", "l3cachehalf0")])
def test_enable_gets_all_its_counters_or_none(boot, board, block):
    guest = boot(board)
    files = Files(guest)
    n = guest.board.block(block).counters
    events = codes(guest, block)[:n + 1]
    files.select(block, events[:n])
    files.set(block, enable=1)
    guest.model.run(1)
    files.set(block, enable=0)

    with guest.perf.open(*specs(guest, block, events[n:]), pinned=1):
        assert files.write(f"{block}/enable", "1") == "EBUSY"
        assert room_for(guest, block, events[1:])
        files.set(block, enable=0)
        assert {files.read(f"{block}/counter{slot}") for slot in range(n)} == {"EBUSY"}
    files.set(block, enable=1)
    assert happen(guest, block, events[:n]) == files.counts(block, *range(n))


@FAMILIES
def test_a_slot_stops_while_the_firmware_refuses_reads(boot, board, block):
    guest = boot(board)
    guest.expect("firmware refused an access")
    files = Files(guest)
    n = guest.board.block(block).counters
    events = codes(guest, block)
    files.select(block, events[:n])
    start(files, block)
    guest.model.run(0.1)
    with guest.model.refusing(block):
        if block == "tile0":
            files.select(block, ["DISABLE"] * n)
        else:
            files.set(block, enable=0)
        assert holders(guest, block) == ["", ""]
    # DISABLE also clears. A count that only stops lacks its last part.
    assert files.read(f"{block}/counter0") == ("0x0\n" if block == "tile0" else "EIO")
    assert room_for(guest, block, events[n:2 * n])


def test_a_full_block_lets_a_slot_change_its_own_counter(boot):
    guest = boot("bf2")
    files = Files(guest)
    events = codes(guest, "tile0")[:5]
    files.select("tile0", events[:4])
    files.set("tile0", event0=events[4])
    assert happen(guest, "tile0", [events[4], *events[1:4]]) == files.counts("tile0", 0, 1, 2, 3)


@pytest.mark.parametrize("board, block, release", [
    ("bf3", "llt0", {"enable": 0}),
    ("bf2", "l3cachehalf0", {"enable": 0}),
    ("bf2", "tile0", {"event0": "DISABLE", "event1": 0, "event2": "0x0", "event3": "DISABLE"}),
    ("bf2", "smmu0", {f"event{slot}": "DISABLE" for slot in range(4)}),
], ids=["crspace", "l3", "perfmon", "perfmon-with-event-0"])
def test_counters_given_back_go_to_a_waiting_event(boot, board, block, release):
    guest = boot(board)
    files = Files(guest)
    n = guest.board.block(block).counters
    events = codes(guest, block)
    files.select(block, events[:n])
    if "enable" in release:
        files.set(block, enable=1)
    leader, *_ = group = guest.perf.group(*specs(guest, block, events[n:2 * n]))
    guest.sleep(0.05)
    assert leader.read().running == 0

    files.set(block, **release)
    # The core tries a waiting group again at its next rotation.
    pmu = guest.board.block(block).pmu
    guest.sleep(2e-3 * int(guest.perf.attribute(pmu, "perf_event_mux_interval_ms")))
    assert happen(guest, block, events[n:2 * n]) == leader.read().values

    for event in group[::-1]:
        event.close()
    guest.sleep(1)
    accesses = guest.model.accesses()
    guest.sleep(1)
    assert guest.model.accesses() == accesses


WRITER = """
( for round in $(seq {rounds}); do
    echo {event} >event{slot}; echo 0 >counter{slot}; echo $((round % 2)) >enable
    echo $round >count_clock; echo $((round % 4)) >use_odd_counter; read -r _ <counter{slot}
    echo {last} >event{slot}
  done ) &
jobs="$jobs $!"
"""


@pytest.mark.once
@pytest.mark.checked
def test_unordered_writes_are_safe(boot):
    guest = boot("bf3", icount=False)
    files = Files(guest)
    # Too slow to wrap, however long the host holds the guest up.
    events = [code for code in codes(guest, "llt0") if guest.model.rate("llt0", code) < 2e6][:8]
    event = guest.perf.open(*specs(guest, "llt0", events[:1]))
    before = guest.model.truth("llt0", events[0])

    def writers(rounds):
        return f"cd {files.root}/llt0\n" + "".join(
            WRITER.format(rounds=rounds, slot=slot, event=events[slot], last=events[4 + slot])
            for slot in range(4))

    guest.model.resume()
    script = guest.start("set -e\n" + writers(12) + "for job in $jobs; do wait $job; done")
    for _ in range(10):
        guest.perf.open(*specs(guest, "llt0", events[1:2])).close()
    assert guest.wait(script) == 0
    guest.model.pause()
    assert event.count() == guest.model.truth("llt0", events[0]) - before
    event.close()

    files.set("llt0", count_clock=0, use_odd_counter=0, enable=1)
    assert happen(guest, "llt0", events[4:]) == files.counts("llt0", 0, 1, 2, 3)
    files.set("llt0", enable=0)
    assert room_for(guest, "llt0", [code for code in codes(guest, "llt0")
                                    if guest.model.rate("llt0", code) < 2e6][-16:])

    # The driver goes away under the writers.
    guest.run(writers(12) + "rmmod bluefield_pmu; wait")
    assert guest.pmus() == []
    assert not guest.model.counter("llt0", 0).running


@pytest.mark.slow
def test_busy_writers_do_not_put_off_the_poll(boot):
    """A sleep longer than the poll's period must see a poll, however slow the host is."""
    guest = boot("bf3", icount=False, cpus=3)
    files = Files(guest)
    guest.perf.open("bf_pmc_mss_0/event=1/")
    for cpu in 1, 2:
        files.set(f"llt{cpu}", enable=1)
        guest.start(f"cd {files.root}/llt{cpu}; "
                    f"taskset -c {cpu} sh -c 'while :; do echo 0 >counter0; done'")

    polled = 0
    for _ in range(24):
        before = guest.model.accesses("mss0").reads
        guest.sleep(0.3)
        polled += guest.model.accesses("mss0").reads > before
    assert polled >= 20
