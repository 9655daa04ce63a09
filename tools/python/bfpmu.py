# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""Regions and counts of work for "bfpmu record". This file is all that a program needs.

    with bfpmu.region("parse"):
        ...
        bfpmu.work("requests", 1)

A marker never waits for the recorder, and does nothing when there is none.
The ring, and the way that a recorder finds it, are those of bfpmu.h, which explains them.
"""

import collections
import contextlib
import ctypes
import functools
import inspect
import mmap
import operator
import os
import struct
import sys
import threading
import time
from typing import Any, Callable, Deque, Dict, Iterator, Optional, Tuple, TypeVar, cast

__all__ = ["begin", "end", "region", "work"]

_Function = TypeVar("_Function", bound=Callable[..., Any])

_SLOTS, _CROWDED, _NAMES, _TEXT, _NAME_MAX = 16384, 15360, 2048, 128 * 1024, 255
_BEGIN, _END, _WORK = range(3)
_FULL, _LAP = 2, 4
# The ring as 64-bit words: its header, and where its tables start.
(_UNTIL, _TICK, _TAIL, _RECORDER, _BORN, _, _, _UNSTAMPED,
 _HEAD, _BOUNDARY, _LOST, _UNNAMED, _TEXT_USED) = range(13)
_FIRST_SLOT = 16
_FIRST_NAME = _FIRST_SLOT + 4 * _SLOTS
_FIRST_TEXT = 8 * (_FIRST_NAME + 8 * _NAMES + 2 * 256)
_BEACON = struct.Struct("=Q256I248x")
# Of struct shmid_ds: the creator's user, the mode, the size and the creator's process.
_SEGMENT = struct.Struct("=12xI4xH26xQ24xi28x")
_MODE, _IPC_RMID, _SHM_STAT, _SHM_INFO, _SHM_RDONLY = 0o700, 0, 13, 14, 0o10000
_MAP_FIXED = 0x10
_WORD, _MIX = 2**64 - 1, 0x9e3779b97f4a7c15


def _mix(word: int) -> int:
    return (word * _MIX ^ word * _MIX >> 64) & _WORD


@functools.lru_cache(maxsize=_NAMES)
def _hash(text: bytes) -> int:
    mixed = len(text) * _MIX & _WORD
    for word in [text[at:at + 8] for at in range(0, len(text) - 8, 8)] + [text[-8:]]:
        mixed = _mix(mixed ^ int.from_bytes(word, "little"))
    return _mix(mixed) & ~0xff | 1


def _ancestors() -> Iterator[int]:
    pid = os.getpid()
    with contextlib.suppress(OSError):
        while pid:
            yield pid
            with open(f"/proc/{pid}/stat", "rb") as file:
                pid = int(file.read().rpartition(b")")[2].split()[1])


class _Ring:
    """Python has no atomic operations, so one thread at a time writes, and keeps what waits."""

    def __init__(self) -> None:
        self.libc = ctypes.CDLL(None)
        self.libc.shmat.restype = ctypes.c_ssize_t
        size, info = _FIRST_TEXT + _TEXT, ctypes.create_string_buffer(_SEGMENT.size)
        self.libc.shmctl(0, _SHM_INFO, info)
        crowded = int.from_bytes(info.raw[:4], "little") >= 2048
        segment = -1 if crowded else self.libc.shmget(0, ctypes.c_size_t(size), _MODE)
        self.address = address = self.libc.shmat(segment, None, 0)
        if address != -1:
            self.bytes = memoryview((ctypes.c_char * size).from_address(address)).cast("B")
            self.words = self.bytes.cast("Q")
            self.expect()
        if address == -1 or not self.words[_RECORDER]:
            self.libc.shmctl(segment, _IPC_RMID, None)
        if address == -1:
            raise OSError("no shared memory")
        self.waiting: Deque[Tuple[int, int, bytes, int, int]] = collections.deque()
        self.writing, self.barrier = threading.Lock(), threading.Lock()
        # For a thread and a name with a lost begin, which open regions; bit 0 is the innermost.
        self.lost: Dict[Tuple[int, bytes], int] = {}
        self.words[_BORN] = time.monotonic_ns() | 1

    def beacons(self) -> Iterator[Tuple[int, int, bytes]]:
        info = ctypes.create_string_buffer(_SEGMENT.size)
        for index in range(self.libc.shmctl(0, _SHM_INFO, info) + 1):
            segment = self.libc.shmctl(index, _SHM_STAT, info)
            user, mode, size, creator = _SEGMENT.unpack(info.raw)
            if segment >= 0 and (size, mode & _MODE) == (_BEACON.size, _MODE) \
                    and user in (0, os.geteuid()):
                address = self.libc.shmat(segment, None, _SHM_RDONLY)
                if address != -1:
                    content = ctypes.string_at(address, size)
                    self.libc.shmdt(ctypes.c_void_p(address))
                    yield segment, creator, content

    def expect(self) -> None:
        claims = []
        for segment, creator, content in self.beacons():
            until, *roots = _BEACON.unpack(content)
            if until > time.monotonic_ns():
                self.words[_UNTIL] = until
                claims += [(depth, segment + 1) for depth, pid in enumerate(_ancestors())
                           if creator and pid in roots]
        self.words[_RECORDER] = min(claims, default=(0, 0))[1]

    def publish(self, word: int, value: int) -> None:
        """What was written before must be seen first. An unlock and a lock see to that."""
        for _ in range(2):
            with self.barrier:
                pass
        self.words[word] = value

    def find(self, text: bytes, key: int) -> Optional[int]:
        words, first = self.words, key >> 53
        for index in range(first, first + _NAMES):
            entry = _FIRST_NAME + index % _NAMES * 8
            if words[entry] == key:
                return entry
            if not words[entry]:
                break
        text, at = text[:_NAME_MAX + 1], words[_TEXT_USED]
        if words[entry] or at + len(text) >= _TEXT:
            return None
        self.bytes[_FIRST_TEXT + at:_FIRST_TEXT + at + len(text)] = text
        words[_TEXT_USED], words[entry] = at + len(text), key
        self.publish(entry + 1, 1 << 63 | at << 16 | len(text))
        return entry

    def push(self, entry: int, ns: int, tid: int, kind: int) -> bool:
        words = self.words
        place = words[_HEAD]
        if place - words[_TAIL] >= (_SLOTS if kind == _END else _CROWDED):
            if ns > words[_UNTIL]:
                words[_UNTIL] = 0
            return False
        struct.pack_into("=QQQIHH", self.bytes, 8 * (_FIRST_SLOT + place % _SLOTS * 4),
                         place // _SLOTS * _LAP + _FULL, ns, words[entry + 2], tid,
                         (entry - _FIRST_NAME) // 8, kind)
        self.publish(_HEAD, place + 1)
        if kind != _WORK:
            words[_BOUNDARY] = place + 1
        return True

    def write(self, ns: int, tid: int, text: bytes, kind: int, amount: int) -> None:
        words, entry = self.words, self.find(text, _hash(text) + (kind == _WORK))
        if entry is None:
            words[_UNNAMED] += 1
        elif kind == _WORK:
            stamp = words[_TICK] + words[_BOUNDARY] + 1
            if words[entry + 3] == stamp or self.push(entry, ns, tid, kind):
                words[entry + 3] = stamp
            else:
                words[_UNSTAMPED] = 1
            words[entry + 2] = words[entry + 2] + amount & _WORD
        else:
            lost = self.lost.pop((tid, text), 0)
            # An end whose begin was lost would close another region, so it goes too.
            taken = not (kind == _END and lost & 1) and self.push(entry, ns, tid, kind)
            words[_LOST] += not taken
            lost = lost >> 1 if kind == _END else lost << 1 | (not taken)
            if lost:
                self.lost[tid, text] = lost

    def mark(self, name: str, kind: int, amount: int) -> None:
        self.waiting.append((time.monotonic_ns(), threading.get_native_id(),
                             name.encode(errors="backslashreplace"), kind, amount))
        while self.waiting and not self.writing.locked():
            with self.writing:
                while self.waiting:
                    self.write(*self.waiting.popleft())

    def let_go(self) -> None:
        """Its addresses stay valid, in case a marker is under way."""
        self.libc.mmap(ctypes.c_void_p(self.address), ctypes.c_size_t(len(self.bytes)),
                       mmap.PROT_READ | mmap.PROT_WRITE,
                       mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS | _MAP_FIXED, -1, ctypes.c_long(0))


# Once it is known, the ring or None. The child of a fork() makes its own.
_state: Dict[str, Optional[_Ring]] = {}


def _forked() -> None:
    if ring := _state.pop("ring", None):
        ring.let_go()


if sys.platform == "linux":
    os.register_at_fork(after_in_child=_forked)


def _mark(name: str, kind: int, amount: int = 0) -> bool:
    # Otherwise the mistake would show only under a recorder.
    if not isinstance(name, str):
        raise TypeError(f"a name must be a str, not {type(name).__name__}")
    if not _state:
        ring = None
        if os.environ.get("BFPMU_MARKERS") != "off" and sys.platform == "linux" \
                and sys.maxsize > 2**32:
            with contextlib.suppress(OSError):
                ring = _Ring()
        if _state.setdefault("ring", ring) is not ring and ring:
            ring.let_go()
    ring = _state["ring"]
    if not ring or not ring.words[_UNTIL]:
        return False
    ring.mark(name, kind, amount)
    return True


def begin(name: str) -> bool:
    """Begin a region. Returns whether a recorder may be listening."""
    return _mark(name, _BEGIN)


def end(name: str) -> None:
    _mark(name, _END)


def work(unit: str, amount: int = 1) -> None:
    """The program has done that many more of a unit, such as "requests"."""
    if operator.index(amount) < 0:
        raise ValueError(f"an amount of work cannot be negative, as {amount} is")
    _mark(unit, _WORK, operator.index(amount))


class region:
    """A region for a `with` statement, or for the whole of each call of what it decorates."""

    def __init__(self, name: str) -> None:
        if not isinstance(name, str):
            raise TypeError(f"a region's name must be a str, not {type(name).__name__}")
        self.name = name

    def __enter__(self) -> None:
        begin(self.name)

    def __exit__(self, *exception: Any) -> None:
        end(self.name)

    def __call__(self, function: _Function) -> _Function:
        def plain(*args: Any, **keywords: Any) -> Any:
            with self:
                return function(*args, **keywords)

        async def coroutine(*args: Any, **keywords: Any) -> Any:
            with self:
                return await function(*args, **keywords)

        def generator(*args: Any, **keywords: Any) -> Any:
            with self:
                return (yield from function(*args, **keywords))

        async def async_generator(*args: Any, **keywords: Any) -> Any:
            inner = function(*args, **keywords)
            step = inner.asend(None)
            with self, contextlib.suppress(StopAsyncIteration):
                while True:
                    item = await step
                    try:
                        step = inner.asend((yield item))
                    except GeneratorExit:
                        await inner.aclose()
                        raise
                    except BaseException as error:
                        step = inner.athrow(error)

        wrapper = coroutine if inspect.iscoroutinefunction(function) else \
            generator if inspect.isgeneratorfunction(function) else \
            async_generator if inspect.isasyncgenfunction(function) else plain
        return cast(_Function, functools.wraps(function)(wrapper))
