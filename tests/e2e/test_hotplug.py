# SPDX-License-Identifier: GPL-2.0-only
"""What CPU hotplug and a new owner do to open events, their times, and recordings."""

import errno
import re
from dataclasses import replace

import pytest

from emulator import boards
from emulator.perf import DEVICES
from emulator.session import DRIVER
from recording import recorded, recording, total, without_symbols
from watching import DRAM, Watch, assert_exact, owner, perf_stat, timers

# Each start of perf reads the events of every PMU, which takes seconds on the whole chip.
BOARD = replace(boards.BF3, name="few-blocks", blocks=tuple(
    map(boards.BF3.block, ["llt0", "llt3", "mss0", "mss1", "clock_measure"])))
MODULES = [DRIVER, f"{DRIVER}_rdma", "fake_rdma models=mlx5"]
MSS = f"bf_pmc_mss_0/{DRAM}/"
SPECS = [MSS, "bf_pmc_idle_0/idle_entries/", "bf_pmc_rdma_0/out_of_buffer/"]
CPU0 = "/sys/devices/system/cpu/cpu0/online"
TICK = "bf_pmc_sample_tick"
SAMPLE_PERIOD = 1 << 8


def boot_with_extras(boot, *more):
    """A kernel without tracepoints has no idle module."""
    guest = boot(BOARD, load=[*MODULES, *more])
    if guest.kernel.has("TRACEPOINTS"):
        guest.load(f"{DRIVER}_idle")
    return guest


def specs_of(guest):
    return [spec for spec in SPECS if "idle" not in spec or guest.kernel.has("TRACEPOINTS")]


def cpus(guest, spec):
    pmu = spec.split("/")[0]
    return [int(guest.perf.attribute(pmu, name)) for name in ("cpumask", "owner_cpu")]


def stopped(guest):
    return [int(guest.perf.attribute("bf_pmc_mss_0", name))
            for name in ("stopped_samplers", "chip_incidents")]


def test_counts_stay_exact_and_are_not_scaled(boot):
    guest = boot_with_extras(boot)
    guest.expect("count another CPU")
    guest.model.pause()
    leaders = [None, guest.perf.open(MSS), guest.perf.open("cpu-clock")]
    watches = [Watch(guest, "mss0", "event=2", group=leader) for leader in leaders]
    # A group is scaled by its leader's times. The core can add to a member's enabled time.
    events = [watches[0].event, *leaders[1:], *map(guest.perf.open, specs_of(guest)[1:])]
    guest.model.resume()
    guest.set_online(0, False)
    guest.model.pause()
    assert_exact(*watches)
    before = [event.read() for event in events]
    guest.sleep(0.1)
    for event, then in zip(events, before):
        now = event.read()
        assert now.running == now.enabled >= then.enabled + 0.1e9
    # The software leader.
    assert stopped(guest) == [1, 1]


def test_multiplexed_events_read_steady(boot):
    guest = boot(BOARD)
    codes = [code for code in range(1, 60) if guest.model.rate("mss0", code) > 1e6][:20]
    events = [guest.perf.open(f"bf_pmc_mss_0/event={code}/") for code in codes]
    guest.sleep(0.5)
    before = [event.read() for event in events]
    for cpu in 0, 1, 0:
        guest.set_online(cpu, False)
        guest.set_online(cpu, True)
    guest.sleep(0.2)
    assert len(events) == 20
    for code, event, then in zip(codes, events, before):
        now = event.read()
        assert (now.value - then.value) / (now.running - then.running) * 1e9 == pytest.approx(
            guest.model.rate("mss0", code), rel=0.01)


@pytest.mark.parametrize("access_ns", [2000, 10000])
def test_multiplexed_events_go_on_after_replugs_with_slow_firmware(boot, access_ns):
    guest = boot("bf2")
    guest.model.switch(access_ns=access_ns)
    guest.write(f"{DEVICES}/bf_pmc_l3cache_0/cpumask", "1")
    events = [guest.perf.open(f"bf_pmc_l3cache_{half}/event={code}/")
              for half in (0, 1) for code in range(2, 9)]
    guest.sh("""cd /sys/devices/system/cpu
        for cpu in 1 0 1 0 1 0; do
            sleep 0.33; echo 0 >cpu$cpu/online; echo 1 >cpu$cpu/online
        done""")
    before = [event.read().running for event in events]
    guest.sleep(1)
    assert all(event.read().running > then for event, then in zip(events, before))


@pytest.mark.parametrize("closed", ["before", "after"])
def test_a_cpu_that_multiplexed_before_a_replug_can_multiplex_at_once(boot, closed):
    """The core's rotation timer must not have gone to another CPU."""
    guest = boot(BOARD)
    interval = f"{DEVICES}/bf_pmc_mss_0/perf_event_mux_interval_ms"
    guest.write(f"{DEVICES}/bf_pmc_mss_0/cpumask", "1")
    guest.write(interval, "500")
    specs = [f"bf_pmc_mss_0/event={code}/" for code in range(1, 19)]
    for spec in specs:
        guest.perf.open(spec)
    if closed == "before":
        guest.perf.close_all()
    guest.set_online(1, False)
    guest.set_online(1, True)
    guest.perf.close_all()

    events = [guest.perf.open(spec) for spec in specs]
    guest.sleep(1)
    before = [event.read().running for event in events]
    guest.sleep(2)
    assert cpus(guest, MSS) == [1, 1]
    assert all(event.read().running > then for event, then in zip(events, before))


def test_what_was_disabled_stays_so(boot):
    guest = boot_with_extras(boot)
    off, on = [], []
    for spec in specs_of(guest):
        leader, member, software = guest.perf.group(spec, spec, "cpu-clock")
        clock, follower = guest.perf.group("cpu-clock", spec)
        once = guest.perf.open(spec)
        for event in member, software, clock, once:
            event.disable()
        off += [member, software, clock, follower, once, guest.perf.open(spec, disabled=1)]
        on += [leader]
    ours = [event for index, event in enumerate(off) if index % 6 in (3, 4, 5)]
    counts = [event.count() for event in ours]
    guest.set_online(0, False)
    # The core has had them enabled for a moment, which shows in their times alone.
    assert [event.count() for event in ours] == counts
    before, running = [event.read() for event in off], [event.read().running for event in on]
    guest.sleep(0.1)
    assert [event.read() for event in off] == before
    assert all(event.read().running > then for event, then in zip(on, running))

    for event in off:
        event.enable()
    guest.sleep(0.1)
    assert all(event.read().running > then.running for event, then in zip(off, before))


def test_disabled_events_take_no_counter_from_exact_ones(boot):
    guest = boot(BOARD)
    guest.model.pause()
    watches = [Watch(guest, "mss0", f"event={code}") for code in range(1, 17)]
    off = [guest.perf.open(f"bf_pmc_mss_0/event={code}/", disabled=1, pinned=code % 2)
           for code in range(17, 21)]
    guest.model.resume()
    guest.set_online(0, False)
    guest.model.pause()
    assert_exact(*watches)
    assert [event.count() for event in off] == [0] * 4


def test_a_pinned_event_that_failed_still_says_so(boot):
    guest = boot(BOARD)
    *_, last = [guest.perf.open(f"bf_pmc_mss_0/event={code}/", pinned=1) for code in range(17)]
    guest.set_online(0, False)
    with pytest.raises(EOFError):
        last.read()


@pytest.mark.parametrize("spec", SPECS)
def test_a_pmu_follows_a_new_owner_once_it_has_no_events(boot, spec):
    guest = boot_with_extras(boot)
    first = guest.perf.open(spec)
    guest.write(f"{DEVICES}/{spec.split('/')[0]}/cpumask", "1")
    second = guest.perf.open(spec, cpu=1)
    assert guest.perf.attribute(spec.split("/")[0], "open_events") == "2"
    first.close()
    assert cpus(guest, spec) == [0, 1]
    # The core lets an event join a group only on the group's own CPU.
    guest.perf.open("cpu-clock", cpu=0, group=second).close()
    second.close()
    assert cpus(guest, spec) == [1, 1]
    guest.perf.open("cpu-clock", cpu=1, group=guest.perf.open(spec, cpu=0))


def test_a_software_leader_goes_on_counting_its_own_cpu_under_a_new_owner(boot):
    guest = boot(BOARD)
    alone, leader = guest.perf.open("context-switches"), guest.perf.open("context-switches")
    guest.perf.open(MSS, group=leader)
    guest.write(f"{DEVICES}/bf_pmc_mss_0/cpumask", "1")
    guest.sh("taskset -c 1 sh -c 'for i in $(seq 200); do sleep 0.001; done'")
    assert leader.count() == pytest.approx(alone.count(), abs=50)


def sample_cpus(guest):
    text = guest.sh(without_symbols("perf report -i /tmp/perf.data --stdio --no-group "
                                    "-s cpu -F period,cpu"))
    return set(map(int, re.findall(r"^ *\d+ +(\d+) *$", text, re.M)))


def test_a_recording_stays_whole_under_a_new_owner(boot):
    guest = boot(BOARD)
    guest.model.pause()
    watch = Watch(guest, "mss0", DRAM)
    guest.sh(recording(guest, f"-a --sample-cpu -F 500 -e {MSS}", "sh -c 'bfsim run 0.1; "
                       f"echo 1 >{DEVICES}/bf_pmc_mss_0/cpumask; bfsim run 1.2; sleep 0.05'"))
    assert total(recorded(guest)[MSS]) == watch.truth()
    assert (sample_cpus(guest), owner(guest), stopped(guest)) == ({0}, 1, [0, 0])
    assert_exact(watch)


@pytest.mark.parametrize("cpu", [0, 1], ids=["owner", "other"])
def test_samplers_stop_with_their_cpu_and_the_counts_go_on(boot, cpu):
    guest = boot(BOARD)
    guest.expect("stop sampling")
    guest.model.pause()
    # Slow ones, as the kernel's list of timers can miss one that fires while it is printed.
    watch = Watch(guest, "mss0", DRAM, cpu=cpu, sample_freq=1, sample_type=SAMPLE_PERIOD)
    clock = guest.perf.open("cpu-clock", cpu=cpu, sample_period=10**10)
    member = guest.perf.open(MSS, cpu=cpu, group=clock)
    assert timers(guest, TICK) == timers(guest, "perf_swevent_hrtimer") == [cpu]
    guest.model.run(1)
    guest.set_online(cpu, False)
    guest.model.run(1)
    assert timers(guest, TICK) == timers(guest, "perf_swevent_hrtimer") == []
    assert stopped(guest) == [2, 2]
    assert_exact(watch)

    # They do not come back with their CPU, and the leader stays off its ring even if enabled.
    guest.set_online(cpu, True)
    clock.enable()
    assert timers(guest, TICK) == timers(guest, "perf_swevent_hrtimer") == []
    member.close()


@pytest.mark.checked
@pytest.mark.parametrize("spec", SPECS)
def test_no_event_joins_a_leader_that_went_with_its_cpu(boot, spec):
    guest = boot_with_extras(boot)
    leader = guest.perf.open("cpu-clock", cpu=1)
    guest.set_online(1, False)
    guest.set_online(1, True)
    with pytest.raises(OSError) as refusal:
        guest.perf.open(spec, cpu=1, group=leader)
    assert refusal.value.errno == errno.ENODEV


def open_in_hotplug(guest, pmu):
    """Returns the job that opens events, and a script that takes CPU 0 offline under it."""
    folder = f"{DEVICES}/bf_pmc_{pmu}_0"
    guest.write("/tmp/running", "")
    job = guest.start(f"taskset -c 1 open-in-move {folder}/cpumask $(cat {folder}/type) 1 "
                      ">/tmp/running")
    return job, f"until grep -qs ready /tmp/running; do sleep 0.01; done; echo 0 >{CPU0}"


def assert_all_count(guest):
    _, *running = guest.read("/tmp/running").split()
    assert [int(ns) >= 0.1e9 for ns in running] == [True] * 16


@pytest.mark.checked
@pytest.mark.parametrize("pmu", ["mss", "idle", "rdma"])
def test_events_that_are_opened_and_enabled_as_their_cpu_goes_offline_count(boot, pmu):
    guest = boot_with_extras(boot)
    opener, unplug = open_in_hotplug(guest, pmu)
    guest.sh(unplug)
    assert guest.wait(opener) == 0
    assert_all_count(guest)


@pytest.mark.checked
@pytest.mark.parametrize("pmu, module, removed", [
    ("mss", f"{DRIVER}_idle", "idle"), ("rdma", f"{DRIVER}_idle", "idle"), ("idle", DRIVER, "mss")])
def test_opens_during_hotplug_let_another_pmu_go(boot, pmu, module, removed):
    """Older kernels remove a PMU under a lock that hotplug needs, so all three would hang."""
    guest = boot_with_extras(boot, "hotplug_hold")
    holding = "/sys/module/hotplug_hold/parameters/holding"
    opener, unplug = open_in_hotplug(guest, pmu)
    unplugger = guest.start(unplug)
    # On older kernels the timers of CPU 0 stand still while it is held.
    guest.sh(f"taskset -c 1 sh -c 'until grep -q Y {holding}; do sleep 0.1; done'")
    remover = guest.start(f"rmmod {module}")
    guest.sh(f"timeout 20 sh -c 'while test -e {DEVICES}/bf_pmc_{removed}_0; do sleep 0.1; done'")

    guest.write(holding, "N")
    assert [guest.wait(pid) for pid in (unplugger, remover, opener)] == [0, 0, 0]
    assert_all_count(guest)


def test_an_open_that_waits_for_a_query_outlasts_the_owner(boot):
    guest = boot_with_extras(boot)
    guest.write("/sys/kernel/debug/fake_rdma/mlx5/delay_ms", "2000")
    # The open waits for a quarter of a second.
    guest.sh(f"(sleep 0.05; echo 0 >{CPU0}) >/dev/null 2>&1 &")
    assert guest.read(CPU0) == "1\n"
    event = guest.perf.open(SPECS[2])
    assert guest.read(CPU0) == "0\n"
    before = event.read().running
    guest.sleep(0.1)
    assert event.read().running - before >= 0.1e9


def test_new_events_join_the_open_ones_under_a_new_owner(boot):
    guest = boot(BOARD)
    guest.model.pause()
    for code in range(1, 17):
        guest.perf.open(f"bf_pmc_mss_0/event={code}/", sample_period=(code == 1) << 40)
    guest.write(f"{DEVICES}/bf_pmc_mss_0/cpumask", "1")
    # It could not displace the events of another CPU.
    pinned = Watch(guest, "mss0", "event=17", pinned=1)
    guest.model.run(1)
    assert_exact(pinned)


@pytest.mark.parametrize("events", [MSS, f"'{{cpu-clock,{MSS}}}:S'"], ids=["alone", "led"])
def test_perf_records_on_any_cpu(boot, events):
    guest = boot(BOARD)
    guest.model.pause()
    before = guest.model.truth("mss0", DRAM)
    guest.sh(recording(guest, f"-C 1 --sample-cpu -F 200 -e {events}",
                       "taskset -c 1 sh -c 'bfsim run 0.1; sleep 0.05'"))
    assert total(recorded(guest)[MSS]) == guest.model.truth("mss0", DRAM) - before
    assert (sample_cpus(guest), owner(guest)) == ({1}, 0)


def test_perf_counts_on_any_cpu(boot):
    guest = boot(BOARD)
    guest.model.pause()
    [(_, count, share)] = perf_stat(guest, [MSS], "bfsim run 1", options="-C 1")
    assert (count, share) == (guest.model.rate("mss0", DRAM), 100)


def test_an_event_is_not_counted_while_another_cpus_events_fill_its_block(boot):
    guest = boot("bf2")
    code, *others = list(guest.board.events(guest.board.block("tile0")).values())[1:6]
    samplers = [guest.perf.open(f"bf_pmc_tile_0/event={other}/", cpu=1, sample_period=1 << 40)
                for other in others]
    event = guest.perf.open(f"bf_pmc_tile_0/event={code}/")
    assert [row[1] for row in perf_stat(guest, [f"bf_pmc_tile_0/event={code}/"], "sleep 1")] == [
        None]
    assert event.read().running == 0

    samplers[0].close()
    guest.sleep(1)
    value, _, running = event.read()
    assert value[0] / running * 1e9 == pytest.approx(guest.model.rate("tile0", code), rel=0.01)


def test_a_pinned_event_that_is_enabled_late_displaces_only_the_youngest(boot):
    guest = boot(BOARD)
    guest.model.pause()
    late = Watch(guest, "mss0", "event=17", pinned=1, disabled=1)
    *older, youngest = [Watch(guest, "mss0", f"event={code}", pinned=1) for code in range(1, 17)]
    late.event.enable()
    guest.model.run(1)
    assert_exact(late, *older)
    with pytest.raises(EOFError):
        youngest.event.read()
