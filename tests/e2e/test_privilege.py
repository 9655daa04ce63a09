# SPDX-License-Identifier: GPL-2.0-only
"""An unprivileged user can neither open an event nor change a setting."""

import errno
from contextlib import contextmanager

import pytest

from emulator.perf import DEVICES
from emulator.session import DRIVER, NOBODY
from watching import BLOCKS

SETRESUID = 147
PARANOID = "/proc/sys/kernel/perf_event_paranoid"


@contextmanager
def as_nobody(guest):
    guest.syscall(SETRESUID, NOBODY, NOBODY, 0)
    try:
        yield
    finally:
        guest.syscall(SETRESUID, 0, 0, 0)


def refusal(call, *args, **options):
    with pytest.raises(OSError) as caught:
        call(*args, **options)
    return caught.value.errno


def one_event_of_each_type(guest):
    return {block.family: f"{block.pmu}/event={min(guest.board.events(block).values())}/"
            for block in guest.board.counting()}.values()


@pytest.mark.parametrize("board", ["bf2", "bf3"])
@pytest.mark.parametrize("used", [False, True], ids=["unused", "used"])
def test_no_event_opens(boot, board, used):
    guest = boot(board, used=used)
    before = guest.model.accesses()
    for level in (1, 2):
        guest.write(PARANOID, str(level))
        with as_nobody(guest):
            own = guest.perf.open("task-clock", pid=0, cpu=-1, exclude_kernel=1)
            for spec in one_event_of_each_type(guest):
                assert refusal(guest.perf.open, spec) == errno.EACCES
                assert refusal(guest.perf.open, spec, sample_period=1000) == errno.EACCES
                # What the kernel does allow such a user: events on a task of their own.
                for options in ({"cpu": -1}, {"cpu": 0}, {"cpu": -1, "group": own}):
                    assert refusal(guest.perf.open, spec, pid=0, exclude_kernel=level == 2,
                                   **options) == errno.EINVAL
    guest.sleep(0.1)
    assert guest.model.accesses() == before


@pytest.mark.once
@pytest.mark.parametrize("module, spec", [("idle", "idle_residency"), ("rdma", "out_of_buffer")])
def test_no_event_of_an_optional_module_opens(boot, module, spec):
    guest = boot("none", load=[f"{DRIVER}_{module}", "fake_rdma models=mlx5"])
    spec = f"bf_pmc_{module}_0/{spec}/"
    for level in (1, 2):
        guest.write(PARANOID, str(level))
        with as_nobody(guest):
            assert refusal(guest.perf.open, spec) == errno.EACCES
            assert refusal(guest.perf.open, spec, pid=0, cpu=-1,
                           exclude_kernel=level == 2) == errno.EINVAL
            assert refusal(guest.write, f"{DEVICES}/bf_pmc_{module}_0/cpumask", "1") == errno.EACCES
    guest.perf.open(spec).close()


def test_root_can_grant_it_with_the_usual_sysctl(boot):
    guest = boot("bf3")
    guest.write(PARANOID, "0")
    guest.model.pause()
    with as_nobody(guest):
        event = guest.perf.open("bf_pmc_llt_0/clock_cycles/")
    guest.model.run(1)
    assert event.count() == guest.model.rate("llt0", "clock")


@pytest.mark.checked
def test_such_a_user_may_be_the_first_on_a_block(boot):
    guest = boot("bf3", used=False)
    guest.write(PARANOID, "0")
    guest.model.close("llt1")
    with as_nobody(guest):
        event, closed = (guest.perf.open(f"bf_pmc_llt_{n}/clock_cycles/") for n in (0, 1))
        guest.sleep(0.5)
        assert refusal(guest.perf.open, "bf_pmc_llt_1/clock_cycles/") == errno.ENXIO
    assert closed.read().running == 0
    assert 0 < (reading := event.read()).running < reading.enabled

    guest.model.pause()
    before = event.count()
    guest.model.run(1)
    assert event.count() - before == guest.model.rate("llt0", "clock")


def test_such_a_users_first_group_fits_as_it_was_judged(boot):
    """It was judged before chaining could be tried, and would not fit chained."""
    guest = boot("bf3", used=False)
    guest.write(PARANOID, "0")
    with as_nobody(guest):
        leader = guest.perf.open("bf_pmc_llt_0/event=0,chain=1/", disabled=1)
        for code in range(1, 12):
            guest.perf.open(f"bf_pmc_llt_0/event={code},chain=1/", group=leader)
        leader.enable()
    guest.sleep(0.5)
    assert leader.count() > 0


@pytest.mark.parametrize("board", ["bf2", "bf3"])
def test_no_setting_changes(boot, board):
    guest = boot(board)
    blocks = {block.family: block for block in guest.board.counting()}.values()
    folders = [f"/sys/module/{DRIVER}/parameters", f"/sys/bus/platform/drivers/{DRIVER}", BLOCKS,
               *(f"{DEVICES}/{block.pmu}/" for block in blocks),
               *(f"{guest.hwmon()}/{block.name}" for block in blocks)]
    find = f"find {' '.join(folders)} -type f"
    assert guest.sh(f"{find} '(' -perm +022 -o ! -user root ')'") == ""

    settings = guest.sh(f"{find} -perm -200").split()
    assert {"cpumask", "event0", "counter0", "enable"} <= {s.split("/")[-1] for s in settings}
    before = guest.model.accesses()
    with as_nobody(guest):
        assert {refusal(guest.write, setting, "1") for setting in settings} == {errno.EACCES}
    assert guest.run(f"rmmod {DRIVER}", uid=NOBODY).status
    assert guest.model.accesses() == before
    assert guest.pmus()
