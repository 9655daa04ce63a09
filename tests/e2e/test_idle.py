# SPDX-License-Identifier: GPL-2.0-only
"""bf_pmc_idle_0, against the tick code's and cpuidle's own accounting."""

import errno
import fcntl
import re

import pytest

from emulator.perf import DEVICES
from recording import record, total
from watching import assert_unloading_waits, pin

MODULE, PMU = "bluefield_pmu_idle", "bf_pmc_idle_0"
WITNESS = "/sys/kernel/debug/idle_witness"
RUNNING, OFFLINE = 0, 255
WFI = 1  # without a cpuidle driver
FAKE_STATES = ["doze", "nap", "sleep"]
FCNTL = 25
READS = 100


@pytest.fixture
def guest(boot):
    guest = boot(load=[MODULE, "idle_witness"])
    pin(guest, 0)
    return guest


def event(guest, terms, **options):
    return guest.perf.open(f"{PMU}/{terms}/", **options)


def snapshot(guest, core):
    return event(guest, f"event=2,core={core},bycore=1")


def settles_at(guest, read, wanted):
    """Whether read() soon gives the value. Even an idle core has its chores."""
    for _ in range(50):
        if read() == wanted:
            return True
        guest.sleep(0.05)
    return False


def refusal(guest, terms, **options):
    with pytest.raises(OSError) as caught:
        event(guest, terms, **options)
    return caught.value.errno


def kernel_idle(guest, core):
    return int(guest.read(f"{WITNESS}/cpu{core}")) * 1000


def idle_goes_by_ticks(guest):
    """Whether the kernel's own figure can be a tick out for each sleep, so that few must do."""
    return "kcpustat_field_idle" in (guest.kernel.kdir / "Module.symvers").read_text()


def traced(guest):
    return guest.read(f"{WITNESS}/traced") == "1\n"


def cpuidle(state, name):
    return f"/sys/devices/system/cpu/cpu1/cpuidle/state{state}/{name}"


def allow_only(guest, state):
    for other in range(len(FAKE_STATES)):
        guest.write(cpuidle(other, "disable"), str(int(other != state)))
    guest.sh("taskset -c 1 true")


def interrupts_from_reading(guest, events):
    """How many interrupts core 1 takes while core 0 reads each event READS times."""
    for each in events:
        guest.syscall(FCNTL, each.fd, fcntl.F_SETFD, 0)
    fds = " ".join(str(each.fd) for each in events)
    tables = guest.sh(f"idle-reads {READS} {fds}").split("CPU1")[1:]
    before, after = (sum(map(int, re.findall(r"^ *\w+: +\d+ +(\d+)", table, re.M)))
                     for table in tables)
    return after - before


def test_files(guest):
    listing = guest.sh(f"cd {DEVICES}/{PMU}; grep . cpumask states events/* format/*", uid=65534)
    assert listing.split() == [
        "cpumask:0", "states:poll", "states:wfi",
        "events/idle_entries:event=0x1",
        "events/idle_residency:event=0x0", "events/idle_residency.unit:ns",
        "events/idle_state:event=0x2,core=?,bycore=1", "events/idle_state.snapshot:1",
        "format/bycore:config:33", "format/bystate:config:32", "format/core:config:16-31",
        "format/event:config:0-7", "format/state:config:8-15"]


@pytest.mark.parametrize("percent", [0, 50, 100])
@pytest.mark.parametrize("driver", [False, True], ids=["wfi", "cpuidle"])
def test_residency_agrees_with_the_kernel(guest, driver, percent):
    if driver:
        guest.load("fake_cpuidle")
    period, window = 10, {0: 10000, 50: 200, 100: 100}[percent]
    if percent == 50 and idle_goes_by_ticks(guest):
        period = window = 1000
    kind = guest.perf.attribute(PMU, "type")
    elapsed, ours, kernels = map(
        int, guest.sh(f"idle-load {kind} {1 << 16} 1 {percent} {period} {window}").split())
    print(f"idle for {ours} ns of {elapsed}; the kernel says {kernels}")
    assert kernels / elapsed == pytest.approx(1 - percent / 100, abs=0.1)
    assert ours == pytest.approx(kernels, abs=elapsed / 100)


def test_each_state_agrees_with_cpuidle(guest):
    guest.load("fake_cpuidle")
    assert guest.perf.attribute(PMU, "states").split() == FAKE_STATES
    now = snapshot(guest, 1)
    for state in range(3):
        allow_only(guest, state)
        assert settles_at(guest, now.count, state + 1)

        def truth():
            # cpuidle counts a sleep when it ends.
            guest.sh("taskset -c 1 true")
            return [int(guest.read(cpuidle(state, name))) for name in ("time", "usage")]

        outer = truth()
        group = guest.perf.group(*(f"{PMU}/{name},core=1,state={n},bystate=1/" for n in range(3)
                                   for name in ("idle_residency", "idle_entries")))
        inner = truth()
        guest.sh("taskset -c 1 sh -c 'for i in 1 2 3 4 5; do usleep 1000000; done'")
        least = [after - before for before, after in zip(inner, truth())]
        values = group[0].read().values
        most = [after - before for before, after in zip(outer, truth())]

        residency, entries = values[2 * state:2 * state + 2]
        assert 4.9e9 < least[0] * 1000 * 0.99 <= residency <= most[0] * 1000 * 1.01
        assert 5 <= least[1] - 1 <= entries <= most[1] + 1
        assert sum(values) == residency + entries


def test_a_field_left_out_means_all(guest):
    guest.load("fake_cpuidle")
    for name in ("idle_residency", "idle_entries"):
        cores = [f"core={n},bycore=1" for n in range(2)]
        states = [f"state={n},bystate=1" for n in range(3)]
        group = guest.perf.group(*(f"{PMU}/{name},{terms}/" for terms in ["", *cores, *states]))
        for state in range(3):
            allow_only(guest, state)
            guest.sleep(3)
        total, *parts = group[0].read().values
        assert all(parts)
        assert sum(parts[:2]) == pytest.approx(total, rel=0.001, abs=1)
        assert sum(parts[2:]) == pytest.approx(total, rel=0.001, abs=1)


def test_a_sleep_counts_before_it_ends_and_only_while_enabled(guest):
    guest.sleep(1)
    residency = event(guest, "idle_residency,core=1")
    for _ in range(3):
        guest.sleep(0.3)
        reading = residency.read()
        assert reading.running == reading.enabled
        assert reading.value == pytest.approx(reading.enabled, rel=0.05)
        residency.disable()
        stopped = residency.count()
        guest.sleep(1)
        assert residency.count() == stopped
        residency.enable()


def test_state_now(guest):
    own, other = snapshot(guest, 0), snapshot(guest, 1)
    assert own.count() == RUNNING
    assert settles_at(guest, other.count, WFI + 1)

    spinner = guest.start("exec taskset -c 1 sh -c 'while :; do :; done'")
    assert settles_at(guest, other.count, RUNNING)
    assert {other.count() for _ in range(5)} == {RUNNING}
    guest.kill(spinner)
    guest.wait(spinner)
    assert settles_at(guest, other.count, WFI + 1)


@pytest.mark.parametrize("owner", [0, 1])
def test_reading_wakes_no_core(guest, owner):
    guest.write(f"{DEVICES}/{PMU}/cpumask", str(owner))
    ours = [event(guest, "idle_residency,core=1"), event(guest, "idle_entries"), snapshot(guest, 1),
            guest.perf.group(f"{PMU}/idle_residency/", f"{PMU}/idle_entries,core=1/")[0]]
    # Its own timers and the scheduler may wake the core meanwhile.
    taken = min(interrupts_from_reading(guest, ours) for _ in range(3))
    print(f"{taken} interrupts in {READS * len(ours)} reads")
    assert taken < READS / 10
    assert interrupts_from_reading(guest, [guest.perf.open("cpu-clock", cpu=1)]) >= READS


def test_the_idle_path_is_untouched_without_events(guest):
    assert not traced(guest)
    assert refusal(guest, "idle_entries,core=9") == errno.EINVAL
    assert not traced(guest)
    for _ in range(2):
        first, second = event(guest, "idle_entries"), event(guest, "idle_entries")
        first.close()
        guest.sleep(1)
        assert traced(guest) and second.count()
        assert guest.run(f"rmmod {MODULE}").status
        second.close()
        assert settles_at(guest, lambda: traced(guest), False)


@pytest.mark.parametrize("driver", [False, True], ids=["wfi", "cpuidle"])
def test_an_offline_core_stands_still(guest, driver):
    if driver:
        guest.load("fake_cpuidle")
    group = guest.perf.group(f"{PMU}/idle_residency,core=1/", f"{PMU}/idle_entries,core=1/")[0]
    guest.set_online(1, False)
    now = snapshot(guest, 1)
    before = group.read().values
    guest.sleep(1)
    assert (group.read().values, now.count()) == (before, OFFLINE)

    guest.set_online(1, True)
    assert settles_at(guest, lambda: now.count() in (RUNNING, OFFLINE), False)
    before = group.read()
    guest.sleep(5)
    after = group.read()
    assert after.value - before.value == pytest.approx(after.enabled - before.enabled, rel=0.02)
    assert after.values[1] > before.values[1]


def test_counting_goes_on_when_the_owner_goes(guest):
    guest.write(f"{DEVICES}/{PMU}/cpumask", "1")
    residency = event(guest, "idle_residency,core=0,bycore=1")
    # This core runs while it reads, so neither figure moves between the two.
    start = residency.count(), kernel_idle(guest, 0)
    for online in (False, True, False, True):
        guest.set_online(1, online)
        assert [guest.perf.attribute(PMU, name) for name in ("cpumask", "owner_cpu")] == [
            "0", str(int(online))]
        guest.sleep(2.5 if idle_goes_by_ticks(guest) else 0.25)
    assert residency.count() - start[0] == pytest.approx(kernel_idle(guest, 0) - start[1], rel=0.01)


def test_the_first_event_may_have_a_software_leader(guest):
    """The probe is then attached under other locks, which lockdep checks against hotplug."""
    leader = guest.perf.group("cpu-clock", f"{PMU}/idle_residency,core=1/")[0]
    guest.sleep(5)
    clock, residency = leader.read().values
    assert clock > 4.5e9 and residency == pytest.approx(clock, rel=0.02)
    guest.set_online(1, False)


def test_polling_is_state_0(boot):
    guest = boot(load=MODULE, cmdline="nohlt", icount=False, fresh=True)
    pin(guest, 0)
    guest.sleep(0.2)
    assert settles_at(guest, snapshot(guest, 1).count, 1)
    group = guest.perf.group(*(f"{PMU}/idle_residency,core=1,state={n},bystate=1/" for n in (0, 1)))
    guest.sleep(0.2)
    polling, wfi = group[0].read().values
    assert polling and not wfi


def test_refusals(guest):
    for terms in ("idle_residency,core=2", "idle_residency,core=65535", "idle_entries,state=2",
                  "idle_entries,state=255", "event=3", "event=2", "event=2,core=2",
                  "event=2,core=1,state=1", "event=2,core=1,bystate=1", "config1=1", "config2=1",
                  *(f"config={1 << bit}" for bit in range(34, 64))):
        assert refusal(guest, terms) == errno.EINVAL, terms
    assert refusal(guest, "idle_entries", pid=0, cpu=-1) == errno.EINVAL
    assert refusal(guest, "idle_entries", exclude_kernel=1) == errno.EINVAL
    assert refusal(guest, "idle_entries", sample_period=1) == errno.EOPNOTSUPP

    guest.load("fake_cpuidle")
    event(guest, "idle_entries,state=2")
    assert refusal(guest, "idle_entries,state=3") == errno.EINVAL


def test_perf_stat(guest):
    terms = ["idle_residency", "idle_residency,core=1,state=1", "idle_entries,core=0,bycore",
             "idle_state,core=1"]
    options = " ".join(f"-e {PMU}/{each}/" for each in terms)
    output = guest.sh(f"taskset -c 0 perf stat -x';' -I 1000 {options} sleep 3.5 2>&1")
    rows = [line.split(";") for line in output.splitlines()]
    both, one, entries, states = ([float(row[1]) for row in rows[n:12:4]] for n in range(4))
    assert rows[0][2] == "ns"
    assert both[1:] == pytest.approx([2e9] * 2, rel=0.05)
    assert one[1:] == pytest.approx([1e9] * 2, rel=0.05)
    assert all(entries)
    # As differences, the later ones would be 0.
    assert WFI + 1 in states[1:] and set(states) <= {RUNNING, WFI + 1}
    assert guest.run(f"perf stat -e {PMU}/idle_state/ true").status


def test_perf_record_reads_it_with_a_clock(guest):
    member = f"{PMU}/idle_residency,core=1/"
    samples = record(guest, f"-C 0 -c 100000000 -e '{{cpu-clock,{member}}}:S'", "sleep 1")[member]
    assert len(samples) >= 5 and 0.5e9 < total(samples) < 1.5e9


def test_unloading_waits_for_the_software_event_of_a_group(boot):
    assert_unloading_waits(boot(load=MODULE), MODULE, f"{PMU}/idle_residency/", 0)
