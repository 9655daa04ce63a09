# SPDX-License-Identifier: GPL-2.0-only
"""The numbers of guest/bfsim_abi.h, by their names there without BFSIM_."""

import re
from pathlib import Path

HEADER = Path(__file__).parent / "guest/bfsim_abi.h"


def _parse(text: str) -> dict[str, int]:
    found = {name: int(value, 0)
             for name, value in re.findall(r"^#define BFSIM_(\w+)\t+(\w+)$", text, re.M)}
    for body in re.findall(r"^enum \w+ {(.*?)^}", text, re.M | re.S):
        found |= {name: i for i, name in enumerate(re.findall(r"^\tBFSIM_(\w+),", body, re.M))}
    return found


ABI = _parse(HEADER.read_text())
