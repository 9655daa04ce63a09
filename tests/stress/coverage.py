# SPDX-License-Identifier: GPL-2.0-only
"""A pytest plugin that reports the driver's line coverage, from gcov in the debug kernel.

The kernel keeps a module's counts over unloads, so each guest is asked once, when it ends.
"""

import contextlib
import itertools
import json
import os
import shutil
import tempfile
from collections import defaultdict
from pathlib import Path

import pytest

from emulator import cache, kernels, products
from emulator.session import Guest

KERNEL = "debug"
GCOV = "/sys/kernel/debug/gcov"
RESULTS = "BLUEFIELD_PMU_COVERAGE"  # names the folder that pytest's workers share
DRIVER = cache.run("git", "ls-files", "*.c", ":!tests", ":!tools", ":!packaging",
                   cwd=cache.CHECKOUT).split()

plain_modules, plain_close = products.modules, Guest.close


def profiled_modules(kernel: kernels.Kernel) -> Path:
    """The modules, and beside them the compiler's notes on each object."""
    def make(mirror: Path, output: Path) -> None:
        kernel.make(f"M={mirror}", "GCOV_PROFILE=y", "BLUEFIELD_PMU_TESTS=y", "modules")
        for path in [*mirror.rglob("*.ko"), *mirror.rglob("*.gcno")]:
            copy = output / path.relative_to(mirror)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(path, copy)

    return products._build(f"coverage-{kernel.root.name}", products.MODULE_SOURCES, make)


def collect(guest: Guest, modules: Path) -> None:
    folder = Path(tempfile.mkdtemp(dir=os.environ[RESULTS]))
    notes = {path.stem: path for path in modules.rglob("*.gcno")}
    guest.machine.ask("cont")
    for path in map(Path, guest.sh(f"find {GCOV} -name '*.gcda'").split()):
        if path.stem in notes and not path.stem.endswith(".mod"):
            shutil.copy(notes[path.stem], folder)
            (folder / path.name).write_bytes(guest.read_bytes(str(path)))


def line_counts(results: Path) -> dict[str, dict[int, int]]:
    """By source file, as KUnit compiles some of the driver's a second time."""
    counts: dict[str, dict[int, int]] = defaultdict(lambda: defaultdict(int))
    for data in results.glob("*/*.gcda"):
        output = cache.run(f"{kernels.CROSS}gcov", "--json-format", "--stdout", data)
        for file in json.JSONDecoder().raw_decode(output, output.index("{"))[0]["files"]:
            path = os.path.normpath(file["file"])
            for name in (name for name in DRIVER if path.endswith(f"/{name}")):
                for line in file["lines"]:
                    counts[name][line["line_number"]] += line["count"]
    return counts


def ranges(numbers: list[int]) -> str:
    runs = [[n for _, n in run] for _, run in
            itertools.groupby(enumerate(sorted(numbers)), lambda pair: pair[1] - pair[0])]
    return " ".join(f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in runs)


def report(counts: dict[str, dict[int, int]]) -> list[str]:
    def row(name: str, lines: list[int], missed: str) -> str:
        reached = sum(map(bool, lines))
        return f"{name:26}{reached:8}{len(lines):7}{reached / len(lines):8.1%}  {missed}".rstrip()

    unloaded = [name for name in DRIVER if name not in counts]
    return [f"{'file':26}{'reached':>8}{'lines':>7}{'':8}  never reached",
            *(row(name, list(lines.values()), ranges([n for n in lines if not lines[n]]))
              for name, lines in sorted(counts.items())),
            *(f"{name:26} was never loaded, and is not in the total" for name in unloaded),
            row("total", [count for lines in counts.values() for count in lines.values()], "")]


def pytest_configure(config: pytest.Config) -> None:
    if not hasattr(config, "workerinput"):
        folder = tempfile.TemporaryDirectory(prefix="bfsim-coverage-")
        config.add_cleanup(folder.cleanup)
        os.environ[RESULTS] = folder.name
    modules = profiled_modules(kernels.get(KERNEL))

    def close(guest: Guest) -> None:
        if guest.kernel.name == KERNEL:
            # One that has died has failed its test, and one that is closed has been asked.
            with contextlib.suppress(cache.Error, OSError, ValueError):
                collect(guest, modules)
        plain_close(guest)

    patch = pytest.MonkeyPatch()
    patch.setattr(products, "modules",
                  lambda kernel: modules if kernel.name == KERNEL else plain_modules(kernel))
    patch.setattr(Guest, "close", close)


def pytest_terminal_summary(terminalreporter, config: pytest.Config) -> None:
    if not hasattr(config, "workerinput"):
        counts = line_counts(Path(os.environ[RESULTS]))
        terminalreporter.section("line coverage")
        terminalreporter.write_line("\n".join(report(counts)) if counts else "no driver ran")
