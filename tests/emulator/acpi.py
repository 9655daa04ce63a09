# SPDX-License-Identifier: GPL-2.0-only
"""A board's SSDT."""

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
        return '"' + "".join(c if c.isalnum() or c == "_" else f"\\{ord(c):03o}"
                             for c in value) + '"'
    return "Package () {\n" + ",\n".join(map(_asl, value)) + "}"


def source(board: Board) -> str:
    device = DEVICE.format(model=board.generation - 1,
                           properties=_asl(tuple(board.properties().items())))
    return ('DefinitionBlock ("", "SSDT", 2, "BFSIM", "BFSIMPMC", 1) {\n'
            f"{device if board.generation else ''}{board.asl}\n}}\n")


def install(board: Board, root: Path) -> None:
    """Put the table where Linux looks for upgrades in an initrd."""
    folder = root / "kernel/firmware/acpi"
    folder.mkdir(parents=True)
    asl = folder / "board.asl"
    asl.write_text(source(board))
    cache.run("iasl", asl)
    asl.unlink()
