# SPDX-License-Identifier: GPL-2.0-only
"""The KUnit suites of tests/kunit/: the cases that they declare, and how those fare in a guest."""

import re
from typing import NamedTuple

from . import cache, products
from .session import Guest

FOLDER = "tests/kunit"


class Outcome(NamedTuple):
    case: str
    passed: bool  # a skipped case has not
    log: str


def declared() -> list[str]:
    return sorted({name for path in (cache.CHECKOUT / FOLDER).glob("*.c") for name in re.findall(
        r"^\s*KUNIT_CASE\w*\((\w+)", path.read_text(), re.M)})


def parse(log: str) -> list[Outcome]:
    """In KTAP a case's result is indented once, and follows all that the case logged."""
    outcomes, lines = [], []
    for line in re.sub(r"^\[[ \d.]+\] ", "", log, flags=re.M).splitlines():
        lines.append(line)
        if result := re.match(r" {4}(ok|not ok) \d+ (?:- )?(\w+)", line):
            text = "\n".join(lines)
            outcomes.append(Outcome(result[2], result[1] == "ok" and "# SKIP" not in text, text))
            lines = []
    return outcomes


def run(guest: Guest) -> list[Outcome]:
    """Loading a module runs its suites."""
    for module in sorted((products.modules(guest.kernel) / FOLDER).glob("*.ko")):
        guest.load(module.stem)
    return parse(guest.dmesg())
