# SPDX-License-Identifier: GPL-2.0-only
"""perf record, and what perf script and perf report make of it."""

import errno
import struct
from dataclasses import replace

import pytest

from emulator import boards
from emulator.perf import IOC_PERIOD, IOC_REFRESH
from recording import record, recorded, recording, total, without_symbols
from watching import DRAM, Watch, assert_exact, owner, source, timers

# Each start of perf reads the events of every PMU, which takes seconds on the whole chip.
BF3 = replace(boards.BF3, name="few-blocks", blocks=tuple(
    map(boards.BF3.block, ["llt0", "llt3", "mss0", "mss1", "clock_measure"])))
BOARDS = {"bf2": boards.BF2, "bf3": BF3}
MSS = f"bf_pmc_mss_0/{DRAM}/"
OTHER_MSS = f"bf_pmc_mss_1/{DRAM}/"
SAMPLE_PERIOD = 1 << 8
MAX_RATE = "/proc/sys/kernel/perf_event_max_sample_rate"
TICK = "bf_pmc_sample_tick"


def weigh(guest, options, specs, seconds):
    """For each event, its samples and its true count while the model runs this long."""
    def truth(spec):
        pmu, terms, _ = spec.split("/")
        return guest.model.truth(pmu, source(terms))

    guest.model.pause()
    before = [truth(spec) for spec in specs]
    # The last tick must come after the traffic has ended.
    samples = record(guest, options, f"sh -c 'bfsim run {seconds}; sleep 0.05'")
    return [(samples[spec], truth(spec) - start) for spec, start in zip(specs, before)]


FAMILIES = {
    "bf3": [MSS, f"bf_pmc_mss_1/{DRAM},chain=1/", "bf_pmc_llt_3/gdc_bank0_hit/"],
    "bf2": ["bf_pmc_tile_0/hnf_requests/", "bf_pmc_l3cache_1/hits_bank0/",
            "bf_pmc_pcie_0/in_p_byte_cnt/"],
}


@pytest.mark.parametrize("board", FAMILIES)
@pytest.mark.parametrize("options, per_second", [("-F 100", 100), ("", 4000)])
def test_by_frequency_the_weights_add_up_exactly(boot, board, options, per_second):
    specs = FAMILIES[board]
    guest = boot(BOARDS[board])
    for samples, truth in weigh(guest, f"-a {options} -e {','.join(specs)}", specs, 0.3):
        assert total(samples) == truth
        assert len(samples) == pytest.approx(0.3 * per_second, abs=3, rel=0.02)


@pytest.mark.parametrize("board", FAMILIES)
@pytest.mark.parametrize("options", ["-c 100000", "-c 1000000 -P"])
def test_by_period_only_the_last_partial_one_is_missing(boot, board, options):
    specs, period = FAMILIES[board], int(options.split()[1])
    guest = boot(BOARDS[board])
    for samples, truth in weigh(guest, f"-a {options} -e {','.join(specs)}", specs, 0.5):
        assert 0 <= truth - total(samples) < period < truth
        assert min(sample.weight for sample in samples) >= period


def test_perf_report_and_weights_past_32_bits(boot):
    guest = boot(BF3)
    spec = "bf_pmc_llt_0/clock=1/"
    ((samples, truth),) = weigh(guest, f"-a -c 5000000000 -e {spec}", [spec], 11)
    assert [sample.weight for sample in samples] == [5 * 10**9] * (truth // (5 * 10**9))
    report = guest.sh(without_symbols("perf report -i /tmp/perf.data --stdio --sort comm"))
    assert f"Event count (approx.): {total(samples)}" in report


def test_a_burst_shows_at_its_time_and_size(boot):
    guest = boot(BF3)
    guest.model.quiet()
    recorder = guest.start(recording(guest, f"-a -F 1000 -k monotonic -e {MSS},{OTHER_MSS}",
                                     "sh -c 'until [ -e /tmp/done ]; do sleep 0.1; done'"))
    while len(timers(guest, TICK)) < 2:
        guest.sleep(0.1)
    start = guest.model.burst("mss0", DRAM, 0.05, 0.02, 5e8)
    guest.sh("sleep 0.1; touch /tmp/done")
    assert guest.wait(recorder) == 0
    samples = recorded(guest)
    burst = samples.pop(MSS)
    assert not samples
    assert total(burst) == 10_000_000
    assert start <= burst[0].time <= start + 0.0015
    assert start + 0.0195 <= burst[-1].time <= start + 0.0215
    assert all(s.weight == pytest.approx(500_000, rel=0.1) for s in burst[1:-1])


@pytest.mark.parametrize("leader", ["cpu-clock", "bf_pmc_mss_0/clock_cycles/"])
def test_leader_sampling(boot, leader):
    guest = boot(BF3)
    specs = [MSS, "bf_pmc_mss_0/skylib_ddn_rx_flits/"]
    group = ",".join([leader, *specs])
    for samples, truth in weigh(guest, f"-C {owner(guest)} -F 200 -e '{{{group}}}:S'", specs, 0.3):
        assert total(samples) == truth
        assert len(samples) >= 58


@pytest.mark.slow
def test_a_tracepoint_inside_the_driver_may_lead_a_group(boot):
    # With icount, or QEMU now and then misses the patch that turns so busy a tracepoint on.
    guest = boot(BF3, kernel="debug")
    guest.sh("grep -q tracefs /proc/mounts || mount -t tracefs none /sys/kernel/tracing")
    # Each poll releases the block's lock, and so reads the member while it is still held.
    samples = record(guest, f"-C 0 -c 1 -e '{{lock:lock_release,{MSS}}}:S'", "sleep 0.6",
                     launcher="taskset -c 1")
    assert total(samples[MSS]) > guest.model.rate("mss0", DRAM) / 4


def test_sampling_shares_with_counting_and_its_own_count_is_live(boot):
    guest = boot("bf2")
    guest.model.pause()
    watches = [Watch(guest, "triogen0", "ar_req", **attr) for attr in (
        {}, {"sample_period": 1000}, {"sample_period": 10**12},
        {"sample_freq": 10, "sample_type": SAMPLE_PERIOD})]
    for _ in range(5):
        guest.model.run(0.0123)
        assert_exact(*watches)
    guest.perf.close_all()


@pytest.mark.parametrize("options", ["-F 20", "-c 3000000", "-c 3000000 -P"])
def test_a_multiplexed_event_still_fires(boot, options):
    guest = boot("bf2")
    for code in 1, 2, 3:
        guest.model.set_rate("triogen0", code, 1e8)
    specs = [f"bf_pmc_triogen_0/event={code}/" for code in (1, 2, 3)]
    for samples, truth in weigh(guest, f"-a {options} -e {','.join(specs)}", specs, 2):
        assert total(samples) == pytest.approx(truth / 3, rel=0.1)


def test_no_timer_runs_for_a_disabled_event(boot):
    guest = boot(BF3)
    event = guest.perf.open("bf_pmc_llt_0/clock_cycles/", sample_period=10**9, disabled=1)
    for act, cpus in (event.disable, []), (event.enable, [0]), (event.disable, []), \
            (event.enable, [0]), (event.close, []):
        act()
        assert timers(guest, TICK) == cpus


def test_the_period_can_change_but_a_frequency_cannot(boot):
    guest = boot(BF3)
    guest.model.pause()
    watch = Watch(guest, "mss0", DRAM, sample_period=10**6)
    guest.model.resume()
    watch.event.ioctl(IOC_PERIOD, struct.pack("<Q", 10**7))
    guest.model.pause()
    assert_exact(watch)
    assert timers(guest, TICK) == [0]
    with pytest.raises(OSError) as refusal:
        guest.perf.open(MSS, sample_freq=10, sample_type=SAMPLE_PERIOD).ioctl(
            IOC_PERIOD, struct.pack("<Q", 10**6))
    assert refusal.value.errno == errno.EINVAL
    guest.perf.close_all()


@pytest.mark.once
@pytest.mark.checked
def test_a_refresh_limit_disables_the_event(boot):
    guest = boot(BF3, icount=False)
    event = guest.perf.open(MSS, sample_period=10**5, disabled=1)
    event.ioctl(IOC_REFRESH, 3)
    guest.sleep(0.5)
    assert timers(guest, TICK) == []
    assert event.count() == event.count() > 0


@pytest.mark.parametrize("options", ["-c 1", "-c 1 -P"])
def test_the_fastest_event_keeps_to_the_sample_rate(boot, options):
    guest = boot(BF3)
    guest.write(MAX_RATE, "2000")
    # Busy, so that the tick runs and lifts each throttle.
    samples = record(guest, f"-a {options} -e bf_pmc_llt_0/clock_cycles/",
                     "taskset -c 0 sh -c 'for i in $(seq 20000); do :; :; :; done'"
                     )["bf_pmc_llt_0/clock_cycles/"]
    limit = 2000 if guest.kernel.has("EVENT_TRACING") else 10_000
    assert 15 < len(samples) <= 1.3 * limit * (samples[-1].time - samples[0].time)
    assert guest.run(f"perf record -a -F 2001 --strict-freq -o /dev/null -e {MSS} true").status


@pytest.mark.once
@pytest.mark.checked
def test_throttling_hotplug_and_closing_leave_the_count_exact(boot):
    guest = boot(BF3, icount=False)
    guest.write(MAX_RATE, "1000")
    guest.model.pause()
    leader = Watch(guest, "llt0", "clock_cycles", sample_period=1)
    member = Watch(guest, "llt0", "gdc_bank0_hit,chain=1", group=leader.event)
    guest.model.resume()
    recorder = guest.start("perf record -q -a -c 1 -o /dev/null "
                           "-e '{bf_pmc_llt_0/clock=1/,bf_pmc_llt_0/event=3/}:S' sleep 100000")
    while len(timers(guest, "bf_pmc_poll")) == 0:
        guest.sleep(0.2)
    counts = []
    for cpu in 0, 1, 0:
        guest.set_online(cpu, False)
        counts += [leader.event.count() for _ in range(20)]
        guest.set_online(cpu, True)
    guest.kill(recorder)
    guest.wait(recorder)
    guest.model.pause()
    assert counts == sorted(counts)
    assert_exact(leader, member)
    guest.perf.close_all()


@pytest.mark.parametrize("options", [f"-e {MSS}p", f"-b -e {MSS}"])
def test_perf_says_what_cannot_be_done(boot, options):
    done = boot(BF3).run(f"perf record -o /dev/null -a {options} true")
    assert done.status and "support" in done.stderr


def test_a_task_cannot_be_recorded(boot):
    guest = boot(BF3)
    if guest.setup.perf == "5.10":
        # It opens the event for the whole system instead, and never enables it.
        assert not record(guest, f"-e {MSS}", "sleep 0.1")
    else:
        done = guest.run(f"perf record -o /dev/null -e {MSS} true")
        assert done.status and "Invalid" in done.stderr
