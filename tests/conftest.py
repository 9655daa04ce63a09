# SPDX-License-Identifier: GPL-2.0-only
"""Fixtures that boot emulated boards. tests/README.md describes them."""

import os
import time
from contextlib import ExitStack

import pytest

from emulator import boards, cache, kernels, rootfs
from emulator.machine import Setup
from emulator.pool import Pool
from emulator.session import DRIVER

IN_USE = pytest.StashKey[list]()


def pytest_addoption(parser):
    parser.addoption("--kernel", default=kernels.DEFAULT, type=kernels.argument,
                     help=f"guest kernel of the tests that name none: {kernels.CHOICES}")
    parser.addoption("--perf", default=rootfs.DEFAULT_PERF, choices=list(rootfs.PERFS),
                     help="perf of the tests that name none")


class Progress:
    """Says at intervals what is running, as a test can take minutes and its output is captured."""

    def __init__(self, config):
        self.running, self.finished = {}, 0
        stack = ExitStack()
        config.add_cleanup(stack.close)
        # A copy, which the capturing does not redirect.
        self.stderr = stack.enter_context(open(os.dup(2), "w"))
        stack.enter_context(cache.heartbeat(cache.QUIET, self.report))

    def pytest_runtest_logstart(self, nodeid):
        self.running[nodeid] = time.monotonic()

    def pytest_runtest_logfinish(self, nodeid):
        self.running.pop(nodeid, None)
        self.finished += 1

    def report(self):
        running = ", ".join(f"{name.split('::')[-1]} ({time.monotonic() - start:.0f} s)"
                            for name, start in self.running.copy().items())
        print(f"\n[tests] {self.finished} done; running {running or 'none'}", file=self.stderr,
              flush=True)


def pytest_configure(config):
    if not hasattr(config, "workerinput"):
        config.pluginmanager.register(Progress(config))


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "pool" in item.fixturenames:
            item.add_marker("board")


@pytest.fixture(scope="session")
def pool():
    guests = Pool()
    yield guests
    guests.close()


@pytest.fixture
def boot(request, pool):
    """A function that returns a guest. Further keywords are fields of Setup."""
    in_use = request.node.stash[IN_USE] = []

    def boot(board="bf3", *, load=DRIVER, switches=None, fresh=False, used=True, **options):
        options = {"kernel": request.config.option.kernel, "perf": request.config.option.perf,
                   **options}
        setup = Setup(boards.get(board) if isinstance(board, str) else board, **options)
        guest = pool.take(setup, fresh)
        in_use.append((guest, fresh))
        guest.model.switch(**switches or {})
        for module in [load] if isinstance(load, str) else load or []:
            guest.load(*module.split(maxsplit=1))
            if used and module.split()[0] == DRIVER:
                guest.use_blocks()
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
