# SPDX-License-Identifier: GPL-2.0-only
"""Taking turns with mlxbf-pmc, and doing without the bfperf files."""

import errno
import re
import shutil

import pytest

from bfperf import Files, codes, happen
from emulator import cache
from emulator.session import DRIVER, PEER


def holder(guest):
    link = guest.run("readlink /sys/bus/platform/devices/MLNXBFD?:00/driver").stdout
    return link.strip().rpartition("/")[2]


def bfperf_devices(guest):
    return guest.run("grep -x bfperf /sys/class/hwmon/*/name").stdout.count("bfperf")


def assert_perf_counts(guest):
    guest.model.pause()
    with guest.perf.open("bf_pmc_mss_0/event=1/") as event:
        assert happen(guest, "mss0", [1]) == [event.count()]


def test_alone(boot):
    guest = boot("bf3")
    assert (holder(guest), bfperf_devices(guest)) == (DRIVER, 1)
    assert "is held by" not in guest.dmesg()


def test_upstream_first_keeps_the_device_and_the_log_says_what_to_run(boot):
    guest = boot("bf3", load=PEER)
    files = Files(guest)
    files.set("mss0", event0=1, enable=1)
    accesses = guest.model.accesses()
    guest.load(DRIVER)
    truth = happen(guest, "mss0", [1])
    assert guest.model.accesses() == accesses
    assert (holder(guest), bfperf_devices(guest), guest.pmus()) == ("mlxbf-pmc", 1, [])
    assert files.counts("mss0", 0) == truth

    [command] = re.findall(r"MLNXBFD2:00 is held by mlxbf-pmc; .*run: (.*)", guest.dmesg())
    guest.model.resume()
    guest.sh(command)
    assert (holder(guest), bfperf_devices(guest)) == (DRIVER, 1)
    assert_perf_counts(guest)


def test_upstream_second_stays_idle_and_the_log_says_what_to_do(boot):
    guest = boot("bf3")
    [command] = re.findall("to use mlxbf-pmc instead, run: (.*)", guest.dmesg())
    accesses = guest.model.accesses()
    guest.load(PEER)
    assert guest.run("echo MLNXBFD2:00 >/sys/bus/platform/drivers/mlxbf-pmc/bind").status
    assert guest.model.accesses() == accesses
    assert (holder(guest), bfperf_devices(guest)) == (DRIVER, 1)
    assert_perf_counts(guest)

    # busybox has no -i, and this guest has no modprobe.d for it to ignore.
    guest.sh(command.replace("modprobe -i", "modprobe"))
    assert (holder(guest), bfperf_devices(guest)) == ("mlxbf-pmc", 1)


@pytest.mark.parametrize("board, blocks, switches", [
    ("bf3", ["llt0", "mss1"], {}),
    ("bf3", ["llt0", "mss1"], {"chain_bit_2n": 1, "reserved_bits": 1, "dirty": 1}),
    ("bf2", ["tile0", "l3cachehalf0", "l3cachehalf1"], {"dirty": 1}),
], ids=["bf3", "bf3-dirty", "bf2-dirty"])
def test_unloading_leaves_the_hardware_fit_for_upstream(boot, board, blocks, switches):
    """The last block has only been probed. The others are left counting."""
    guest = boot(board, switches=switches)
    files = Files(guest)
    for block in blocks[:-1]:
        files.select(block, codes(guest, block)[-4:])
        if board == "bf3":
            guest.perf.open(f"{guest.board.block(block).pmu}/event=1,chain=1/")
            files.set(block, count_clock=2, use_odd_counter=2)
        if block != "tile0":
            files.set(block, enable=1)
    guest.model.run(1)
    guest.perf.close_all()
    guest.unload()

    accesses = guest.model.accesses()
    guest.sleep(1)
    assert guest.model.accesses() == accesses
    guest.load(PEER)
    files = Files(guest)
    for block in blocks:
        slots = range(guest.board.block(block).counters)
        assert not any(guest.model.counter(block, slot).running for slot in slots)
        events = codes(guest, block)[:len(slots)]
        files.select(block, events)
        if block != "tile0":
            files.set(block, enable=1)
        assert happen(guest, block, events) == files.counts(block, *slots)


def test_the_parameter_leaves_the_files_out(boot):
    guest = boot("bf3", load=f"{DRIVER} hwmon=0")
    assert bfperf_devices(guest) == 0
    assert_perf_counts(guest)


def load_built_without(guest, folder, option):
    """Returns the module's contents."""
    shutil.copytree(cache.CHECKOUT, folder, ignore=shutil.ignore_patterns(".*", "*.o", "dist"))
    guest.kernel.make(f"M={folder}", "W=1", "KCFLAGS=-Werror", "modules",
                      *(f"CONFIG_BLUEFIELD_PMU_{name}=n" for name in (option, "IDLE", "RDMA")))
    module = (folder / f"{DRIVER}.ko").read_bytes()
    guest.write("/tmp/module.ko", module)
    guest.sh("insmod /tmp/module.ko")
    return module


@pytest.mark.slow
def test_the_kconfig_option_leaves_the_files_out(boot, tmp_path):
    guest = boot("bf3", load=None)
    assert b"hwmon_device_register" not in load_built_without(guest, tmp_path / "copy", "HWMON")
    assert bfperf_devices(guest) == 0
    assert_perf_counts(guest)


@pytest.mark.slow
def test_the_kconfig_option_leaves_sampling_out(boot, tmp_path):
    guest = boot("bf3", load=None)
    assert b"perf_tp_event\0" not in load_built_without(guest, tmp_path / "copy", "SAMPLING")
    with pytest.raises(OSError) as refused:
        guest.perf.open("bf_pmc_mss_0/event=1/", sample_period=1000)
    assert refused.value.errno == errno.EOPNOTSUPP
    assert_perf_counts(guest)
