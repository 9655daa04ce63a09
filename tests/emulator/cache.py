# SPDX-License-Identifier: GPL-2.0-only
"""Downloads and builds, kept outside the checkout and shared between runs."""

import fcntl
import hashlib
import os
import re
import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
ROOT = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "bluefield-pmu"
UNUSED_MAX_AGE = 3 * 24 * 3600  # seconds
QUIET = 20.0  # seconds of silence after which we say what is going on

_last_progress = time.monotonic()
_unfinished: list[str] = []  # the folders that this process is filling or waiting for


class Error(Exception):
    """A failure whose message says all that the user needs."""


def progress(message: str) -> None:
    global _last_progress
    _last_progress = time.monotonic()
    # One write, so that the lines of several threads do not mix.
    print(f"[emulator] {message}\n", end="", file=sys.stderr, flush=True)


@contextmanager
def heartbeat(seconds: float, beat: Callable[[], object]) -> Iterator[None]:
    """Call beat at this interval, from a thread, until the block ends."""
    ended = threading.Event()

    def repeat() -> None:
        while not ended.wait(seconds):
            beat()

    thread = threading.Thread(target=repeat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        ended.set()
        thread.join()


@contextmanager
def _preparing(name: str) -> Iterator[None]:
    def beat() -> None:
        if time.monotonic() - _last_progress > QUIET:
            progress(f"still preparing {', '.join(dict.fromkeys(_unfinished))}")

    name = re.sub(r"-[0-9a-f]{12}$", "", name)
    _unfinished.append(name)
    try:
        with heartbeat(QUIET / 4, beat):
            yield
    finally:
        _unfinished.remove(name)


def run(*argv: str | Path, cwd: Path | None = None) -> str:
    """Return a command's output, which is shown only if it fails."""
    # Variables given to the make that started us must not reach the kernel's.
    env = {**os.environ, "MAKEFLAGS": "", "LC_ALL": "C"}
    done = subprocess.run(argv, cwd=cwd, env=env, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                          stderr=subprocess.STDOUT, text=True, errors="replace")
    if done.returncode:
        command = " ".join(map(str, argv))
        raise Error(f"{done.stdout[-8000:]}\nexit status {done.returncode}: {command}")
    return done.stdout


def digest(*parts: str | bytes) -> str:
    data = b"\0".join(p if isinstance(p, bytes) else p.encode() for p in parts)
    return hashlib.sha256(data).hexdigest()[:12]


@contextmanager
def locked(name: str) -> Iterator[Path]:
    """Hold a cache folder against other processes."""
    folder = ROOT / name
    folder.parent.mkdir(parents=True, exist_ok=True)
    with open(f"{folder}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        folder.mkdir(exist_ok=True)
        yield folder


def once(name: str, fill: Callable[[Path], object]) -> Path:
    """Return a cache folder, filling it first unless an earlier run finished doing so."""
    with _preparing(name), locked(name) as folder:
        done = Path(f"{folder}.done")
        if not (done.exists() and any(folder.iterdir())):
            done.unlink(missing_ok=True)
            shutil.rmtree(folder)
            folder.mkdir()
            fill(folder)
            done.touch()
        return folder


def recent(name: str, fill: Callable[[Path], object]) -> Path:
    """As once(), for folders that edits supersede: those beside it that lie unused are removed."""
    folder = once(name, fill)
    Path(f"{folder}.done").touch()
    with locked(f"{folder.parent.name}-sweep"):
        for done in folder.parent.glob("*.done"):
            if time.time() - done.stat().st_mtime > UNUSED_MAX_AGE:
                done.unlink()
                shutil.rmtree(done.with_suffix(""), ignore_errors=True)
    return folder
