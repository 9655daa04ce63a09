# SPDX-License-Identifier: GPL-2.0-only
"""The counter model's controls. Times are in seconds.

A block is a Block, its name or its PMU's name. An event is a code, a name or "clock".
"""

import struct
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from .abi import ABI
from .agent import Agent, Op
from .boards import Block, Board

UNKNOWN_CALL, BAD_TABLE, DENIED = -1, -3, -4  # statuses of a register SMC


class Accesses(NamedTuple):
    reads: int
    writes: int
    refused: int


class Counter(NamedTuple):
    value: int
    source: int  # an event code, or 256 for the clock, or 257 for nothing
    running: bool
    chained: bool


def nanoseconds(seconds: float) -> int:
    return round(seconds * 1e9)


class Model:
    def __init__(self, agent: Agent, board: Board) -> None:
        self._agent = agent
        self._board = board

    def _timed_call(self, op: str, *args: int) -> tuple[int, tuple[int, ...]]:
        when, streams = self._agent.request(Op.MODEL, ABI[op], *args, about=f"model {op}{args}")
        return when, struct.unpack("<4Q", streams[1])

    def _call(self, op: str, *args: int) -> tuple[int, ...]:
        return self._timed_call(op, *args)[1]

    def _block(self, block: Block | str) -> int:
        return self._board.blocks.index(self._board.block(block) if isinstance(block, str)
                                        else block)

    def _source(self, block: Block | str, event: int | str) -> tuple[int, int]:
        index = self._block(block)
        if isinstance(event, int):
            return index, event
        if event in ("clock", "clock_cycles"):
            return index, ABI["CLOCK"]
        return index, self._board.events(self._board.blocks[index])[event.lower()]

    def time(self) -> float:
        return self._call("TIME")[0] / 1e9

    def pause(self) -> None:
        """Stop model time: all traffic and all clocks. The guest's own time goes on."""
        self._call("PAUSE")

    def resume(self, seconds: float = 0) -> None:
        """Let model time pass: for good, or for exactly this long."""
        self._call("RESUME", nanoseconds(seconds))

    def run(self, seconds: float) -> None:
        """Sleep while exactly this much model time passes, and leave the model paused."""
        self._agent.request(Op.RUN, nanoseconds(seconds))

    def truth(self, block: Block | str, event: int | str) -> int:
        """How often the event has happened since boot, whether or not anything counted it."""
        return self._call("TRUTH", *self._source(block, event))[0]

    def rate(self, block: Block | str, event: int | str) -> int:
        return self._call("TRUTH", *self._source(block, event))[1]

    def set_rate(self, block: Block | str, event: int | str, per_second: float) -> None:
        """On clock_measure, this sets the value of a register."""
        self._call("RATE", *self._source(block, event), round(per_second))

    def quiet(self) -> None:
        """Set every rate to 0, but those of clocks."""
        self._call("QUIET")

    def add(self, block: Block | str, event: int | str, count: int) -> None:
        """Make the event happen this often at once."""
        self._call("ADD", *self._source(block, event), count)

    def jump(self, block: Block | str, event: int | str, margin: int) -> int:
        """Add enough to leave the event's counter margin short of a carry. Returns how much."""
        return self._call("JUMP", *self._source(block, event), margin)[0]

    def burst(self, block: Block | str, event: int | str, delay: float, seconds: float,
              per_second: float) -> float:
        """Add to the rate for a while. Returns the start on the guest's CLOCK_MONOTONIC."""
        when, _ = self._timed_call("BURST", *self._source(block, event), nanoseconds(delay),
                                   nanoseconds(seconds), round(per_second))
        return when / 1e9 + delay

    def dma(self, reads: float, writes: float, read_misses: float, write_misses: float) -> None:
        """Leave only devices' traffic: bytes a second, and the shares of them that reach DRAM."""
        board = self._board
        lines = {"io_read": reads, "io_write": writes, "io_access": reads + writes,
                 "skylib_ddn_tx_flits": reads * read_misses,
                 "skylib_ddn_rx_flits": writes * write_misses}
        for bank in 0, 1:
            lines[f"total_emem_rd_req_bank{bank}"] = reads * read_misses / 2
            lines[f"total_emem_wr_req_bank{bank}"] = writes * write_misses * 32 / board.write_unit
        self.quiet()
        for event, rate in lines.items():
            blocks = [block for block in board.counting() if event in board.events(block)]
            for block in blocks:
                self.set_rate(block, event, rate / 64 / len(blocks))

    def follow_memory(self, on: bool = True) -> None:
        """Add the guest's own memory traffic to the DRAM and cache events. It slows the guest."""
        self._call("FOLLOW", on)

    def switch(self, **values: int) -> None:
        """Set fields of boards.Switches. Do so while no driver is loaded."""
        for name, value in values.items():
            self._call("SWITCH", ABI[f"SW_{name.upper()}"], value)

    def accesses(self, block: Block | str | None = None) -> Accesses:
        index = ABI["ALL_BLOCKS"] if block is None else self._block(block)
        return Accesses(*self._call("ACCESSES", index)[:3])

    def violations(self, forget: bool = False) -> int:
        return self._call("VIOLATIONS", forget)[0]

    def peek(self, block: Block | str, offset: int) -> int:
        """A register's value, without side effects."""
        return self._call("PEEK", self._block(block), offset)[0]

    def counter(self, block: Block | str, index: int) -> Counter:
        value, source, running, chained = self._call("COUNTER", self._block(block), index)
        return Counter(value, source, bool(running), bool(chained))

    def poke(self, block: Block | str, index: int, value: int) -> None:
        """Overwrite a counter."""
        self._call("POKE", self._block(block), index, value)

    def refuse(self, block: Block | str, status: int = DENIED, *, reads: bool = True,
               writes: bool = True, one_in: int = 1, seed: int = 1, skip: int = 0,
               limit: int = 0) -> None:
        """Fail SMCs to a block: after skip good ones, and at most limit. Status 0 ends it."""
        directions = reads * ABI["READS"] | writes * ABI["WRITES"]
        self._call("REFUSE", self._block(block), status if directions else 0, directions, one_in,
                   seed, skip, limit)

    @contextmanager
    def refusing(self, block: Block | str, status: int = DENIED) -> Iterator[None]:
        self.refuse(block, status)
        yield
        self.refuse(block, 0)

    def close(self, block: Block | str, closed: bool = True) -> None:
        """Make a block read 0 and drop writes."""
        self._call("CLOSE", self._block(block), closed)

    def make_fatal(self, block: Block | str) -> None:
        """From now on an access to the block hangs the chip, which ends the guest."""
        self._call("FATAL", self._block(block), True)

    def clear(self, block: Block | str) -> None:
        """Zero a block's counters, as another user of it might."""
        self._call("CLEAR", self._block(block))

    def stop(self, block: Block | str) -> None:
        self._call("STOP", self._block(block))

    def retarget(self, block: Block | str, event: int | str) -> None:
        """Point all of a block's selectors at an event."""
        self._call("RETARGET", *self._source(block, event))

    def power_loss(self, block: Block | str) -> None:
        """Put a block's registers back to their reset values."""
        self._call("POWER_LOSS", self._block(block))

    def reset(self, registers: bool = True) -> None:
        """Go back to the board's own rates and switches, without faults, and resume."""
        self._call("RESET", registers)
