# SPDX-License-Identifier: GPL-2.0-only
"""The boards: what each has, how its silicon behaves and what its ACPI tables say.

BlueField-1 follows its published firmware. The sizes of BlueField-2's blocks, and nearly all of
BlueField-3's layout and clocks, are guesses.
"""

import re
from dataclasses import dataclass, replace
from typing import Any, Union

from . import cache, events
from .abi import ABI

FIXED, PROGRAMMABLE, CRSPACE = range(3)  # a block's type in _DSD
BLOCK_SPACING = 0x100000

# A block belongs to the first of these that its name contains.
FAMILIES = ("tilenet tile triogen trio mss ecc pcie l3cache gic smmu llt_miss llt clock_measure "
            "gga apt emi prnf msn").split()


@dataclass(frozen=True)
class Switches:
    """What no source settles about the silicon. The defaults are the likeliest answers."""

    chain_odd_low: bool = False  # a chained pair's low word is its odd counter
    chain_bit_2n: bool = False  # bit 2n, not bit n, chains counters 2n and 2n+1
    chain_absent: bool = False  # the chain bits do nothing
    latched: bool = False  # reading a low word freezes the high one for its next read
    latch_sticks: bool = False  # ... and for all reads until the low word is read again
    access_ns: int = 0  # how long each register access holds its CPU
    creep_ns: int = 0  # model time that each access adds, even when paused
    perfmon_32bit: bool = False  # perfmon counts wrap at 32 bits, not 56
    perfmon_lags: bool = False  # VALUE answers the command before the last
    perfmon_stop_zeroes: bool = False  # clearing EN loses the count
    perfmon_start_count: int = 0  # what a perfmon counter holds once zeroed
    l3_high_junk: bool = False  # bits 31:24 of HIGH are not zero
    enable_zeroes: bool = False  # L3 and crspace: enabling without a reset resets anyway
    select_spike: int = 0  # L3 and crspace: false counts from changing a running selector
    value_write_zeroes: bool = False  # crspace: any write to a value register clears it
    reserved_bits: bool = False  # crspace: unknown bits are set, and must be preserved
    dirty: bool = False  # an earlier user left counters running, filtered and about to wrap
    pcie_saturates: bool = False  # PCIe counts stick at 2^56 - 1 and do not wrap
    strict: bool = False  # the firmware refuses every access that NVIDIA's driver never makes
    wrong_uid: bool = False  # the SiP service is another vendor's
    old_service: bool = False  # it is version 0.2, without the register calls
    new_service: bool = False  # it is version 1.3


@dataclass(frozen=True)
class Asl:
    """A property value written in ASL, such as Asl("Buffer () { 1 }")."""

    text: str


Value = Union[int, str, Asl, tuple["Value", ...]]


@dataclass(frozen=True)
class Block:
    name: str
    counters: int
    size: int
    type: int
    offset: int = 0  # of its base within a page
    refused: int = 0  # the status of every SMC to it
    closed: bool = False  # reads give 0 and writes are dropped
    fatal: bool = False  # it is listed, but an access hangs the chip
    forbidden: bool = False  # any access is a violation
    still: bool = False  # it can be programmed, but no event happens in it
    clock_hz: int | None = None  # None for the usual one of its family
    alias: str = ""  # the usual name of a block that has an odd one

    @property
    def family(self) -> str:
        return next((family for family in FAMILIES if family in (self.alias or self.name)), "")

    @property
    def instance(self) -> int:
        name = (self.alias or self.name).replace("l3", "")
        numbers = [int(n) for n in re.findall(r"\d+", name)] or [0]
        return 2 * numbers[0] + numbers[1] if len(numbers) == 2 else numbers[0]

    @property
    def pmu(self) -> str:
        return f"bf_pmc_{self.family.replace('_', '')}_{self.instance}"


@dataclass(frozen=True)
class Board:
    name: str
    generation: int  # 0 for a machine without the device
    blocks: tuple[Block, ...] = ()
    smc_table: int | None = None  # None for MMIO
    block_num: int | None = None  # None for all blocks
    tile_num: int | None = None
    llt_enable: int | None = None
    mss_enable: int | None = None
    apt_enable: int | None = None
    switches: Switches = Switches()
    monitors: tuple[tuple[str, int], ...] = ()  # clock_measure's unusual clocks: ("pll_t1", Hz)
    write_unit: int = 32  # the bytes in one TOTAL_EMEM_WR_REQ
    dram_mts: int = 0  # the speed of its memory in SMBIOS; 0 for unknown
    populated: tuple[int, ...] = ()  # that property of each memory controller's device
    skip: tuple[str, ...] = ()  # the driver's parameter, as the board's owner has set it
    overrides: tuple[tuple[str, Value | None], ...] = ()  # see with_properties()
    asl: str = ""  # definitions for a further SSDT

    def __repr__(self) -> str:
        return self.name

    def block(self, name: str) -> Block:
        """By its name in ACPI or that of its PMU."""
        for block in self.blocks:
            if name in (block.name, block.pmu):
                return block
        raise cache.Error(f"{self.name} has no block '{name}'")

    def base(self, block: Block) -> int:
        """Real bases collide with QEMU's devices, so only the offset in the page is kept."""
        return ABI["HOLE_START"] + self.blocks.index(block) * BLOCK_SPACING + block.offset

    def events(self, block: Block) -> dict[str, int]:
        """The driver also takes a type of block that is known only from another chip."""
        tables = (events.table(generation, block.family) for generation in (self.generation, 2, 3))
        return next(filter(None, tables), {})

    def usable(self, block: Block) -> bool:
        """Whether it is listed, not fused off, and harmless to touch."""
        n = block.instance
        gates = {
            family: bool((mask or 0) >> bit & 1) for family, mask, bit in (
                ("llt", self.llt_enable, n), ("llt_miss", self.llt_enable, n),
                ("mss", self.mss_enable, n), ("emi", self.mss_enable, n // 2),
                ("apt", self.apt_enable, n)) if family != "mss" or self.generation == 3
        } | {"tile": n < (self.tile_num or 0), "tilenet": n < (self.tile_num or 0), "ecc": False}
        return (block in self.blocks[:self.block_num] and not block.forbidden
                and bool(self.events(block)) and gates.get(block.family, True))

    def counting(self, *families: str) -> list[Block]:
        """The blocks that should count, of the given families or of all."""
        return [block for block in self.blocks
                if self.usable(block) and block.family != "clock_measure"
                and not (block.refused or block.closed or block.fatal)
                and (not families or block.family in families)]

    def properties(self) -> dict[str, Value]:
        found: dict[str, Value | None] = {
            "version": 2,
            "block_num": len(self.blocks) if self.block_num is None else self.block_num,
            "block_name": tuple(block.name for block in self.blocks),
            "sec_reg_block": self.smc_table,
            "tile_num": self.tile_num,
            "llt_enable": self.llt_enable,
            "mss_enable": self.mss_enable,
            "apt_enable": self.apt_enable,
            **{b.name: (self.base(b), b.size, b.counters, b.type) for b in self.blocks},
            **dict(self.overrides),
        }
        return {name: value for name, value in found.items() if value is not None}

    def with_properties(self, **values: Value | None) -> "Board":
        """The same hardware with another _DSD. None leaves a property out."""
        return replace(self, overrides=(*self.overrides, *values.items()))

    def with_switches(self, **values: Any) -> "Board":
        return replace(self, switches=replace(self.switches, **values))

    def with_block(self, name: str, /, **changes: Any) -> "Board":
        old = self.block(name)
        return replace(self, blocks=tuple(replace(b, **changes) if b == old else b
                                          for b in self.blocks))


def perfmon(family: str, instances: int, offset: int = 0xc0, counters: int = 4) -> list[Block]:
    return [Block(f"{family}{n}", counters, 16 * counters, PROGRAMMABLE, offset)
            for n in range(instances)]


def crspace(family: str, instances: int, counters: int = 16) -> list[Block]:
    return [Block(f"{family}{n}", counters, 6 * counters + 0xc, CRSPACE, 0x200)
            for n in range(instances)]


def _pcie_side(instances: int) -> list[Block]:
    return [*perfmon("trio", instances), *perfmon("triogen", instances, 0x598, 1),
            *(Block(f"pcie{n}", 1, 0x78, FIXED) for n in range(instances))]


def _l3(*names: str) -> list[Block]:
    return [Block(f"l3cache{name}", 5, 0x80, PROGRAMMABLE, 0x980) for name in names]


def _ecc(*names: str) -> list[Block]:
    return [Block(f"ecc{name}", 1, 0x360, FIXED) for name in names]


def _bf3_memory(counters: int = 16) -> tuple[Block, ...]:
    return (*crspace("llt", 8, counters), *crspace("llt_miss", 8, counters),
            *crspace("mss", 2, counters))


CLOCK_MEASURE = Block("clock_measure", 1, 0x70, FIXED)


def _bf3_all(counters: int) -> tuple[Block, ...]:
    others = {"apt": 8, "emi": 4, "gga": 2, "prnf": 2, "msn": 1}
    return (*_bf3_memory(counters), CLOCK_MEASURE,
            *(block for family, n in others.items() for block in crspace(family, n, counters)))


BF1 = Board("bf1", 1, (*perfmon("mss", 2), *_ecc("0", "1"), *_pcie_side(3),
                       *_l3("0half0", "0half1", "1half0", "1half1"), *perfmon("tile", 8)),
            block_num=21, tile_num=8, dram_mts=2400)
BF2 = Board("bf2", 2, (*perfmon("tile", 4, 0x80), *perfmon("tilenet", 4), *_pcie_side(2),
                       *_l3("half0", "half1"), *_ecc(""), *perfmon("gic", 1), *perfmon("smmu", 1)),
            smc_table=0, tile_num=4, dram_mts=3200)
BF3 = Board("bf3", 3, _bf3_all(16), smc_table=0, llt_enable=0xff, mss_enable=0x3, apt_enable=0xff,
            dram_mts=5600)

BOARDS = {board.name: board for board in (
    BF1,
    replace(BF1, name="bf1-smc", smc_table=0, block_num=None, tile_num=6),
    BF2,
    replace(BF2, name="bf2-mmio", smc_table=None),
    BF3,
    replace(BF3, name="bf3-mmio", smc_table=None),
    replace(BF3, name="bf3-32", blocks=_bf3_all(32)),
    replace(BF3, name="bf3-old", blocks=_bf3_memory(), apt_enable=None),
    replace(BF3, name="bf3-fused", llt_enable=0xa6, mss_enable=0x2, apt_enable=0x59),
    replace(BF3, name="bf3-bench", blocks=(*_bf3_memory(), CLOCK_MEASURE)),
    Board("none", 0),
)}


def get(name: str) -> Board:
    if name not in BOARDS:
        raise cache.Error(f"no board '{name}': choose from {', '.join(BOARDS)}")
    return BOARDS[name]
