# SPDX-License-Identifier: GPL-2.0-only
"""NVIDIA's event codes, kept apart from the driver's tables so that each checks the other."""

import csv
import functools
from pathlib import Path

UNIMPLEMENTED = {"in_np_byte_cnt", "out_np_byte_cnt"}
SHARED_TABLE = {"triogen": "smgen", "gic": "smgen", "smmu": "smgen"}


@functools.cache
def table(generation: int, family: str) -> dict[str, int]:
    """Codes by lower-case name. For pcie, ecc and clock_measure they are register offsets."""
    lines = (Path(__file__).parent / "events.tsv").read_text().splitlines()[1:]
    return {row["name"].lower(): int(row["code"], 0)
            for row in csv.DictReader(lines, delimiter="\t")
            if row["family"] == SHARED_TABLE.get(family, family)
            and f"bf{generation}" in row["generations"]}
