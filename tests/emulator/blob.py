# SPDX-License-Identifier: GPL-2.0-only
"""The EL2 program, and the description of a board that it reads."""

import re
import struct
from dataclasses import asdict
from pathlib import Path

from . import abi, cache, traffic
from .abi import ABI
from .boards import CRSPACE, PROGRAMMABLE, Block, Board
from .kernels import CROSS

SOURCES = Path(__file__).parent / "firmware"
RAM_START = 0x40000000
FIRMWARE_SIZE = 16 << 20  # at the top of RAM
BOARD_SIZE = 1 << 20  # at the top of that
PCIE_REGISTERS = 13
L3_COUNTERS = 5


def board_address(memory_mib: int) -> int:
    return RAM_START + (memory_mib << 20) - BOARD_SIZE


def firmware(memory_mib: int) -> Path:
    files = sorted(SOURCES.iterdir())
    start = RAM_START + (memory_mib << 20) - FIRMWARE_SIZE

    def fill(folder: Path) -> None:
        cache.run(f"{CROSS}gcc", "-O2", "-g", "-flto", "-Wall", "-Wextra", "-Werror",
                  "-Wno-unused-parameter", "-ffreestanding", "-nostdlib", "-static", "-fno-pie",
                  "-fno-strict-aliasing", "-fno-stack-protector",
                  "-mgeneral-regs-only", "-mstrict-align",
                  "-mno-outline-atomics", f"-I{abi.HEADER.parent}", "-Wl,--build-id=none",
                  f"-Wl,--defsym=firmware_start={start:#x}",
                  f"-Wl,--defsym=board={board_address(memory_mib):#x}",
                  "-T", SOURCES / "link.ld", "-o", folder / "firmware.elf",
                  *(file for file in files if file.suffix in (".c", ".S")))

    key = cache.digest(str(start), *(file.read_bytes() for file in [*files, abi.HEADER]))
    return cache.once(f"firmware/{key}", fill) / "firmware.elf"


def _hardware(board: Board, block: Block) -> tuple[str, int]:
    """The register family that the model gives a block, and its number of counters."""
    if board.usable(block):
        fixed = {"clock_measure": ("CLOCKS", 0), "pcie": ("PCIE", PCIE_REGISTERS),
                 "l3cache": ("L3", L3_COUNTERS)}
        if block.family in fixed:
            return fixed[block.family]
        if 0 < block.counters <= ABI["MAX_COUNTERS"]:
            if block.type == PROGRAMMABLE:
                return "PERFMON", block.counters
            if block.type == CRSPACE and block.counters % 2 == 0:
                return "CRSPACE", block.counters
    return "FORBIDDEN", 0


def describe(board: Board) -> bytes:
    """struct board_info of firmware.h."""
    if len(board.blocks) > ABI["MAX_BLOCKS"]:
        raise cache.Error(f"the model holds at most {ABI['MAX_BLOCKS']} blocks")
    switches = {ABI[f"SW_{name.upper()}"]: value for name, value in asdict(board.switches).items()}
    data = struct.pack(f"<q{ABI['SWITCHES']}QQ", -1 if board.smc_table is None else board.smc_table,
                       *(switches[i] for i in range(ABI["SWITCHES"])), len(board.blocks))
    for block in board.blocks:
        family, counters = _hardware(board, block)
        name = re.sub(r"[^ -~]", "?", block.name)  # it is printed on the console
        data += struct.pack(f"<{ABI['NAME_SIZE']}s6Qq{ABI['SOURCES']}Q{ABI['SOURCES']}q",
                            name.encode()[:ABI["NAME_SIZE"] - 1], board.base(block),
                            block.size, counters, ABI[f"FAMILY_{family}"], block.closed,
                            block.fatal, block.refused, *traffic.rates(board, block),
                            *traffic.shares(board, block))
    return data


def modprobe_options(board: Board) -> str:
    """The guest's /etc/modprobe.conf."""
    return f"options bluefield_pmu skip={','.join(board.skip)}\n" if board.skip else ""


def names(board: Board) -> str:
    """What the guest's bfsim command looks names up in."""
    lines = [f"switch {name} {ABI[f'SW_{name.upper()}']}" for name in asdict(board.switches)]
    for block in filter(board.usable, board.blocks):
        codes = {**board.events(block), "clock": ABI["CLOCK"], "clock_cycles": ABI["CLOCK"]}
        lines += [f"{block.name} {name} {code}" for name, code in codes.items()]
    return "\n".join(lines) + "\n"
