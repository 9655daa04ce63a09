# SPDX-License-Identifier: GPL-2.0-only
"""A board's ACPI tables."""

import tempfile
from pathlib import Path

from . import cache
from .boards import Asl, Board, Value

DEVICE = """
Device (\\_SB.{name}{uid}) {{
    Name (_HID, "{hid}")
    Name (_UID, {uid})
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
    devices = [DEVICE.format(name="MEM", uid=uid, hid="MLNXBF3B",
                             properties=_asl((("populated", populated),)))
               for uid, populated in enumerate(board.populated)]
    devices.append(DEVICE.format(name="PMC", uid=0, hid=f"MLNXBFD{board.generation - 1}",
                                 properties=_asl(tuple(board.properties().items()))))
    return _compile("COUNTERS", "".join(devices))


def install(board: Board, root: Path) -> None:
    """Put the tables where Linux looks for upgrades in an initrd."""
    folder = root / "kernel/firmware/acpi"
    folder.mkdir(parents=True)
    if board.generation:
        (folder / "counters.aml").write_bytes(device_table(board))
    if board.asl:
        (folder / "others.aml").write_bytes(_compile("OTHERS", board.asl))
