# SPDX-License-Identifier: GPL-2.0-only
"""Downloads and builds, kept outside the checkout and shared between runs."""

import fcntl
import hashlib
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
ROOT = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "bluefield-pmu"
UNUSED_MAX_AGE = 3 * 24 * 3600  # seconds


class Error(Exception):
    """A failure whose message says all that the user needs."""


def progress(message: str) -> None:
    print(f"[emulator] {message}", file=sys.stderr, flush=True)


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
    with locked(name) as folder:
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
