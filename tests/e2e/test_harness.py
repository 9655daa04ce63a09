# SPDX-License-Identifier: GPL-2.0-only
"""The harness notices what it should, and a shared guest carries nothing over."""

import errno
import os
import queue
import shutil
import subprocess
import sys

import pytest

from emulator import boards, cache, kunit
from emulator.session import NOBODY, PEER


def test_results_and_errors_reach_the_host(boot):
    guest = boot(load=None)
    assert guest.run("echo out; echo err >&2; exit 7") == (7, "out\n", "err\n")
    assert guest.sh("id -u", uid=NOBODY) == "65534\n"
    with pytest.raises(cache.Error, match="exit status 1"):
        guest.sh("false; true")
    with pytest.raises(OSError) as refusal:
        guest.write("/proc/sys/kernel/perf_event_paranoid", "text")
    assert refusal.value.errno == errno.EINVAL
    assert len(guest.sh("timeout 1 head -c 8 /dev/random | od -An -tx8").strip()) == 16
    data = bytes(range(256)) * 1000
    guest.write("/tmp/file", data)
    assert guest.read_bytes("/tmp/file") == data
    job = guest.start("sleep 100000")
    guest.kill(job)
    assert guest.wait(job) == 137


def test_recycling(boot):
    guest = boot(load=PEER)
    state = ("cat /proc/modules /sys/devices/system/cpu/online "
             "/proc/sys/kernel/perf_event_paranoid; ls /tmp; pidof sleep; taskset -p $PPID")
    guest.unload(PEER)
    before, rate = guest.run(state), guest.model.rate("llt0", 7)
    guest.load(PEER)
    guest.start("taskset -p 1 $PPID; exec sleep 100000")
    guest.sh("touch /tmp/file; echo -1 >/proc/sys/kernel/perf_event_paranoid; sleep 1")
    guest.set_online(1, False)
    guest.model.quiet()
    guest.recycle()
    assert (guest.run(state), guest.model.rate("llt0", 7)) == (before, rate)


def test_a_kernel_warning_is_a_problem_unless_expected(boot):
    guest = boot(load=None)
    guest.write("/dev/kmsg", "<4>WARNING: one\n")
    [problem] = guest.problems()
    assert "WARNING: one" in problem
    guest.expect("WARNING: two")
    guest.write("/dev/kmsg", "<4>WARNING: two\n")
    assert guest.problems() == []


@pytest.mark.once
@pytest.mark.parametrize("properties, binds", [
    ({"version": None, "more": boards.Asl("One"), "odd name": 'a "\\ b'}, True),
    ({"block_num": None}, False),
    ({"more": boards.Asl("Buffer () { 1 }")}, False),  # Linux drops the whole _DSD
    ({"llt0": "text"}, False),
    ({"llt0": (1, 2)}, False),
], ids=str)
def test_properties_reach_the_driver(boot, properties, binds):
    guest = boot(boards.BF3.with_properties(**properties), load=PEER)
    assert ("MLNXBFD2:00" in guest.ls("/sys/bus/platform/drivers/mlxbf-pmc")) == binds


@pytest.mark.once
def test_kunit_output_of_old_and_new_kernels():
    outcomes = kunit.parse("""\
[    1.000000]     # Subtest: suite
[    1.000000]     ok 1 - old
[    1.000000]     # bad: EXPECTATION FAILED
[    1.000000]     not ok 2 bad
[    1.000000]         ok 1 parameter
[    1.000000]     ok 3 new
[    1.000000]     ok 4 lazy # SKIP
[    1.000000] not ok 1 suite
""")
    assert [outcome[:2] for outcome in outcomes] == [
        ("old", True), ("bad", False), ("new", True), ("lazy", False)]
    assert "EXPECTATION FAILED" in outcomes[1].log


@pytest.mark.once
def test_the_command_line_passes_on_output_and_status():
    done = subprocess.run([cache.CHECKOUT / "tests/emulate", "--board=bf2", "--load=", "--command",
                           "ls /sys/bus/platform/devices | grep MLNX; echo oh >&2; exit 3"],
                          capture_output=True, text=True, timeout=900)
    assert (done.returncode, done.stdout, done.stderr[-3:]) == (3, "MLNXBFD1:00\n", "oh\n")


@pytest.mark.slow
def test_problems_and_skips_fail_a_test(tmp_path):
    shutil.copy(cache.CHECKOUT / "tests/conftest.py", tmp_path)
    (tmp_path / "test_inner.py").write_text("""
import pytest

def test_clean(boot):
    boot(load=None)

def test_violation(boot):
    guest = boot(load=None)
    guest.sh(f"devmem {guest.board.base(guest.board.blocks[0])}")

def test_warning(boot):
    boot(load=None).write("/dev/kmsg", "<3>BUG: KASAN: as if\\n")

def test_skip():
    pytest.skip()
""")
    done = subprocess.run([sys.executable, "-m", "pytest"], cwd=tmp_path,
                          env={**os.environ, "PYTHONPATH": f"{cache.CHECKOUT}/tests"},
                          capture_output=True, text=True, timeout=900)
    assert done.stdout, done.stderr
    assert (done.returncode, done.stdout.splitlines()[-1]) == (1, "1 passed, 3 failed")
    assert "MMIO where firmware asks for SMC" in done.stdout


@pytest.mark.once
def test_a_finding_of_checkpatch_leaves_nothing_in_the_checkout(tmp_path):
    shutil.copytree(cache.CHECKOUT / "tests", tmp_path / "tests")
    (tmp_path / "tests/guest/bad.c").write_text("int mixedCase;\n")
    cache.run("git", "init", cwd=tmp_path)
    before = set(tmp_path.iterdir())
    done = subprocess.run(["tests/lint", "tests/guest/bad.c"], cwd=tmp_path, capture_output=True,
                          text=True, timeout=900)
    assert done.returncode == 1 and "tests/guest/bad.c:1: CHECK:CAMELCASE" in done.stdout
    assert set(tmp_path.iterdir()) == before


@pytest.mark.once
def test_a_long_preparation_is_not_silent(tmp_path, monkeypatch):
    said = queue.Queue()
    monkeypatch.setattr(cache, "ROOT", tmp_path)
    monkeypatch.setattr(cache, "QUIET", 0.01)
    monkeypatch.setattr(cache, "progress", said.put)
    folder = cache.once("kernels/slow", lambda f: (f / "said").write_text(said.get(timeout=60)))
    assert (folder / "said").read_text() == "still preparing kernels/slow"


@pytest.mark.once
@pytest.mark.parametrize("workers", [0, 1])
def test_a_long_test_is_not_silent(tmp_path, workers):
    conftest = (cache.CHECKOUT / "tests/conftest.py").read_text()
    (tmp_path / "conftest.py").write_text(f"{conftest}\ncache.QUIET = 0.1\n")
    (tmp_path / "test_inner.py").write_text("""
import pathlib, time

def test_waiting():
    for _ in range(600):
        if "running test_waiting" in pathlib.Path("stderr").read_text():
            return
        time.sleep(0.1)
    assert False
""")
    with open(tmp_path / "stderr", "w") as stderr:
        done = subprocess.run([sys.executable, "-m", "pytest", f"-n{workers}"], cwd=tmp_path,
                              env={**os.environ, "PYTHONPATH": f"{cache.CHECKOUT}/tests"},
                              stdout=subprocess.PIPE, stderr=stderr, text=True, timeout=900)
    assert done.stdout.splitlines()[-1] == "1 passed, 0 failed"
