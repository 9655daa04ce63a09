# SPDX-License-Identifier: GPL-2.0-only
"""bfpmu stat as a service, while the system changes under it. test_systemd.py has the unit."""

import json
import re

import pytest

from emulator.perf import DEVICES
from emulator.session import DRIVER

from .common import FAKE_RDMA, IDLE, RDMA, samples, set_turns

FILE = "/tmp/out/bfpmu.prom"
READ = 'bfpmu_dram_read_bytes_total{block="mss_0"}'
CPU1 = 'bfpmu_idle_seconds_total{cpu="1"}'
ERRORS = 'bfpmu_rdma_errors_total{port="mlx5/1",error="out_of_buffer"}'


def serve(guest, script, options="", before="mkdir /tmp/out"):
    """Run a script beside the service, which writes each second, and return what it looked at.

    `look N` waits N seconds and notes the samples; None stands for no file. All is in one
    script, since the guest's time runs on while it waits for the host. Also returns the log.
    """
    text = guest.sh(f"""
        look() {{ sleep $1; cat {FILE} 2>/dev/null || echo absent; echo ---; }}
        {before}
        bfpmu stat --format prometheus -I 1000 -o {FILE} {options} 2>/tmp/log & service=$!
        sleep 0.5
        {script}
        kill $service; wait $service""")
    looks = [None if part == "absent\n" else samples(part) for part in text.split("---\n")[:-1]]
    latest = {}
    for look in filter(None, looks):
        counters = {name: value for name, value in look.items() if "_total{" in name}
        assert not [name for name in counters if counters[name] < latest.get(name, 0)]
        latest |= counters
    return looks, guest.read("/tmp/log").splitlines()


@pytest.mark.parametrize("options", ["", "-M dram,idle,rdma"])
def test_modules_that_come_later_are_followed(boot, options):
    guest = boot(load=None)
    (nothing, chip, more), log = serve(guest, f"""
        look 2
        modprobe {DRIVER}; look 3
        modprobe {IDLE}; modprobe fake_rdma models=mlx5; modprobe {RDMA}; look 3""", options)
    assert [name.split(",")[0] for name in nothing] == ['bfpmu_info{chip=""']
    assert READ in chip and not {CPU1, ERRORS} & chip.keys()
    assert more[CPU1] > 0 == more[ERRORS]
    # Nothing is lost or doubled when the events are opened anew.
    seconds = (more[READ] - chip[READ]) / (64 * guest.model.rate("mss0", 1))
    assert round(seconds) >= 3 and seconds == pytest.approx(round(seconds), abs=0.1)
    assert "no BlueField counters found" in log[0] and sorted(set(log)) == sorted(log)
    guest.sh(f"rmmod {DRIVER} {IDLE}")


def test_ports_and_cores_that_go_have_no_sample_and_then_count_on(boot):
    guest = boot(load=[DRIVER, IDLE, "fake_rdma models=mlx5", RDMA])
    (first, going, gone, back), _ = serve(guest, f"""
        echo 5 > {FAKE_RDMA}/mlx5/1/out_of_buffer; look 3
        echo 7 > {FAKE_RDMA}/mlx5/1/out_of_buffer; sleep 1; rmmod fake_rdma
        echo 0 > /sys/devices/system/cpu/cpu1/online; look 1; look 3
        echo 1 > /sys/devices/system/cpu/cpu1/online; modprobe fake_rdma models=mlx4,mlx5; sleep 3
        echo 4 > {FAKE_RDMA}/mlx5/1/out_of_buffer; look 5""", "-M dram,idle,rdma")
    assert first[ERRORS] == 5 and CPU1 in first
    assert not {CPU1, ERRORS} & going.keys()
    assert not [name for name in gone if "mlx5" in name or name == CPU1]
    assert gone['bfpmu_idle_state{cpu="1"}'] == 255 and gone[READ] > going[READ]
    assert back[ERRORS] == 7 + 4 and back[CPU1] > first[CPU1] + 5
    assert back['bfpmu_incidents_total{block="mlx5/1",kind="device_gone"}'] == 1
    assert any("mlx4/2" in name for name in back)


def test_a_new_owner_is_followed_once_others_let_go_and_no_count_is_lost(boot):
    guest = boot(load=[DRIVER, IDLE, "fake_rdma models=mlx5", RDMA])
    masks = " ".join(f"{DEVICES}/bf_pmc_{block}/cpumask"
                     for block in ("mss_0", "mss_1", "idle_0", "rdma_0"))
    looks, log = serve(guest, f"""
        perf stat -a -o /dev/null -e bf_pmc_mss_1/event=1/ sleep 4 &
        look 1; echo 5 > {FAKE_RDMA}/mlx5/1/out_of_buffer; echo 1 | tee {masks} >/dev/null
        look 2; cat {masks} >/tmp/masks; echo 7 > {FAKE_RDMA}/mlx5/1/out_of_buffer
        look 4; cat {masks} >>/tmp/masks""", "-M dram,idle,rdma")
    assert guest.read("/tmp/masks").split() == ["1", "0", "1", "1"] + ["1"] * 4
    for block in "0", "1":
        seconds = [look[READ.replace("0", block)] / 64 / guest.model.rate(f"mss{block}", 1)
                   for look in looks]
        assert seconds == pytest.approx([1, 3, 7], abs=0.002)
    assert [look[ERRORS] for look in looks[1:]] == [5, 7] and log == []


@pytest.mark.parametrize("trouble, remedy", [
    ("bfsim refuse tile0 -4", "bfsim refuse tile0 0"),
    ("cd /sys/class/hwmon/*/tile0; for n in 0 1 2 3; do echo $((0x50 + n)) > event$n; done",
     "sed -n 's/.*as root: //p' /tmp/log | sh"),
], ids=["refused", "held"])
def test_a_block_that_cannot_be_counted_has_no_sample_meanwhile(boot, trouble, remedy):
    looks, _ = serve(boot("bf2"), f"look 1; {trouble}; look 3; {remedy}; look 3", "-M dma_bw")
    counter = re.compile(r'_(?:bytes|events)_total\{block="(\w+)')
    assert [sorted(set(counter.findall(str(look)))) for look in looks] == [
        [f"tile_{n}" for n in range(first, 4)] for first in (0, 1, 0)]


def test_sighup_reads_the_metrics_again_and_a_bad_file_stops_nothing(boot):
    guest = boot()
    for name in "old", "new":
        guest.write(f"/tmp/{name}", json.dumps([{"MetricName": name, "MetricExpr": "1",
                                                 "MetricGroup": "dram"}]))
    looks, log = serve(guest, """
        look 1; echo '[' > /tmp/old; kill -HUP $service; look 2
        cp /tmp/new /tmp/old; kill -HUP $service; look 1.5""", "-M dram --metrics /tmp/old")
    assert [[name for name in ("old", "new") if f'bfpmu_{name}{{block="all"}}' in look]
            for look in looks] == [["old"], ["old"], ["new"]]
    assert [look[READ] / 64 / guest.model.rate("mss0", 1) for look in looks] == pytest.approx(
        [1, 3, 4.5], abs=0.1)
    assert len(log) == 1 and "/tmp/old" in log[0] and "going on as before" in log[0]
    assert guest.ls("/tmp/out") == ["bfpmu.prom"]


@pytest.mark.parametrize("trouble, remedy, cause", [
    ("cat /dev/zero > /tmp/out/hog || :; sleep 1; cat /dev/zero >> /tmp/out/hog || :",
     "[ $(ls -A /tmp/out) = hog ]; rm /tmp/out/hog", "No space left on device"),
    ("umount /tmp/out; rmdir /tmp/out; sleep 1", "mkdir /tmp/out", "its directory does not exist"),
], ids=["full", "missing"])
def test_a_full_disk_and_a_missing_folder_are_waited_out(boot, trouble, remedy, cause):
    guest = boot()
    try:
        (before, during, after), log = serve(
            guest, f"look 1; {trouble}; look 2; {remedy}; look 1", "-M dram",
            before="mkdir /tmp/out; mount -t tmpfs -o size=256k small /tmp/out")
        assert guest.ls("/tmp/out") == ["bfpmu.prom"]
    finally:
        guest.run("umount -l /tmp/out")
    assert during is None and after[READ] == pytest.approx(5 * before[READ], rel=0.01)
    assert len(log) == 2 and cause in log[0] and log[1] == f"bfpmu: writing {FILE} again"


def test_mistakes_end_the_service_at_once(boot):
    guest = boot(load=None)
    command = "timeout 5 bfpmu stat --format prometheus -I 1000"
    done = guest.run(f"{command} -o /tmp/x.prom -M nothing & sleep 1; modprobe {DRIVER}; wait $!")
    assert done.status == 2 and "no metric or group matches" in done.stderr

    guest.write("/tmp/old.prom", "precious")
    for name, formula in ("loop", "loop + 1"), ("typo", "bf_pmc_llt@typo@"):
        guest.write(f"/tmp/{name}", f'[{{"MetricName": "{name}", "MetricExpr": "{formula}"}}]')
    for arguments, status, message in [
        ("-o /absent/x.prom", 1, "/absent/x.prom: its directory does not exist"),
        ("-o /tmp/old.prom -M dram_red_bw", 2, "no metric or group matches"),
        ("-o /tmp/old.prom -e bf_pmc_llt_0/typo/", 2, "no event matches"),
        ("-o /tmp/old.prom --metrics /tmp/loop -M loop", 2, "defined in terms of itself"),
        ("-o /tmp/old.prom --metrics /tmp/typo -M typo", 2, "has no event"),
    ]:
        done = guest.run(f"{command} {arguments}")
        assert done.status == status and message in done.stderr
    assert guest.read("/tmp/old.prom") == "precious"


@pytest.mark.parametrize("interval, turn", [
    (20, None), (50, 1000),
    *(pytest.param(*case, marks=pytest.mark.slow)
      for case in [(10, 250), (10, 1000), (25, 25), (100, None), (333, 250), (1000, 250)])])
def test_counters_that_take_turns_are_true_at_any_interval(boot, interval, turn):
    guest = boot("bf2")
    if turn:
        set_turns(guest, "l3cache", turn)
    text = guest.sh(f"bfpmu stat --format prometheus -I {interval} -n {3500 // interval} "
                    "-M dram,llc_hit_rate")
    latest = {}
    for line in text.splitlines():
        for name, value in samples(line).items():
            assert "_total{" not in name or value >= latest.get(name, 0)
            latest[name] = value
    assert min(value for name, value in latest.items() if "counted_ratio" in name) < 1
    events = {tuple(name.split('"')[1::2]): value for name, value in latest.items()
              if name.startswith("bfpmu_events_total")}
    seconds = 3500 // interval * interval / 1000
    errors = [count / seconds / guest.model.rate(f"bf_pmc_{block}", event) - 1
              for (block, event), count in events.items()]
    print(f"-I {interval}, turns of {turn}: errors from {min(errors):.3%} to {max(errors):.3%}")
    assert len(errors) == 16 and max(map(abs, errors)) < 0.01


def test_a_stale_port_is_marked_in_every_format_and_delays_no_stop(boot):
    guest = boot(load=["fake_rdma models=mlx5", RDMA])
    (fresh, stale, back), _ = serve(guest, f"""
        look 1; echo 4000 > {FAKE_RDMA}/mlx5/delay_ms; look 2
        for style in table csv json; do
            bfpmu stat -M rdma --format $style -o /tmp/$style true
        done
        echo 3 > {FAKE_RDMA}/mlx5/1/out_of_buffer; echo 0 > {FAKE_RDMA}/mlx5/delay_ms; look 8
        echo 9000 > {FAKE_RDMA}/mlx5/delay_ms; sleep 2
        (sleep 1; pidof bfpmu > /tmp/left || :) &""", "-M rdma")
    guest.sh(f"echo 0 > {FAKE_RDMA}/mlx5/delay_ms; sleep 10")
    assert [(look['bfpmu_rdma_stale{port="mlx5/1"}'], look.get(ERRORS))
            for look in (fresh, stale, back)] == [(0, 0), (1, None), (0, 3)]
    for style, mark in ("table", "(suspect: stale)"), ("csv", ",stale,"), ("json", '["stale"]'):
        assert mark in guest.read(f"/tmp/{style}")
    assert guest.read("/tmp/left") == ""
