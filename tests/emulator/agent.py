# SPDX-License-Identifier: GPL-2.0-only
"""The host's end of guest/bfsim-agent.c."""

import enum
import os
import struct
from collections.abc import Callable

from . import cache
from .machine import Machine

TIMEOUT = 600.0  # seconds of the host's time without a word from the guest
REQUEST = struct.Struct("<II8Q")
REPLY = struct.Struct("<IIq")

Sink = Callable[[int, bytes], object]  # takes a stream's number and some of its output


class Op(enum.IntEnum):
    SYSCALL = 0
    READ = 1
    WRITE = 2
    SHELL = 3
    START = 4
    MODEL = 5
    RUN = 6


class Sys(enum.IntEnum):
    """arm64 system call numbers."""

    IOCTL = 29
    OPENAT = 56
    CLOSE = 57
    READ = 63
    NANOSLEEP = 101
    CLOCK_GETTIME = 113
    SYSLOG = 116
    SCHED_SETAFFINITY = 122
    KILL = 129
    PERF_EVENT_OPEN = 241
    WAIT4 = 260


class Agent:
    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        self._input = machine.port.makefile("rb")
        self.in_step = False  # until a reply has been read to its end
        self._reply(None, TIMEOUT)

    def _receive(self, size: int) -> bytes:
        try:
            data = self._input.read(size)
            if len(data) == size:
                return data
            problem = "has died"
        except ConnectionError:
            problem = "has died"
        except TimeoutError:
            problem = "does not answer"
        raise cache.Error(f"the guest {problem}; its console:\n{self._machine.console()[-8000:]}")

    def _reply(self, sink: Sink | None, timeout: float | None) -> tuple[int, list[bytes]]:
        self._machine.port.settimeout(timeout)
        streams = [bytearray() for _ in range(3)]
        while True:
            stream, size, result = REPLY.unpack(self._receive(REPLY.size))
            data = self._receive(size)
            if sink and stream:
                sink(stream, data)
            else:
                streams[stream] += data
            if not stream:
                self.in_step = True
                return result, [bytes(data) for data in streams]

    def request(self, op: Op, *args: int, data: bytes = b"", sink: Sink | None = None,
                timeout: float | None = TIMEOUT, about: str = "") -> tuple[int, list[bytes]]:
        """Return the result and the three streams, or raise the guest's errno as an OSError."""
        if not self.in_step:
            raise cache.Error("the guest was lost in an earlier request")
        self.in_step = False
        words = [arg % 2**64 for arg in args] + [0] * (8 - len(args))
        self._machine.port.sendall(REQUEST.pack(op, len(data), *words) + data)
        result, streams = self._reply(sink, timeout)
        if result < 0:
            raise OSError(-result, os.strerror(-result), about or op.name)
        return result, streams

    def syscall(self, number: int, *args: int | bytes | bytearray) -> int:
        """Bytes are passed by address, and a bytearray receives what the kernel wrote to it."""
        words, data, pointers = [0] * 6, b"", 0
        for i, arg in enumerate(args):
            if isinstance(arg, int):
                words[i] = arg
            else:
                words[i] = len(data)
                data += arg + bytes(8 - len(arg) % 8)
                pointers |= 1 << i
        result, streams = self.request(Op.SYSCALL, number, *words, pointers, data=data,
                                       about=getattr(number, "name", str(number)).lower())
        for arg, start in zip(args, words):
            if isinstance(arg, bytearray):
                arg[:] = streams[0][start:start + len(arg)]
        return result
