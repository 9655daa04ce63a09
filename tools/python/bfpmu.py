# SPDX-License-Identifier: GPL-2.0-only
"""Regions for "bfpmu record". This file is all that a program needs.

    with bfpmu.region("parse"):
        ...

A marker never waits for the recorder, and does nothing when there is none.
The ring and the way to hand it over are those of bfpmu.h, which explains them.
"""

import array
import contextlib
import fcntl
import mmap
import os
import socket
import struct
import threading
import time
from typing import Any, Optional

__all__ = ["begin", "end", "region"]

_VERSION = b"\1"
_SLOTS = 16384
_CROWDED = _SLOTS - 1024
# The ring as 64-bit words: the header's fields, and then the slots, each led by its number.
_CLAIMED, _LOST, _CONSUMED, _CLOSED, _FIRST_SLOT = range(5)
_SLOT_WORDS = 11
_SLOT_BODY = struct.Struct("=QII64s")
_END = 1


def _connect(address: str) -> "tuple[socket.socket, int]":
    connection = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
    try:
        connection.setblocking(False)
        connection.connect(address)
        peer = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12)
        pid, uid, _ = struct.unpack("=III", peer)
        if address.startswith("\0") and uid not in (0, os.geteuid()):
            raise PermissionError("the recorder belongs to another user")
    except OSError:
        connection.close()
        raise
    return connection, pid


class _Ring:
    def __init__(self, address: str) -> None:
        size = 8 * (_FIRST_SLOT + _SLOTS * _SLOT_WORDS)
        connection, self.recorder = _connect(address)
        flags = os.MFD_CLOEXEC | os.MFD_ALLOW_SEALING
        with connection, open(os.memfd_create("bfpmu", flags), "r+b", buffering=0) as memory:
            memory.truncate(size)
            fcntl.fcntl(memory, fcntl.F_ADD_SEALS, fcntl.F_SEAL_SHRINK)
            self.map = mmap.mmap(memory.fileno(), size)
            rights = (socket.SOL_SOCKET, socket.SCM_RIGHTS, array.array("i", [memory.fileno()]))
            connection.sendmsg([_VERSION], [rights], socket.MSG_NOSIGNAL)
        self.words = memoryview(self.map).cast("Q")
        self.lock = threading.RLock()

    def is_abandoned(self) -> bool:
        try:
            os.kill(self.recorder, 0)
        except OSError as error:
            if isinstance(error, ProcessLookupError):
                return True
        return bool(self.words[_CLOSED])

    def put(self, name: str, flags: int, limit: int) -> bool:
        """Returns whether the ring had fewer than `limit` markers waiting, and so took this one."""
        text, words = name.encode(errors="backslashreplace"), self.words
        with self.lock:
            claimed = words[_CLAIMED]
            if claimed - words[_CONSUMED] >= limit:
                words[_LOST] += 1
                return False
            words[_CLAIMED] = claimed + 1
            slot = _FIRST_SLOT + claimed % _SLOTS * _SLOT_WORDS
            _SLOT_BODY.pack_into(self.map, 8 * (slot + 1), time.monotonic_ns(),
                                 threading.get_native_id(), flags, text)
        # The number must be seen last. Python has no barrier, but an unlock and a lock make one.
        with self.lock:
            words[slot] = claimed + 1
        return True


class _Process:
    def __init__(self) -> None:
        self.forget()
        os.register_at_fork(after_in_child=self.forget)

    def forget(self) -> None:
        self.ring: Optional[_Ring] = None
        self.next_check = 0.0
        self.lock = threading.RLock()

    def check(self) -> None:
        if self.ring and not self.ring.is_abandoned():
            return
        self.ring = None
        path = os.environ.get("BFPMU_MARKERS", "")
        if path == "off" or not hasattr(os, "memfd_create"):
            return
        for address in filter(None, [path, "\0bfpmu-markers"]):
            with contextlib.suppress(OSError):
                self.ring = _Ring(address)
                return

    def current_ring(self) -> Optional[_Ring]:
        if time.monotonic() >= self.next_check:
            with self.lock:
                self.check()
                self.next_check = time.monotonic() + 1
        return self.ring


_process = _Process()


class _Thread(threading.local):
    def __init__(self) -> None:
        # For each name with a lost begin, which of its open regions; bit 0 is the innermost.
        self.lost: "dict[str, int]" = {}


_thread = _Thread()


def begin(name: str) -> bool:
    """Begin a region. Returns whether a recorder will get the marker."""
    ring = _process.current_ring()
    if not ring:
        return False
    taken = ring.put(name, 0, _CROWDED)
    if not taken or name in _thread.lost:
        _thread.lost[name] = _thread.lost.get(name, 0) << 1 | (not taken)
    return taken


def end(name: str) -> None:
    ring = _process.current_ring()
    lost = _thread.lost.pop(name, 0)
    if lost > 1:
        _thread.lost[name] = lost >> 1
    # An end whose begin was lost could pass for that of an outer region, so it goes too.
    if ring:
        ring.put(name, _END, 0 if lost & 1 else _SLOTS)


class region(contextlib.ContextDecorator):
    """A region for a `with` statement, or for each call of a function that it decorates."""

    def __init__(self, name: str) -> None:
        # Otherwise the mistake would show only under a recorder.
        if not isinstance(name, str):
            raise TypeError(f"a region's name must be a str, not {type(name).__name__}")
        self.name = name

    def __enter__(self) -> None:
        begin(self.name)

    def __exit__(self, *exception: Any) -> None:
        end(self.name)
