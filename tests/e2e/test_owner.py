# SPDX-License-Identifier: GPL-2.0-only
"""Which CPU is the owner, and changing it."""

import errno

import pytest

from emulator import boards, cache
from emulator.machine import Setup
from emulator.session import DRIVER, TROUBLE, Guest
from watching import CPUMASK, Watch, assert_exact, hold_up_unloading, incidents, owner, pin, timers

CPU0 = "/sys/devices/system/cpu/cpu0/online"


def test_the_operator_chooses_the_owner_and_it_returns_after_hotplug(boot):
    guest = boot("bf3", load="bluefield_pmu cpu=1")
    guest.model.pause()
    watch = Watch(guest, "llt0", "clock=1")
    guest.model.resume()
    for act, cpu in ((lambda: None, 1), (lambda: guest.set_online(1, False), 0),
                     (lambda: guest.set_online(1, True), 1),
                     (lambda: guest.write(CPUMASK, "0\n"), 0)):
        act()
        assert owner(guest) == cpu
        assert timers(guest, "bf_pmc_poll") == [cpu]
    guest.model.pause()
    assert_exact(watch)

    guest.set_online(1, False)
    for text in "1", "2", "-1", "0-1", "x", "\n", "99999999999":
        with pytest.raises(OSError) as refusal:
            guest.write(CPUMASK, text)
        assert refusal.value.errno == errno.EINVAL


def test_writers_of_cpumask_wait_for_each_other(boot):
    guest = boot("bf3")
    guest.model.pause()
    # With the poll running, moving it waits for the other CPU.
    watch = Watch(guest, "llt0", "clock=1")
    guest.model.resume()
    writers = [guest.start(f"for cpu in 1 0 1 0 1; do echo $cpu >{CPUMASK} || exit; done")
               for _ in range(3)]
    assert [guest.wait(writer) for writer in writers] == [0, 0, 0]
    assert owner(guest) == 1
    guest.model.pause()
    assert_exact(watch)


def test_a_software_leader_that_has_migrated_counts_on_but_takes_no_members(boot):
    guest = boot("bf3")
    guest.model.pause()
    leader = guest.perf.open("cpu-clock")
    watch = Watch(guest, "llt0", "clock=1", group=leader)
    guest.set_online(0, False)
    # Older kernels would deadlock.
    for spec in "bf_pmc_llt_0/gdc_bank0_hit/", "bf_pmc_llt_1/clock=1/":
        with pytest.raises(OSError) as refusal:
            guest.perf.open(spec, cpu=1, group=leader)
        assert refusal.value.errno == errno.ENODEV
    guest.model.run(1)
    assert_exact(watch)


@pytest.mark.once
def test_the_slow_poll_follows_the_owner(boot):
    guest = boot("bf3")
    guest.perf.open("bf_pmc_llt_0/clock=1,chain=1/")
    slow_poll = guest.sh("grep -w bf_pmc_slow_poll /proc/kallsyms").split()[0]
    # Half-way to its turn, which the move must not put off.
    guest.sleep(5)
    guest.write(CPUMASK, "1")
    # It wakes no idle CPU, so give each something else to wake for.
    ticks = "sh -c 'for i in $(seq 14); do sleep 0.5; done'"
    guest.write("/tmp/ticks", f"taskset -c 0 {ticks} & taskset -c 1 {ticks}; wait")
    runs = guest.sh("perf stat -aA -x, -e workqueue:workqueue_execute_start "
                    f"--filter 'function == 0x{slow_poll}' sh /tmp/ticks 2>&1")
    assert [line.split(",")[:2] for line in runs.splitlines()] == [["CPU0", "0"], ["CPU1", "1"]]


def test_an_unload_that_waits_does_not_hold_up_a_reboot(request):
    option = request.config.option
    with Guest(Setup(boards.BF3, option.kernel, option.perf)) as guest:
        guest.load()
        hold_up_unloading(guest, DRIVER, "bf_pmc_llt_0/clock=1/", 0)
        assert guest.problems() == []
        # A reset ends QEMU, on PREEMPT_RT before the kernel's last line is printed.
        with pytest.raises(cache.Error, match="the guest has died"):
            guest.run("reboot -f", timeout=120)
        assert not TROUBLE.search(guest.machine.console())


def test_the_device_may_go_while_an_unload_waits(boot):
    guest = boot("bf3", fresh=True)
    guest.load("bfsim_table")
    clock, rmmod = hold_up_unloading(guest, DRIVER, "bf_pmc_llt_0/clock=1/", 0)
    removal = guest.start("true >/dev/bfsim-table")
    guest.sleep(5)
    assert "bf_pmc_llt_0" in guest.pmus()
    clock.close()
    guest.sh(f"""for i in $(seq 60); do [ ! -e /sys/module/{DRIVER} ] || sleep 1; done
                 [ ! -e /sys/module/{DRIVER} ]""")
    assert guest.wait(rmmod) == guest.wait(removal) == 0


def test_a_cpu_that_does_not_exist_is_named_in_the_log(boot):
    guest = boot("bf3", load="bluefield_pmu cpu=77")
    assert guest.pmus() == []
    assert "cpu=77" in guest.dmesg()


def test_isolated_cpus_are_spared(boot):
    guest = boot("bf3", cpus=3, cmdline="isolcpus=1")
    guest.set_online(0, False)
    assert owner(guest) == 2
    guest.sh(f"taskset -c 1 sh -c 'echo 1 >{guest.hwmon()}/llt0/enable'")
    assert timers(guest, "bf_pmc_poll") == [2]


def stall_the_owner(guest, seconds):
    """Returns the job, once it holds CPU 0. The test goes on from CPU 1."""
    pin(guest, 1)
    job = guest.start(f"taskset -c 0 bfsim stall {seconds}")
    guest.sleep(0.2)
    return job


@pytest.mark.once
@pytest.mark.checked
def test_a_poll_that_the_owner_cannot_fetch_yet_runs_where_it_is(boot):
    guest = boot("bf3", cpus=3, spins=True)
    enable = f"{guest.hwmon()}/llt0/enable"
    staller = stall_the_owner(guest, 1.7)
    guest.write(enable, "1")
    assert guest.wait(staller) == 0
    assert timers(guest, "bf_pmc_poll") == [0]
    assert incidents(guest, "llt0")["late_polls"] == 0


@pytest.mark.once
@pytest.mark.checked
def test_an_event_that_closes_during_a_move_gives_its_counter_back(boot):
    guest = boot("bf3", cpus=3, spins=True)
    event = guest.perf.open("bf_pmc_llt_0/clock=1/")
    mover = guest.start(f"taskset -c 2 sh -c 'sleep 0.7; echo 0 >{CPU0}'")
    # Closing waits for the owner, and the move begins meanwhile.
    staller = stall_the_owner(guest, 1.2)
    event.close()
    assert guest.wait(staller) == guest.wait(mover) == 0
    guest.sleep(0.6)
    assert (owner(guest), timers(guest, "bf_pmc_poll")) == (1, [])
