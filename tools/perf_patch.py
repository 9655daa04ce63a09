#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""Print the patch that gives perf (Linux 6.12 or later) bfpmu's built-in metrics."""

import json
from pathlib import Path

DATA = Path(__file__).resolve().parent / "data"
EVENTS = "tools/perf/pmu-events"

MESSAGE = """\
Subject: [PATCH] perf vendor events arm64: Add NVIDIA BlueField metrics

Add memory, cache and I/O metrics for the PMUs of the bluefield_pmu
driver. The bf2 file serves BlueField-1 as well.
---
"""


def new_file(path: str, text: str) -> str:
    lines = text.splitlines(keepends=True)
    return (f"diff --git a/{path} b/{path}\nnew file mode 100644\n--- /dev/null\n+++ b/{path}\n"
            f"@@ -0,0 +1,{len(lines)} @@\n" + "".join(f"+{line}" for line in lines))


def unit_table(units: list[str]) -> str:
    """perf puts uncore_ before a Unit that this table lacks, and then finds no such PMU."""
    path = f"{EVENTS}/jevents.py"
    rows = [(" ", "ali_drw"), *(("+", unit) for unit in units), (" ", "arm_cmn")]
    return (f"diff --git a/{path} b/{path}\n--- a/{path}\n+++ b/{path}\n"
            f"@@ -290,2 +290,{len(rows)} @@\n"
            + "".join(f"{sign}          '{unit}': '{unit}',\n" for sign, unit in rows))


def patch() -> str:
    files = {path.stem: path.read_text() for path in sorted(DATA.glob("bf*.json"))}
    units = {metric["Unit"] for text in files.values() for metric in json.loads(text)}
    return (MESSAGE
            + "".join(new_file(f"{EVENTS}/arch/arm64/nvidia/{chip}/sys/metrics.json", text)
                      for chip, text in files.items())
            + unit_table(sorted(units)))


if __name__ == "__main__":
    print(patch(), end="")
