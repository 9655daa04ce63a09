# SPDX-License-Identifier: GPL-2.0-only
"""A board's ACPI tables."""

import tempfile
from pathlib import Path

from . import cache
from .boards import Asl, Board, Value

DEVICE = """
Device (\\_SB.PMC0) {{
    Name (_HID, "MLNXBFD{model}")
    Name (_UID, 0)
    Name (_CCA, 1)
    Name (_DSD, Package () {{
        ToUUID ("daffd814-6eba-4d8c-8a91-bc9bbf4aa301"),
        {properties}
    }})
}}
"""


def _asl(value: Value) -> str:
    if isinstance(value, Asl):
        return value.text
    if isinstance(value, int):
        return hex(value)
    if isinstance(value, str):
        return '"' + "".join(c if c.isascii() and c.isalnum() or c == "_" else f"\\{ord(c):03o}"
                             for c in value) + '"'
    return "Package () {\n" + ",\n".join(map(_asl, value)) + "}"


def _compile(name: str, definitions: str) -> bytes:
    with tempfile.TemporaryDirectory(prefix="bfsim-") as folder:
        source = Path(folder) / "table.asl"
        source.write_text(f'DefinitionBlock ("", "SSDT", 2, "BFSIM", "{name}", 1) {{\n'
                          f"{definitions}\n}}\n")
        cache.run("iasl", source)
        return source.with_suffix(".aml").read_bytes()


def device_table(board: Board) -> bytes:
    if not board.generation:
        return b""
    return _compile("COUNTERS", DEVICE.format(model=board.generation - 1,
                                              properties=_asl(tuple(board.properties().items()))))


def install(board: Board, root: Path) -> None:
    """Put the tables where Linux looks for upgrades in an initrd."""
    folder = root / "kernel/firmware/acpi"
    folder.mkdir(parents=True)
    if board.generation:
        (folder / "counters.aml").write_bytes(device_table(board))
    if board.asl:
        (folder / "others.aml").write_bytes(_compile("OTHERS", board.asl))
