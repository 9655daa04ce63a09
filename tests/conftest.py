# SPDX-License-Identifier: GPL-2.0-only
"""Fixtures that boot emulated boards. docs/emulator.md describes them."""

import pytest

from emulator import boards, kernels, rootfs
from emulator.machine import Setup
from emulator.pool import Pool
from emulator.session import DRIVER

IN_USE = pytest.StashKey[list]()


def pytest_addoption(parser):
    parser.addoption("--kernel", default=kernels.DEFAULT, choices=kernels.NAMES,
                     help="guest kernel of the tests that name none")
    parser.addoption("--perf", default=rootfs.DEFAULT_PERF, choices=list(rootfs.PERFS),
                     help="perf of the tests that name none")


@pytest.fixture(scope="session")
def pool():
    guests = Pool()
    yield guests
    guests.close()


@pytest.fixture
def boot(request, pool):
    """A function that returns a guest. Further keywords are fields of Setup."""
    in_use = request.node.stash[IN_USE] = []

    def boot(board="bf3", *, load=DRIVER, switches=None, fresh=False, **options):
        options = {"kernel": request.config.option.kernel, "perf": request.config.option.perf,
                   **options}
        setup = Setup(boards.get(board) if isinstance(board, str) else board, **options)
        guest = pool.take(setup, fresh)
        in_use.append((guest, fresh))
        guest.model.switch(**switches or {})
        for module in [load] if isinstance(load, str) else load or []:
            guest.load(*module.split(maxsplit=1))
        return guest

    yield boot
    for guest, _ in in_use:
        guest.close()


@pytest.hookimpl(hookwrapper=True)
def pytest_pyfunc_call(pyfuncitem):
    """Check the guests as part of the test, so that their problems are its failure."""
    test = pyfuncitem.obj

    def checked(**arguments):
        in_use = pyfuncitem.stash.get(IN_USE, [])
        try:
            test(**arguments)
        except BaseException:
            for guest, _ in in_use:
                pyfuncitem.add_report_section("call", f"{guest.board} log", guest.last_words())
            raise
        while in_use:
            guest, fresh = in_use[-1]
            if problems := pyfuncitem._request.getfixturevalue("pool").give_back(guest, fresh):
                pytest.fail("\n".join(problems), pytrace=False)
            in_use.pop()

    pyfuncitem.obj = checked
    yield
    pyfuncitem.obj = test


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    report = (yield).get_result()
    if report.skipped:
        report.outcome = "failed"
        report.longrepr = f"tests may not be skipped or expected to fail: {report.longrepr}"


def pytest_unconfigure(config):
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if reporter and reporter.stats and not hasattr(config, "workerinput"):
        failed = {report.nodeid for kind in ("failed", "error", "skipped")
                  for report in reporter.stats.get(kind, [])}
        passed = {report.nodeid for report in reporter.stats.get("passed", [])} - failed
        reporter.write_line(f"{len(passed)} passed, {len(failed)} failed")
